"""One set of templates with its parser and writer: the inside of `CaptionEngine`."""

import operator
import re
from collections.abc import Iterable
from dataclasses import replace
from random import Random

from clevr_change.captions.audit import audit
from clevr_change.captions.changes import ObservedChange, read_changes
from clevr_change.captions.claims import Claim
from clevr_change.captions.contexts import Context
from clevr_change.captions.parser import UNREAD, Parser
from clevr_change.captions.scenes import SceneLike, rules_of
from clevr_change.captions.templates import Templates
from clevr_change.captions.tones import PLAIN
from clevr_change.captions.writer import Writer
from clevr_change.core.rules import RULES
from clevr_change.errors import UsageError


class CaptionLanguage:
    """Writes and parses captions with loaded templates, and finds what there is to tell.

    Without `rules`, each pair of scenes is treated under the rules that it names.
    """

    def __init__(
        self, templates: Templates, context: Context | None = None, rules: int | None = None
    ) -> None:
        self._rules = None if rules is None else RULES[rules]
        self.templates = templates.under(self._rules) if self._rules else templates
        self.context, self.tone = context, context.tone if context else PLAIN
        written, also_read = templates.written, templates.also_read
        # The written grammar is tried alone first, so extra readings never change our own captions.
        self._parsers = (Parser([written]), Parser([written, also_read]))
        audit(templates, self._parsers[0])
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
    ) -> list[str]:
        """Returns distinct true captions for a pair of scenes, as `CaptionEngine.describe` does."""
        rng = Random(operator.index(seed))
        changes, _ = self.changes(before, after, also_from)
        if not relations:
            changes = [replace(change, views=()) for change in changes]
        rules = self._rules or rules_of(before)
        writer = Writer(self.templates.under(rules), self.tone, rules.caption_style, rng)
        return writer.captions(changes)

    def parse(self, caption: str) -> Claim:
        """Returns what a caption claims, or an `unread` claim unless it has exactly one reading."""
        if not isinstance(caption, str):
            raise UsageError(f"A caption is text, not {type(caption).__name__}.")
        caption = self.tone.unframed(caption)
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
        parts = re.split(between, self.tone.unframed(caption), flags=re.IGNORECASE)
        return replace(UNREAD, clauses=tuple(map(self.parse, filter(str.strip, parts))))
