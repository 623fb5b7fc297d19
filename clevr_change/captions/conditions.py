"""Finds what differs between two pictures besides the objects: the camera and the lights."""

import math
from collections.abc import Mapping
from typing import Any

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.scenes import SceneLike
from clevr_change.core.record import AnnotatedScene
from clevr_change.core.scene import Vector, vector
from clevr_change.core.surroundings import Environment
from clevr_change.errors import CaptionError

OPPOSITES = {"left": "right", "up": "down", "closer": "away"}
WAYS = (*OPPOSITES, *OPPOSITES.values())


def read_conditions(before: SceneLike, after: SceneLike) -> dict[str, ObservedChange | None]:
    """Returns the change of the `camera` and of the `lighting`, or None for one that stays.

    A condition that either scene does not state is left out of the result.
    """
    found: dict[str, ObservedChange | None] = {}
    try:
        (start, lights), (end, later_lights) = _camera_and_lights(before), _camera_and_lights(after)
        if start and end:
            shift = start != end and _camera_shift(start, end)
            found["camera"] = ObservedChange("camera", shift=shift) if shift else None
    except (AttributeError, KeyError, TypeError, ValueError, ArithmeticError):
        raise CaptionError(
            "A scene's 'camera' needs a 'position' that is not straight above the origin, "
            "its 'lights' need a position each, and an 'environment' needs a 'name'."
        ) from None
    if lights and later_lights:
        found["lighting"] = ObservedChange("lighting") if lights != later_lights else None
    return found


def _camera_and_lights(scene: SceneLike) -> tuple[Vector | None, dict[str, Any]]:
    """Returns a scene's camera position, if any, and each light's position and colour factors.

    An environment map counts as one light.
    """
    data: Mapping[str, Any] = scene.scene.to_json() if isinstance(scene, AnnotatedScene) else scene
    factors = data.get("light_factors") or {}
    lights: dict[str, Any] = {
        name: (vector(position), vector(factors.get(name, (1, 1, 1))))
        for name, position in (data.get("lights") or {}).items()
    }
    if data.get("environment"):
        lights["environment"] = Environment.from_json(data["environment"])
    return vector(data["camera"]["position"]) if data.get("camera") else None, lights


def _camera_shift(start: Vector, end: Vector) -> dict[str, float]:
    """Returns how far the camera moved left, up, closer and the opposite ways, in scene units.

    Swapping the two positions negates every entry.
    """
    radii = math.hypot(*start[:2]), math.hypot(*end[:2])
    # The sine of the turn: it fades out half-way round, where left and right mean nothing.
    turn = (start[1] * end[0] - start[0] * end[1]) / math.prod(radii)
    shift = {
        "left": turn * sum(radii) / 2,
        "up": end[2] - start[2],
        "closer": math.hypot(*start) - math.hypot(*end),
    }
    return shift | {OPPOSITES[way]: -length for way, length in shift.items()}
