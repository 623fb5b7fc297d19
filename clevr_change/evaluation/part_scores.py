"""Adds what only a sweep or a benchmark has to the models' results: curves, or a headline score."""

from collections.abc import Sequence
from dataclasses import replace

from clevr_change.evaluation import tiers
from clevr_change.evaluation.bootstrap import FEW_SAMPLES
from clevr_change.evaluation.curves import curves_of, level_of
from clevr_change.evaluation.ids import list_first_few
from clevr_change.evaluation.readers import AnswerReader
from clevr_change.evaluation.results import Curve, ModelResult
from clevr_change.evaluation.scoring import ModelStatistics
from clevr_change.evaluation.truth import GroundTruth, ScoredPair


def with_part_scores(
    truth: GroundTruth,
    cases: Sequence[ScoredPair],
    models: Sequence[ModelStatistics],
    reader: AnswerReader | None,
) -> tuple[tuple[ModelResult, ...], list[str]]:
    """Returns each model's result with its curves or its benchmark scores, and the notes on them.

    `reader` is None for multiple choice. A dataset with no parts gets nothing added, and no note.
    """
    if not truth.benchmark:
        results = tuple(replace(m.result, curves=curves_of(cases, m.marks)) for m in models)
        return results, _curve_notes(truth, results[0].curves)
    if note := tiers.obstacle(truth, multiple_choice=reader is None):
        return tuple(model.result for model in models), [note]
    assert reader
    scores = tiers.benchmark_results(truth, [_outcomes(truth, cases, m, reader) for m in models])
    results = tuple(replace(m.result, benchmark=s) for m, s in zip(models, scores, strict=True))
    return results, tiers.benchmark_notes([result.name for result in results], scores)


def _curve_notes(truth: GroundTruth, curves: dict[str, Curve]) -> list[str]:
    """Returns sentences on what the curves show, and on the levels that have too few pairs."""
    pairs = {
        (factor, level): count
        for factor, curve in curves.items()
        for level, count in zip(curve.levels, curve.pairs, strict=True)
    }
    places = {place: name for name in set(truth.parts.values()) if (place := level_of(name))}
    notes = []
    if curves:
        notes.append(
            "A level's accuracy is the share of its change pairs that are all right. The half "
            "level is where that falls to 50%, between two levels and never beyond them."
        )
    if absent := [places[place] for place in sorted(places.keys() - pairs.keys())]:
        notes.append(f"No change pair was scored at {list_first_few(absent)}.")
    if few := [places[place] for place, count in pairs.items() if count < FEW_SAMPLES]:
        remedy = " --split all scores every sample." if truth.elsewhere else ""
        notes.append(
            f"Fewer than {FEW_SAMPLES} change pairs were scored at {list_first_few(few)}.{remedy}"
        )
    return notes


def _outcomes(
    truth: GroundTruth, cases: Sequence[ScoredPair], model: ModelStatistics, reader: AnswerReader
) -> tiers.Outcomes:
    """Returns whether each of a model's answers is all right.

    Its answers beyond the `cases` are read here, so that one model's headline score does not depend
    on what another left out.
    """
    marks = {case.id: own for case, own in zip(cases, model.marks, strict=True)}
    rest = {name: answer for name, answer in model.answers.items() if name not in marks}
    reader.prepare(rest.values(), model.source)
    marks |= {case.id: reader.assess(rest[case.id], case).marks for case in truth.cases([*rest])}
    return {name: bool(own["all_right"]) for name, own in marks.items()}
