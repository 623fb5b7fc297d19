"""One try at a sample's objects and changes, against every rule."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from clevr_change.captions.changes import read_changes
from clevr_change.captions.referents import can_single_out
from clevr_change.config.settings import Settings
from clevr_change.core.changes import CHANGE_TYPES, Change
from clevr_change.core.rules import RULES
from clevr_change.core.scene import VIEWS, Scene, SceneObject, Vector
from clevr_change.errors import CaptionError
from clevr_change.geometry.annotation import annotate
from clevr_change.geometry.visibility import Visibility, find_visibility, mean_iou
from clevr_change.planning.attributes import AttributeSampler
from clevr_change.planning.difficulty import camera_for, refitted
from clevr_change.planning.placement import Placer
from clevr_change.planning.proposals import ChangeDraft, Objects, propose
from clevr_change.planning.schedule import IouGoal


class Rejection(Enum):
    """Why a try failed: the fault, and the settings that ease it."""

    ROOM = (
        "the objects do not fit",
        "lower max_objects, min_gap or direction_margin, or raise extent",
    )
    HIDDEN = "an object shows too few pixels", "lower min_pixels or max_objects"
    IOU = (
        "no camera within the jitter gives the IoU",
        "ask for a higher iou, or raise camera_jitter or extent",
    )
    CHANGED_HIDDEN = (
        "the changed object is hidden or cut by the frame",
        "lower min_changed_visibility or max_objects, or use a frame nearer to 3:2",
    )
    CHANGE_ROOM = (
        "there is no room to add or move an object",
        "lower min_move, max_objects, min_gap or direction_margin, or raise extent",
    )
    TWINS = (
        "no phrase singles the changed object out",
        "lower max_objects, or allow more shapes and colors",
    )


@dataclass(frozen=True)
class SampleSpec:
    """What stays the same from try to try."""

    settings: Settings
    types: Sequence[str]
    count: int
    empty: Mapping[str, Scene]
    placer: Placer
    attributes: AttributeSampler
    rng: np.random.Generator


def attempt(
    spec: SampleSpec, goal: IouGoal | None
) -> tuple[tuple[Change, ...], dict[str, Scene]] | Rejection:
    settings, rng, least = spec.settings, spec.rng, spec.settings.min_changed_visibility
    if not (objects := _placed(spec)):
        return Rejection.ROOM

    scenes = {view: replace(scene, objects=objects) for view, scene in spec.empty.items()}
    targets: list[SceneObject] = [objects[k] for k in np.argsort(rng.random(spec.count))]
    # With a goal, the distractor's camera is not final until the change is known.
    for view in VIEWS[:1] if goal else VIEWS[:2]:
        if not (visibility := _visibility_if_all_show(scenes[view], settings)):
            return Rejection.HIDDEN
        targets = [t for t in targets if visibility.shows_well(t.id, least)]

    rejection = Rejection.CHANGE_ROOM if targets else Rejection.CHANGED_HIDDEN
    draft = ChangeDraft(objects, objects, targets, spec.placer, spec.attributes, rng)
    for changes, changed in propose(spec.types, draft):
        steady = [item for item in objects if item in changed]
        scenes["after"] = replace(scenes["after"], objects=changed)
        for view in VIEWS[1:] if goal else ():
            camera = goal and refitted(
                goal, scenes["before"], spec.empty[view].camera, steady, settings
            )
            if not camera:
                return Rejection.IOU
            scenes[view] = replace(scenes[view], camera=camera)
        faults = (_hidden(scenes[view], steady, settings) for view in VIEWS[1 if goal else 2 :])
        if fault := next(filter(None, faults), None):
            rejection = fault
        elif not _shows_empty_places(changes, scenes, settings):
            rejection = Rejection.CHANGED_HIDDEN
        elif not _describable(scenes, spec) or not _has_bearings(scenes, steady, settings):
            rejection = Rejection.TWINS
        else:
            return changes, scenes
    return rejection


def _hidden(scene: Scene, steady: Sequence[SceneObject], settings: Settings) -> Rejection | None:
    if not (visibility := _visibility_if_all_show(scene, settings)):
        return Rejection.HIDDEN
    changed = (item.id for item in scene.objects if item not in steady)
    shown = all(visibility.shows_well(k, settings.min_changed_visibility) for k in changed)
    return None if shown else Rejection.CHANGED_HIDDEN


def _shows_empty_places(
    changes: Sequence[Change], scenes: Mapping[str, Scene], settings: Settings
) -> bool:
    """Tells whether each added or dropped object would show in the views that lack it.

    Otherwise nobody could tell from the pictures that it is absent, and not merely out of sight.
    """
    if not RULES[settings.rules].shows_empty_places:
        return True
    objects = {item.id: item for scene in scenes.values() for item in scene.objects}
    absent = [
        objects[change.object]
        for change in changes
        if len(CHANGE_TYPES[change.type].boxed_views) == 1
    ]
    for item, scene in itertools.product(absent, scenes.values()):
        if item not in scene.objects:
            visibility = find_visibility(
                (*scene.objects, item), scene.camera, settings.judging_size
            )
            if visibility.visible_share(item.id) < settings.min_changed_visibility:
                return False
    return True


def find_iou_cameras(
    spec: SampleSpec, goal: IouGoal
) -> tuple[dict[str, Vector], float] | Rejection:
    """Cameras that meet the goal on a scene with no change, and the higher of their two IoUs.

    The sample then keeps their directions, which so depend neither on the change nor on the view.
    """
    if not (objects := _placed(spec)):
        return Rejection.ROOM
    before, cameras, visibilities = spec.empty["before"], {}, []
    for view in VIEWS:
        camera = (
            before.camera
            if view == "before"
            else camera_for(goal, before.camera, objects, spec.settings, spec.rng)
        )
        if camera is None:
            return Rejection.IOU
        if not (
            visibility := _visibility_if_all_show(
                replace(before, objects=objects, camera=camera), spec.settings
            )
        ):
            return Rejection.HIDDEN
        cameras[view] = camera
        visibilities.append(visibility)
    return cameras, max(
        mean_iou(visibilities[0], other, other.silhouettes) for other in visibilities[1:]
    )


def _placed(spec: SampleSpec) -> Objects | None:
    objects: Objects = ()
    for object_id in range(1, spec.count + 1):
        item = spec.attributes.draw(object_id, spec.rng)
        if not (placed := spec.placer.place(item, objects, VIEWS, spec.rng)):
            return None
        objects += (placed,)
    return objects


def _visibility_if_all_show(scene: Scene, settings: Settings) -> Visibility | None:
    """The view, if every object shows enough of itself in it."""
    visibility = find_visibility(scene.objects, scene.camera, settings.judging_size)
    enough = all(
        visibility.visible_pixels(item.id) >= settings.min_pixels for item in scene.objects
    )
    return visibility if enough else None


def _describable(scenes: Mapping[str, Scene], spec: SampleSpec) -> bool:
    """Whether looks and places alone tell the planned changes, and words can, both ways round."""
    size = spec.settings.judging_size
    before, distractor, after = (
        annotate(scene, find_visibility(scene.objects, scene.camera, size))
        for scene in map(scenes.__getitem__, VIEWS)
    )
    extra_types = spec.settings.extra_types if spec.settings.multi_change else ()
    try:
        forward, backward = (
            read_changes(first, second, [distractor], extra_types)
            for first, second in ((before, after), (after, before))
        )
    except CaptionError:
        return False
    pairs = [*forward, *backward]
    if not spec.settings.relations:
        pairs = [replace(pair, views=()) for pair in pairs]
    as_planned = sorted(pair.type for pair in forward) == sorted(spec.types)
    return as_planned and all(map(can_single_out, pairs))


def _has_bearings(
    scenes: Mapping[str, Scene], steady: Sequence[SceneObject], settings: Settings
) -> bool:
    """From anywhere round the scene, it takes two unmistakable objects to tell what stayed put."""
    if settings.camera != "orbit":
        return True
    attributes = Counter(
        item.attributes for item in {*scenes["before"].objects, *scenes["after"].objects}
    )
    return sum(attributes[item.attributes] == 1 for item in steady) >= settings.steady_objects
