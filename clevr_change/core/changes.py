"""The kinds of change, and how one is recorded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from clevr_change import schemas
from clevr_change.core.scene import Json, Vector
from clevr_change.errors import UsageError

CHANGE_TYPES = ("color", "material", "add", "drop", "move")
"""Those of CLEVR-Change."""
ALL_TYPES = (*CHANGE_TYPES, "replace")
CONDITIONS = ("camera", "lighting")
"""What else can differ between two pictures. A context may ask for these too."""
MAX_CHANGES = 6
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
    counts = map(kind_of_count, range(2, MAX_CHANGES + len(CONDITIONS) + 1))
    if kind not in (known := (*ALL_TYPES, *CONDITIONS, NO_CHANGE, *counts)):
        raise UsageError(schemas.unknown("change type", given, known))
    return kind


def reverse_of(kind: str) -> str:
    """The type of a pair that is shown after-then-before."""
    return {"add": "drop", "drop": "add"}.get(kind, kind)


def kind_of_count(count: int) -> str:
    return f"{count}_changes"


def kind_of(types: Sequence[str]) -> str:
    """A pair's type: that of its one change, or the number of its changes, as in `3_changes`."""
    return kind_of_count(len(types)) if len(types) > 1 else types[0] if types else NO_CHANGE


def kinds_among(kinds: Iterable[str | None]) -> tuple[str, ...]:
    """The rows of a table: the classic five, then whichever others occur."""
    others = {kind for kind in kinds if kind and kind not in (*CHANGE_TYPES, NO_CHANGE)}
    return (*CHANGE_TYPES, *sorted(others, key=lambda kind: (kind[0].isdigit(), kind)))


@dataclass(frozen=True)
class Change:
    type: str
    object: int
    """The id of the changed object."""
    old: str | Vector | None = None
    new: str | Vector | None = None
    by: int | None = None
    """The id of the object that replaces it."""

    def to_json(self) -> Json:
        values = {"from": self.old, "to": self.new, "by": self.by}
        return {"type": self.type, "object": self.object} | {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in values.items()
            if value is not None
        }
