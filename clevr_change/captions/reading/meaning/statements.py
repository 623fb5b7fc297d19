"""An asserting clause together with one of the objects that it is about."""

from dataclasses import dataclass
from functools import cached_property

from clevr_change.captions.reading.meaning.entities import Entity
from clevr_change.captions.reading.meaning.timing import Timeline
from clevr_change.captions.reading.syntax.clauses import Clause
from clevr_change.captions.reading.syntax.phrases import Mention, Phrase

TYPE_OF_ASPECT = {"layout": "move", "shape": "replace", "looks": "color_or_material"}
"""The type of change to each aspect, where that is not the aspect's own name."""


@dataclass
class Statement:
    """What the rules for events, values, places and presence all need to know."""

    clause: Clause
    timeline: Timeline
    entity: Entity
    position: int
    """Where the clause names the object, or -1 if it does not."""
    indefinite: bool
    """Whether the object is being introduced with "a"."""
    own: range
    """The positions in the clause of the places that belong to this object."""
    contrasted: bool
    """Whether the clause is given as the difference: "The difference is that ..."."""
    graded: bool
    """Whether the dataset has changes of size, turns, swaps or shades."""

    @property
    def mention(self) -> Mention | None:
        """The phrase in which the clause names the object, if it does."""
        return self.clause.phrases[self.position].mention if self.position >= 0 else None

    @cached_property
    def verb_at(self) -> int:
        """The position of the clause's first verb, or 0 if it has none."""
        return self.clause.verb_at or 0

    @property
    def follows_verb(self) -> bool:
        """Whether the object is named after the verb, as in "someone added a cube"."""
        return self.clause.verb_at is not None and self.position > self.verb_at

    def after_verb(self, *keys: str) -> list[Phrase]:
        """Returns the phrases with one of these tags that come after the verb."""
        return [phrase for phrase in self.clause.phrases[self.verb_at :] if phrase.is_a(*keys)]

    @cached_property
    def changing(self) -> bool:
        """Whether the clause has a word for change in general."""
        clause = self.clause
        if clause.has("event.change", "different", "arrow") or (
            clause.negated and clause.has("same")
        ):
            return True
        named = any("its" not in phrase.marks for phrase in clause.find("noun.change"))
        return named and not clause.has("stand", "hidden", "act")

    @cached_property
    def is_of_value(self) -> bool:
        """Whether what comes or goes is a value: "its shine is gone", "it dropped its shine"."""
        clause = self.clause
        if clause.verb_at is None:
            return any(phrase.role == "of" for phrase in clause.find("value"))
        if any(p.tag == "value" and p.role != "with" for p in clause.before_verb):
            return not self.follows_verb or clause.phrases[self.position].role != ""
        if (verb := clause.position("event.add", "event.drop", "absent")) is None:
            return False
        if any("its" in p.marks and p.tag == "value" and not p.role for p in clause.phrases[:verb]):
            return True  # "it has had its shine removed"
        roles = ("",) if self.indefinite else ("", "at")  # "the cube shows up in blue"
        taken = clause.phrases[verb + 1 : verb + 2]
        return any(phrase.is_a("value", "gleam") and phrase.role in roles for phrase in taken)
