"""Divides samples into train, val and test, evenly by change type and by difficulty."""

from clevr_change import schemas
from clevr_change.errors import UsageError

SPLIT_NAMES = ("train", "val", "test")


def parse_split_name(given: str) -> str:
    """Returns `train`, `val` or `test` for a name that a user typed, or raises `UsageError`."""
    name = str(given).strip().lower()
    if (name := "val" if name == "validation" else name) not in SPLIT_NAMES:
        raise UsageError(f"split: {schemas.unknown('split', name, SPLIT_NAMES)}")
    return name
