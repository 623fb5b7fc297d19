"""Checks that a record's cameras and lights keep the settings, with none of the planner's code."""

import math
from collections.abc import Iterator, Mapping, Sequence

from clevr_change.config.layouts import home_camera, light_scale
from clevr_change.config.settings import Settings
from clevr_change.core import studio
from clevr_change.core.scene import Scene

SLACK = 2e-5  # records round positions to five decimals
_ORBIT_SLACK = 1e-3


def view_faults(scenes: Mapping[str, Scene], settings: Settings) -> Iterator[str]:
    """Yields a message for each camera, light, floor or rules number that breaks the settings."""
    before, floor = scenes["before"], (settings.flat_floor, settings.relations)
    for view, scene in scenes.items():
        if (scene.world.flat_floor, scene.world.relations) != floor:
            yield (
                f"the {view} scene has the wrong floor for camera = {settings.camera} and "
                f"layout = {settings.layout}"
            )
        if scene.world.rules != settings.rules:
            yield f"the {view} scene has rules {scene.world.rules}, not {settings.rules}"
        origin = home_camera(settings) if view == "before" else before.camera
        if settings.camera == "orbit":
            for name in _orbit_violations(scene, view, settings):
                yield f"the {view} camera's {name} is out of range"
        elif view != "before" and settings.camera == "still" and scene.camera != before.camera:
            yield f"the {view} camera is not still"
        elif _shifted_beyond(scene.camera, origin, settings.camera_jitter):
            yield f"the {view} camera is shifted by more than camera_jitter"
        yield from (f"the {view} {fault}" for fault in _light_faults(scene, settings))
        same_lights = (scene.lights, scene.light_factors) == (before.lights, before.light_factors)
        if not same_lights and not settings.light_jitter_per_view:
            yield f"the {view} lights differ from the before scene's"


def _light_faults(scene: Scene, settings: Settings) -> Iterator[str]:
    """Yields a message for each area light whose place, power or colour breaks the settings.

    Over a larger floor the lights are further out and stronger, which is first undone.
    """
    scale = light_scale(settings)
    for name, position in scene.lights.items():
        usual = studio.AREA_LIGHTS[name]["position"]
        if _shifted_beyond([each / scale for each in position], usual, settings.light_jitter):
            yield f"{name} light is shifted by more than light_jitter"
        factors = [each / scale**2 for each in scene.light_factors.get(name, (1, 1, 1))]
        power = max(factors)
        if not 1 / settings.light_power - SLACK <= power <= settings.light_power + SLACK:
            yield f"{name} light's power is beyond light_power"
        elif min(factors) < power * (1 - settings.light_tint) - SLACK:
            yield f"{name} light's colour is beyond light_tint"


def _shifted_beyond(position: Sequence[float], origin: Sequence[float], limit: float) -> bool:
    """Tells whether the position is more than `limit` from the origin along any axis."""
    return any(abs(a - b) > limit + SLACK for a, b in zip(position, origin, strict=True))


def _orbit_violations(scene: Scene, view: str, settings: Settings) -> Iterator[str]:
    """Yields which of azimuth, elevation and distance are out of range for a view's camera."""
    (x, y, z), (home_x, home_y, _) = scene.camera, home_camera(settings)
    turn = math.degrees(math.atan2(y, x) - math.atan2(home_y, home_x))
    low, high = (0, 0) if view == "before" else settings.azimuth
    for name, value, limits in (
        ("azimuth", (turn - low + _ORBIT_SLACK) % 360 + low - _ORBIT_SLACK, (low, high)),
        ("elevation", math.degrees(math.atan2(z, math.hypot(x, y))), settings.elevation),
        ("distance", math.hypot(x, y, z), settings.distance),
    ):
        if not limits[0] - _ORBIT_SLACK <= value <= limits[1] + _ORBIT_SLACK:
            yield name
