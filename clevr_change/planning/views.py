"""Draws a sample's three cameras and its lights."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clevr_change.config.settings import Settings
from clevr_change.core import studio
from clevr_change.core.scene import VIEWS, Scene, Vector, vector
from clevr_change.plumbing.seeds import stream, subseed


def draw_cameras(settings: Settings, rng: np.random.Generator) -> dict[str, Vector]:
    """With a chosen IoU the other two stand at the before camera, until a rehearsal."""
    if settings.camera == "orbit":
        return {view: _orbit(settings, view != VIEWS[0], rng) for view in VIEWS}
    before = _jitter(studio.CAMERA["position"], settings.camera_jitter, rng)
    if settings.camera == "still" or settings.iou:
        return dict.fromkeys(VIEWS, before)
    others = {view: _jitter(before, settings.camera_jitter, rng) for view in VIEWS[1:]}
    return {"before": before} | others


def _orbit(settings: Settings, turned: bool, rng: np.random.Generator) -> Vector:
    x, y, _ = studio.CAMERA["position"]
    azimuth = math.atan2(y, x) + turned * math.radians(rng.uniform(*settings.azimuth))
    elevation = math.radians(rng.uniform(*settings.elevation))
    direction = np.array([math.cos(azimuth), math.sin(azimuth), math.tan(elevation)])
    position = direction * math.cos(elevation) * rng.uniform(*settings.distance)
    return vector(position.round(5).tolist())


def lit_scenes(settings: Settings, index: int, rng: np.random.Generator) -> dict[str, Scene]:
    """Each view with its lights and noise, but with no objects, and no camera of its own yet."""
    strengths = stream(settings.seed, index, "lights")

    def draw() -> Scene:
        positions = {
            name: _jitter(light["position"], settings.light_jitter, rng)
            for name, light in studio.AREA_LIGHTS.items()
        }
        varied = settings.light_power > 1 or settings.light_tint > 0
        factors = {name: _factors(settings, strengths) for name in positions if varied}
        return Scene((), (0, 0, 0), positions, light_factors=factors, world=settings.world)

    first = draw()
    return {
        view: replace(
            draw() if view != VIEWS[0] and settings.light_jitter_per_view else first,
            noise_seed=subseed(settings.seed, index, f"noise {view}"),
        )
        for view in VIEWS
    }


def _factors(settings: Settings, rng: np.random.Generator) -> Vector:
    tint = 1 - settings.light_tint * rng.random(3)
    return vector(
        (settings.light_power ** rng.uniform(-1, 1) * tint / tint.max()).round(5).tolist()
    )


def _jitter(position: Sequence[float], amount: float, rng: np.random.Generator) -> Vector:
    return vector((position + rng.uniform(-amount, amount, 3)).round(5).tolist())
