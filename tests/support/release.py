"""A synthetic twin of the released CLEVR-Change's three index files, at a tenth of their size.

It has the release's form and none of its data: ids in five blocks by type, some of them left out,
splits that are not sorted, and IoUs that follow the published histogram.
"""

from typing import NamedTuple

import numpy as np
import pytest

from clevr_change.core.release import release
from tests.support.files import save

TYPES = ("color", "material", "add", "drop", "move")
BLOCK = 800


class Figures(NamedTuple):
    """What the tests expect of the release, or of its twin."""

    of_type: tuple[int, ...]
    in_split: tuple[int, ...]
    ks_between_splits: float
    """The most that the IoUs of two splits of ours may differ."""
    ks_to_release: float

    @property
    def samples(self):
        return sum(self.of_type)


RELEASE = Figures((7958, 7963, 7966, 7961, 7955), (33_830, 1_988, 3_985), 0.01, 0)
TWIN = Figures((796, 795, 797, 793, 794), (3_376, 195, 404), 0.04, 0.001)

twin_first = pytest.mark.parametrize(
    "any_release", ["twin", pytest.param("real", marks=pytest.mark.acceptance)], indirect=True
)
"""For a test of the layout alone, which `make acceptance` repeats on the real files."""


def write_twin(folder):
    rng = np.random.default_rng(0)
    types, splits = {}, {"train": [], "val": [], "test": []}
    for number, (name, count) in enumerate(zip(TYPES, TWIN.of_type, strict=True)):
        # The first id of a block is never left out, so that a test can name it.
        kept = [0, *rng.permutation(np.arange(1, BLOCK))[: count - 1].tolist()]
        ids = [number * BLOCK + offset for offset in kept]
        types[name] = [f"{index:06d}.png" for index in sorted(ids)]
        train, val = count * 85 // 100, count * 5 // 100
        splits["train"] += ids[:train]
        splits["val"] += ids[train : train + val]
        splits["test"] += ids[train + val :]
    histogram = release()["iou_histogram"]
    bins = np.repeat(np.arange(len(histogram)), histogram)
    bins = rng.permutation(bins[np.linspace(0, len(bins) - 1, TWIN.samples).astype(int)])
    ious = (bins + rng.uniform(0.01, 0.99, len(bins))) / len(histogram)
    ids = sorted(index for members in splits.values() for index in members)
    save(folder / "type_mapping.json", types)
    save(folder / "splits.json", splits)
    save(folder / "change_captions_by_IOU.json", dict(zip(ids, ious.tolist(), strict=True)))
    return folder
