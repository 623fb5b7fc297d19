"""Computes the figures that describe a dataset, beside those of the released CLEVR-Change."""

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
from clevr_change.geometry.meshes import Ints
from clevr_change.split.table import types_by_split
from clevr_change.storage import folder as names
from clevr_change.verify.chance import ious_by_split, ks
from clevr_change.verify.evidence import Evidence

IOU_BINS = 40


def describe(evidence: Evidence) -> Json:
    """Returns the `statistics` of a verification. What the files do not give is None or absent."""
    splits = evidence.splits
    return {
        "table": _counts_by_type(evidence),
        "types_by_split": types_by_split(evidence.types, splits) if splits else None,
        "iou": _iou_statistics(evidence) if evidence.ious else None,
        "attributes": _attribute_counts(evidence) if evidence.summaries else None,
    } | ({"shortcuts": evidence.shortcuts} if evidence.shortcuts else {})


def _counts_by_type(evidence: Evidence) -> Json:
    """Returns the numbers of pairs, captions and boxes for each type, as in the paper's Table 1."""
    labels = {index: summary.labels for index, summary in evidence.summaries.items()}

    def captions(pair: str, file: str, samples: Iterable[int]) -> int | None:
        """Counts those samples' captions of one pair, from the records or else from `file`.

        It returns None if there are neither.
        """
        if labels:
            return sum(len(labels[index].captions[pair]) for index in samples)
        table = evidence.files.get(file)
        return table and sum(len(table.get(names.image_name(index), ())) for index in samples)

    def boxes(samples: Iterable[int]) -> int | None:
        """Counts the boxes of those samples' changes, or returns None if no file has boxes."""
        if table := evidence.files.get(names.BOXES):
            changes = [ChangeBoxes.from_json("", table.get(str(k), {})) for k in samples]
        elif labels:
            changes = [change for k in samples for change in labels[k].boxes]
        else:
            return None
        return sum(len(each.all_in_view(view)) for each in changes for view in ("before", "after"))

    count = captions("distractor", names.NO_CHANGE_CAPTIONS, evidence.types)
    rows = {"distractor": {"pairs": len(evidence.types), "captions": count, "boxes": 0}}
    for name in table_types(evidence.types.values()):
        own = [index for index, pair_type in evidence.types.items() if pair_type == name]
        count = captions("change", names.CAPTIONS, own)
        rows[name] = {"pairs": len(own), "captions": count, "boxes": boxes(own)}
    return rows


def _iou_statistics(evidence: Evidence) -> Json:
    """Returns the IoU's distribution overall, by split and by type, and KS distances between the
    splits and to the released CLEVR-Change.
    """
    ious, by_split = np.array(list(evidence.ious.values())), ious_by_split(evidence)
    groups = {"all": ious, **by_split}
    for name in table_types(evidence.types.values()):
        groups[name] = np.array([v for k, v in evidence.ious.items() if evidence.types[k] == name])
    groups["distractor"] = np.array([s.labels.iou.distractor for s in evidence.summaries.values()])
    theirs = np.array(release()["iou_histogram"])
    ours = _histogram(ious, len(theirs))
    gap = np.abs(ours.cumsum() / ours.sum() - theirs.cumsum() / theirs.sum()).max()
    centres = (np.arange(len(theirs)) + 0.5) / len(theirs)
    groups["release"] = np.repeat(centres, theirs)
    return {
        "groups": {name: _distribution(values) for name, values in groups.items() if len(values)},
        "ks_between_splits": {
            f"{a}-{b}": round(ks(by_split[a], by_split[b])[0], 4)
            for a, b in itertools.combinations(by_split, 2)
        },
        "ks_to_release": round(float(gap), 4),
    }


def _histogram(values: Floats, bins: int) -> Ints:
    """Returns how many of the values fall in each of that many equal bins from 0 to 1."""
    return np.bincount(np.minimum(values * bins, bins - 1).astype(int), minlength=bins)


def _distribution(values: Floats) -> Json:
    """Returns the count, mean, standard deviation and histogram of some IoUs."""
    return {
        "count": len(values),
        "mean": round(float(values.mean()), 4),
        "sd": round(float(values.std()), 4),
        "histogram": _histogram(values, IOU_BINS).tolist(),
    }


def _attribute_counts(evidence: Evidence) -> Json:
    """Counts the before scenes by number of objects, and their objects by attribute value."""
    scenes = [summary.attributes for summary in evidence.summaries.values()]
    sizes = Counter(map(len, scenes))
    counts = {"objects": {str(size): sizes[size] for size in sorted(sizes)}}
    world = evidence.manifest.settings.world if evidence.manifest else CLEVR
    for position, name in enumerate(TABLES):
        seen = Counter(values[position] for objects in scenes for values in objects)
        counts[name] = {value: seen[value] for value in world.values(name)}
    return counts
