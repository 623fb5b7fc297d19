"""Measures how large a change is, from the scenes before and after it."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from clevr_change.config.settings import judging_size
from clevr_change.core.changes import DECIMALS, Change, Magnitude
from clevr_change.core.colors import color_difference
from clevr_change.core.scene import Scene, SceneObject, Vector
from clevr_change.geometry.camera import Camera
from clevr_change.geometry.symmetry import apparent_turn
from clevr_change.geometry.visibility import find_visibility


def measure(change: Change, scenes: Mapping[str, Scene], size: tuple[int, int]) -> Magnitude:
    """Returns the magnitude of one of a sample's changes, whether or not its record stores it.

    `scenes` has the `before` and the `after` scene. `size` is the (width, height) of the dataset's
    pictures or its judging size: only the proportions count.
    """
    before, after = scenes["before"], scenes["after"]
    old, new = (
        next((item for item in scene.objects if item.id == change.object), None)
        for scene in (before, after)
    )
    values = differences(old, new) if old and new else {}
    rounded = {name: round(value, DECIMALS[name]) for name, value in values.items()}
    return Magnitude(**rounded, pixels=_affected_pixels(change, before, after, size))


def differences(old: SceneObject, new: SceneObject) -> dict[str, float]:
    """Returns the measures in which two states of an object differ, by their `Magnitude` names."""
    found = {}
    if old.position[:2] != new.position[:2]:
        found["distance"] = math.dist(old.position[:2], new.position[:2])
    if old.rotation != new.rotation:
        found["angle"] = apparent_turn(old.solid, new.rotation - old.rotation)
    if old.scale != new.scale:
        found["size_ratio"] = max(old.scale, new.scale) / min(old.scale, new.scale)
    if (old.color, old.shade) != (new.color, new.shade) and old.solid.painted:
        found["color_difference"] = color_difference(old.rgb, new.rgb)
    return found


def picture_step(start: Vector, end: Vector, camera: Vector) -> dict[str, float]:
    """Returns how far a move goes in each direction of the picture, as a share of its width.

    The directions are named as on the floor, so `front` is down and `behind` is up.
    """
    (first, second), _ = Camera.at(camera, 1, 1).project(np.array([start, end]))
    right, down = (second - first).tolist()
    return {"left": -right, "right": right, "front": down, "behind": -down}


def with_change(change: Change, scene: Scene, other: Scene) -> Sequence[SceneObject]:
    """Returns the scene's objects, with those of that one change as the `other` scene has them."""
    ids = change.object_ids
    kept = [item for item in scene.objects if item.id not in ids]
    return kept + [item for item in other.objects if item.id in ids]


def _affected_pixels(change: Change, before: Scene, after: Scene, size: tuple[int, int]) -> int:
    """Returns the number of pixels that show the change's objects before it, after it, or both.

    The change is made alone and seen from the before camera, so that neither the camera's shift nor
    the pair's other changes count. Shadows and reflections are left out.
    """
    width, height = judged = judging_size(*size)
    shown = np.zeros((height, width), dtype=bool)
    for objects in (before.objects, with_change(change, before, after)):
        ids = find_visibility(objects, before.camera, judged).ids
        for object_id in change.object_ids:
            shown |= ids == object_id
    return int(np.count_nonzero(shown))
