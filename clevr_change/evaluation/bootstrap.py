"""Percentile intervals, and paired comparisons, from resampling samples."""

from collections.abc import Sequence

import numpy as np

from clevr_change.evaluation.measures import Measure
from clevr_change.evaluation.results import Difference, Score
from clevr_change.evaluation.truth import ScoredPair
from clevr_change.geometry.camera import Floats
from clevr_change.plumbing.seeds import stream

RESAMPLES = 1000
FEW = 30
"""Resampling fewer samples than this understates how much a score can vary."""


class Resampler:
    """One subset's draws. Every model and measure gets the same ones, which pairs them."""

    def __init__(self, cases: Sequence[ScoredPair], members: Sequence[int]) -> None:
        self._members = members
        _, self._sample_of = np.unique([cases[k].sample for k in members], return_inverse=True)
        count = int(self._sample_of.max()) + 1
        rng = stream(0, count, "bootstrap")
        self._weights = np.ones((1 + RESAMPLES, count))
        for row in self._weights[1:]:
            row[:] = np.bincount(rng.integers(count, size=count), minlength=count)

    def scores(self, measure: Measure) -> Floats | None:
        """The score, then its value in each resample. None if it applies to no pair here."""
        statistics = measure.statistics(self._members)
        by_sample = np.zeros((self._weights.shape[1], statistics.shape[1]))
        np.add.at(by_sample, self._sample_of, statistics)
        scores = measure.formula(self._weights @ by_sample)
        return None if np.isnan(scores[0]) else scores


def interval(scores: Floats) -> Score:
    low, high = np.nanpercentile(scores[1:], [2.5, 97.5]).tolist()
    return Score(value=float(scores[0]), low=low, high=high)


def difference(scores: Floats, baseline: Floats) -> Difference:
    gaps = scores - baseline
    drawn = gaps[1:][~np.isnan(gaps[1:])]
    rarer = min(np.count_nonzero(drawn <= 0), np.count_nonzero(drawn >= 0))
    return Difference(**vars(interval(gaps)), p=min(1.0, 2 * (rarer + 1) / (len(drawn) + 1)))
