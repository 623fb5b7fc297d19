"""Assigns samples to splits, stratified by change type and by IoU."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from clevr_change.core.changes import table_types
from clevr_change.plumbing.seeds import stream
from clevr_change.split.ratios import Ratios

Counts = dict[str, list[int]]
"""For each change type, a count for each split."""

_FLOOR_RULE_FROM = 200  # samples of each type; below it, rounding down type by type is too coarse


def assign(
    types: Mapping[int, str],
    ious: Mapping[int, float],
    ratios: Ratios,
    seed: int,
    kept: Mapping[int, int],
    *,
    exact: bool = False,
) -> dict[int, int]:
    """Returns the split of each sample, as a position in `ratios`, by sample index.

    `types` and `ious` have each sample's change type and IoU. The samples in `kept` stay in the
    split that it gives them. With `exact`, the splits get their nearest sizes at any number of
    samples, where the release rounds down type by type.
    """
    rng = stream(seed, len(kept), "split")
    sizes = Counter(types.values())
    type_names = table_types(sizes)
    order = [type_names[k] for k in np.argsort(rng.random(len(type_names)))]
    placed: Counts = {name: [0] * len(ratios) for name in order if sizes[name]}
    new: dict[str, list[int]] = defaultdict(list)
    for index, type_name in sorted(types.items()):
        if index in kept:
            placed[type_name][kept[index]] += 1
        else:
            new[type_name].append(index)

    quotas = _target_counts(sizes, ratios, placed, exact)
    if kept:
        quotas = _fill_deficits(quotas, placed, {name: len(new[name]) for name in placed}, ratios)
    result = dict(kept)
    for type_name, quota in quotas.items():
        pool = sorted(new[type_name], key=lambda index: ious.get(index, 0.0))
        for split in sorted(range(len(ratios)), key=quota.__getitem__):
            picked = one_from_each_stratum(pool, quota[split], rng)
            result |= dict.fromkeys(picked, split)
            pool = [index for index in pool if index not in result]
    return result


def within_rounding(size: int, due: Fraction, type_count: int) -> bool:
    """Tells whether rounding alone can give a split that size, when its exact share is `due`."""
    # Rounding down within each type can leave a split up to two samples a type off its share.
    return abs(size - due) <= 2 * type_count


def one_from_each_stratum(pool: list[int], count: int, rng: np.random.Generator) -> list[int]:
    """Cuts `pool` into `count` equal runs, and returns one random sample from each.

    `pool` is sorted by difficulty, so the picks are as difficult as the pool.
    """
    if not count:
        return []
    edges = np.arange(count + 1) * len(pool) // count
    picks = edges[:-1] + (rng.random(count) * np.diff(edges)).astype(int)
    return [pool[k] for k in picks]


def _target_counts(sizes: Mapping[str, int], ratios: Ratios, placed: Counts, exact: bool) -> Counts:
    """Returns how many samples of each change type each split should have.

    `sizes` has the number of samples of each type, and `placed` how many each split has already.
    """
    if not exact and min(sizes.values()) >= _FLOOR_RULE_FROM:
        last = max(split for split, share in enumerate(ratios) if share)
        table = {name: [math.floor(share * sizes[name]) for share in ratios] for name in placed}
        for name, row in table.items():
            row[last] += sizes[name] - sum(row)
        totals = _split_totals(table)
        if all(total or not share for total, share in zip(totals, ratios, strict=True)):
            return table
    return _share_among_types(nearest_totals(sum(sizes.values()), ratios), sizes, placed)


def _split_totals(table: Counts) -> list[int]:
    """Returns the number of samples in each split, summed over the change types."""
    return [sum(column) for column in zip(*table.values(), strict=True)]


def nearest_totals(count: int, ratios: Ratios) -> list[int]:
    """Returns the size of each split for `count` samples, rounded by largest remainders.

    A split with a share above 0 gets at least one sample, if another can spare it.
    """
    splits = sorted((s for s, share in enumerate(ratios) if share), key=lambda s: -ratios[s])
    totals = [math.floor(share * count) for share in ratios]
    while sum(totals) < count:
        totals[max(splits, key=lambda s: ratios[s] * count - totals[s])] += 1
    for split in splits:
        donors = [s for s in splits if totals[s] > 1]
        if not totals[split] and donors:
            totals[max(donors, key=lambda s: totals[s] - ratios[s] * count)] -= 1
            totals[split] = 1
    return totals


def _share_among_types(totals: list[int], sizes: Mapping[str, int], placed: Counts) -> Counts:
    """Divides each split's total among the change types, in proportion to their `sizes`.

    Each count is within one sample of its exact share. Ties favour what is already `placed`.
    """
    count = sum(totals)
    ideal = {name: [Fraction(total * sizes[name], count) for total in totals] for name in placed}
    table = {name: [math.floor(share) for share in row] for name, row in ideal.items()}
    for split, missing in enumerate(np.subtract(totals, _split_totals(table))):
        # Serving the types with most left to place first never runs into a dead end.
        urgency = {
            name: (sizes[name] - sum(row), placed[name][split] > row[split], ideal[name][split] % 1)
            for name, row in table.items()
        }
        for name in sorted(table, key=urgency.__getitem__, reverse=True)[:missing]:
            table[name][split] += 1
    return table


def _fill_deficits(
    targets: Counts, placed: Counts, waiting: dict[str, int], ratios: Ratios
) -> Counts:
    """Returns how many new samples of each type go to each split, to get nearest to `targets`.

    `waiting` has the number of new samples of each type, and is counted down to 0. Each sample goes
    where most is missing, given those already `placed`.
    """
    added: Counts = {name: [0] * len(ratios) for name in placed}
    totals, wanted = _split_totals(placed), _split_totals(targets)
    splits = [split for split, share in enumerate(ratios) if share]

    def need(cell: tuple[str, int]) -> tuple[bool, int, int]:
        """Returns a key that is highest for the (type, split) that most needs a sample."""
        name, split = cell
        deficit = targets[name][split] - placed[name][split] - added[name][split]
        overall = wanted[split] - totals[split]
        # The type's own deficit comes before the split's: types take turns, and so could splits.
        return not totals[split] and overall > 0, deficit, overall

    for _ in range(sum(waiting.values())):
        cells = ((name, split) for name in placed if waiting[name] for split in splits)
        name, split = max(cells, key=need)
        waiting[name] -= 1
        added[name][split] += 1
        totals[split] += 1
    return added
