"""The dataset folder: every path, every file format, and atomic writes."""
