"""Turns one model's captions and maps into measures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from clevr_change.captions.clauses import judge_all
from clevr_change.captions.language import CaptionLanguage
from clevr_change.evaluation import exact, reversibility
from clevr_change.evaluation.failures import worst_failures
from clevr_change.evaluation.measures import TITLES, Measure, NotRun
from clevr_change.evaluation.pointing import pointing_measures
from clevr_change.evaluation.predictions import Predictions
from clevr_change.evaluation.results import Failure
from clevr_change.evaluation.truth import ScoredPair


@dataclass
class ModelStatistics:
    """All that is known of a model before resampling."""

    name: str
    captions: list[str]
    marks: list[exact.Marks] = field(default_factory=list)
    measures: dict[str, Measure] = field(default_factory=dict)
    confusion: dict[str, dict[str, int]] = field(default_factory=dict)
    reasons: dict[str, int] = field(default_factory=dict)
    failures: tuple[Failure, ...] = ()


class Scorer:
    def __init__(self, cases: Sequence[ScoredPair], language: CaptionLanguage) -> None:
        self._cases, self._parse = cases, cache(language.parse)
        self._language = language
        self.not_run: dict[str, str] = {}
        for names, known, lack in (
            (exact.NEED_SCENES, cases[0].scenes, "scene records"),
            (exact.NEED_TYPES, cases[0].type, "change types"),
            (exact.NEED_DISTRACTORS, cases[0].changed, "change types"),
        ):
            if known is None:
                self.not_run |= dict.fromkeys(names, f"The references come with no {lack}.")

    @cached_property
    def _pairs(self) -> list[exact.Changes | None]:
        return self._changes(1)

    @cached_property
    def _reversed_pairs(self) -> list[exact.Changes | None]:
        return self._changes(-1)

    def _changes(self, order: int) -> list[exact.Changes | None]:
        sides = (case.scenes and case.scenes[::order] for case in self._cases)
        return [
            exact.Changes(*self._language.changes(two[0], two[1])) if two else None for two in sides
        ]

    def statistics(
        self, model: Predictions, backward: Predictions | None, attention: Path | None
    ) -> ModelStatistics:
        cases = self._cases
        statistics = ModelStatistics(model.name, [model.captions[case.id] for case in cases])
        outcomes = [
            exact.assess(self._parse(caption), case, pair)
            for caption, case, pair in zip(statistics.captions, cases, self._pairs, strict=True)
        ]
        for caption, outcome, changes in zip(
            statistics.captions, outcomes, self._pairs, strict=True
        ):
            if self._language.templates.extra_types and changes is not None:
                claim = outcome.claim
                if claim.type == "unread":
                    claim = self._language.parse_clause_by_clause(caption)
                outcome.marks.update(exact.coverage(claim, changes.due))
                outcome.marks.update(exact.ignored_told(claim, changes))
        statistics.marks = [outcome.marks for outcome in outcomes]
        if backward:
            for marks, more in zip(
                statistics.marks, self._reversed(outcomes, backward), strict=True
            ):
                marks.update(more)
        statistics.measures = exact.measures_of(statistics.marks)
        statistics.confusion = exact.confusion(cases, outcomes)
        statistics.reasons = dict(
            Counter(o.verdict.reason for o in outcomes if o.verdict is not None)
        )
        statistics.failures = worst_failures(cases, statistics.captions, outcomes)
        if attention:
            try:
                statistics.measures |= pointing_measures(cases, attention)
            except NotRun as reason:
                self.not_run |= dict.fromkeys(TITLES["pointing"], str(reason))
        return statistics

    def _reversed(
        self, outcomes: Sequence[exact.Outcome], backward: Predictions
    ) -> list[exact.Marks]:
        rows = []
        for case, outcome, pair in zip(self._cases, outcomes, self._reversed_pairs, strict=True):
            claim = self._parse(backward.captions[case.id])
            found = reversibility.compare(outcome.claim, claim, case.scenes)
            marks: exact.Marks = {name: name == found for name in reversibility.OUTCOMES}
            marks["reversed_unread"] = claim.type == "unread"
            marks["unread"] = outcome.claim.type == "unread"
            if pair is not None:
                marks["reversed_all_right"] = judge_all(claim, pair.due, 0.0).ok
            rows.append(marks)
        self.not_run.pop("unread", None)
        return rows
