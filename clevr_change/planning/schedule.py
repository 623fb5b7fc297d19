"""What a sample is due to be, from its index alone. Every prefix of a dataset is then balanced."""

import bisect
import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from clevr_change.config.settings import Settings
from clevr_change.core.release import release
from clevr_change.plumbing.seeds import stream

_UNIFORM_IOU = (0.15, 0.85)
_IOU_TOLERANCE = 0.05
# The release has a few pairs beyond these, which few scenes can reach within the jitter.
_HARDEST_WANTED, _EASIEST_WANTED = 0.15, 0.97
_GOLDEN = (math.sqrt(5) - 1) / 2


@cache
def _turns(weights: tuple[int, ...]) -> tuple[int, ...]:
    """One round of positions in `weights`, each as often as its weight and evenly spread."""
    reduced = [weight // math.gcd(*weights) for weight in weights]
    moments = [(Fraction(n, w), k) for k, w in enumerate(reduced) for n in range(w)]
    return tuple(k for _, k in sorted(moments))


def round_length(settings: Settings) -> int:
    """Any run of this many samples holds each kind of sample in its due share."""
    if settings.max_changes > 1:
        return settings.max_changes - settings.min_changes + 1
    return len(_turns(tuple(settings.changes.values())))


def planned_types(settings: Settings, index: int) -> tuple[str, ...]:
    names, turns = list(settings.changes), _turns(tuple(settings.changes.values()))
    if settings.max_changes == 1:
        return (names[turns[index % len(turns)]],)
    row, extra = divmod(index, round_length(settings))
    block, row = divmod(row, len(turns))
    columns = _shuffles(settings.seed, block, settings.min_changes + extra, len(turns))
    return tuple(names[turns[column[row]]] for column in columns)


@lru_cache(maxsize=64)
def _shuffles(seed: int, block: int, count: int, length: int) -> list[list[int]]:
    """Each of a pair's changes goes through all types in a block, but in its own order."""
    draws = stream(seed, block, f"types of {count}").random((count, length))
    orders: list[list[int]] = np.argsort(draws).tolist()
    return orders


def planned_split(settings: Settings, index: int) -> int | None:
    """0, 1 or 2 for train, val or test, where held-out looks make the split part of the plan."""
    if not settings.held_out:
        return None
    turns = _turns(settings.held_out_split)
    # One step out of phase whenever the two rounds meet, so that no split keeps to one type.
    return turns[(index + index // math.lcm(round_length(settings), len(turns))) % len(turns)]


def allowed_colors(settings: Settings, index: int) -> dict[str, Sequence[str]]:
    """For each shape. A shape with held-out colours has those alone in test, and none elsewhere."""
    colors, in_test = settings.world.values("color"), planned_split(settings, index) == 2
    return {
        shape: [c for c in colors if (c in settings.held_out[shape]) == in_test]
        if shape in settings.held_out
        else colors
        for shape in settings.world.shapes
    }


class IouGoal(NamedTuple):
    """For both of a sample's pairs, so that difficulty says nothing about the change."""

    aim: float
    low: float
    high: float


def planned_iou(settings: Settings, index: int) -> IouGoal | None:
    # Multiples of the golden ratio fill 0 to 1 evenly, also when only every fifth is taken.
    start = float(stream(settings.seed, 0, "iou").random()) if settings.iou else 0
    return iou_goal(settings, (start + index * _GOLDEN) % 1)


def iou_goal(settings: Settings, quantile: float) -> IouGoal | None:
    if not settings.iou:
        return None
    if settings.iou == "release":
        totals = [0, *itertools.accumulate(release()["iou_histogram"])]
        rank = quantile * totals[-1]
        k = bisect.bisect_right(totals, rank) - 1
        aim = (k + (rank - totals[k]) / (totals[k + 1] - totals[k])) / (len(totals) - 1)
        aim = min(aim, _EASIEST_WANTED)
        return IouGoal(aim, aim - _IOU_TOLERANCE, max(aim + _IOU_TOLERANCE, _HARDEST_WANTED))
    low, high = _UNIFORM_IOU if settings.iou == "uniform" else map(float, settings.iou.split("-"))
    aim = low + quantile * (high - low)
    if settings.iou == "uniform":
        return IouGoal(aim, max(aim - _IOU_TOLERANCE, low), min(aim + _IOU_TOLERANCE, high))
    return IouGoal(aim, low, high)
