"""Training examples: each sample's rows in the feature store, and captions to draw from."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from clevr_change.baselines.backbone import CHANNELS, Rows
from clevr_change.baselines.corpus import Sample, Scan
from clevr_change.plumbing.terminal import notice

Item = TypeVar("Item")

_ROWS_FOR_STATISTICS = 256
_TARGET_STD = 0.2
"""Each channel's standard deviation after scaling, so that an object's cells sum to about 1."""


class Example(NamedTuple):
    """One sample for training: its feature row by view, and its captions by kind of pair."""

    rows: dict[str, int]
    captions: dict[str, list[str]]


class TrainingPairs(NamedTuple):
    """One sample's two pairs in one epoch, each as (first row, second row, target caption)."""

    change: tuple[int, int, str]
    distractor: tuple[int, int, str] | None


def make_examples(samples: Sequence[Sample], scan: Scan, rows: Mapping[Path, int]) -> list[Example]:
    """Returns an example for each sample that has a caption. `rows` has each picture's row."""
    examples = [
        Example({view: rows[path] for view, path in each.paths.items()}, scan.captions[each.name])
        for each in samples
        if scan.captions[each.name]["change"]
    ]
    if len(examples) < len(samples):
        notice(f"{len(samples) - len(examples):,} pairs have no sentence, and are left out.")
    return examples


def draw(
    example: Example, rng: np.random.Generator, swap: bool, both_orders: bool
) -> TrainingPairs:
    """Draws a caption for each of an example's pairs, with random augmentation.

    With `swap`, the before and distractor pictures trade places half of the time, as in DUDA. With
    `both_orders`, half of the changes are reversed.
    """
    rows, captions = example
    chosen = {kind: options[rng.integers(len(options))] for kind, options in captions.items()}
    first, other = rows["before"], rows.get("distractor")
    if other is not None and swap and rng.random() < 0.5:
        first, other = other, first
    change = first, rows["after"], chosen["change"]
    if both_orders and rng.random() < 0.5:
        change = rows["after"], first, chosen["reverse"]
    return TrainingPairs(change, None if other is None else (first, other, chosen["distractor"]))


def batches(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    """Yields the items in consecutive batches of `size`. The last may be smaller."""
    return (items[start : start + size] for start in range(0, len(items), size))


def load_features(features: Rows, rows: Sequence[int], device: torch.device) -> Tensor:
    """Returns some rows of the feature store as a tensor on the device: (rows, *ROW)."""
    return torch.from_numpy(np.asarray(features[list(rows)])).to(device)


def channel_statistics(features: Rows, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
    """Returns the mean and the divisor that standardise each feature channel.

    They are estimated from up to 256 before pictures, spread evenly over the examples.
    """
    step = -(-len(examples) // _ROWS_FOR_STATISTICS)
    rows = [example.rows["before"] for example in examples[::step]]
    cells = load_features(features, rows, torch.device("cpu"))[..., :CHANNELS].flatten(0, 1).float()
    variance, mean = torch.var_mean(cells, dim=0)
    # The mean variance keeps a channel that is nearly silent from being blown up.
    return mean, (variance + 0.1 * variance.mean() + 1e-8).sqrt() / _TARGET_STD
