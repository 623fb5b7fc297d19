"""The roles that a template can have: what a sentence of each claims, and which slots it has."""

from typing import NamedTuple

from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.conditions import WAYS
from clevr_change.core.changes import CHANGE_TYPES, CONDITIONS
from clevr_change.core.scene import RELATIONS


class QualifiedRole(NamedTuple):
    """A role whose sentences tell a type of change, and also which way it went."""

    type: str
    comparative: str | None = None
    direction: str | None = None


CONDITION_ROLES = (*CONDITIONS, *(f"camera_{way}" for way in WAYS))
QUALIFIED_ROLES = {
    **{f"size_{word}": QualifiedRole("size", word) for word in ("larger", "smaller")},
    **{f"shade_{word}": QualifiedRole("shade", word) for word in ("darker", "lighter")},
    **{f"move_{way}": QualifiedRole("move", direction=way) for way in RELATIONS},
}
SLOTS_OF = {
    "phrase": ATTRIBUTES,
    "relational": ("phrase", "relation", "landmark"),
    **{
        name: ("referent", "value") if entry.attribute else ("referent",)
        for name, entry in CHANGE_TYPES.items()
    },
    **dict.fromkeys(QUALIFIED_ROLES, ("referent",)),
    "replace": ("referent", "result"),
    "swap": ("referent", "partner"),
    "no_change": (),
    "rephrased": ("referent", "result"),
    **dict.fromkeys(CONDITION_ROLES, ()),
}


def roles_of(change_type: str) -> tuple[str, ...]:
    """Returns the roles whose sentences tell a type of change: its own, and the qualified ones."""
    return (change_type, *(k for k, role in QUALIFIED_ROLES.items() if role.type == change_type))
