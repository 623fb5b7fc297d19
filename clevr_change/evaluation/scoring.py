"""Turns one model's captions and maps into measures."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from clevr_change.captions import Claim
from clevr_change.captions.clauses import judge_all
from clevr_change.captions.language import CaptionLanguage
from clevr_change.evaluation import exact, reversibility
from clevr_change.evaluation.failures import worst_failures
from clevr_change.evaluation.measures import TITLES, Measure, NotRun
from clevr_change.evaluation.pointing import pointing_measures
from clevr_change.evaluation.predictions import Predictions
from clevr_change.evaluation.results import ModelResult
from clevr_change.evaluation.truth import ScoredPair


class ModelStatistics(NamedTuple):
    """One model's results before resampling. `captions` and `marks` have an entry per pair."""

    result: ModelResult
    """The model's name and mistakes. Resampling fills in its `scores` and `differences`."""
    captions: list[str]
    marks: list[exact.Marks]
    measures: dict[str, Measure]


class Scorer:
    """Computes the exact, reversibility and pointing measures of models on one list of pairs.

    `not_run` collects the reason for each measure that these pairs do not allow.
    """

    def __init__(self, cases: Sequence[ScoredPair], language: CaptionLanguage) -> None:
        self._cases, self._parse = cases, cache(language.parse)
        self._language, self._true_changes = language, cache(self._find_changes)
        self.not_run: dict[str, str] = {}
        for names, known, lack in (
            (exact.NEED_SCENES, cases[0].scenes, "scene records"),
            (exact.NEED_TYPES, cases[0].type, "change types"),
            (exact.NEED_DISTRACTORS, cases[0].changed, "change types"),
        ):
            if known is None:
                self.not_run |= dict.fromkeys(names, f"The references come with no {lack}.")

    def statistics(
        self, model: Predictions, backward: Predictions | None, attention: Path | None
    ) -> ModelStatistics:
        """Marks each of a model's captions, and returns its measures and mistakes.

        `backward` holds its captions for the swapped pairs, and `attention` is its folder of maps.
        Either can be None.
        """
        cases = self._cases
        captions = [model.captions[case.id] for case in cases]
        assessments = [self._assess(position, caption) for position, caption in enumerate(captions)]
        claims, marks = [a.claim for a in assessments], [a.marks for a in assessments]
        if backward:
            for k, case in enumerate(cases):
                marks[k].update(self._reversed_marks(k, claims[k], backward.captions[case.id]))
            self.not_run.pop("unread", None)
        measures = exact.measures_of(marks)
        if attention:
            try:
                measures |= pointing_measures(cases, attention)
            except NotRun as reason:
                self.not_run |= dict.fromkeys(TITLES["pointing"], str(reason))
        result = ModelResult(
            name=model.name,
            scores={},
            differences={},
            confusion=exact.confusion(cases, claims),
            reasons=dict(Counter(a.verdict.reason for a in assessments if a.verdict is not None)),
            failures=worst_failures(cases, captions, assessments),
        )
        return ModelStatistics(result, captions, marks, measures)

    def _find_changes(self, position: int, reverse: bool) -> exact.TrueChanges | None:
        """Returns the real changes of the pair at `position`, or its reverse; None if unknown."""
        if not (scenes := self._cases[position].scenes):
            return None
        before, after = scenes[::-1] if reverse else scenes
        return exact.TrueChanges(*self._language.changes(before, after))

    def _assess(self, position: int, caption: str) -> exact.Assessment:
        """Parses and marks a caption for the pair at `position`."""
        claim, changes = self._parse(caption), self._true_changes(position, False)
        assessment = exact.assess(claim, self._cases[position], changes)
        if self._language.templates.extra_types and changes is not None:
            if claim.type == "unread":
                claim = self._language.parse_clause_by_clause(caption)
            assessment.marks.update(exact.coverage(claim, changes.to_tell))
            assessment.marks.update(exact.ignored_told(claim, changes))
        return assessment

    def _reversed_marks(self, position: int, forward: Claim, reversed_caption: str) -> exact.Marks:
        """Returns the reversibility marks of the pair at `position`, from its two captions."""
        backward = self._parse(reversed_caption)
        outcome = reversibility.compare(forward, backward, self._cases[position].scenes)
        marks: exact.Marks = {name: name == outcome for name in reversibility.OUTCOMES}
        marks["reversed_unread"] = backward.type == "unread"
        marks["unread"] = forward.type == "unread"
        if (changes := self._true_changes(position, True)) is not None:
            marks["reversed_all_right"] = judge_all(backward, changes.to_tell, 0.0).ok
        return marks
