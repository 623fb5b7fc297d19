"""Each split of a sweep has its levels evenly, and its types nearly so."""

from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clevr_change.split.assign import nearest_totals
from clevr_change.split.by_part import assign_by_part
from clevr_change.split.ratios import parse_ratios

RATIOS = [*map(parse_ratios, ("85/5/10", "50/0/50", "0/0/100")), (Fraction(1, 5),) * 5]


def draw(levels, kinds, count, ratios, kept):
    parts = {k: f"objects={k % levels}" for k in range(count)}
    types = {k: f"type {k // levels % kinds}" for k in range(count)}
    ious = {k: k * 0.618 % 1 for k in range(count)}
    return parts, types, assign_by_part(parts, types, ious, ratios, 0, kept)


def furthest(groups, assigned, ratios):
    """The most samples by which a split is off its share of any group."""
    sizes, found = Counter(groups.values()), Counter((groups[k], s) for k, s in assigned.items())
    return max(abs(found[g, s] - sizes[g] * r) for g in sizes for s, r in enumerate(ratios))


@settings(max_examples=40)
@given(st.integers(2, 8), st.integers(1, 6), st.integers(1, 200), st.sampled_from(RATIOS))
def test_a_first_split_has_exact_sizes_and_even_levels(levels, kinds, count, ratios):
    parts, types, assigned = draw(levels, kinds, count, ratios, {})
    sizes = Counter(assigned.values())
    assert [sizes[k] for k in range(len(ratios))] == nearest_totals(count, ratios)
    assert furthest(parts, assigned, ratios) < 2
    assert furthest(types, assigned, ratios) < 4
    for split in sizes:
        found = Counter(parts[k] for k in assigned if assigned[k] == split)
        counts = [found[name] for name in set(parts.values())]
        assert max(counts) - min(counts) <= 1 + bool(count % levels)


@pytest.mark.parametrize(("levels", "step"), [(2, 1), (4, 4), (5, 1), (5, 7)])
def test_a_growing_sweep_moves_no_sample_and_stays_even(levels, step):
    kept, ratios = {}, RATIOS[0]
    for count in range(step, 240, step):
        parts, types, assigned = draw(levels, 5, count, ratios, kept)
        assert kept.items() <= assigned.items()
        assert count < 3 or len(set(assigned.values())) == 3
        kept = assigned
    assert furthest(parts, kept, ratios) < 2
    assert furthest(types, kept, ratios) < 3
