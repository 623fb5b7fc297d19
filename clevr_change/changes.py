"""The kinds of change, and how one is recorded."""

from dataclasses import dataclass

from clevr_change import schemas
from clevr_change.errors import UsageError
from clevr_change.scene import Json, Vector

CHANGE_TYPES = ("color", "material", "add", "drop", "move")
PAPER_NAMES = {
    "color": "COLOR",
    "material": "TEXTURE",
    "add": "ADD",
    "drop": "DROP",
    "move": "MOVE",
}


NO_CHANGE = "no_change"


def read_type(name: str) -> str:
    """A pair's type as a user may type it."""
    given = str(name).strip().lower().replace(" ", "_").replace("-", "_")
    kind = {"texture": "material", "distractor": NO_CHANGE}.get(given, given)
    if kind not in (known := (*CHANGE_TYPES, NO_CHANGE)):
        raise UsageError(schemas.unknown("change type", given, known))
    return kind


def reverse_of(kind: str) -> str:
    """The type of a pair that is shown after-then-before."""
    return {"add": "drop", "drop": "add"}.get(kind, kind)


def type_of(index: int) -> str:
    """The types take turns, so that every prefix of a dataset is balanced."""
    return CHANGE_TYPES[index % len(CHANGE_TYPES)]


@dataclass(frozen=True)
class Change:
    type: str
    object: int
    """The id of the changed object."""
    old: str | Vector | None = None
    new: str | Vector | None = None

    def to_json(self) -> Json:
        values = {"from": self.old, "to": self.new}
        return {"type": self.type, "object": self.object} | {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in values.items()
            if value is not None
        }
