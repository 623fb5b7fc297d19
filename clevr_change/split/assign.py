"""Decides which sample goes where."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from clevr_change.core.changes import table_types
from clevr_change.plumbing.seeds import stream
from clevr_change.split.ratios import Ratios

Table = dict[str, list[int]]
"""For each change type, a count for each split."""

_FLOOR_RULE_FROM = 200  # samples of each type; below it, rounding down type by type is too coarse


def assign(
    types: Mapping[int, str],
    ious: Mapping[int, float],
    ratios: Ratios,
    seed: int,
    kept: Mapping[int, int],
) -> dict[int, int]:
    """Each sample's split, as a position in `ratios`. Samples in `kept` stay where they are."""
    rng = stream(seed, len(kept), "split")
    sizes = Counter(types.values())
    kinds = table_types(sizes)
    order = [kinds[k] for k in np.argsort(rng.random(len(kinds)))]
    held: Table = {kind: [0] * len(ratios) for kind in order if sizes[kind]}
    new: dict[str, list[int]] = defaultdict(list)
    for index, kind in sorted(types.items()):
        if index in kept:
            held[kind][kept[index]] += 1
        else:
            new[kind].append(index)

    quotas = _targets(sizes, ratios, held)
    if kept:
        quotas = _fill_deficits(quotas, held, {kind: len(new[kind]) for kind in held}, ratios)
    result = dict(kept)
    for kind, quota in quotas.items():
        pool = sorted(new[kind], key=lambda index: ious.get(index, 0.0))
        for split in sorted(range(len(ratios)), key=quota.__getitem__):
            picked = _one_from_each_stratum(pool, quota[split], rng)
            result |= dict.fromkeys(picked, split)
            pool = [index for index in pool if index not in result]
    return result


def _one_from_each_stratum(pool: list[int], count: int, rng: np.random.Generator) -> list[int]:
    """`pool` is sorted by difficulty, so the pick has the pool's own distribution."""
    if not count:
        return []
    edges = np.arange(count + 1) * len(pool) // count
    picks = edges[:-1] + (rng.random(count) * np.diff(edges)).astype(int)
    return [pool[k] for k in picks]


def _targets(sizes: Mapping[str, int], ratios: Ratios, held: Table) -> Table:
    if min(sizes.values()) >= _FLOOR_RULE_FROM:
        last = max(split for split, share in enumerate(ratios) if share)
        table = {kind: [math.floor(share * sizes[kind]) for share in ratios] for kind in held}
        for kind, row in table.items():
            row[last] += sizes[kind] - sum(row)
        if all(total or not share for total, share in zip(_totals(table), ratios, strict=True)):
            return table
    return _spread(_nearest_totals(sum(sizes.values()), ratios), sizes, held)


def _totals(table: Table) -> list[int]:
    return [sum(column) for column in zip(*table.values(), strict=True)]


def _nearest_totals(count: int, ratios: Ratios) -> list[int]:
    """Largest remainders, then one sample for each split that was asked for and got none."""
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


def _spread(totals: list[int], sizes: Mapping[str, int], held: Table) -> Table:
    """Each split's total, shared among the types in proportion, to within one sample."""
    count = sum(totals)
    ideal = {kind: [Fraction(total * sizes[kind], count) for total in totals] for kind in held}
    table = {kind: [math.floor(share) for share in row] for kind, row in ideal.items()}
    for split, missing in enumerate(np.subtract(totals, _totals(table))):
        # Serving the types with most left to place first never runs into a dead end.
        urgency = {
            kind: (sizes[kind] - sum(row), held[kind][split] > row[split], ideal[kind][split] % 1)
            for kind, row in table.items()
        }
        for kind in sorted(table, key=urgency.__getitem__, reverse=True)[:missing]:
            table[kind][split] += 1
    return table


def _fill_deficits(targets: Table, held: Table, waiting: dict[str, int], ratios: Ratios) -> Table:
    """Places new samples one at a time where the most is missing."""
    added: Table = {kind: [0] * len(ratios) for kind in held}
    totals, wanted = _totals(held), _totals(targets)
    splits = [split for split, share in enumerate(ratios) if share]

    def need(cell: tuple[str, int]) -> tuple[bool, int, int]:
        kind, split = cell
        deficit = targets[kind][split] - held[kind][split] - added[kind][split]
        overall = wanted[split] - totals[split]
        # The type's own deficit comes before the split's: types take turns, and so could splits.
        return not totals[split] and overall > 0, deficit, overall

    for _ in range(sum(waiting.values())):
        cells = ((kind, split) for kind in held if waiting[kind] for split in splits)
        kind, split = max(cells, key=need)
        waiting[kind] -= 1
        added[kind][split] += 1
        totals[split] += 1
    return added
