"""The kinds of change, and how one is recorded."""

from dataclasses import dataclass

from clevr_change.scene import Json, Vector

CHANGE_TYPES = ("color", "material", "add", "drop", "move")
PAPER_NAMES = {
    "color": "COLOR",
    "material": "TEXTURE",
    "add": "ADD",
    "drop": "DROP",
    "move": "MOVE",
}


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
