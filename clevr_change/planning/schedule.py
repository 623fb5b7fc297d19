"""The schedule: which change types, split and IoU a sample gets, from its index alone.

Every prefix of a dataset is therefore balanced.
"""

import bisect
import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from clevr_change.config.parts import part_of, parts
from clevr_change.config.settings import Settings
from clevr_change.core.release import release
from clevr_change.planning.suitability import materials_of
from clevr_change.plumbing.seeds import stream

_UNIFORM_IOU = (0.15, 0.85)
_IOU_TOLERANCE = 0.05
# The release has a few pairs beyond these, which few scenes can reach within the jitter.
_HARDEST_WANTED, _EASIEST_WANTED = 0.15, 0.97
_GOLDEN = (math.sqrt(5) - 1) / 2


@cache
def _weighted_round(weights: tuple[int, ...]) -> tuple[int, ...]:
    """Returns one round of a weighted round-robin, as indices into `weights`, evenly spread."""
    reduced = [weight // math.gcd(*weights) for weight in weights]
    moments = [(Fraction(n, w), k) for k, w in enumerate(reduced) for n in range(w)]
    return tuple(k for _, k in sorted(moments))


def round_length(settings: Settings) -> int:
    """Returns the length of the schedule's cycle.

    Any run of this many samples holds each change type in its share, or, with several changes to a
    pair, each number of changes once. In a sweep or a benchmark, that holds for every part.
    """
    if len(every := parts(settings)) > 1:
        return len(every) * math.lcm(*(round_length(part.settings) for part in every))
    if settings.max_changes > 1:
        return settings.max_changes - settings.min_changes + 1
    return len(_weighted_round(tuple(settings.changes.values())))


def planned_types(settings: Settings, index: int) -> tuple[str, ...]:
    """Returns the type of each change that the sample with that index has to have."""
    (_, settings), index = part_of(settings, index)
    names, turns = list(settings.changes), _weighted_round(tuple(settings.changes.values()))
    if settings.max_changes == 1:
        return (names[turns[index % len(turns)]],)
    row, extra = divmod(index, round_length(settings))
    block, row = divmod(row, len(turns))
    columns = _type_orders(settings.seed, block, settings.min_changes + extra, len(turns))
    return tuple(names[turns[column[row]]] for column in columns)


@lru_cache(maxsize=64)
def _type_orders(seed: int, block: int, count: int, length: int) -> list[list[int]]:
    """Returns `count` random permutations of `range(length)`, fixed by the seed and the block.

    In a block of multi-change samples, each of a pair's changes goes through all types in the order
    of its own permutation.
    """
    draws = stream(seed, block, f"types of {count}").random((count, length))
    orders: list[list[int]] = np.argsort(draws).tolist()
    return orders


def object_counts(settings: Settings, types: Sequence[str]) -> range:
    """Returns the numbers of objects that a before scene may have, given the types of its changes.

    With `bounded_counts`, they also leave the after scene within the settings' limits.
    """
    gain = types.count("add") - types.count("drop") if settings.bounded_counts else 0
    return range(settings.min_objects - min(gain, 0), settings.max_objects - max(gain, 0) + 1)


def planned_split(settings: Settings, index: int) -> int | None:
    """Returns the sample's split as 0, 1 or 2 for train, val or test.

    It returns None unless the split is planned, as it is in a benchmark and with a held-out set.
    """
    if not settings.plans_split:
        return None
    if settings.sweep:
        (_, settings), index = part_of(settings, index)
    turns = _weighted_round(settings.held_out_split)
    # One step out of phase whenever the two rounds meet, so that no split keeps to one type.
    return turns[(index + index // math.lcm(round_length(settings), len(turns))) % len(turns)]


def allowed_colors(settings: Settings, index: int) -> dict[str, Sequence[str]]:
    """Returns the colours that each shape may have in the sample with that index.

    A shape with held-out colours has only those in the test split, and never has them elsewhere.
    """
    colors, in_test = settings.world.values("color"), planned_split(settings, index) == 2
    return {
        shape: [c for c in colors if (c in settings.held_out[shape]) == in_test]
        if shape in settings.held_out
        else colors
        for shape in settings.world.shapes
    }


def object_kinds(settings: Settings, index: int) -> int:
    """Returns the number of combinations of attributes that the sample with that index may have."""
    world = settings.world
    looks = (
        len(colors) * len(materials_of(settings, world.shapes[shape]))
        if world.shapes[shape].painted
        else 1
        for shape, colors in allowed_colors(settings, index).items()
    )
    return sum(looks) * len(world.sizes)


class IouGoal(NamedTuple):
    """The IoU to aim at for a sample, and the lowest and highest that are accepted.

    It holds for both of the sample's pairs, so that difficulty says nothing about the change.
    """

    aim: float
    low: float
    high: float


def planned_iou(settings: Settings, index: int) -> IouGoal | None:
    """Returns the IoU goal of the sample with that index, or None if the settings ask for none."""
    (_, settings), index = part_of(settings, index)
    # Multiples of the golden ratio fill 0 to 1 evenly, also when only every fifth is taken.
    start = float(stream(settings.seed, 0, "iou").random()) if settings.iou else 0
    return iou_goal(settings, (start + index * _GOLDEN) % 1)


def iou_goal(settings: Settings, quantile: float) -> IouGoal | None:
    """Returns the goal at a quantile of the IoU distribution that the settings ask for, or None.

    Quantile 0 is the hardest, and 1 the easiest. None means that the settings ask for no IoU.
    """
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
