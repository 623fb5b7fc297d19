"""The headline score of a named benchmark, and the score of each of its tiers.

A sample counts if the answers to its change pair and to its distractor are both all right. The two
share their before picture and prompt, and no answer is right for both. So a model that does not
look at the second picture, and answers the same question alike, scores 0.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from clevr_change.core.changes import NO_CHANGE
from clevr_change.evaluation import bootstrap
from clevr_change.evaluation.results import BenchmarkResult, Tier
from clevr_change.evaluation.shares import mean_of, wilson
from clevr_change.evaluation.truth import GroundTruth
from clevr_change.geometry.camera import Floats
from clevr_change.plumbing.seeds import stream
from clevr_change.reader.pair import is_distractor
from clevr_change.storage.folder import pair_id

Outcomes = Mapping[str, bool]
"""Whether each of a model's answers is all right, by the id of its pair."""


def obstacle(truth: GroundTruth, multiple_choice: bool) -> str | None:
    """Returns a sentence on why a benchmark's headline score cannot be given, or None."""
    if multiple_choice:
        cause = "multiple choice leaves out most distractors"
    elif any(is_distractor(pair) != (pair.type == NO_CHANGE) for pair in truth.pairs.values()):
        cause = "this context changes which pairs have something to tell"
    else:
        return None
    return f"There is no headline score, since {cause}. The tiers have their other scores."


def benchmark_results(truth: GroundTruth, models: Sequence[Outcomes]) -> list[BenchmarkResult]:
    """Returns each model's result over all samples of the `truth`, answered or not."""
    samples: dict[str, list[int]] = {}
    for sample in dict.fromkeys(pair.sample for pair in truth.pairs.values()):
        samples.setdefault(truth.parts[sample], []).append(sample)
    drawn = _resampled_headlines(samples, models) if len(models) > 1 else []
    results = []
    for number, outcomes in enumerate(models):
        tiers = {name: _tier(members, outcomes) for name, members in samples.items()}
        results.append(
            BenchmarkResult(
                label=truth.benchmark,
                score=mean_of([tier.score for tier in tiers.values()]),
                tiers=tiers,
                difference=bootstrap.difference(drawn[number], drawn[0]) if number else None,
            )
        )
    return results


def _both_right(sample: int, outcomes: Outcomes) -> bool:
    """Tells whether both pairs of a sample have an answer that is all right."""
    return all(outcomes.get(pair_id(sample, distractor)) for distractor in (False, True))


def _tier(samples: Sequence[int], outcomes: Outcomes) -> Tier:
    """Returns a model's scores on the samples of one tier."""
    changes, distractors = ([outcomes.get(pair_id(k, d)) for k in samples] for d in (False, True))
    return Tier(
        samples=len(samples),
        answered=sum(outcome is not None for outcome in (*changes, *distractors)),
        score=wilson(sum(_both_right(k, outcomes) for k in samples), len(samples)),
        changes=wilson(changes.count(True), len(samples)),
        distractors=wilson(distractors.count(True), len(samples)),
    )


def _resampled_headlines(
    samples: Mapping[str, Sequence[int]], models: Sequence[Outcomes]
) -> list[Floats]:
    """Returns for each model its headline score, and then that in each resample.

    Samples are drawn within each tier, and every model gets the same draws.
    """
    by_tier = []
    for name, members in samples.items():
        count = len(members)
        right = np.array([[_both_right(k, outcomes) for k in members] for outcomes in models])
        draws = stream(0, count, name).integers(count, size=(bootstrap.RESAMPLES, count))
        by_tier.append(right[:, np.vstack([np.arange(count), draws])].mean(axis=2))
    return list(np.mean(by_tier, axis=0).round(12))  # so that equal scores stay equal


def benchmark_notes(names: Sequence[str], results: Sequence[BenchmarkResult]) -> list[str]:
    """Returns a warning for each of the named models that left pairs out, and the definition."""
    notes = []
    for name, result in zip(names, results, strict=True):
        pairs = sum(2 * tier.samples for tier in result.tiers.values())
        if missing := pairs - sum(tier.answered for tier in result.tiers.values()):
            notes.append(
                f"Warning: {name} has no answer for {missing:,} of the {pairs:,} pairs. They count "
                "as wrong in the headline score and in the table of tiers."
            )
    count = len(results[0].tiers)
    meaning = (
        "A tier's score is the share of its samples whose change pair and distractor are both all "
        f"right. The headline score is the mean over the {count} tier{'s' * (count > 1)} here."
    )
    return [*notes, meaning]
