"""Intervals for a share of independent trials, which keep a width at 0% and at 100%."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

from clevr_change.evaluation.results import Score

_Z = NormalDist().inv_cdf(0.975)


def wilson(right: int, count: int) -> Score:
    """Returns the share `right / count` with its 95% Wilson score interval."""
    share, total = right / count, count + _Z**2
    centre = (right + _Z**2 / 2) / total
    margin = _Z * math.sqrt(right * (1 - share) + _Z**2 / 4) / total
    low, high = centre - margin if right else 0.0, centre + margin if right < count else 1.0
    return Score(value=share, low=low, high=high)


def mean_of(scores: Sequence[Score]) -> Score:
    """Returns the mean of independent scores, with a 95% interval.

    The scores' margins add in squares, on each side by itself. That is the method of variance
    estimates recovery (MOVER).
    """
    mean = fmean(score.value for score in scores)
    below = math.hypot(*(score.value - score.low for score in scores)) / len(scores)
    above = math.hypot(*(score.high - score.value for score in scores)) / len(scores)
    return Score(value=mean, low=max(mean - below, 0.0), high=min(mean + above, 1.0))
