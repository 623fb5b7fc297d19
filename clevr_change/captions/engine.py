"""The caption engine's public face."""

import operator
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from random import Random

from clevr_change.captions.audit import audit
from clevr_change.captions.changes import ObservedChange, read_changes
from clevr_change.captions.claims import Claim, Verdict
from clevr_change.captions.clauses import judge_all
from clevr_change.captions.contexts import Context, load_context
from clevr_change.captions.parser import UNREAD, Parser
from clevr_change.captions.scenes import SceneLike, rules_of
from clevr_change.captions.templates import Templates, load_templates
from clevr_change.captions.tones import PLAIN
from clevr_change.captions.writer import Writer
from clevr_change.core.rules import RULES, Rules
from clevr_change.errors import UsageError
from clevr_change.plumbing.reading import user_path


class CaptionEngine:
    """Writes, reads and judges captions with one set of templates.

    `templates` is a folder whose files replace the default ones of the same name.
    With `several`, a pair may hold any number of changes, and an object may be replaced.
    `context`, a name or a file, says which changes to tell, which to ignore, and in what tone.
    `rules` is the version of the captions' style and truth. By default the scenes say: those of a
    dataset have its rules, and plain CLEVR scenes have rules 1.
    A bad template raises `TemplateError` here, with its file and entry.
    """

    def __init__(
        self,
        templates: str | os.PathLike[str] | None = None,
        *,
        several: bool = False,
        context: str | os.PathLike[str] | None = None,
        rules: int | None = None,
    ) -> None:
        if rules not in (None, *RULES):
            raise UsageError(f"rules takes one of {', '.join(map(str, RULES))}, not {rules!r}.")
        folder = None if templates is None else user_path(templates)
        loaded = load_templates(folder, several, in_context=context is not None)
        self._use(loaded, None if context is None else load_context(context), rules)

    @classmethod
    def _of(cls, templates: Templates, context: Context | None, rules: int) -> "CaptionEngine":
        engine = cls.__new__(cls)
        engine._use(templates, context, rules)
        return engine

    def _use(self, templates: Templates, context: Context | None, rules: int | None) -> None:
        self._rules: Rules | None = None if rules is None else RULES[rules]
        templates = templates.under(self._rules) if self._rules else templates
        self._templates, self._several = templates, bool(templates.written.joiners)
        self._context, self._tone = context, context.tone if context else PLAIN
        written, also_read = self._templates.written, self._templates.also_read
        # The written grammar is tried alone first, so extra readings never change our own captions.
        self._parsers = (Parser([written]), Parser([written, also_read]))
        audit(self._templates, self._parsers[0])
        if context:
            context.require_words(templates)

    def _changes(
        self, before: SceneLike, after: SceneLike, also_from: Iterable[SceneLike] = ()
    ) -> tuple[list[ObservedChange], list[ObservedChange]]:
        """Those to tell, and those that the context ignores."""
        changes = read_changes(before, after, also_from, self._several, self._rules)
        return self._context.divide(changes, before, after) if self._context else (changes, [])

    def describe(
        self,
        before: SceneLike,
        after: SceneLike,
        seed: int = 0,
        *,
        also_from: Iterable[SceneLike] = (),
        relations: bool = True,
    ) -> list[str]:
        """Distinct true captions for the pair. Swap the scenes for reverse captions.

        `also_from` holds further views of either scene; a relation then holds from those too.
        Without `relations`, only attributes pick the object out. Raises `CaptionError` if the
        scenes do not tell what changed, or if no phrase singles a changed object out.
        """
        rng = Random(operator.index(seed))
        changes, _ = self._changes(before, after, also_from)
        if not relations:
            changes = [replace(change, views=()) for change in changes]
        rules = self._rules or rules_of(before)
        writer = Writer(self._templates.under(rules), self._tone, rules.caption_style, rng)
        return writer.captions(changes)

    def parse(self, caption: str) -> Claim:
        """What the sentence claims. Its `type` is `"unread"` unless it has exactly one reading."""
        if not isinstance(caption, str):
            raise UsageError(f"A caption is text, not {type(caption).__name__}.")
        caption = self._tone.unframed(caption)
        for parser in self._parsers:
            if readings := parser.readings(caption):
                return readings.pop() if len(readings) == 1 else UNREAD
        return UNREAD

    def _clause_by_clause(self, caption: str) -> Claim:
        """As `parse`, but one unread clause leaves the others readable."""
        if (claim := self.parse(caption)) != UNREAD or not self._several:
            return claim
        joiners = {*self._templates.written.joiners, *self._templates.also_read.joiners}
        between = "|".join(map(re.escape, sorted(joiners, key=len, reverse=True)))
        parts = filter(
            str.strip, re.split(between, self._tone.unframed(caption), flags=re.IGNORECASE)
        )
        return replace(UNREAD, clauses=tuple(map(self.parse, parts)))

    def check(
        self,
        caption: str,
        before: SceneLike,
        after: SceneLike,
        *,
        also_from: Iterable[SceneLike] = (),
        margin: float = 0.0,
    ) -> Verdict:
        """Whether the caption is true of the pair and points at the changed object alone.

        A relation has to hold by more than `margin`, in scene units. The defaults judge a model's
        prediction; generated captions also pass with `also_from=[distractor], margin=0.2`.
        """
        changes, ignored = self._changes(before, after, also_from)
        return judge_all(self.parse(caption), changes, margin, ignored)
