"""One set of templates with its parser and writer: the inside of `CaptionEngine`."""

import operator
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from random import Random

from clevr_change.captions.audit import audit
from clevr_change.captions.changes import ObservedChange, read_changes
from clevr_change.captions.checking.judgement import Judgement
from clevr_change.captions.checking.layout import Layout
from clevr_change.captions.claims import Claim, Verdict
from clevr_change.captions.contexts import Context
from clevr_change.captions.free_reader import FreeReader, Values
from clevr_change.captions.parser import UNREAD, Parser
from clevr_change.captions.reading.told import Reading
from clevr_change.captions.scenes import SceneLike, rules_of
from clevr_change.captions.templates import Templates
from clevr_change.captions.tones import PLAIN
from clevr_change.captions.writer import Writer
from clevr_change.core.rules import RULES
from clevr_change.errors import UsageError

_NO_CHANGE = Claim(type="no_change")


class CaptionLanguage:
    """Writes and parses captions with loaded templates, and finds what there is to tell.

    Without `rules`, each pair of scenes is treated under the rules that it names. `finishes` lists
    the world's own materials that look `shiny`, and those that look `matte`, if that is known.
    `parse` is the strict reader, and `read`, `judge` and `check` use the free one.
    """

    def __init__(
        self,
        templates: Templates,
        context: Context | None = None,
        rules: int | None = None,
        finishes: Mapping[str, Collection[str]] | None = None,
    ) -> None:
        self.finishes = finishes
        self._rules = None if rules is None else RULES[rules]
        self.templates = templates.under(self._rules) if self._rules else templates
        context = context and context.with_prose(templates.prose).with_types(templates.extra_types)
        self.context, self.tone = context, context.tone if context else PLAIN
        written, also_read = templates.written, templates.also_read
        # The written grammar is tried alone first, so extra readings never change our own captions.
        self._parsers = (Parser([written]), Parser([written, also_read]))
        audit(templates, self._parsers[0])
        # These are a quarter of a dataset's captions, and the audit has just read each of them.
        self._no_change = {pattern.fill({}) for pattern in written.patterns["no_change"]}
        if context:
            context.require_words(templates)

    def changes(
        self, before: SceneLike, after: SceneLike, also_from: Iterable[SceneLike] = ()
    ) -> tuple[list[ObservedChange], list[ObservedChange]]:
        """Returns the changes that a caption has to tell, and those that the context ignores."""
        found = read_changes(before, after, also_from, self.templates.extra_types, self._rules)
        return self.context.divide(found, before, after) if self.context else (found, [])

    def describe(
        self,
        before: SceneLike,
        after: SceneLike,
        seed: int,
        also_from: Iterable[SceneLike],
        relations: bool,
        directions: bool = False,
    ) -> list[str]:
        """Returns distinct true captions for a pair of scenes, as `CaptionEngine.describe` does."""
        rng = Random(operator.index(seed))
        changes, _ = self.changes(before, after, also_from)
        if not relations:
            changes = [replace(change, views=()) for change in changes]
        rules = self._rules or rules_of(before)
        writer = Writer(
            self.templates.under(rules), self.tone, rules.caption_style, rng, directions
        )
        return writer.captions(changes)

    def parse(self, caption: str) -> Claim:
        """Returns what a caption claims, or an `unread` claim unless it has exactly one reading."""
        caption = self.tone.unframed(_text(caption))
        if caption in self._no_change:
            return _NO_CHANGE
        for parser in self._parsers:
            if readings := parser.readings(caption):
                return readings.pop() if len(readings) == 1 else UNREAD
        return UNREAD

    def parse_clause_by_clause(self, caption: str) -> Claim:
        """Parses a caption so that one unread clause leaves its other clauses readable."""
        if (claim := self.parse(caption)) != UNREAD or not self.templates.extra_types:
            return claim
        joiners = {*self.templates.written.joiners, *self.templates.also_read.joiners}
        between = "|".join(map(re.escape, sorted(joiners, key=len, reverse=True)))
        pieces = re.split(f"({between})", self.tone.unframed(caption), flags=re.IGNORECASE)
        clauses, at = [], 0
        while at < len(pieces):  # parts and joiners take turns
            # "X and Y traded places" has a joiner inside it.
            if "swap" in self.templates.extra_types and (
                (swap := self.parse("".join(pieces[at : at + 3]))).type == "swap"
            ):
                clauses.append(swap)
                at += 2
            elif pieces[at].strip():
                clauses.append(self.parse(pieces[at]))
            at += 2
        return replace(UNREAD, clauses=tuple(clauses))

    @cached_property
    def _free(self) -> FreeReader:
        """The free reader, which is made only when it is needed."""
        return FreeReader(self.templates, self.parse, self.finishes)

    def read(self, answer: str, further: Values = frozenset()) -> Reading:
        """Returns what an answer claims. Only in a context can camera or light be a claim.

        The name of each value in `further` is read too, though the templates lack it.
        """
        reading = self._free.read(_text(answer), further)
        return reading if self.context else reading.without_conditions()

    def judge(self, answer: str, before: SceneLike, after: SceneLike) -> Judgement:
        """Reads an answer, and pairs its claims off with the changes between two scenes."""
        to_tell, ignored = self.changes(before, after)
        layout = Layout(before, after, [*to_tell, *ignored])
        further = self._free.unlisted(o for t in layout.tracks for o in (t.old, t.new) if o)
        reading = self.read(answer, further)
        return Judgement(reading, layout, to_tell, ignored, self._free.implied(further))

    def check(self, answer: str, before: SceneLike, after: SceneLike) -> Verdict:
        """Returns the verdict on an answer in any wording."""
        return self.judge(answer, before, after).verdict


def _text(caption: object) -> str:
    """Returns the caption, and raises `UsageError` unless it is text."""
    if not isinstance(caption, str):
        raise UsageError(f"A caption is text, not {type(caption).__name__}.")
    return caption
