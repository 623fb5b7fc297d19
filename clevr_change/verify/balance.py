"""The exact checks across samples: nothing here is a matter of chance."""

from collections import Counter

from clevr_change.core.changes import pair_type
from clevr_change.core.scene import VIEWS
from clevr_change.planning.schedule import planned_split, planned_types
from clevr_change.split import SPLIT_NAMES
from clevr_change.storage.folder import SPLITS, TYPES
from clevr_change.verify.evidence import Evidence
from clevr_change.verify.findings import Fault


def split_of(evidence: Evidence) -> dict[int, str]:
    return {
        int(index): name for name, members in (evidence.splits or {}).items() for index in members
    }


def check_balance(evidence: Evidence) -> None:
    counts = Counter(evidence.types.values())
    complete = len(evidence.types) == len(evidence.samples)
    if evidence.ours and not complete:
        evidence.skip(["balance.types"], "some records are missing or unreadable")
    elif (manifest := evidence.manifest) and counts != Counter(
        pair_type(planned_types(manifest.settings, index)) for index in evidence.samples
    ):
        evidence.fault("uneven_types", TYPES, f"the records' types are uneven: {dict(counts)}")
    if evidence.splits is not None:
        _check_membership(evidence, evidence.splits)
        _check_duplicates(evidence)


def _check_membership(evidence: Evidence, splits: dict[str, list[int]]) -> None:
    homes: dict[int, list[str]] = {index: [] for index in evidence.samples}
    for name, members in splits.items():
        for index in map(int, members):
            if index in homes:
                homes[index].append(name)
            else:
                evidence.fault(
                    "wrong_membership", SPLITS, f"{name} lists {index}, which is no sample"
                )
    for index, found in homes.items():
        if not found:
            evidence.fault("unsplit_sample", SPLITS, f"sample {index} is in no split", index)
        elif len(found) > 1:
            evidence.fault(
                "wrong_membership", SPLITS, f"sample {index} is in {' and '.join(found)}", index
            )
        elif (
            evidence.manifest
            and (due := planned_split(evidence.manifest.settings, index)) is not None
            and found[0] != SPLIT_NAMES[due]
        ):
            cause = f"sample {index} is in {found[0]}, but was planned for {SPLIT_NAMES[due]}"
            evidence.fault("wrong_membership", SPLITS, cause, index)
    if evidence.choice and len(evidence.samples) >= len(SPLIT_NAMES):
        for name, share in zip(SPLIT_NAMES, evidence.choice.ratios, strict=True):
            if bool(share) != bool(splits[name]):
                cause = f"{name} has {len(splits[name])} samples for a share of {float(share):.3g}"
                evidence.fault("uneven_split", SPLITS, cause)


def _check_duplicates(evidence: Evidence) -> None:
    folder, split = evidence.folder, split_of(evidence)
    series = folder.records if evidence.ours else folder.images(VIEWS[0])
    first: dict[str, int] = {}
    for index, layout in evidence.layouts.items():
        twin = first.setdefault(layout, index)
        if split.get(twin) != split.get(index):
            cause = f"its scene ({split.get(index)}) is also sample {twin}'s ({split.get(twin)})"
            evidence.faults.append(Fault("duplicate_scene", series[index], cause, index))
