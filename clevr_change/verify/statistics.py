"""The figures that describe a dataset, beside those of the released CLEVR-Change."""

import itertools
from collections import Counter
from collections.abc import Iterable

import numpy as np

from clevr_change.core.changes import table_types
from clevr_change.core.record import ChangeBoxes
from clevr_change.core.release import release
from clevr_change.core.scene import Json
from clevr_change.core.world import CLEVR, TABLES
from clevr_change.geometry.camera import Floats
from clevr_change.split.table import types_by_split
from clevr_change.storage import folder as names
from clevr_change.verify.chance import ious_by_split, ks
from clevr_change.verify.evidence import Evidence

IOU_BINS = 40


def describe(evidence: Evidence) -> Json:
    """The `statistics` of `verify --json`. What the files do not give is None, or left out."""
    splits = evidence.splits
    return {
        "table": _table(evidence),
        "types_by_split": types_by_split(evidence.types, splits) if splits else None,
        "iou": _difficulty(evidence) if evidence.ious else None,
        "attributes": _attributes(evidence) if evidence.summaries else None,
    }


def _table(evidence: Evidence) -> Json:
    """The paper's Table 1."""
    labels = {index: summary.labels for index, summary in evidence.summaries.items()}

    def captions(kind: str, file: str, samples: Iterable[int]) -> int | None:
        if labels:
            return sum(len(labels[index].captions[kind]) for index in samples)
        table = evidence.files.get(file)
        return table and sum(len(table.get(names.image_name(index), ())) for index in samples)

    def boxes(samples: Iterable[int]) -> int | None:
        table = evidence.files.get(names.BOXES)
        if not labels and not table:
            return None
        if table:
            changes = [ChangeBoxes.from_json("", table.get(str(k), {})) for k in samples]
        else:
            changes = [change for k in samples for change in labels[k].boxes]
        return sum(bool(change.bbox_before) + bool(change.bbox_after) for change in changes)

    rows = {
        "distractor": {
            "pairs": len(evidence.types),
            "captions": captions("distractor", names.NO_CHANGE_CAPTIONS, evidence.types),
            "boxes": 0,
        }
    }
    for kind in table_types(evidence.types.values()):
        own = [index for index, other in evidence.types.items() if other == kind]
        rows[kind] = {
            "pairs": len(own),
            "captions": captions("change", names.CAPTIONS, own),
            "boxes": boxes(own),
        }
    return rows


def _difficulty(evidence: Evidence) -> Json:
    ious, by_split = np.array(list(evidence.ious.values())), ious_by_split(evidence)
    groups = {"all": ious, **by_split}
    for kind in table_types(evidence.types.values()):
        groups[kind] = np.array([v for k, v in evidence.ious.items() if evidence.types[k] == kind])
    groups["distractor"] = np.array([s.labels.iou.distractor for s in evidence.summaries.values()])
    theirs = np.array(release()["iou_histogram"])
    ours = _histogram(ious, len(theirs))
    gap = np.abs(ours.cumsum() / ours.sum() - theirs.cumsum() / theirs.sum()).max()
    centres = (np.arange(len(theirs)) + 0.5) / len(theirs)
    groups["release"] = np.repeat(centres, theirs)
    return {
        "groups": {name: _spread(values) for name, values in groups.items() if len(values)},
        "ks_between_splits": {
            f"{a}-{b}": round(ks(by_split[a], by_split[b])[0], 4)
            for a, b in itertools.combinations(by_split, 2)
        },
        "ks_to_release": round(float(gap), 4),
    }


def _histogram(values: Floats, bins: int) -> Floats:
    return np.bincount(np.minimum(values * bins, bins - 1).astype(int), minlength=bins).astype(
        float
    )


def _spread(values: Floats) -> Json:
    return {
        "count": len(values),
        "mean": round(float(values.mean()), 4),
        "sd": round(float(values.std()), 4),
        "histogram": _histogram(values, IOU_BINS).astype(int).tolist(),
    }


def _attributes(evidence: Evidence) -> Json:
    """Over the objects of the before scenes."""
    scenes = [summary.looks for summary in evidence.summaries.values()]
    sizes = Counter(map(len, scenes))
    counts = {"objects": {str(size): sizes[size] for size in sorted(sizes)}}
    world = evidence.manifest.settings.world if evidence.manifest else CLEVR
    for position, name in enumerate(TABLES):
        seen = Counter(look[position] for looks in scenes for look in looks)
        counts[name] = {value: seen[value] for value in world.values(name)}
    return counts
