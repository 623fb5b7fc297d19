"""Draws where a model looked, and at which picture for each word, as the paper's figures do."""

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

_MARK = "clevr-change predict"
_TINTS = {"before": (0.0, 0.3, 1.0), "after": (1.0, 0.0, 0.0)}


class Utterance(NamedTuple):
    words: list[str]
    maps: NDArray[np.float32] | None
    """(2, rows, columns), on the first and the second picture."""
    weights: NDArray[np.float32] | None
    """(words, 3)."""

    @property
    def caption(self) -> str:
        return " ".join(self.words)


def is_figure(path: Path) -> bool:
    """Whether `draw_figure` made it, so that it may be replaced."""
    with suppress(OSError, ValueError), Image.open(path, formats=["PNG"]) as picture:
        return bool(picture.info.get("Software") == _MARK)
    return False


def draw_figure(path: Path, pictures: Sequence[Path], said: Utterance) -> None:
    weights = said.weights if said.words else None
    figure = Figure(figsize=(10, 4.2 if weights is None else 6), layout="constrained")
    figure.suptitle(textwrap.fill(said.caption, 100), parse_math=False)
    grid = (
        figure.add_gridspec(1, 2)
        if weights is None
        else figure.add_gridspec(2, 2, height_ratios=(4, 1))
    )
    for column, (name, tint) in enumerate(_TINTS.items()):
        axes, picture = figure.add_subplot(grid[0, column]), read_photo(pictures[column])
        picture.thumbnail((1024, 1024))
        axes.imshow(picture)
        if said.maps is not None:
            heat = Image.fromarray(said.maps[column]).resize(
                picture.size, Image.Resampling.BILINEAR
            )
            overlay = np.empty((picture.height, picture.width, 4))
            overlay[..., :3] = tint
            overlay[..., 3] = (0.7 * np.asarray(heat) / (said.maps.max() or 1)).clip(0, 1)
            axes.imshow(overlay)
            name += f" (strongest attention {said.maps[column].max():.2f})"
        axes.set_title(name, fontsize=10)
        axes.set_axis_off()
    if weights is not None:
        axes = figure.add_subplot(grid[1, :])
        shown = axes.imshow(weights.T, vmin=0, vmax=1, aspect="auto", cmap="viridis")
        axes.set_xticks(
            range(len(said.words)), said.words, rotation=45, ha="right", parse_math=False
        )
        axes.set_yticks(range(3), ["before", "difference", "after"])
        figure.colorbar(shown, aspect=6, pad=0.01)
    figure.savefig(buffer := io.BytesIO(), format="png", metadata={"Software": _MARK})
    atomic.write_bytes(path, buffer.getvalue())
