"""Draws a sample's three cameras and its lights."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clevr_change.config.layouts import home_camera, light_scale
from clevr_change.config.settings import Settings
from clevr_change.core import studio
from clevr_change.core.scene import VIEWS, Scene, Vector, vector
from clevr_change.plumbing.seeds import stream, subseed

Cameras = dict[str, Vector]
"""The camera's position in each view."""


def draw_cameras(settings: Settings, rng: np.random.Generator) -> Cameras:
    """Returns a random camera position for each view, as the `camera` setting asks.

    With an IoU goal all three are the before camera's, and `find_iou_cameras` moves two later.
    """
    if settings.camera == "orbit":
        return {view: _orbit_position(settings, view != VIEWS[0], rng) for view in VIEWS}
    before = _jitter(home_camera(settings), settings.camera_jitter, rng)
    if settings.camera == "still" or settings.iou:
        return dict.fromkeys(VIEWS, before)
    others = {view: _jitter(before, settings.camera_jitter, rng) for view in VIEWS[1:]}
    return {"before": before} | others


def _orbit_position(settings: Settings, turned: bool, rng: np.random.Generator) -> Vector:
    """Returns a camera position at a random elevation and distance from the origin.

    Its azimuth is the layout's home camera's, plus a random angle if it is `turned`.
    """
    x, y, _ = home_camera(settings)
    azimuth = math.atan2(y, x) + turned * math.radians(rng.uniform(*settings.azimuth))
    elevation = math.radians(rng.uniform(*settings.elevation))
    direction = np.array([math.cos(azimuth), math.sin(azimuth), math.tan(elevation)])
    position = direction * math.cos(elevation) * rng.uniform(*settings.distance)
    return vector(position.round(5).tolist())


def lit_scenes(settings: Settings, index: int, rng: np.random.Generator) -> dict[str, Scene]:
    """Returns a scene for each view with its lights and noise seed, but no objects or camera."""
    varied = settings.light_power > 1 or settings.light_tint > 0
    strengths = stream(settings.seed, index, "lights") if varied else None

    def draw() -> Scene:
        """Returns an empty scene with newly drawn positions and strengths for the lights."""
        positions = {
            name: _jitter(light["position"], settings.light_jitter, rng)
            for name, light in studio.AREA_LIGHTS.items()
        }
        factors = {name: _light_factors(settings, strengths) for name in positions if strengths}
        scene = Scene((), (0, 0, 0), positions, light_factors=factors, world=settings.world)
        return _with_lights_further_out(scene, light_scale(settings))

    scenes = [draw() for _ in VIEWS] if settings.light_jitter_per_view else [draw()] * len(VIEWS)
    return {
        view: replace(scene, noise_seed=subseed(settings.seed, index, f"noise {view}"))
        for view, scene in zip(VIEWS, scenes, strict=True)
    }


def _with_lights_further_out(scene: Scene, scale: float) -> Scene:
    """Returns the scene with its area lights that many times as far out, and as bright below."""
    if scale == 1:
        return scene

    def times(factor: float, values: Vector) -> Vector:
        """Returns three values multiplied by a factor, and rounded as records have them."""
        return vector([round(factor * value, 5) for value in values])

    lights = {name: times(scale, position) for name, position in scene.lights.items()}
    factors = {name: times(scale**2, scene.light_factors.get(name, (1, 1, 1))) for name in lights}
    return replace(scene, lights=lights, light_factors=factors)


def _light_factors(settings: Settings, rng: np.random.Generator) -> Vector:
    """Returns random factors on one light's red, green and blue, for its power and tint."""
    tint = 1 - settings.light_tint * rng.random(3)
    power = settings.light_power ** rng.uniform(-1, 1)
    return vector((power * tint / tint.max()).round(5).tolist())


def _jitter(position: Sequence[float], amount: float, rng: np.random.Generator) -> Vector:
    """Returns the position shifted by a uniform random amount of up to `amount` along each axis."""
    return vector((position + rng.uniform(-amount, amount, 3)).round(5).tolist())
