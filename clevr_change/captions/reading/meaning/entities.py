"""Keeps what an answer says of one object, and how firmly."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple, TypeVar

from clevr_change.captions.reading.syntax.clauses import Clause
from clevr_change.captions.reading.syntax.phrases import Mention
from clevr_change.captions.reading.syntax.place_phrases import PRONOUN_LANDMARK
from clevr_change.captions.reading.told import (
    AFTER,
    COMPARATIVES,
    Attributes,
    ObjectPhrase,
    Place,
    Turn,
)
from clevr_change.captions.reading.vocabulary import Sense

_MOST_FACTS = 40  # of one kind, for one object
_MOST_PASSAGES = 6
_GAP = 16  # characters between two passages that are quoted as one

_Fact = TypeVar("_Fact")


class Force(IntEnum):
    """How firmly words tell a change."""

    NONE = 0
    """They only describe: "the cube is blue"."""
    FAINT = 1
    """They tell one if the answer tells no other, and does not deny one."""
    IMPLIED = 2
    """They tell one unless the object has another: "it is now on the left"."""
    STATED = 3
    """They tell one: "it turned blue"."""


class ValueFact(NamedTuple):
    """That an object has some attributes, at some time or at a time that is not said."""

    sense: Sense
    time: str | None
    force: Force = Force.NONE


class DegreeFact(NamedTuple):
    """That an object is larger, smaller, darker or lighter in the second picture."""

    degree: str
    force: Force
    is_plain: bool
    """Whether that is said of the object itself and of one picture, and not just of its looks."""


@dataclass(eq=False)
class Entity:
    """An object, or a group of objects, that an answer speaks of."""

    mention: Mention
    """The phrase that first named it."""
    values: list[ValueFact] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    directions: list[Place] = field(default_factory=list)
    degrees: list[DegreeFact] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    ratios: list[float] = field(default_factory=list)
    partners: list["Entity"] = field(default_factory=list)
    """The objects with which it is said to have traded places."""
    events: dict[str, Force] = field(default_factory=dict)
    """The types of change that are told of it."""
    replaced: bool = False
    """Whether its later values are those of an object that is said to have taken its place."""
    unchanged: bool = False
    """Whether it is said not to have changed in any way."""
    unread: list[str] = field(default_factory=list)
    """The clauses about it whose verb is unknown."""
    passages: list[tuple[str, int, int]] = field(default_factory=list)
    """The line, start and end of each passage about it."""
    merged_into: "Entity | None" = None

    @property
    def current(self) -> "Entity":
        """The entity that now holds what is known of this one."""
        entity = self
        while entity.merged_into:
            entity = entity.merged_into
        return entity

    @property
    def single(self) -> bool:
        """Whether it is one object."""
        return self.mention.count == 1

    @property
    def is_told_of(self) -> bool:
        """Whether any change is told of it."""
        is_told = self.events or self.replaced or self.degrees
        return bool(is_told or any(fact.force for fact in self.values))

    @property
    def specific(self) -> bool:
        """Whether anything is known of what it looks like, or where it is."""
        if self.mention.foreign:
            return self.mention.specific
        if self.mention.elliptic and not self.mention.specific:  # "the one", with a borrowed hint
            return bool(self.places) or any(fact.sense.attributes for fact in self.values)
        return bool(self.places or self.values)

    @property
    def words(self) -> str:
        """The passages about it, as they were written."""
        return " … ".join(line[start:end] for line, start, end in self.passages)

    def phrase(self) -> ObjectPhrase:
        """Returns what picks it out, taking the first value given for each attribute."""
        senses = [fact.sense for fact in reversed(self.values)]
        attributes = {name: values for sense in senses for name, values in sense.attributes.items()}
        hints = {name: values for sense in senses for name, values in sense.hints.items()}
        return ObjectPhrase(attributes, hints, tuple(self.places))

    def tell(self, change_type: str, force: Force = Force.STATED) -> None:
        """Notes that a change of this type is told of it."""
        self.events[change_type] = max(force, self.events.get(change_type, force))

    def retract(self, types: Iterable[str]) -> None:
        """Takes back the changes of these types that were only implied."""
        for change_type in types:
            if self.events.get(change_type, Force.STATED) < Force.STATED:
                del self.events[change_type]
            self.values = [
                fact
                for fact in self.values
                if fact.force in (Force.NONE, Force.STATED)
                or change_type not in fact.sense.attributes
            ]
            self.degrees = [
                fact
                for fact in self.degrees
                if fact.is_plain or COMPARATIVES[fact.degree] != change_type
            ]

    def note(self, sense: Sense, time: str | None, force: Force = Force.NONE) -> None:
        """Notes attributes that it has."""
        if sense.attributes or sense.hints or (sense.degrees and time):
            self._keep(self.values, ValueFact(sense, time, force))

    def grade(self, fact: DegreeFact) -> None:
        """Notes how its size or its shade differs afterwards."""
        self._keep(self.degrees, fact)

    def turn(self, turn: Turn) -> None:
        """Notes which way or how far it turned."""
        self._keep(self.turns, turn)

    def scale_by(self, ratios: Iterable[float]) -> None:
        """Notes what the amount by which it grew or shrank can mean."""
        for ratio in ratios:
            self._keep(self.ratios, ratio)

    def trade_with(self, partner: "Entity") -> None:
        """Notes an object with which it traded places."""
        self._keep(self.partners, partner)

    def locate(self, places: Iterable[Place], time: str | None) -> None:
        """Notes where it is at a time."""
        for place in self._resolved(places):
            self._keep(self.places, replace(place, time=time))

    def steer(self, directions: Iterable[Place]) -> None:
        """Notes which way it went."""
        for way in self._resolved(directions):
            self._keep(self.directions, way)

    def _resolved(self, places: Iterable[Place]) -> list[Place]:
        """Takes "it" in "behind it" for the last landmark, and drops the place if there is none."""
        last = next((p.landmarks[-1:] for p in reversed(self.places) if p.landmarks), ())
        return [
            replace(place, landmarks=last) if PRONOUN_LANDMARK in place.landmarks else place
            for place in places
            if last or PRONOUN_LANDMARK not in place.landmarks
        ]

    def _keep(self, facts: list[_Fact], fact: _Fact) -> None:
        """Adds a fact to one of its lists. Past the limit, the object counts as not understood."""
        if fact in facts:
            return
        if len(facts) < _MOST_FACTS:
            facts.append(fact)
        elif not self.unread:
            self.unread.append(self.words)

    def quote(self, clause: Clause) -> None:
        """Adds a clause to the passages about it."""
        start, end = clause.span
        line, first, last = self.passages[-1] if self.passages else ("", 0, 0)
        if line is clause.line and first <= start < last + _GAP:
            self.passages[-1] = line, first, max(end, last)
        elif end:
            self.passages = [*self.passages[1 - _MOST_PASSAGES :], (clause.line, start, end)]

    def states(self) -> list[dict[str, set[str]]]:
        """Returns the values that it is said to have of each attribute: before, and after."""
        old: dict[str, set[str]] = {}
        new: dict[str, set[str]] = {}
        for fact in self.values:
            for name, values in {**fact.sense.hints, **fact.sense.attributes}.items():
                if name in fact.sense.attributes or name == "size":
                    (new if fact.time == AFTER else old).setdefault(name, set()).update(values)
        return [old, new if self.replaced else old | new]

    def agrees(self, attributes: Attributes, *, wholly: bool = False) -> bool:
        """Tells whether it can have these attributes in one picture; `wholly`, whether it has."""
        return any(
            all(
                not state[name].isdisjoint(values) if name in state else not wholly
                for name, values in attributes.items()
            )
            for state in self.states()
        )

    def absorb(self, other: "Entity", time: str | None = None) -> None:
        """Takes over what is known of another entity. With `time`, that is how it looks then."""
        for fact in other.values:
            self.note(fact.sense, time or fact.time, fact.force)
        for place in other.places:
            self.locate([place], time or place.time)
        self.steer(other.directions)
        for degree in other.degrees:
            self.grade(degree)
        for turn in other.turns:
            self.turn(turn)
        self.scale_by(other.ratios)
        for partner in other.partners:
            self.trade_with(partner)
        for change_type, force in other.events.items():
            self.tell(change_type, force)
        passages = [*other.passages, *self.passages] if time is None else self.passages
        self.passages = list(dict.fromkeys([*passages, *other.passages]))[-_MOST_PASSAGES:]
        other.merged_into = self
