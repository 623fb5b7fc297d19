"""Assigns the samples of a sweep to splits, so that each split has its levels evenly."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from clevr_change.plumbing.seeds import stream
from clevr_change.split import Assignment
from clevr_change.split.assign import assign, one_from_each_stratum
from clevr_change.split.ratios import Ratios

_PART_WEIGHT = 4  # how much more it counts that a split lacks a sample of a part than of a type


def assign_by_part(
    parts: Mapping[int, str],
    types: Mapping[int, str],
    ious: Mapping[int, float],
    ratios: Ratios,
    seed: int,
    kept: Mapping[int, int],
    *,
    exact: bool = False,
) -> Assignment:
    """Returns what `assign` does, stratified by part first, and then by change type and by IoU.

    `parts` has the part of each sample. If it is empty, the result is that of `assign`.
    """
    if not parts:
        return assign(types, ious, ratios, seed, kept, exact=exact)
    own_parts = {index: f"part {parts[index]}" for index in types}
    by_part_alone = assign(own_parts, {}, ratios, seed, kept, exact=True)
    cells: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index in sorted(types, key=lambda index: (ious.get(index, 0.0), index)):
        cells[own_parts[index], types[index]].append(index)
    rng = stream(seed, len(kept), "split by part")
    result = dict(kept)
    for members, quota in zip(
        cells.values(), _quotas(cells, by_part_alone, kept, len(ratios), rng), strict=True
    ):
        for split in sorted(range(len(ratios)), key=quota.__getitem__):
            pool = [index for index in members if index not in result]
            result |= dict.fromkeys(one_from_each_stratum(pool, quota[split], rng), split)
    return result


def _quotas(
    cells: Mapping[tuple[str, str], list[int]],
    by_part_alone: Assignment,
    kept: Mapping[int, int],
    splits: int,
    rng: np.random.Generator,
) -> list[list[int]]:
    """Returns how many new samples each split gets from each cell, which is a part and a type.

    `by_part_alone` shows how many samples of each part a split should have. One sample after
    another goes where its part, its type and its cell lack most. A first split meets the parts'
    numbers exactly. Later ones may leave them by a sample, or types and splits could fall in step.
    """
    part, kind = (np.unique(names, return_inverse=True)[1] for names in zip(*cells, strict=True))
    same_part, same_type = (1.0 * (each[:, None] == each) for each in (part, kind))

    def counts(assigned: Mapping[int, int]) -> list[list[int]]:
        """Returns how many samples of each cell are in each split."""
        found = ([assigned[k] for k in members if k in assigned] for members in cells.values())
        return [[each.count(split) for split in range(splits)] for each in found]

    sizes, placed = np.array([len(members) for members in cells.values()]), np.array(counts(kept))
    due = same_part @ np.array(counts(by_part_alone))
    lacking = due * (sizes / (same_part @ sizes))[:, None] - placed
    room, waiting = due - same_part @ placed, sizes - placed.sum(axis=1)
    used = np.broadcast_to(due.any(axis=0), due.shape)
    pull = _PART_WEIGHT * same_part + same_type + np.eye(len(cells))
    need = pull @ lacking + rng.random(lacking.shape) * 1e-6  # ties are settled by chance
    added = np.zeros_like(placed)
    for _ in range(waiting.sum()):
        allowed = (waiting > 0)[:, None] & (used if kept else room > 0)
        cell, split = divmod(int(np.where(allowed, need, -np.inf).argmax()), splits)
        added[cell, split] += 1
        waiting[cell] -= 1
        room[:, split] -= same_part[cell]
        need[:, split] -= pull[cell]
    quotas: list[list[int]] = added.tolist()
    return quotas
