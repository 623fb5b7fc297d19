"""Draws a prediction with its attention, as the paper's figures do."""

import io
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from clevr_change.storage import atomic
from clevr_change.storage.photos import read_photo

_SOFTWARE_TAG = "clevr-change predict"
_TINTS = {"before": (0.0, 0.3, 1.0), "after": (1.0, 0.0, 0.0)}


class PairPrediction(NamedTuple):
    """A model's output for one pair: the caption's words, and its attention if it has any."""

    words: list[str]
    maps: NDArray[np.float32] | None
    """The attention maps on the first and the second picture: (2, rows, columns)."""
    weights: NDArray[np.float32] | None
    """The Dynamic Speaker's weights on before, difference and after for each word: (words, 3)."""

    @property
    def caption(self) -> str:
        """The words, joined by spaces."""
        return " ".join(self.words)


def is_figure(path: Path) -> bool:
    """Tells whether `draw_figure` wrote a file, so that it may be replaced."""
    with suppress(OSError, ValueError), Image.open(path, formats=["PNG"]) as picture:
        return bool(picture.info.get("Software") == _SOFTWARE_TAG)
    return False


def draw_figure(path: Path, pictures: Sequence[Path], output: PairPrediction) -> None:
    """Writes a PNG of two pictures with their attention maps, the caption and its word weights."""
    weights = output.weights if output.words else None
    figure = Figure(figsize=(10, 4.2 if weights is None else 6), layout="constrained")
    figure.suptitle(textwrap.fill(output.caption, 100), parse_math=False)
    height_ratios = [1] if weights is None else [4, 1]
    grid = figure.add_gridspec(len(height_ratios), 2, height_ratios=height_ratios)
    for column, (name, tint) in enumerate(_TINTS.items()):
        axes, picture = figure.add_subplot(grid[0, column]), read_photo(pictures[column])
        picture.thumbnail((1024, 1024))
        axes.imshow(picture)
        if output.maps is not None:
            heat = Image.fromarray(output.maps[column])
            heat = heat.resize(picture.size, Image.Resampling.BILINEAR)
            overlay = np.empty((picture.height, picture.width, 4))
            overlay[..., :3] = tint
            overlay[..., 3] = (0.7 * np.asarray(heat) / (output.maps.max() or 1)).clip(0, 1)
            axes.imshow(overlay)
            name += f" (strongest attention {output.maps[column].max():.2f})"
        axes.set_title(name, fontsize=10)
        axes.set_axis_off()
    if weights is not None:
        axes = figure.add_subplot(grid[1, :])
        shown = axes.imshow(weights.T, vmin=0, vmax=1, aspect="auto", cmap="viridis")
        ticks = range(len(output.words))
        axes.set_xticks(ticks, output.words, rotation=45, ha="right", parse_math=False)
        axes.set_yticks(range(3), ["before", "difference", "after"])
        figure.colorbar(shown, aspect=6, pad=0.01)
    figure.savefig(buffer := io.BytesIO(), format="png", metadata={"Software": _SOFTWARE_TAG})
    atomic.write_bytes(path, buffer.getvalue())
