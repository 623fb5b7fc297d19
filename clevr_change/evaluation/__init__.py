"""Scores a model's captions and attention maps against a dataset."""
