"""Draws the sample pictures of the README and the docs again, under the latest rules."""

import tempfile
import textwrap
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

import clevr_change

ROOT = Path(__file__).parent.parent
FIGURES: dict[str, tuple[int, dict[str, Any]]] = {
    "sample.png": (7, {}),
    "presets/multi-change.jpg": (2, {"preset": "multi-change"}),
    "presets/extreme-view.jpg": (4, {"preset": "extreme-view"}),
    "presets/lighting.jpg": (1, {"preset": "lighting", "camera": "still"}),
    "presets/hard.jpg": (3, {"iou": "0.1-0.3"}),
    "presets/cogent.jpg": (2, {"preset": "cogent"}),
    "presets/realistic.jpg": (16, {"preset": "realistic", "seed": 11}),
    "presets/own-world.jpg": (4, {"config": ROOT / "examples" / "own-world" / "world.toml"}),
}
"""For each file in `docs/`, the sample that it shows and the options of its dataset."""


def draw(path: Path, sample: int, options: dict[str, Any], scratch: Path) -> None:
    """Writes a sample's three pictures side by side, over one of its captions."""
    clevr_change.plan_dataset(scratch, scenes=sample + 1, **options)
    pair = clevr_change.Dataset(scratch)[2 * sample]
    figure = Figure(figsize=(14.5, 3.7))
    figure.subplots_adjust(left=0, right=1, top=1, bottom=0.135, wspace=0.01)
    boxes = {"before": pair.before.boxes, "distractor": [], "after": pair.after.boxes}
    for axes, view in zip(figure.subplots(1, 3), boxes, strict=True):
        record = scratch / "scenes" / f"{sample:06d}.json"
        axes.imshow(Image.open(clevr_change.render_scene(record, scratch / "view.png", view=view)))
        axes.text(8, 8, view, color="white", size=12, verticalalignment="top")
        axes.set_axis_off()
        for x, y, width, height in filter(None, boxes[view]):
            axes.add_patch(Rectangle((x - 1, y - 1), width + 1, height + 1, fill=False, ec="white"))
    caption = textwrap.fill(f"“{min(pair.captions, key=len)}”", 150)
    figure.text(0.5, 0.065, caption, size=13, ha="center", va="center")
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    for name, (sample, options) in FIGURES.items():
        with tempfile.TemporaryDirectory() as scratch:
            draw(ROOT / "docs" / name, sample, options, Path(scratch))
