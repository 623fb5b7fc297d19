"""Counts the samples of each change type in each split, and prints that table."""

from collections import Counter
from collections.abc import Mapping, Sequence

from clevr_change.core.changes import table_types
from clevr_change.plumbing.terminal import table_text
from clevr_change.split import SPLIT_NAMES


def types_by_split(
    types: Mapping[int, str], splits: Mapping[str, Sequence[int]]
) -> dict[str, dict[str, int]]:
    """Returns the number of samples by change type and then by split.

    `types` has each sample's type by index, and `splits` the indices in each split.
    """
    counts = {name: Counter(map(types.get, splits.get(name, ()))) for name in SPLIT_NAMES}
    rows = table_types(types.values())
    return {row: {name: counts[name][row] for name in SPLIT_NAMES} for row in rows}


def split_text(table: Mapping[str, Mapping[str, int]]) -> str:
    """Returns the counts from `types_by_split` as a text table, with totals."""
    totals = {name: sum(row[name] for row in table.values()) for name in SPLIT_NAMES}
    with_totals = {**table, "all": totals}
    rows = [[name, *row.values(), sum(row.values())] for name, row in with_totals.items()]
    return table_text([["", *SPLIT_NAMES, "all"], *rows])
