"""The results of parsing and judging a caption: what it claims, and whether that is true."""

from dataclasses import dataclass, field
from typing import Literal

from clevr_change.errors import UsageError

ATTRIBUTES = ("size", "color", "material", "shape")

NO_CLAIM = "no_claim"
UNSPECIFIED = "unspecified"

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
    "no_claim",
    "hedged",
    "contradictory",
]


def is_strict(reading: str) -> bool:
    """Tells whether a user chose the reader `strict`, and raises unless it is that or `free`."""
    if (name := str(reading).strip().lower()) not in ("free", "strict"):
        raise UsageError(f"reading is free or strict, not {reading!r}.")
    return name == "strict"


@dataclass(frozen=True, kw_only=True)
class Description:
    """The attributes that one phrase gives an object. One that it does not state is None.

    Values are the scenes' own, so "the big shiny ball" has `large`, `metal` and `sphere`.

    Example:
        >>> Description(color="red", shape="cube").stated()
        {'color': 'red', 'shape': 'cube'}
    """

    size: str | None = None
    color: str | None = None
    material: str | None = None
    shape: str | None = None

    def stated(self) -> dict[str, str]:
        """Returns the attributes that the phrase states, by name."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def __str__(self) -> str:
        words = self.size, self.color, self.material, self.shape or "object"
        return " ".join(filter(None, words))


@dataclass(frozen=True, kw_only=True)
class Claim:
    """The meaning of a caption: the type of change that it tells, and to which object.

    Example:
        >>> from clevr_change.captions import CaptionEngine
        >>> claim = CaptionEngine().parse("the cube behind the ball is gone")
        >>> claim.type, claim.referent.shape, claim.relation, claim.landmark.shape
        ('drop', 'cube', 'behind', 'sphere')
    """

    type: str
    """`color`, `material`, `add`, `drop`, `move`, `no_change`, or `unread`. It is
    `color_or_material` where the words leave that open ("the cube became a red metal cube").
    It can also be `replace`, `size`, `rotation`, `swap` or `shade`, or `2_changes`, `3_changes` and
    so on; in a context also `camera` or `lighting`. In free English it is `no_claim` for an answer
    that only describes, and `unspecified` for "the cube changed"."""
    referent: Description | None = None
    """How the caption describes the changed object."""
    relation: str | None = None
    """`left`, `right`, `front` or `behind`: where the referent is, seen from the landmark."""
    landmark: Description | None = None
    """How it describes a second object, by which it locates the first."""
    value: str | None = None
    """The new colour, material or size, or the direction in which the camera moved."""
    result: Description | None = None
    """The object afterwards, where the sentence describes it ("... became a red ball")."""
    comparative: str | None = None
    """`larger` or `smaller` for a change of size, and `lighter` or `darker` for one of shade."""
    direction: str | None = None
    """`left`, `right`, `front` or `behind`: the way that a moved object went."""
    partner: "Claim | None" = None
    """For `swap`, the second object: a claim of that type with its own `referent`, `relation` and
    `landmark`."""
    clauses: tuple["Claim", ...] = ()
    """The claim of each clause, where there are several."""
    words: str = field(default="", compare=False)
    """The words that it was read from; for `unread`, those that were not understood. The strict
    reader leaves it empty."""

    def allows(self, change_type: str) -> bool:
        """Tells whether the caption can be speaking of a change of this type."""
        return change_type in self.type.split("_or_")


@dataclass(frozen=True, kw_only=True)
class JudgedClaim:
    """One claim of change in an answer, as it was understood, and how it fared."""

    words: str
    """The words that it was read from."""
    meaning: str
    """The claim as the reader understood it, such as `color: red cube, becomes blue`."""
    outcome: Literal["hit", "wrong_detail", "invented"]
    """A `hit` is true and complete. A `wrong_detail` has the type or the object of a real change,
    but the rest is false or vague. No real change is left for an `invented` one."""
    explanation: str
    """The outcome as a sentence for people."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The judgement of one caption against one pair of scenes. It is truthy when it is `ok`.

    Example:
        >>> from clevr_change.captions import CaptionEngine
        >>> verdict = CaptionEngine().check("nothing has changed", {"objects": []}, {"objects": []})
        >>> verdict.ok, verdict.reason
        (True, 'right')
    """

    reason: Reason
    """`right`, or the first fault that was found, such as `wrong_object`."""
    explanation: str
    """The reason as a sentence for people."""
    claim: Claim
    """What the caption was understood to say."""
    claims: tuple[JudgedClaim, ...] = field(default=(), compare=False)
    """Each distinct claim of change, with its words. The strict reader leaves this empty, and so
    the next two."""
    missed: tuple[str, ...] = field(default=(), compare=False)
    """The real changes that no claim is about."""
    unread: tuple[str, ...] = field(default=(), compare=False)
    """The passages that may hold a claim, and were not understood."""

    @property
    def ok(self) -> bool:
        """Whether the caption is true, complete and unambiguous."""
        return self.reason == "right"

    def __bool__(self) -> bool:
        return self.ok
