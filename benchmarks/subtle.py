"""Whether the smallest changes that settings allow stand out from the renderer's noise.

The objects are the least favourable: as small and as dark as the jitter allows, on the far half of
the floor, in every colour and material. Moves go straight away from the camera. Each object gets
the smallest change that the planner would accept for it. A picture makes one type of change to all
the objects, and has another noise seed than the unchanged one, as in a pair.
"""

import itertools
import math
import sys
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.common import CACHE, SEED, machine, rmse, run_in_child, target
from clevr_change.config import jitter
from clevr_change.config.bounds import FAINTEST
from clevr_change.config.resolving import resolve
from clevr_change.core import studio
from clevr_change.core.changes import Change
from clevr_change.core.scene import Scene, SceneObject, directions, vector
from clevr_change.geometry.magnitudes import differences
from clevr_change.geometry.symmetry import widest_turn
from clevr_change.planning.clarity import shows_clearly
from clevr_change.plumbing.processes.parent import usable_cores
from clevr_change.plumbing.terminal import table_text
from clevr_change.storage.pictures import Pixels, to_srgb

SETTINGS = resolve({"preset": "subtle"})
_ANY_WAY = replace(SETTINGS, move_directions=False)
SHAPES = ("cube", "sphere")
"""The only shape that can turn, and the one with the smallest outline."""
SEVERAL = 3
_CAMERA = vector(studio.CAMERA["position"])
_SPACING = {"small": 1.3, "large": 2.3}

Picture = tuple[Pixels, Pixels]
"""The sRGB pixels, and the id of the object at each."""


class Case(NamedTuple):
    """The smallest change of one type to one object."""

    times_the_noise: float
    magnitude: float
    look: str


def hardest_scene(size: str, shape: str) -> Scene:
    """Returns a grid of such objects, as small and as dark as the jitter allows."""
    world, axes, rng = SETTINGS.world, directions(_CAMERA), np.random.default_rng(SEED)
    factor, shades = 1 / jitter.widest_size_jitter(world), jitter.shade_ranges(SETTINGS)
    looks = list(itertools.product(world.colors, world.materials))
    if size == "large":  # half as many fit, so each colour has one material
        looks = [look for number, look in enumerate(looks) if number % 4 in (0, 3)]
    objects = []
    for number, (color, material) in enumerate(looks):
        row, column = divmod(number, 4)
        spot = np.multiply(axes["behind"], row) + np.multiply(axes["left"], column - 1.5)
        position, turn = vector(_SPACING[size] * spot), rng.uniform(0, math.tau)
        item = SceneObject(number + 1, shape, size, color, material, position, turn, world)
        objects.append(_on_floor(replace(item, size_factor=factor, shade=shades[color][0])))
    lights = {name: vector(light["position"]) for name, light in studio.AREA_LIGHTS.items()}
    return Scene(tuple(objects), _CAMERA, lights, SEED, world=world)


def _on_floor(item: SceneObject) -> SceneObject:
    """Returns the object at the height at which it stands on the floor."""
    return replace(item, position=(*item.position[:2], item.lift))


def _changed(item: SceneObject, name: str, times: float) -> SceneObject | None:
    """Returns the object after a change of that many `times` the faintest, if it can have one."""
    if name == "move":
        away = np.multiply(directions(_CAMERA)["behind"], times * FAINTEST["distance"])
        return replace(item, position=vector(item.position + away))
    if name == "size":
        ratio = FAINTEST["size_ratio"] ** times
        return _on_floor(replace(item, size_factor=item.size_factor * ratio))
    if name == "rotation":
        angle = times * FAINTEST["angle"]
        turned = replace(item, rotation=item.rotation + math.radians(angle))
        return turned if angle <= widest_turn(item.solid) else None
    rgb, difference = item.world.colors[item.color], times * FAINTEST["color_difference"]
    shade = jitter.shade_towards(rgb, item.shade, 1 / max(rgb), difference)
    return replace(item, shade=shade) if shade and not item.mirrors else None


def _least_changed(scene: Scene, item: SceneObject, name: str) -> SceneObject:
    """Returns the object after the smallest such change that the planner accepts, or as it is."""
    for times in np.geomspace(1, 9, 50).tolist():
        if new := _changed(item, name, times):
            after = replace(scene, objects=tuple(new if o is item else o for o in scene.objects))
            path = (item.position, new.position) if name == "move" else (None, None)
            change = Change(name, item.id, *path)
            if shows_clearly([change], {"before": scene, "after": after}, _ANY_WAY):
                return new
    return item


def _variants(scene: Scene) -> dict[str, Scene]:
    """Returns the scene after each type of change that its objects can have, with other noise."""
    variants = {}
    for name in SETTINGS.changes:
        objects = tuple(_least_changed(scene, item, name) for item in scene.objects)
        if objects != scene.objects:
            variants[name] = replace(scene, objects=objects, noise_seed=SEED + 1)
    return variants


def render_all(connection: Connection, scenes: list[Scene], scratch: Path) -> None:
    """Runs in a child process, and sends the `Picture` of each scene."""
    from clevr_change.rendering.blender.renderer import Renderer

    size = SETTINGS.width, SETTINGS.height
    renderer = Renderer(SETTINGS.render, size, len(usable_cores()), scratch)
    pictures = (renderer.render(scene) for scene in scenes)
    connection.send(("done", [(to_srgb(image), ids) for image, ids in pictures]))


def _times_the_noise(object_id: int, first: Picture, again: Picture, changed: Picture) -> float:
    """Returns the RMS difference that a change makes on its object, over that of two noise seeds.

    The changed picture has noise too, which is taken out of its difference.
    """
    shown = (first[1] == object_id) | (changed[1] == object_id)
    noise, both = (rmse(first[0][shown], other[0][shown]) for other in (again, changed))
    return math.sqrt(max(both**2 - noise**2, 0)) / noise


def main() -> bool:
    """Prints the measurements, and returns whether they meet every target."""
    from benchmarks.subtle import render_all as importable  # not from `__main__`

    cases: dict[tuple[str, str], list[Case]] = {}
    sheet = []
    for size, shape in itertools.product(_SPACING, SHAPES):
        scene = hardest_scene(size, shape)
        variants = _variants(scene)
        scenes = [scene, replace(scene, noise_seed=SEED + 1), *variants.values()]
        first, again, *pictures = run_in_child(importable, scenes)
        sheet += [image for image, _ in (first, again, *pictures)]
        for (name, variant), picture in zip(variants.items(), pictures, strict=True):
            for old, new in zip(scene.objects, variant.objects, strict=True):
                if old != new:
                    (magnitude,) = differences(old, new).values()
                    ratio = _times_the_noise(old.id, first, again, picture)
                    case = Case(ratio, magnitude, " ".join(old.attributes[1:]))
                    cases.setdefault((name, size), []).append(case)
    CACHE.mkdir(exist_ok=True)
    Image.fromarray(np.concatenate(sheet)).save(CACHE / "subtle.png")

    rows: list[list[object]] = [["type", "size", "objects", "magnitudes", "median", "worst", "on"]]
    for key, found in sorted(cases.items()):
        ratios, magnitudes, _ = zip(*found, strict=True)
        span, worst = f"{min(magnitudes):.3g} to {max(magnitudes):.3g}", min(found)
        figures = f"{median(ratios):.1f}", f"{worst.times_the_noise:.1f}"
        rows.append([*key, len(found), span, *figures, worst.look])
    print(f"{machine()}. The change's difference on its object, in multiples of the noise:")
    print(table_text(rows))
    least = min(min(found) for found in cases.values()).times_the_noise
    return target("the smallest change over the noise", least, least=SEVERAL)


if __name__ == "__main__":
    sys.exit(not main())
