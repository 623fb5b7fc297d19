"""Divides samples into train, val and test, evenly by change type and by difficulty."""

from clevr_change import schemas
from clevr_change.errors import UsageError

SPLIT_NAMES = ("train", "val", "test")


def read_split(given: str) -> str:
    """A split's name as a user may type it."""
    name = str(given).strip().lower()
    if (name := "val" if name == "validation" else name) not in SPLIT_NAMES:
        raise UsageError(f"split: {schemas.unknown('split', name, SPLIT_NAMES)}")
    return name
