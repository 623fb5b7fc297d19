"""Cuts the pairs into the subsets that are the rows of the paper's tables."""

from collections.abc import Sequence

import numpy as np

from clevr_change.core.changes import CONDITIONS, table_types
from clevr_change.evaluation.curves import level_of
from clevr_change.evaluation.truth import ALL, ScoredPair

GROUPS = {"changes": True, "distractors": False}
QUARTILES = 4


def quartile_name(group: str, number: int) -> str:
    """Returns the name of a group's IoU quartile. Number 1 has the lowest IoU, and is hardest."""
    return f"{group}_q{number}"


def _part_order(part: str) -> tuple[str, float]:
    """Returns a key that puts levels in rising order, and leaves tiers as they are."""
    return level_of(part) or ("", 0)


def subsets_of(cases: Sequence[ScoredPair]) -> dict[str, list[int]]:
    """Returns the positions of the pairs in each subset that has any.

    The subsets are all pairs, changes, distractors, those with an ignored change, each change type,
    the IoU quartiles, and each level of a sweep or tier of a benchmark.
    """
    subsets = {ALL: list(range(len(cases)))}
    for group, changed in GROUPS.items():
        subsets[group] = [k for k, case in enumerate(cases) if case.changed is changed]
    ignored = (set(case.pair.ignored if case.pair else ()) - set(CONDITIONS) for case in cases)
    subsets["ignored"] = [k for k, object_changes in enumerate(ignored) if object_changes]
    for change_type in table_types(case.type for case in cases):
        subsets[change_type] = [k for k, case in enumerate(cases) if case.type == change_type]
    for group in GROUPS:
        ious = [cases[k].iou for k in subsets[group]]
        if len(ious) >= QUARTILES and None not in ious:
            ranked = np.array(subsets[group])[np.argsort(np.array(ious), kind="stable")]
            for number, quarter in enumerate(np.array_split(ranked, QUARTILES), start=1):
                subsets[quartile_name(group, number)] = sorted(quarter.tolist())
    for part in sorted(dict.fromkeys(case.part for case in cases if case.part), key=_part_order):
        name = part if level_of(part) else f"tier={part}"  # a tier may be named like a type
        subsets[name] = [k for k, case in enumerate(cases) if case.part == part]
    return {name: members for name, members in subsets.items() if members}
