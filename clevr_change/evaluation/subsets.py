"""The rows of the paper's tables."""

from collections.abc import Sequence

import numpy as np

from clevr_change.core.changes import CONDITIONS, table_types
from clevr_change.evaluation.truth import ALL, ScoredPair

GROUPS = {"changes": True, "distractors": False}
QUARTILES = 4


def quartile_name(group: str, number: int) -> str:
    """Quartile 1 has the lowest IoU, and is the hardest."""
    return f"{group}_q{number}"


def subsets_of(cases: Sequence[ScoredPair]) -> dict[str, list[int]]:
    """The positions of each subset's cases. Empty ones are left out."""
    subsets = {ALL: list(range(len(cases)))}
    for group, changed in GROUPS.items():
        subsets[group] = [k for k, case in enumerate(cases) if case.changed is changed]
    subsets["ignored"] = [
        k for k, case in enumerate(cases) if case.pair and set(case.pair.ignored) - set(CONDITIONS)
    ]
    for kind in table_types(case.type for case in cases):
        subsets[kind] = [k for k, case in enumerate(cases) if case.type == kind]
    for group in GROUPS:
        ious = [cases[k].iou for k in subsets[group]]
        if len(ious) >= QUARTILES and None not in ious:
            ranked = np.array(subsets[group])[np.argsort(np.array(ious), kind="stable")]
            for number, part in enumerate(np.array_split(ranked, QUARTILES), start=1):
                subsets[quartile_name(group, number)] = sorted(part.tolist())
    return {name: members for name, members in subsets.items() if members}
