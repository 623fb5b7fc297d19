"""A model's accuracy at each level of a sweep, and the level at which it falls to half."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from clevr_change.config.factors import FACTORS, Factor
from clevr_change.config.sweeps import Sweep
from clevr_change.evaluation.bootstrap import RESAMPLES
from clevr_change.evaluation.exact import Marks
from clevr_change.evaluation.results import Curve, HalfLevel
from clevr_change.evaluation.shares import wilson
from clevr_change.evaluation.truth import ScoredPair
from clevr_change.geometry.camera import Floats
from clevr_change.plumbing.seeds import stream
from clevr_change.reader.pair import is_distractor

HALF = 0.5


def level_of(part: str) -> tuple[str, float] | None:
    """Returns the factor and the level that a part's name gives, or None for a tier or no part."""
    if "=" not in part:
        return None
    factor, (level,) = Sweep.stored(part)
    return factor.name, level


def place_of(case: ScoredPair) -> tuple[str, float] | None:
    """Returns the factor and the level at which a pair counts, or None if it is in no curve.

    Only a sample's change pair counts, and only if it has something to tell. So no two trials share
    a sample, and answering "no change" earns nothing.
    """
    counts = case.changed and case.pair and not is_distractor(case.pair)
    return level_of(case.part) if counts else None


def curves_of(cases: Sequence[ScoredPair], marks: Sequence[Marks]) -> dict[str, Curve]:
    """Returns a curve for each factor that the pairs are levels of. Only a merge has several."""
    trials: dict[str, dict[float, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for case, own in zip(cases, marks, strict=True):
        if place := place_of(case):
            trials[place[0]][place[1]].append(bool(own["all_right"]))
    curves = {}
    for name, by_level in trials.items():
        levels = sorted(by_level)
        right, pairs = ([count(by_level[level]) for level in levels] for count in (sum, len))
        curves[name] = curve(FACTORS[name], levels, right, pairs)
    return curves


def curve(
    factor: Factor, levels: Sequence[float], right: Sequence[int], pairs: Sequence[int]
) -> Curve:
    """Returns the curve of a model that got `right` of `pairs` at each of the rising `levels`."""
    easiest_first = slice(None, None, 1 if factor.high_is_hard else -1)
    columns = (np.array(column, dtype=float)[easiest_first] for column in (levels, right, pairs))
    return Curve(
        levels=tuple(levels),
        pairs=tuple(pairs),
        accuracy=tuple(map(wilson, right, pairs)),
        half=_half_level(*columns),
    )


def _half_level(levels: Floats, right: Floats, pairs: Floats) -> HalfLevel:
    """Returns where the accuracy falls to half. The arrays start with the easiest level.

    For the interval, each level's accuracy is drawn again from its Jeffreys posterior. Unlike a
    resample of the pairs, that leaves room for doubt at a level with every answer right or wrong.
    """
    shares = right / pairs
    rng = stream(0, len(levels), "half level")
    drawn = rng.beta(right + 0.5, pairs - right + 0.5, (RESAMPLES, len(levels)))
    found, *redrawn = map(_crossing, _never_rising(np.vstack([shares, drawn]), pairs))
    ends = np.quantile(redrawn, [0.025, 0.975], method="inverted_cdf").tolist()
    ends = [min(ends[0], found), max(ends[1], found)]
    if levels[0] > levels[-1]:
        ends.reverse()
    value, low, high = (
        float(np.interp(place, range(len(levels)), levels)) if np.isfinite(place) else None
        for place in (found, *ends)
    )
    outcome = "above" if min(shares) > HALF else "below" if max(shares) < HALF else "unclear"
    outcome = outcome if value is None else "crosses"
    return HalfLevel(outcome=outcome, value=value, low=low, high=high)


def _never_rising(shares: Floats, weights: Floats) -> Floats:
    """Returns each row of (n, levels) shares with its neighbours pooled wherever it would rise.

    That is weighted isotonic regression, by its min-max formula.
    """
    count = len(weights)
    means = np.full((len(shares), count, count), np.nan)  # over the levels from one to another
    for first in range(count):
        own = weights[first:]
        means[:, first, first:] = np.cumsum(shares[:, first:] * own, axis=1) / np.cumsum(own)
    fitted = [means[:, : k + 1, k:].max(axis=2).min(axis=1) for k in range(count)]
    return np.asarray(np.stack(fitted, axis=1).round(12))  # so that exactly half stays exactly half


def _crossing(shares: Floats) -> float:
    """Returns where falling shares first reach half, as a position between those of two levels.

    It is minus infinity if they start below half, and infinity if they stay above it.
    """
    if shares[0] <= HALF:
        return 0.0 if shares[0] == HALF else -np.inf
    if shares[-1] > HALF:
        return np.inf
    k = int(np.argmax(shares <= HALF))
    return float(k - (HALF - shares[k]) / (shares[k - 1] - shares[k]))
