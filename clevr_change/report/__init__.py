"""The self-contained HTML page about a dataset."""
