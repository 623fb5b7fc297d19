"""A split as training sees it: rows of the feature store, and captions to draw from."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from clevr_change.baselines.backbone import CHANNELS, Rows
from clevr_change.baselines.corpus import Corpus, Sample
from clevr_change.plumbing.terminal import notice

_ROWS_FOR_STATISTICS = 256
_SPREAD = 0.2
"""Of a channel afterwards, so that its sum over an object's cells is of the order of 1."""


class Example(NamedTuple):
    rows: dict[str, int]
    captions: dict[str, list[str]]


class Draw(NamedTuple):
    """One sample in one step. A pair is two rows and a caption."""

    change: tuple[int, int, str]
    distractor: tuple[int, int, str] | None


def examples_of(
    corpus: Corpus, samples: Sequence[Sample], rows: Mapping[Path, int]
) -> list[Example]:
    examples = [
        Example({view: rows[path] for view, path in sample.paths.items()}, corpus.captions(sample))
        for sample in samples
    ]
    if len(usable := [example for example in examples if example.captions["change"]]) < len(
        examples
    ):
        notice(f"{len(examples) - len(usable):,} pairs have no sentence, and are left out.")
    return usable


def draw(example: Example, rng: np.random.Generator, swap: bool, both_orders: bool) -> Draw:
    """With `swap`, the before and distractor pictures trade places at random, as in DUDA."""
    rows, captions = example
    said = {kind: options[rng.integers(len(options))] for kind, options in captions.items()}
    first, other = rows["before"], rows.get("distractor")
    if other is not None and swap and rng.random() < 0.5:
        first, other = other, first
    change = first, rows["after"], said["change"]
    if both_orders and rng.random() < 0.5:
        change = rows["after"], first, said["reverse"]
    return Draw(change, None if other is None else (first, other, said["distractor"]))


def batches(draws: Sequence[Draw], size: int) -> Iterator[Sequence[Draw]]:
    return (draws[start : start + size] for start in range(0, len(draws), size))


def gather(array: Rows, rows: Sequence[int], device: torch.device) -> Tensor:
    return torch.from_numpy(np.asarray(array[list(rows)])).to(device)


def channel_statistics(array: Rows, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
    """Each channel's mean, and what to divide it by, from an even spread of the pictures."""
    step = -(-len(examples) // _ROWS_FOR_STATISTICS)
    rows = [example.rows["before"] for example in examples[::step]]
    cells = gather(array, rows, torch.device("cpu"))[..., :CHANNELS].flatten(0, 1).float()
    variance, mean = torch.var_mean(cells, dim=0)
    # The mean variance keeps a channel that is nearly silent from being blown up.
    return mean, (variance + 0.1 * variance.mean() + 1e-8).sqrt() / _SPREAD
