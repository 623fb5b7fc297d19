"""Checks that a planned change can be made out in the pictures, and affects the wanted pixels."""

import cmath
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from clevr_change.config.bounds import bounds, least_outline_change
from clevr_change.config.settings import Settings
from clevr_change.core.changes import Change
from clevr_change.core.scene import RELATIONS, Scene, SceneObject, Vector, directions, offset
from clevr_change.geometry.magnitudes import measure, picture_step
from clevr_change.geometry.symmetry import pivots
from clevr_change.geometry.visibility import find_visibility

_ON_COURSE = math.cos(math.radians(35))


def shows_clearly(
    changes: Iterable[Change], scenes: Mapping[str, Scene], settings: Settings
) -> bool:
    """Tells whether each change shows from the sample's final cameras, as the settings ask."""
    cameras = [scene.camera for scene in scenes.values()]
    for change in changes:
        old, new = change.old, change.new
        path = (old, new) if isinstance(old, tuple) and isinstance(new, tuple) else None
        directed = path if settings.move_directions else None
        if directed and not any(heads(way, *directed, cameras) for way in RELATIONS):
            return False
        may_be_slight = change.type in ("size", "rotation") or (path and settings.max_move)
        if may_be_slight and not _outline_changes(change, scenes, settings):
            return False
        if settings.min_changed_pixels or settings.max_changed_pixels:
            pixels = measure(change, scenes, settings.judging_size).pixels
            if not bounds(settings, "pixels").admit(pixels or 0):
                return False
    return True


def heads(way: str, start: Vector, end: Vector, cameras: Iterable[Vector]) -> bool:
    """Tells whether all the cameras see a move go clearly that way, which is one of `RELATIONS`.

    It has to do so on the floor and in the picture. The picture shortens depth, so a move that goes
    mostly forwards on the floor can go mostly sideways there.
    """
    for camera in cameras:
        if offset(end, start, directions(camera)[way]) < _ON_COURSE * math.dist(start, end):
            return False
        step = picture_step(start, end, camera)
        if step[way] < _ON_COURSE * math.hypot(step["left"], step["front"]):
            return False
    return True


def _outline_changes(change: Change, scenes: Mapping[str, Scene], settings: Settings) -> bool:
    """Tells whether the before and the after camera both see the object's outline change.

    Each picture is compared with the one in which the object alone is in its other state.
    """
    object_id, sides = change.object, (scenes["before"], scenes["after"])
    states = [next(item for item in scene.objects if item.id == object_id) for scene in sides]
    for scene, item, other in zip(sides, states, reversed(states), strict=True):
        shown = find_visibility(scene.objects, scene.camera, settings.judging_size).ids == object_id
        least = least_outline_change(change.type, item, int(shown.sum()))
        for rival in _about_each_pivot(item, other):
            objects = [rival if each is item else each for each in scene.objects]
            ids = find_visibility(objects, scene.camera, settings.judging_size).ids
            if np.count_nonzero(shown != (ids == object_id)) < least:
                return False
    return True


def _about_each_pivot(item: SceneObject, other: SceneObject) -> list[SceneObject]:
    """Returns the object's other state, and if that is turned, the same turn about each pivot.

    A turn that shows about all of them cannot be taken for a small move.
    """
    if other.rotation == item.rotation:
        return [other]
    x, y, z = other.position
    swing = item.scale * (cmath.rect(1, item.rotation) - cmath.rect(1, other.rotation))
    shifts = (pivot * swing for pivot in pivots(item.solid))
    return [replace(other, position=(x + shift.real, y + shift.imag, z)) for shift in shifts]
