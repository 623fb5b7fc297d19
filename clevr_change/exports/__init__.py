"""Writes a dataset in other formats.

Each format is a module with a `write(job, target)`, and an entry in `run.FORMATS`.
"""
