"""Checks that a record's three scenes keep the settings, with none of the planner's code."""

import itertools
import math
from collections.abc import Iterator, Mapping

from clevr_change.config.layouts import DENSE_VISIBILITY
from clevr_change.config.settings import Settings
from clevr_change.core.changes import CHANGE_TYPES, Change
from clevr_change.core.record import Record
from clevr_change.core.rules import RULES
from clevr_change.core.scene import Scene, directions, offset
from clevr_change.core.world import TABLES
from clevr_change.geometry.meshes import reach
from clevr_change.geometry.visibility import find_visibility
from clevr_change.planning.schedule import planned_iou, planned_split
from clevr_change.verify.views import SLACK, view_faults

Scenes = Mapping[str, Scene]


def fatal_faults(scenes: Scenes) -> Iterator[str]:
    """Yields a message for each flaw in the scenes that leaves their geometry undefined."""
    for view, scene in scenes.items():
        if len({item.id for item in scene.objects}) < len(scene.objects):
            yield f"two objects share an id in the {view} scene"
        if math.hypot(*scene.camera[:2]) < 1e-3:
            yield f"the {view} camera is straight above the origin"
        for item, name in itertools.product(scene.objects, TABLES):
            if getattr(item, name) not in scene.world.allowed(name, item.shape):
                yield f"{view} object {item.id} has the unknown {name} {getattr(item, name)!r}"
        for item in (item for item in scene.objects if item.shape in scene.world.shapes):
            if item.variant > len(scene.world.shapes[item.shape].others):
                yield f"{view} object {item.id} has the unknown variant {item.variant}"


def rule_faults(record: Record, settings: Settings) -> Iterator[str]:
    """Yields a message for each setting that the record's scenes break.

    It covers the number of objects, moves, cameras, lights, IoU, held-out colours, spacing and
    visibility.
    """
    index, changed, scenes = record.index, record.changed_ids, record.scenes
    count, min_share = len(scenes["before"].objects), settings.min_changed_visibility
    if not settings.min_objects <= count <= settings.max_objects:
        yield f"{count} objects is outside min_objects to max_objects"
    left = len(scenes["after"].objects)
    if settings.bounded_counts and not settings.min_objects <= left <= settings.max_objects:
        yield f"{left} objects after the changes is outside min_objects to max_objects"
    for change in record.changes:
        old, new = change.old, change.new
        moved = math.dist(old, new) if isinstance(old, tuple) and isinstance(new, tuple) else 0
        if 0 < moved < settings.min_move - SLACK:
            yield "the object moved less than min_move"
    yield from view_faults(scenes, settings)
    if goal := planned_iou(settings, index):
        for pair, iou in record.iou._asdict().items():
            if not goal.low - SLACK <= iou <= goal.high + SLACK:
                yield f"the {pair} IoU of {iou:.3f} is outside {goal.low:.3f} to {goal.high:.3f}"
    in_test = planned_split(settings, index) == 2
    for item in (item for scene in scenes.values() for item in scene.objects):
        if (colors := settings.held_out.get(item.shape)) and (item.color in colors) != in_test:
            yield f"a {item.color} {item.shape} is {'not ' * in_test}for the test split"
    for view in ("before", "after"):
        yield from (f"{view}: {fault}" for fault in _placement_faults(scenes, view, settings))
    for view, scene in scenes.items():
        visibility = find_visibility(scene.objects, scene.camera, settings.judging_size)
        for item in scene.objects:
            pixels = visibility.visible_pixels(item.id)
            if pixels < item.solid.least_pixels(settings.min_pixels):
                yield f"{view}: object {item.id} shows {pixels} pixels, fewer than min_pixels"
            elif item.id in changed and not visibility.shows_well(item.id, min_share):
                yield f"{view}: the changed object is cut by the frame, or too hidden"
            elif settings.layout == "dense" and not visibility.silhouettes[item.id].in_frame:
                yield f"{view}: object {item.id} is cut by the frame, in a dense scene"
            elif (
                settings.layout == "dense" and visibility.visible_share(item.id) < DENSE_VISIBILITY
            ):
                yield f"{view}: less than {DENSE_VISIBILITY:.0%} of object {item.id} shows"
    if RULES[settings.rules].shows_empty_places:
        for change in record.changes:
            yield from _empty_place_faults(change, scenes, settings)


def _empty_place_faults(change: Change, scenes: Scenes, settings: Settings) -> Iterator[str]:
    """Yields a message for each view that hides the empty place of an added or dropped object."""
    if len(boxed := CHANGE_TYPES[change.type].boxed_views) != 1:
        return
    (item,) = (each for each in scenes[boxed[0]].objects if each.id == change.object)
    for view, scene in scenes.items():
        if item not in scene.objects:
            seen = find_visibility([*scene.objects, item], scene.camera, settings.judging_size)
            if seen.visible_share(item.id) < settings.min_changed_visibility:
                yield f"{view}: the empty place of object {item.id} is out of sight"


def _placement_faults(scenes: Scenes, view: str, settings: Settings) -> Iterator[str]:
    """Yields a message for each object of a view that is out of bounds or too near another."""
    objects, axes = scenes[view].objects, directions(scenes["before"].camera)
    for item in objects:
        x, y, z = item.position
        if max(abs(x), abs(y)) > settings.extent + SLACK or abs(z - item.lift) > SLACK:
            yield f"object {item.id} is outside the extent, or off the floor"
    left, front = axes["left"], axes["front"]
    sized = [(item, reach(item), item.scale) for item in objects]
    for (a, a_reach, a_scale), (b, b_reach, b_scale) in itertools.combinations(sized, 2):
        here, there = a.position, b.position
        distance = math.dist(here[:2], there[:2])
        apart = min(abs(offset(here, there, left)), abs(offset(here, there, front)))
        if distance <= a_reach + b_reach:
            yield f"objects {a.id} and {b.id} can touch"
        elif distance - a_scale - b_scale < settings.min_gap - SLACK:
            yield f"objects {a.id} and {b.id} are closer than min_gap"
        elif apart < settings.direction_margin - SLACK:
            yield f"objects {a.id} and {b.id} are closer than direction_margin along a direction"
