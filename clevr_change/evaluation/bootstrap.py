"""Percentile intervals, and paired comparisons, from resampling samples."""

from collections.abc import Sequence

import numpy as np

from clevr_change.evaluation.measures import Measure
from clevr_change.evaluation.results import Score, ScoreDifference
from clevr_change.evaluation.truth import ScoredPair
from clevr_change.geometry.camera import Floats
from clevr_change.plumbing.seeds import stream

RESAMPLES = 1000
FEW_SAMPLES = 30
"""Resampling fewer samples than this understates how much a score can vary."""


class Resampler:
    """Bootstrap resamples of one subset of the pairs, drawn by sample.

    `members` are the subset's positions in `pairs`. Every model and measure gets the same draws,
    which makes comparisons paired.
    """

    def __init__(self, pairs: Sequence[ScoredPair], members: Sequence[int]) -> None:
        self._members = members
        _, self._sample_of = np.unique([pairs[k].sample for k in members], return_inverse=True)
        count = int(self._sample_of.max()) + 1
        rng = stream(0, count, "bootstrap")
        self._weights = np.ones((1 + RESAMPLES, count))
        for row in self._weights[1:]:
            row[:] = np.bincount(rng.integers(count, size=count), minlength=count)

    def scores(self, measure: Measure) -> Floats | None:
        """Returns (1 + RESAMPLES,) values: the measure's score, then its score in each resample.

        Returns None if the measure applies to no pair of the subset.
        """
        statistics = measure.statistics(self._members)
        by_sample = np.zeros((self._weights.shape[1], statistics.shape[1]))
        np.add.at(by_sample, self._sample_of, statistics)
        scores = measure.formula(self._weights @ by_sample)
        return None if np.isnan(scores[0]) else scores


def interval(scores: Floats) -> Score:
    """Returns a score with its 95% percentile interval, from the array of `Resampler.scores`."""
    low, high = np.nanpercentile(scores[1:], [2.5, 97.5]).tolist()
    return Score(value=float(scores[0]), low=low, high=high)


def difference(scores: Floats, baseline: Floats) -> ScoreDifference:
    """Returns `scores` minus `baseline`, with a paired interval and a two-sided p-value.

    Both arrays come from the `scores` method of the same `Resampler`.
    """
    gaps = scores - baseline
    drawn = gaps[1:][~np.isnan(gaps[1:])]
    rarer = min(np.count_nonzero(drawn <= 0), np.count_nonzero(drawn >= 0))
    return ScoreDifference(**vars(interval(gaps)), p=min(1.0, 2 * (rarer + 1) / (len(drawn) + 1)))
