"""Draws the labelled picture of the everyday objects for the docs. It needs Blender."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from clevr_change.config.resolving import resolve
from clevr_change.core import studio
from clevr_change.core.everyday import EVERYDAY
from clevr_change.core.scene import Scene, SceneObject, directions, vector
from clevr_change.geometry.visibility import find_visibility
from clevr_change.rendering.blender.renderer import Renderer
from clevr_change.storage.pictures import to_srgb

PATH = Path(__file__).parent.parent / "docs" / "presets" / "everyday.jpg"
SIZE = (960, 480)
COLUMNS = 6
CAMERA = (6.3, -5.5, 6.0)


def arranged() -> Scene:
    """Returns a scene with one small object of each kind, in rows that face the camera."""
    world, axes = resolve({"shapes": list(EVERYDAY)}).world, directions(CAMERA)
    colors = [name for name in world.colors if name != "gray"]
    objects = []
    for number, shape in enumerate(world.shapes):
        row, column = divmod(number, COLUMNS)
        in_row = min(COLUMNS, len(world.shapes) - row * COLUMNS)
        across, along = 1.45 * (column - (in_row - 1) / 2), 2.3 - 2.7 * row + 0.2 * row**2
        x, y, _ = across * np.array(axes["right"]) + along * np.array(axes["behind"])
        color, material = colors[number % len(colors)], "rubber" if number % 3 - 2 else "metal"
        item = SceneObject(number + 1, shape, "small", color, material, (0, 0, 0), 0.3, world)
        objects.append(replace(item, position=(x, y, item.lift)))
    lights = {name: vector(light["position"]) for name, light in studio.AREA_LIGHTS.items()}
    return Scene(tuple(objects), CAMERA, lights, world=world)


def draw(scratch: Path) -> None:
    """Renders the objects, and writes the picture with each one's name under it."""
    scene = arranged()
    colors, _ = Renderer(resolve({}).render, SIZE, 2, scratch).render(scene)
    figure = Figure(figsize=(SIZE[0] / 100, SIZE[1] / 100))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(to_srgb(colors * np.float32(1.4)))
    axes.set_axis_off()
    seen = find_visibility(scene.objects, CAMERA, SIZE)
    for item in scene.objects:
        x, y, width, height = seen.whole_box(item.id)
        axes.text(x + width / 2, y + height + 5, item.shape, size=11, ha="center", va="top")
    figure.savefig(PATH, dpi=100, pil_kwargs={"quality": 85})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        draw(Path(folder))
