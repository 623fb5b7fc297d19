"""Reads a dataset, ours or the released one, as a lazy sequence of pairs."""
