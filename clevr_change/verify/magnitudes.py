"""Checks how large a sample's changes are, and its objects' sizes and shades.

It uses none of the planner's code.
"""

import math
from collections.abc import Iterator

import numpy as np

from clevr_change.config.bounds import bounds, least_outline_change
from clevr_change.config.jitter import shade_ranges, size_jitter
from clevr_change.config.settings import Settings
from clevr_change.core.changes import DECIMALS, Change, Magnitude
from clevr_change.core.record import Record
from clevr_change.core.scene import RELATIONS, Scene, SceneObject, directions, offset
from clevr_change.core.world import UNNAMED
from clevr_change.geometry.magnitudes import measure, picture_step, with_change
from clevr_change.geometry.visibility import find_visibility
from clevr_change.verify.views import SLACK


def magnitude_faults(record: Record, settings: Settings) -> Iterator[str]:
    """Yields a message for each magnitude that is untrue or out of bounds, or that does not show.

    The record's changes have to be those that its scenes show.
    """
    scenes = record.scenes
    yield from _jitter_faults((scenes["before"], scenes["after"]), settings)
    for change in record.changes:
        if not settings.records_magnitudes and not change.magnitude:
            continue
        what = f"the {change.type} of object {change.object}"
        true = measure(change, scenes, settings.judging_size)
        if not change.magnitude or not _agree(change.magnitude, true):
            stored = change.magnitude.to_json() if change.magnitude else "none"
            yield f"{what} has the magnitude {true.to_json()}, but the record has {stored}"
        for name, value in true.to_json().items():
            if not (wanted := bounds(settings, name)).admit(value):
                yield f"{what} has the {name} {value:g}, outside {wanted.text}"
        if true.angle or true.size_ratio or (change.type == "move" and settings.max_move):
            for view in _views_that_miss(change, record, settings):
                yield f"{what} hardly changes its outline from the {view} camera"
        if change.type == "shade" and _object_of(change, record).mirrors:
            yield f"{what} is that of a mirror, on which it does not stand out from the noise"
        if settings.move_directions and len(_headings(change, record)) > 1:
            yield f"{what} does not go the same way from every camera, and in every picture"


def _object_of(change: Change, record: Record) -> SceneObject:
    """Returns the changed object as it is in the before scene."""
    return next(item for item in record.scenes["before"].objects if item.id == change.object)


def _headings(change: Change, record: Record) -> set[str]:
    """Returns the directions in which a move goes furthest, on the floor and in each picture.

    Other types of change have none.
    """
    start, end = change.old, change.new
    if not (isinstance(start, tuple) and isinstance(end, tuple)):
        return set()
    cameras = [scene.camera for scene in record.scenes.values()]
    steps = [picture_step(start, end, camera) for camera in cameras]
    for axes in map(directions, cameras):
        steps.append({way: offset(end, start, axes[way]) for way in RELATIONS})
    return {max(step, key=step.__getitem__) for step in steps}


def _agree(stored: Magnitude, true: Magnitude) -> bool:
    """Tells whether two magnitudes have the same measures, with values equal but for rounding."""
    first, second = stored.to_json(), true.to_json()
    return first.keys() == second.keys() and all(
        math.isclose(first[name], second[name], abs_tol=1.01 * 10 ** -DECIMALS[name])
        for name in first
    )


def _views_that_miss(change: Change, record: Record, settings: Settings) -> Iterator[str]:
    """Yields the views in which too few pixels would show another object with the change undone."""
    scenes, item = record.scenes, _object_of(change, record)
    for view, other in (("before", "after"), ("after", "before")):
        scene = scenes[view]
        own, undone = (
            find_visibility(objects, scene.camera, settings.judging_size).ids == change.object
            for objects in (scene.objects, with_change(change, scene, scenes[other]))
        )
        if np.count_nonzero(own ^ undone) < least_outline_change(change.type, item, int(own.sum())):
            yield view


def _jitter_faults(scenes: tuple[Scene, Scene], settings: Settings) -> Iterator[str]:
    """Yields a message for each object whose size, colour or material is not as its names say."""
    jitter, shades = size_jitter(settings), shade_ranges(settings)
    for item in (item for scene in scenes for item in scene.objects):
        darkest, lightest = shades.get(item.color, (1, 1))
        if not 1 / jitter - SLACK <= item.size_factor <= jitter + SLACK:
            yield f"object {item.id} has the size_factor {item.size_factor:g}, beyond size_jitter"
        if not darkest - SLACK <= item.shade <= lightest + SLACK:
            yield f"object {item.id} has the shade {item.shade:g}, beyond those of its colour"
        if not item.solid.painted and (item.color, item.material) != (UNNAMED, UNNAMED):
            yield f"object {item.id} keeps its model's own colour and material, which have no names"
