"""Turns one model's captions and maps into measures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from clevr_change.captions import Claim
from clevr_change.captions.language import CaptionLanguage
from clevr_change.evaluation import exact, reversibility
from clevr_change.evaluation.failures import worst_failures
from clevr_change.evaluation.free_marks import outcome_counts
from clevr_change.evaluation.measures import TITLES, Measure, NotRun
from clevr_change.evaluation.pointing import pointing_measures
from clevr_change.evaluation.predictions import Predictions
from clevr_change.evaluation.readers import AnswerReader, FreeEnglishReader, StrictReader
from clevr_change.evaluation.results import ModelResult
from clevr_change.evaluation.truth import ScoredPair


class ModelStatistics(NamedTuple):
    """One model's results before resampling. The lists have an entry for each pair."""

    result: ModelResult
    """The model's name and mistakes. Resampling fills in its `scores` and `differences`."""
    captions: list[str]
    marks: list[exact.Marks]
    measures: dict[str, Measure]
    assessments: list[exact.Assessment]
    answers: Mapping[str, str]
    """All its captions by pair id, also those for pairs that another model left out."""
    source: Path | None
    """The file that they came from."""


class Scorer:
    """Computes the exact, reversibility and pointing measures of models on one list of pairs.

    `not_run` collects the reason for each measure that these pairs do not allow. Without a
    `reader`, answers are read as free English.
    """

    def __init__(
        self,
        cases: Sequence[ScoredPair],
        language: CaptionLanguage,
        reader: AnswerReader | None = None,
    ) -> None:
        self._cases, self._reader = cases, reader or FreeEnglishReader(language)
        self.not_run: dict[str, str] = {}
        for names, known, lack in (
            (exact.NEED_SCENES, cases[0].scenes, "scene records"),
            (exact.NEED_TYPES, cases[0].type, "change types"),
            (exact.NEED_DISTRACTORS, cases[0].changed, "change types"),
        ):
            if known is None:
                self.not_run |= dict.fromkeys(names, f"The references come with no {lack}.")

    def statistics(
        self,
        model: Predictions,
        backward: Predictions | None,
        attention: Path | None,
        source: Path | None = None,
    ) -> ModelStatistics:
        """Marks each of a model's captions, and returns its measures and mistakes.

        `backward` holds its captions for the swapped pairs, and `attention` is its folder of maps.
        `source` is the file that its captions came from. Each can be None.
        """
        cases = self._cases
        captions = [model.captions[case.id] for case in cases]
        swapped = [backward.captions[case.id] for case in cases] if backward else []
        self._reader.prepare([*captions, *swapped], source)
        assessments = list(map(self._reader.assess, captions, cases))
        claims, marks = [a.claim for a in assessments], [a.marks for a in assessments]
        if backward:
            for k, case in enumerate(cases):
                marks[k].update(self._reversed_marks(case, claims[k], swapped[k]))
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
            outcomes={} if isinstance(self._reader, StrictReader) else outcome_counts(assessments),
        )
        return ModelStatistics(
            result, captions, marks, measures, assessments, model.captions, source
        )

    def _reversed_marks(self, case: ScoredPair, forward: Claim, answer: str) -> exact.Marks:
        """Returns a pair's reversibility marks, from its claim and the swapped pair's answer."""
        backward = self._reader.assess(answer, case, reverse=True)
        outcome = reversibility.compare(forward, backward.claim, case.scenes)
        marks: exact.Marks = {name: name == outcome for name in reversibility.OUTCOMES}
        marks["reversed_unread"] = backward.claim.type == "unread"
        marks["unread"] = forward.type == "unread"
        if backward.verdict is not None:
            marks["reversed_all_right"] = backward.verdict.ok
        return marks
