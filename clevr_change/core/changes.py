"""The table of change types, and the record of one change."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from clevr_change import schemas
from clevr_change.core.scene import Json, Vector, vector
from clevr_change.errors import ClevrChangeError, UsageError


@dataclass(frozen=True)
class ChangeType:
    """What all layers know of one type of change.

    The planner's proposal (`planning.proposals`) and the verifier's check (`verify.changes`) are
    separate code on purpose. Each is found by the type's name.
    """

    name: str
    attribute: str | None = None
    """The attribute of the object that gets a new value, if that is all that changes."""
    reverse: str | None = None
    """The type that the pair shows when it is viewed backwards, if that is another."""
    boxed_views: tuple[str, ...] = ("before", "after")
    """The views in which there is a changed object to put a box around."""
    paper_name: str | None = None
    """Its name in the paper. Only the five types of the released CLEVR-Change have one."""
    aliases: tuple[str, ...] = ()
    """Other names that users may type for it."""
    takes: int = 1
    """The number of the before scene's objects that a pair has to have for each such change."""


# A new type goes last: this order decides which type each sample index gets.
CHANGE_TYPES = {
    entry.name: entry
    for entry in (
        ChangeType("color", attribute="color", paper_name="COLOR"),
        ChangeType("material", attribute="material", paper_name="TEXTURE", aliases=("texture",)),
        ChangeType("add", reverse="drop", boxed_views=("after",), paper_name="ADD"),
        ChangeType("drop", reverse="add", boxed_views=("before",), paper_name="DROP"),
        ChangeType("move", paper_name="MOVE"),
        ChangeType("replace"),
        ChangeType("size", attribute="size", aliases=("resize",)),
        ChangeType("rotation", aliases=("rotate",)),
        ChangeType("swap", takes=2),
        ChangeType("shade"),
    )
}
CLASSIC_TYPES = tuple(name for name, entry in CHANGE_TYPES.items() if entry.paper_name)
"""The types that the released layout can express."""
EXTRA_TYPES = tuple(name for name in CHANGE_TYPES if name not in CLASSIC_TYPES)
CONDITIONS = ("camera", "lighting")
"""What can differ between two pictures besides the objects. A context may ask for these too."""
NO_CHANGE = "no_change"
MAX_CHANGES = 6


def attribute_of(change_type: str) -> str | None:
    """Returns the attribute to which a type gives a new value, or None for any other name."""
    return CHANGE_TYPES[change_type].attribute if change_type in CHANGE_TYPES else None


def reverse_of(change_type: str) -> str:
    """Returns the type that a pair has when it is shown after-then-before."""
    return (change_type in CHANGE_TYPES and CHANGE_TYPES[change_type].reverse) or change_type


def unaliased(name: str) -> str:
    """Returns the name of the type that has this alias, or else the name itself."""
    return next((entry.name for entry in CHANGE_TYPES.values() if name in entry.aliases), name)


def parse_pair_type(text: str) -> str:
    """Returns the pair type that a user's text names, in any letter case or by an alias."""
    given = str(text).strip().lower().replace(" ", "_").replace("-", "_")
    name = NO_CHANGE if given == "distractor" else unaliased(given)
    counts = map(multi_change_type, range(2, MAX_CHANGES + len(CONDITIONS) + 1))
    if name not in (known := (*CHANGE_TYPES, *CONDITIONS, NO_CHANGE, *counts)):
        raise UsageError(schemas.unknown("change type", given, known))
    return name


def multi_change_type(count: int) -> str:
    """Returns the type of a pair with that many changes, such as `3_changes`."""
    return f"{count}_changes"


def pair_type(types: Sequence[str]) -> str:
    """Returns a pair's type from those of its changes: `no_change`, the one, or `3_changes`."""
    return multi_change_type(len(types)) if len(types) > 1 else types[0] if types else NO_CHANGE


def table_types(found: Iterable[str | None]) -> tuple[str, ...]:
    """Returns the types that a table gives a row: the classic five, then the others found."""
    others = {name for name in found if name and name not in (*CLASSIC_TYPES, NO_CHANGE)}
    return (*CLASSIC_TYPES, *sorted(others, key=lambda name: (name[0].isdigit(), name)))


class Magnitude(NamedTuple):
    """How large a change is. A measure that does not apply to its type is None."""

    distance: float | None = None
    """How far the object moved, or each of the two of a swap, in scene units."""
    angle: float | None = None
    """How far it seems to have turned, in degrees."""
    size_ratio: float | None = None
    """The larger of its two sizes, divided by the smaller."""
    color_difference: float | None = None
    """The CIEDE2000 difference, Delta E, between its two colours."""
    pixels: int | None = None
    """The pixels that show its objects before or after it, from the before camera, in a picture
    480 pixels wide."""

    def to_json(self) -> Json:
        """Returns the measures that apply, by name."""
        return {name: value for name, value in self._asdict().items() if value is not None}


DECIMALS = {"distance": 4, "angle": 2, "size_ratio": 4, "color_difference": 2, "pixels": 0}
"""The decimals to which each measure of a `Magnitude` is rounded."""


@dataclass(frozen=True)
class Change:
    """One change to one object, as the planner makes it and a record stores it."""

    type: str
    object: int
    """The id of the changed object."""
    old: str | float | Vector | None = None
    new: str | float | Vector | None = None
    """The attribute's value, or the object's position, rotation, size factor or shade, before and
    after the change."""
    by: int | None = None
    """The id of the object that replaces it, or that trades places with it."""
    magnitude: Magnitude | None = field(default=None, compare=False)
    """How large it is, if the record stores that."""

    @property
    def object_ids(self) -> tuple[int, ...]:
        """The id of the changed object, and that of the second object if there is one."""
        return (self.object,) if self.by is None else (self.object, self.by)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Change":
        """Reads one entry of a record's `changes`, and refuses a type that is not in the table."""
        if data["type"] not in CHANGE_TYPES:
            raise ClevrChangeError(schemas.unknown("change type", data["type"], CHANGE_TYPES))
        old, new = (vector(v) if isinstance(v, list) else v for v in map(data.get, ("from", "to")))
        magnitude = Magnitude(**data["magnitude"]) if "magnitude" in data else None
        return cls(data["type"], data["object"], old, new, data.get("by"), magnitude)

    def to_json(self) -> Json:
        """Returns the entry for a record's `changes`, without the keys that do not apply."""
        magnitude = self.magnitude and self.magnitude.to_json()
        values = {"from": self.old, "to": self.new, "by": self.by, "magnitude": magnitude}
        return {"type": self.type, "object": self.object} | {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in values.items()
            if value is not None
        }
