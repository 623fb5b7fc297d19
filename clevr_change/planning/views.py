"""Draws a sample's three cameras and its lights."""

from collections.abc import Sequence

import numpy as np

from clevr_change import studio
from clevr_change.scene import VIEWS, Vector, vector
from clevr_change.settings import Settings


def draw_cameras(settings: Settings, rng: np.random.Generator) -> dict[str, Vector]:
    before = _jitter(studio.CAMERA["position"], settings.camera_jitter, rng)
    others = {view: _jitter(before, settings.camera_jitter, rng) for view in VIEWS[1:]}
    return {"before": before} | others


def draw_lights(settings: Settings, rng: np.random.Generator) -> dict[str, dict[str, Vector]]:
    def draw() -> dict[str, Vector]:
        return {
            name: _jitter(light["position"], settings.light_jitter, rng)
            for name, light in studio.AREA_LIGHTS.items()
        }

    first = draw()
    return {"before": first} | {
        view: draw() if settings.light_jitter_per_view else first for view in VIEWS[1:]
    }


def _jitter(position: Sequence[float], amount: float, rng: np.random.Generator) -> Vector:
    return vector((position + rng.uniform(-amount, amount, 3)).round(5).tolist())
