"""Goes through an answer's clauses, and notes what each says of the objects or of the view."""

from collections.abc import Sequence

from clevr_change.captions.claims import UNSPECIFIED
from clevr_change.captions.reading.meaning import doubts, ellipsis, remarks, swaps
from clevr_change.captions.reading.meaning.degrees import note_amount, note_degrees
from clevr_change.captions.reading.meaning.denials import Denials, denied_types
from clevr_change.captions.reading.meaning.entities import Force
from clevr_change.captions.reading.meaning.events import note_events
from clevr_change.captions.reading.meaning.locations import note_places
from clevr_change.captions.reading.meaning.placeholders import Placeholders
from clevr_change.captions.reading.meaning.presence import note_presence
from clevr_change.captions.reading.meaning.reference import Entities
from clevr_change.captions.reading.meaning.sightings import Sightings
from clevr_change.captions.reading.meaning.statements import TYPE_OF_ASPECT, Statement
from clevr_change.captions.reading.meaning.succession import Succession, is_in_its_place
from clevr_change.captions.reading.meaning.themes import Theme, Themes
from clevr_change.captions.reading.meaning.timing import Timeline
from clevr_change.captions.reading.meaning.turns import note_turn
from clevr_change.captions.reading.meaning.values import note_values
from clevr_change.captions.reading.syntax.clauses import Clause
from clevr_change.captions.reading.syntax.phrases import Mention
from clevr_change.captions.reading.told import AFTER
from clevr_change.captions.reading.vocabulary import Sense


class Interpreter:
    """Reads the clauses of one answer. Its public attributes then hold what they said."""

    def __init__(self, gleam: Sense, *, graded: bool) -> None:
        """`gleam` is what highlights on an object say of it. `graded` is the vocabulary's."""
        self.graded = graded
        self.entities, self.remarks = Entities(), remarks.Remarks()
        self.denials = Denials(graded=graded)
        self.hedges: list[str] = []
        self.unread: list[str] = []
        self._gleam = gleam
        self._timeline = Timeline()
        self.sightings = Sightings(self.entities, self._timeline)
        self._placeholders = Placeholders(self._timeline)
        self._themes = Themes(self.entities, self._timeline)
        self._succession = Succession(self.entities)
        self._previous = Clause([])
        self._following: Clause | None = None

    def read(self, clauses: Sequence[Clause]) -> None:
        """Reads all the clauses of an answer, in order."""
        for k, clause in enumerate(clauses):
            ellipsis.complete_fragment(clause, self._previous)
            self._following = clauses[k + 1] if k + 1 < len(clauses) else None
            self._timeline.enter(clause, self._following)
            goes_on = self._themes.after_remark and remarks.continues_remark(clause, self._previous)
            if goes_on or clause.is_remark:
                self._read_remark(clause)
                self._themes.pass_remark(clause)
            else:
                self._read_clause(clause)
            self._previous = clause
            self.sightings.pass_clause(clause)

    def _read_remark(self, clause: Clause) -> None:
        """Notes a remark on the camera or the light. A new colour for the floor is unread."""
        if not clause.has("scenery.setting") or clause.has("scenery.camera", "scenery.lighting"):
            if remarks.tells_a_change(clause):
                self.remarks.add(clause)
                if remarks.is_the_only_difference(clause, self._previous):
                    self.denials.only_the_view(clause.text)
        elif clause.has("empty") or clause.marked("empty"):
            self.sightings.note_empty_place(clause)
        elif clause.has("event", "become", "now") and not clause.negated:
            is_colored = any("color" in p.sense.attributes for p in clause.find("value"))
            may_be_the_light = clause.explained or clause.has("seem", "appear")
            self.unread += [clause.text] if is_colored and not may_be_the_light else []

    def _read_clause(self, clause: Clause) -> None:
        """Notes what a clause says of the objects."""
        focus = self.entities.focus
        themes, others = self._themes.of(clause)
        if clause.supposed:
            _locate_themes(clause, themes)
            return
        if clause.has("time.both") and not clause.negated:
            self.denials.in_both()
        self._note_changes_in_passing(clause, themes)
        if hedge := doubts.hedge_in(clause, self._previous):
            self.hedges.append(hedge)
        if _finds_nothing(clause, themes):
            self.sightings.note_empty_place(clause)
        types = None if is_in_its_place(clause) else denied_types(clause)
        if types is not None:
            self._read_denial(clause, types, themes, others)
        elif clause.explained:
            for theme in themes:
                theme.entity.retract([UNSPECIFIED])
            self.denials.explained(clause.text)
            if remarks.is_of_all(clause) and clause.has("noun", "event", "different"):
                self.denials.only_the_view(clause.text)
        elif not clause.has("empty") or any(theme.position >= 0 for theme in themes):
            themes = themes or self._unnamed(clause)
            statements = [self._read_statement(clause, themes, k) for k in range(len(themes))]
            if len(statements) == 1:
                self._succession.read(statements[0], others, focus)
            listed = focus if swaps.ends_in_a_subject(self._previous, clause) else None
            swaps.note_swap(clause, themes, others, listed, self.entities)
            self._placeholders.read(clause, themes)

    def _note_changes_in_passing(self, clause: Clause, themes: Sequence[Theme]) -> None:
        """Notes "the now blue cube" and "a new cube", wherever in the clause they stand."""
        named = {theme.position: theme.entity for theme in themes}
        for k, phrase in enumerate(clause.phrases):
            if (mention := phrase.mention) is None:
                continue
            if mention.became:
                entity = named.get(k) or self.entities.named(mention)
                entity.note(mention.became, AFTER, Force.STATED)
                entity.quote(clause)
            is_new = mention.new and mention.article == "a" and mention.specific
            is_renamed = clause.has("replace", "become", "be", "arrow", "event.change")
            if is_new and k not in named and not is_renamed and not clause.negated:
                entity = self.entities.new(mention)
                entity.tell("add")
                entity.quote(clause)

    def _read_denial(
        self, clause: Clause, types: frozenset[str], themes: Sequence[Theme], others: Sequence[int]
    ) -> None:
        """Notes a clause that says that something has not changed."""
        if others and themes and clause.has("same"):
            return  # "it matches the cube"
        _locate_themes(clause, themes)
        self.denials.add(clause, types, [theme.entity for theme in themes])

    def _unnamed(self, clause: Clause) -> list[Theme]:
        """Returns a theme for a change that is told of no object: "there is a color change"."""
        tells = clause.has("event", "noun", "arrow", "trade_places.swap") or (
            clause.has("different") and clause.has("picture")
        )
        if tells and clause.has("aspect.color") and _is_of_the_setting(clause):
            self.unread += [] if clause.negated else [clause.text]
            return []
        has_other_verb = clause.has("act", "unknown") and not clause.has("event")
        is_not_same = clause.negated and clause.has("same") and not clause.has("scenery")
        if not is_not_same and (clause.negated or not tells or has_other_verb):
            return []
        return [Theme(self.entities.new(Mention(article="what")))]

    def _read_statement(self, clause: Clause, themes: Sequence[Theme], number: int) -> Statement:
        """Notes what a clause says of the theme with that number."""
        theme, previous = themes[number], self._previous
        entity = theme.entity
        start = max(theme.position, 0) if number else 0
        end = themes[number + 1].position if number + 1 < len(themes) else -1
        own = range(start, end if end >= 0 else len(clause.phrases))
        announced = clause.opener in ("that", "colon") and previous.has("noun.change")
        announced |= previous.has("now") and previous.has_only()  # "unlike the first image,"
        contrasted = clause.has("noun.change") or (announced and not previous.negated)
        statement = Statement(
            clause, self._timeline, entity, *theme[1:], own, contrasted, self.graded
        )
        known = dict(entity.events), len(entity.values), len(entity.places)
        was_told_of = entity.is_told_of
        if not ellipsis.read_denied_value(statement, previous, self._gleam):
            types = note_events(statement)
            note_values(statement, self._gleam)
            note_degrees(statement)
            if self.graded:
                note_amount(statement, self._following)
            note_turn(statement, self.entities)
            is_put = clause.has("put") and "move" in entity.events
            note_places(statement, moving="move" in types or is_put)
            note_presence(statement)
            self.sightings.read(statement)
            self._note_exception(statement)
        if theme.position >= 0 or known != (entity.events, len(entity.values), len(entity.places)):
            entity.quote(clause)
        if (
            known[0] == entity.events
            and not clause.has("value", "trade_places.swap")
            and doubts.has_unknown_predicate(clause)
        ):
            entity.unread.append(clause.text)
        elif entity.is_told_of and not was_told_of:
            entity.unread.clear()  # this explains an unknown verb before it
        return statement

    def _note_exception(self, statement: Statement) -> None:
        """Notes "except the cube". After "all are in the second picture", that tells a drop."""
        clause, entity, previous = statement.clause, statement.entity, self._previous
        is_named = statement.mention is not None and entity.single and clause.verb_at is None
        if clause.opener != "except" or clause.negated or not is_named:
            return
        of_all = any(mention.count > 1 for mention in previous.mentions)
        are_there = previous.has("time.after", "there", "present", "remain")
        if of_all and are_there and not previous.has("same", "event"):
            entity.tell("drop", Force.IMPLIED)
        elif previous.negated or not previous.has("event"):
            aspects = [TYPE_OF_ASPECT.get(p.meaning, p.meaning) for p in clause.find("aspect")]
            events = [p.meaning for p in previous.find("event") if p.meaning != "change"]
            is_firm = entity.specific and (self.denials.overall or len(events) == 1)
            # "Nothing but the cube has moved" tells a move.
            for change_type in aspects or (events if len(events) == 1 else [UNSPECIFIED]):
                entity.tell(change_type, Force.IMPLIED if is_firm else Force.FAINT)


def _locate_themes(clause: Clause, themes: Sequence[Theme]) -> None:
    """Notes the place that picks out each theme of a clause that asserts no change."""
    for theme in themes:
        if theme.position >= 0:
            after = clause.phrases[theme.position + 1 : theme.position + 2]
            theme.entity.locate([place for phrase in after for place in phrase.places], None)


def _is_of_the_setting(clause: Clause) -> bool:
    """Tells whether a clause speaks of something "of the floor" or "of the background"."""
    return any(phrase.role == "of" for phrase in clause.find("scenery.setting"))


def _finds_nothing(clause: Clause, themes: Sequence[Theme]) -> bool:
    """Tells "that spot is empty" and "there is nothing there"."""
    if clause.has("empty"):
        return not any(theme.position >= 0 for theme in themes)
    is_nothing = [phrase.text for phrase in clause.find("object")] == ["nothing"]
    return (
        is_nothing
        and clause.has("there", "place")
        and clause.has_only("object", "there", "place", "time", "be", "have", "show", "value")
    )
