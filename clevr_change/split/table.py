"""How many samples of each type each split has."""

from collections import Counter
from collections.abc import Mapping, Sequence

from clevr_change.core.changes import table_types
from clevr_change.plumbing.terminal import table_text
from clevr_change.split import SPLIT_NAMES


def types_by_split(
    types: Mapping[int, str], splits: Mapping[str, Sequence[int]]
) -> dict[str, dict[str, int]]:
    cells = Counter(
        (types.get(index), name) for name, members in splits.items() for index in members
    )
    return {
        kind: {name: cells[kind, name] for name in SPLIT_NAMES}
        for kind in table_types(types.values())
    }


def split_text(table: Mapping[str, Mapping[str, int]]) -> str:
    totals = {name: sum(row[name] for row in table.values()) for name in SPLIT_NAMES}
    rows = [
        [kind, *row.values(), sum(row.values())] for kind, row in {**table, "all": totals}.items()
    ]
    return table_text([["", *SPLIT_NAMES, "all"], *rows])
