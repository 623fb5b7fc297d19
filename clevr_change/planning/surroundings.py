"""Draws a sample's floor and environment maps.

Each comes from a random stream of its own, before any object, and no rejected try draws it again.
So neither depends on what changes.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from clevr_change.config.floor_colors import floor_colors, lost_shapes
from clevr_change.config.settings import Settings
from clevr_change.core import studio
from clevr_change.core.scene import VIEWS, Scene
from clevr_change.core.surroundings import (
    FLOOR_KINDS,
    LEAST_LIGHT_TURN,
    MAP_VARIATION,
    Environment,
    FloorTexture,
)
from clevr_change.planning.schedule import planned_split
from clevr_change.plumbing.seeds import stream

_SIZE_RANGE = 1.2  # the factor by which a texture is larger or smaller at random
_FRONTAL = 60  # degrees: light from nearer to the studio's camera would hide each object's shadow


def with_surroundings(
    settings: Settings, index: int, scenes: Mapping[str, Scene]
) -> dict[str, Scene]:
    """Returns each view's scene with the sample's floor, and with its map in place of the lamps."""
    floor = draw_floor(settings, index)
    floored = {view: replace(scene, floor_texture=floor) for view, scene in scenes.items()}
    if not settings.environments:
        return floored
    return {
        view: replace(floored[view], environment=environment, lights={}, light_factors={})
        for view, environment in _draw_environments(settings, index).items()
    }


def draw_floor(settings: Settings, index: int) -> FloorTexture | None:
    """Returns the floor of the sample with that index, or None if it has the studio's."""
    if not settings.floors:
        return None
    rng = stream(settings.seed, index, "floor")
    name = _draw_name(settings, index, "floors", rng)
    entry, colors = settings.floors[name] or FLOOR_KINDS[name], floor_colors(settings, name)
    return FloorTexture(
        name,
        color=colors[int(rng.random() * len(colors))],
        size=round(entry["size"] * _SIZE_RANGE ** rng.uniform(-1, 1), 3),
        angle=round(rng.uniform(0, math.tau), 4),
        seed=int(rng.integers(2**31)),
        file=entry.get("file", ""),
    )


def shapes_on_floor(settings: Settings, index: int) -> list[str]:
    """Returns the world's shapes, without the models that would be lost on the sample's floor."""
    world, floor = settings.world, draw_floor(settings, index)
    lost = lost_shapes(world, floor.color, settings.min_floor_contrast) if floor else ()
    return [name for name in world.shapes if name not in lost]


def _draw_environments(settings: Settings, index: int) -> dict[str, Environment]:
    """Returns the map of each view. If the light changes, the two later ones are drawn alike."""
    rng = stream(settings.seed, index, "environment")

    def draw(azimuth: float) -> Environment:
        """Returns a random map with a random power and tint, whose main light is at `azimuth`."""
        name = _draw_name(settings, index, "environments", rng)
        tint = 1 - settings.light_tint * MAP_VARIATION * rng.random(3)
        power = settings.light_power ** (MAP_VARIATION * rng.uniform(-1, 1))
        factors = tuple((power * tint / tint.max()).round(5).tolist())
        file = settings.environments[name].get("file", "")
        return Environment(name, round(azimuth % math.tau, 4), factors, file)

    before = draw(_draw_azimuth(rng))
    if not settings.light_jitter_per_view:
        return dict.fromkeys(VIEWS, before)
    # A caption may say that the light changed, so that has to show even if the map is the same.
    return {"before": before} | {view: draw(_draw_azimuth(rng, before)) for view in VIEWS[1:]}


def _draw_azimuth(rng: np.random.Generator, unlike: Environment | None = None) -> float:
    """Returns a random side for a map's main light, well away from any that it is `unlike`."""
    x, y, _ = studio.CAMERA["position"]
    while True:
        azimuth = math.atan2(y, x) + math.radians(rng.uniform(_FRONTAL, 360 - _FRONTAL))
        turn = abs(math.remainder(azimuth - unlike.azimuth, math.tau)) if unlike else math.pi
        if turn >= math.radians(LEAST_LIGHT_TURN):
            return azimuth


def _draw_name(settings: Settings, index: int, setting: str, rng: np.random.Generator) -> str:
    """Returns a random one of `floors` or `environments` among those for the sample's split."""
    names, held_out = list(getattr(settings, setting)), getattr(settings, f"held_out_{setting}")
    if held_out:
        in_test = planned_split(settings, index) == 2
        names = [name for name in names if (name in held_out) == in_test]
    return str(names[int(rng.random() * len(names))])
