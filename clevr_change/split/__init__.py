"""Divides samples into train, val and test, evenly by change type and by difficulty."""

SPLIT_NAMES = ("train", "val", "test")
