"""What a sentence claims, and how the claim fared."""

from dataclasses import dataclass
from typing import Literal

ATTRIBUTES = ("size", "color", "material", "shape")

Reason = Literal[
    "right",
    "wrong_type",
    "wrong_object",
    "ambiguous_object",
    "no_such_object",
    "wrong_value",
    "unread",
    "incomplete",
    "repeated",
    "ignored",
]


@dataclass(frozen=True, kw_only=True)
class Description:
    """What one phrase says of an object, in the scenes' terms. None is "not said"."""

    size: str | None = None
    color: str | None = None
    material: str | None = None
    shape: str | None = None

    def stated(self) -> dict[str, str]:
        """The attributes that the phrase gives."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def __str__(self) -> str:
        return " ".join(
            filter(None, (self.size, self.color, self.material, self.shape or "object"))
        )


@dataclass(frozen=True, kw_only=True)
class Claim:
    """The meaning of a sentence."""

    type: str
    """`color`, `material`, `add`, `drop`, `move`, `no_change`, or `unread`. It is
    `color_or_material` where the words leave that open ("the cube became a red metal cube").
    With `several` it can also be `replace`, or `2_changes`, `3_changes` and so on; in a
    context also `camera` or `lighting`."""
    referent: Description | None = None
    relation: str | None = None
    """`left`, `right`, `front` or `behind`: where the referent is, seen from the landmark."""
    landmark: Description | None = None
    value: str | None = None
    """The new colour or material, or the way that the camera moved."""
    result: Description | None = None
    """The object afterwards, where the sentence describes it ("... became a red ball")."""
    clauses: tuple["Claim", ...] = ()
    """The claim of each clause, where there are several."""

    def allows(self, change_type: str) -> bool:
        """Whether the sentence speaks of a change of this type."""
        return change_type in self.type.split("_or_")


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """Whether a caption is true of a pair. It is truthy exactly when `ok` is."""

    reason: Reason
    explanation: str
    claim: Claim

    @property
    def ok(self) -> bool:
        return self.reason == "right"

    def __bool__(self) -> bool:
        return self.ok
