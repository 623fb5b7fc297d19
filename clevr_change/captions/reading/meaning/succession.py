"""Reads that one object stands where another stood, or that an object has turned into another."""

from collections.abc import Sequence
from dataclasses import replace

from clevr_change.captions.reading.meaning.entities import Entity, Force
from clevr_change.captions.reading.meaning.reference import Entities
from clevr_change.captions.reading.meaning.statements import Statement
from clevr_change.captions.reading.meaning.timing import OTHER_TIME
from clevr_change.captions.reading.syntax.clauses import Clause
from clevr_change.captions.reading.syntax.phrases import Phrase
from clevr_change.captions.reading.told import AFTER, BEFORE
from clevr_change.captions.reading.vocabulary import Sense

_TURNING = ("become", "arrow", "event.change", "event.shape", "event.color", "noun.change")


def is_in_its_place(clause: Clause) -> bool:
    """Tells whether a clause puts "a" new object in the place of one that was spoken of before."""
    in_place = clause.has("in_its_place") or clause.marked("same", "aspect.move")
    mentions = clause.mentions
    return in_place and not clause.negated and len(mentions) == 1 and mentions[0].article == "a"


class Succession:
    """Joins the objects that take each other's place into one entity with old and new values."""

    def __init__(self, entities: Entities) -> None:
        self._entities = entities
        self._vacated: tuple[Entity, int] | None = None  # each with the number of its sentence
        self._newcomer: tuple[Entity, int] | None = None

    def read(self, statement: Statement, others: Sequence[int], before: Entity | None) -> None:
        """Reads a clause with one theme.

        `others` are the positions of its other objects, and `before` is what "it" meant before it.
        """
        clause, entity = statement.clause, statement.entity
        if clause.has("trade_places.swap"):
            return
        if clause.negated:
            self._read_where(statement)
            return
        if before and before.specific and is_in_its_place(clause):
            self.succeed(before.current, entity)
        instead = [p.mention for p in clause.find("object") if p.role == "instead_of" and p.mention]
        if instead and statement.indefinite:
            pair = self._entities.named(instead[0]), entity
            self.succeed(*(pair[::-1] if statement.timeline.time == BEFORE else pair))
        for phrase in clause.find("object") if clause.has("stand.before") else ():
            if phrase.role == "as" and phrase.mention:  # "it started out as a cube"
                entity.note(phrase.mention.sense, BEFORE)
        if not others:
            entity.replaced |= clause.has("replace") and not clause.has("value", "aspect")
            self._read_where(statement)
        elif clause.has("trade_places"):
            self._read_partner(clause, clause.phrases[others[0]])
        elif clause.has("replace"):
            self._read_replacement(statement, clause.phrases[others[-1]], before)
        elif not clause.has("stand", "hidden", "unknown", "same", "act", "become.gain"):
            for k in others[: 1 + clause.has(*_TURNING)]:
                self._describe_again(statement, k, alone=len(others) == 1)

    def succeed(self, old: Entity, new: Entity) -> None:
        """Notes that one object stands in the place of another."""
        if old is new or old.merged_into or new.merged_into:
            return
        for entity, told_otherwise in ((new, "add"), (new, "replace"), (old, "drop")):
            entity.events.pop(told_otherwise, None)
        old.locate(new.places, None)
        for one, other in ((old, new), (new, old)):
            if one.mention.elliptic:  # "a red cube stands where a gray one stood"
                noun = {n: v for n, v in other.mention.sense.attributes.items() if n == "shape"}
                one.note(Sense(noun), None)
        new.places.clear()
        old.absorb(new, AFTER)
        old.replaced, self._entities.focus = True, old

    def _read_partner(self, clause: Clause, phrase: Phrase) -> None:
        """Notes the move of the object with which the theme has traded places."""
        assert phrase.mention
        partner = self._entities.named(phrase.mention)
        partner.tell("move")
        partner.quote(clause)

    def _read_replacement(
        self, statement: Statement, phrase: Phrase, before: Entity | None
    ) -> None:
        """Reads "was replaced by a cube", "has replaced the cube" and "has replaced it"."""
        assert phrase.mention
        if phrase.role in ("to", "with"):
            self.succeed(statement.entity, self._entities.new(phrase.mention))
        elif phrase.mention.article == "it":
            self.succeed(before.current if before else statement.entity, statement.entity)
        else:
            old = self._entities.named(phrase.mention)
            old.quote(statement.clause)
            self.succeed(old, statement.entity)

    def _describe_again(self, statement: Statement, k: int, alone: bool) -> None:
        """Notes a noun phrase that describes the theme itself: "it became a blue sphere"."""
        clause, entity = statement.clause, statement.entity
        phrase = clause.phrases[k]
        mention = phrase.mention
        assert mention
        if (mention.count == 1) != entity.single or phrase.role not in ("", "to", "from"):
            return
        sense = mention.sense
        if mention.foreign:
            sense = replace(
                sense, attributes={n: v for n, v in sense.attributes.items() if n != "shape"}
            )
        time = statement.timeline.of(k)
        if phrase.role == "from":
            entity.note(sense, BEFORE)
        elif clause.has(*_TURNING) and (phrase.role == "to" or not clause.has("noun")):
            entity.note(sense, AFTER, Force.STATED)
            entity.unread += (
                [] if sense.attributes or sense.degrees or clause.has("value") else [clause.text]
            )
        elif clause.has("be", "seem") and alone and not clause.has("event"):
            is_compared = any(p.role == "like" for p in clause.find("object"))
            stressed = (clause.has("now", "formerly") or is_compared) and "only" not in phrase.marks
            if (
                stressed
                or statement.timeline.stated in OTHER_TIME
                or entity.agrees(sense.attributes)
            ):
                force = Force.IMPLIED if stressed else Force.NONE
                entity.note(sense, time if time in OTHER_TIME else None, force)
                entity.locate(mention.places, None)
                if mention.new:
                    entity.tell("add")

    def _read_where(self, statement: Statement) -> None:
        """Reads "where the cube was" beside a new object or an empty place, in either order."""
        clause, entity = statement.clause, statement.entity
        if statement.position < 0:
            return
        newcomer, vacated = (
            pair[0] if pair and pair[1] == clause.sentence and pair[0] is not entity else None
            for pair in (self._newcomer, self._vacated)
        )
        is_nothing = entity.mention.article == "no" and not entity.specific
        if clause.opener == "where" and statement.timeline.time == BEFORE:
            if is_nothing and newcomer:
                newcomer.tell("add", Force.IMPLIED)
            elif entity.specific and newcomer and not clause.negated:
                self.succeed(entity, newcomer)
            elif entity.specific and (not entity.events or clause.has("there")):
                self._vacated = entity, clause.sentence
        elif is_nothing and vacated:
            vacated.tell("drop", Force.IMPLIED)
        elif statement.indefinite and entity.specific and statement.timeline.time != BEFORE:
            self._newcomer = entity, clause.sentence
            if vacated:
                self.succeed(vacated, entity)
