"""What an answer was understood to say: the changes that it tells, and those that it denies."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from clevr_change.captions.claims import ATTRIBUTES, NO_CLAIM, UNSPECIFIED, Claim, Description
from clevr_change.core.changes import CONDITIONS, NO_CHANGE, attribute_of, multi_change_type
from clevr_change.core.scene import RELATIONS

BEFORE, AFTER = "before", "after"

Attributes = Mapping[str, tuple[str, ...]]
"""For each stated attribute, the values that its word can mean, with the likeliest first."""

OPPOSITE_PLACES = {"left": "right", "front": "behind", "middle": "far"}
OPPOSITE_PLACES |= {other: one for one, other in OPPOSITE_PLACES.items()}

FORMER_SPOT = "spot"
"""The relation of standing where the landmark stood in the first picture."""

COMPARATIVES = {"larger": "size", "smaller": "size", "darker": "shade", "lighter": "shade"}
"""The ways in which an object can differ from what it was, each with its type of change."""
TINTS = {"dark": "darker", "light": "lighter"}
"""The comparative that each plain word implies, if it is said of the second picture alone."""
OPPOSITE_DEGREES = {"larger": "smaller", "darker": "lighter"}
OPPOSITE_DEGREES |= {other: one for one, other in OPPOSITE_DEGREES.items()}

_RELATION_WORDS = {"left": "left of", "right": "right of", "front": "in front of"}
_RELATION_WORDS |= {FORMER_SPOT: "on the former spot of"}
_REGION_WORDS = {"behind": "back"}
_COMPARED = 12  # earlier changes that a later one may restate


@dataclass(frozen=True)
class Place:
    """Where an object is said to be, or which way it is said to have gone."""

    relation: str
    """`left`, `right`, `front`, `behind`, `middle`, `near`, `far`, `between` or `FORMER_SPOT`."""
    landmarks: tuple["ObjectPhrase", ...] = ()
    """The objects that it is measured from. Without any, it is a region of the picture."""
    time: str | None = None
    """`BEFORE` or `AFTER`, or None if the answer does not say which picture it means."""
    extreme: bool = field(default=False, compare=False)
    """Whether it is the far side, the edge or a corner of a region."""

    only_a_way: bool = field(default=False, compare=False)
    """Whether it is a direction that cannot also be the region in which a move ends."""

    def __str__(self) -> str:
        if not self.landmarks:
            return f"at the {_REGION_WORDS.get(self.relation, self.relation)}"
        landmarks = " and ".join(f"the {landmark}" for landmark in self.landmarks)
        return f"{_RELATION_WORDS.get(self.relation, self.relation)} {landmarks}"


@dataclass(frozen=True)
class ObjectPhrase:
    """All that an answer says to pick out one object."""

    attributes: Attributes = field(default_factory=dict)
    hints: Attributes = field(default_factory=dict)
    """What its words suggest but do not state, as "silver" suggests metal. Hints break ties."""
    places: tuple[Place, ...] = ()

    def __str__(self) -> str:
        return " ".join([describe(self.attributes), *map(str, self.places)])


class Turn(NamedTuple):
    """One detail of a rotation: which way the object turned, or how far."""

    way: str | None = None
    """`clockwise` or `anticlockwise`, as seen from above."""
    degrees: float | None = None

    def __str__(self) -> str:
        return self.way or f"by {self.degrees:g} degrees"


@dataclass(frozen=True)
class ToldChange:
    """One change that an answer claims."""

    type: str
    """A type of change, several joined by `_or_` if the words leave it open, or `UNSPECIFIED`."""
    words: str
    """The part of the answer that it was read from."""
    object: ObjectPhrase = field(default_factory=ObjectPhrase)
    """The object as it was before; for `add`, as it is after."""
    new: Attributes = field(default_factory=dict)
    """The attributes that the object, or its replacement, is said to have afterwards."""
    directions: tuple[Place, ...] = ()
    """Which ways the object or the camera is said to have gone."""
    count: int = 1
    """The least number of objects that it is said of."""
    any_one: bool = False
    """Whether it says "a cube" or "one of the cubes", and so admits that several may fit."""
    aside: bool = False
    """Whether a change of camera or light is only a side remark ("apart from the viewpoint")."""
    comparative: str | None = None
    """One of `COMPARATIVES`: how the object's size or shade is said to differ afterwards."""
    partner: ObjectPhrase | None = None
    """The object with which it is said to have traded places."""
    turns: tuple[Turn, ...] = ()
    """Which way and how far it is said to have turned."""
    ratios: tuple[float, ...] = ()
    """What the amount of a change of size can mean, each as the larger size over the smaller."""

    def allows(self, change_type: str) -> bool:
        """Tells whether this can be speaking of a change of that type."""
        return change_type in self.type.split("_or_")

    def restates(self, other: "ToldChange") -> bool:
        """Tells whether this says nothing that the other change does not say too."""
        pairs = (self.object.attributes, other.object.attributes), (self.new, other.new)
        return (
            (self.type == UNSPECIFIED or all(map(self.allows, other.type.split("_or_"))))
            and all(set(own[n]) & set(theirs.get(n, ())) for own, theirs in pairs for n in own)
            and all(place in other.object.places for place in self.object.places)
            and self.comparative in (None, other.comparative)
            and self.partner in (None, other.partner)
        )

    def __str__(self) -> str:
        parts = [] if self.type in CONDITIONS else [str(self.object)]
        parts += [f"becomes {describe(self.new, '')}"] if self.new else []
        parts += [f"becomes {self.comparative}"] if self.comparative else []
        parts += [f"with the {self.partner}"] if self.partner else []
        parts += map(str, self.turns)
        for way in self.directions:
            goal = f"to be {way}" if way.landmarks else _REGION_WORDS.get(way.relation)
            parts.append(f"goes {goal or way.relation}")
        return ": ".join(filter(None, [self.type.replace("_", " "), ", ".join(parts)]))

    def claim(self) -> Claim:
        """Returns the public form, in which a word of several meanings has its likeliest one."""
        if self.type in CONDITIONS:
            way = self.directions[0].relation if self.directions else None
            return Claim(type=self.type, value=way, words=self.words)
        relations = (p for p in self.object.places if p.landmarks and p.relation in RELATIONS)
        place = next((p for p in relations if p.time != AFTER or self.type == "add"), None)
        values = self.new.get(attribute_of(self.type) or "")
        ways = (w.relation for w in self.directions if w.relation in RELATIONS and not w.landmarks)
        return Claim(
            type=self.type,
            referent=_description(self.object.attributes),
            relation=place.relation if place else None,
            landmark=_description(place.landmarks[0].attributes) if place else None,
            value=values[0] if values else None,
            result=_description(self.new) if len(self.new) > bool(values) else None,
            comparative=self.comparative,
            direction=next(ways, None),
            partner=ToldChange(self.type, "", self.partner).claim() if self.partner else None,
            words=self.words,
        )


@dataclass(frozen=True)
class Denial:
    """A statement that something did not change."""

    words: str
    types: frozenset[str] = frozenset()
    """The types of change that it denies. Empty means all."""
    object: ObjectPhrase | None = None
    """The object that it is about, or None for all objects."""
    comparatives: frozenset[str] = frozenset()
    """If it denies only that the object is larger, say, then that word."""


@dataclass(frozen=True)
class Reading:
    """The meaning of a whole answer."""

    changes: tuple[ToldChange, ...] = ()
    denials: tuple[Denial, ...] = ()
    no_change: str = ""
    """The words in which it says that no object changed, apart from any that it tells."""
    hedges: tuple[str, ...] = ()
    """The passages that offer alternatives, and commit to none."""
    unread: tuple[str, ...] = ()
    """The passages that may hold a claim, and were not understood."""
    template_claim: Claim | None = None
    """What the strict reader made of it, if the whole answer is in the forms of the templates."""

    def claim(self, changes: tuple[ToldChange, ...] | None = None) -> Claim:
        """Returns the public form of the answer, or of the answer with just those `changes`."""
        if self.template_claim:
            return self.template_claim
        clauses = tuple(told.claim() for told in (self.distinct() if changes is None else changes))
        if self.unread:
            return Claim(type="unread", clauses=clauses, words=" … ".join(self.unread))
        if not clauses:
            return Claim(type=NO_CHANGE if self.no_change else NO_CLAIM, words=self.no_change)
        if len(clauses) == 1:
            return clauses[0]
        return Claim(type=multi_change_type(len(clauses)), clauses=clauses)

    def distinct(self) -> list[ToldChange]:
        """Returns the told changes, less those that by their words alone only restate another."""
        kept: list[ToldChange] = []
        for told in self.changes:
            if not any(told.restates(other) for other in kept[-_COMPARED:]):
                recent = [other for other in kept[-_COMPARED:] if not other.restates(told)]
                kept[-_COMPARED:] = [*recent, told]
        return kept

    def without_conditions(self) -> "Reading":
        """Returns the reading less its remarks on the camera and the lights."""
        return replace(self, changes=tuple(c for c in self.changes if c.type not in CONDITIONS))


def describe(attributes: Attributes, noun: str = "object") -> str:
    """Returns attributes as words, such as "small yellow/brown cube". `noun` is for no shape."""
    words = [
        "/".join(attributes[name]) or f"(two {name}s)" for name in ATTRIBUTES if name in attributes
    ]
    return " ".join(words if "shape" in attributes or not noun else [*words, noun])


def replacement_type(old: Attributes, new: Attributes) -> str:
    """Returns the type of change that "this was replaced by that" tells, by what differs.

    A green ball that is replaced by a gray ball has changed its colour.
    """
    differing = [name for name in new if name in old and old[name][:1] != new[name][:1]]
    if "shape" in differing or len(differing) > 1 or not new:
        return "replace"
    if "shape" in old and "shape" in new:
        types = differing or [name for name in ("color", "material") if name in new.keys() - old]
        return "_or_".join(types) or UNSPECIFIED
    return "_or_".join([*differing, "replace"])


def _description(attributes: Attributes) -> Description:
    """Returns the likeliest value of each attribute."""
    return Description(**{name: values[0] for name, values in attributes.items() if values})
