"""One try at a sample's objects and changes, against every rule."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from clevr_change.captions.pairs import read_changes
from clevr_change.captions.referents import can_single_out
from clevr_change.changes import Change
from clevr_change.errors import CaptionError
from clevr_change.geometry.annotation import with_visibility
from clevr_change.geometry.sight import Sight, look, mean_iou
from clevr_change.planning.difficulty import camera_for, refitted
from clevr_change.planning.looks import Looks
from clevr_change.planning.placement import Ground
from clevr_change.planning.proposals import Draft, Objects, propose
from clevr_change.rules import RULES
from clevr_change.scene import VIEWS, Scene, SceneObject, Vector
from clevr_change.schedule import IouGoal
from clevr_change.settings import Settings


class Obstacle(Enum):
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
class Order:
    """What stays the same from try to try."""

    settings: Settings
    types: Sequence[str]
    count: int
    empty: Mapping[str, Scene]
    ground: Ground
    looks: Looks
    rng: np.random.Generator


def attempt(
    order: Order, goal: IouGoal | None
) -> tuple[tuple[Change, ...], dict[str, Scene]] | Obstacle:
    settings, rng, least = order.settings, order.rng, order.settings.min_changed_visibility
    if not (objects := _placed(order)):
        return Obstacle.ROOM

    scenes = {view: replace(scene, objects=objects) for view, scene in order.empty.items()}
    targets: list[SceneObject] = [objects[k] for k in np.argsort(rng.random(order.count))]
    # With a goal, the distractor's camera is not final until the change is known.
    for view in VIEWS[:1] if goal else VIEWS[:2]:
        if not (sight := _sight_of_all(scenes[view], settings)):
            return Obstacle.HIDDEN
        targets = [t for t in targets if sight.shows_well(t.id, least)]

    obstacle = Obstacle.CHANGE_ROOM if targets else Obstacle.CHANGED_HIDDEN
    draft = Draft(objects, objects, targets, order.ground, order.looks, rng)
    for changes, changed in propose(order.types, draft):
        steady = [item for item in objects if item in changed]
        scenes["after"] = replace(scenes["after"], objects=changed)
        for view in VIEWS[1:] if goal else ():
            camera = goal and refitted(
                goal, scenes["before"], order.empty[view].camera, steady, settings
            )
            if not camera:
                return Obstacle.IOU
            scenes[view] = replace(scenes[view], camera=camera)
        faults = (_hidden(scenes[view], steady, settings) for view in VIEWS[1 if goal else 2 :])
        if fault := next(filter(None, faults), None):
            obstacle = fault
        elif not _shows_empty_places(changes, scenes, settings):
            obstacle = Obstacle.CHANGED_HIDDEN
        elif not _describable(scenes, order) or not _has_bearings(scenes, steady, settings):
            obstacle = Obstacle.TWINS
        else:
            return changes, scenes
    return obstacle


def _hidden(scene: Scene, steady: Sequence[SceneObject], settings: Settings) -> Obstacle | None:
    if not (sight := _sight_of_all(scene, settings)):
        return Obstacle.HIDDEN
    changed = (item.id for item in scene.objects if item not in steady)
    shown = all(sight.shows_well(k, settings.min_changed_visibility) for k in changed)
    return None if shown else Obstacle.CHANGED_HIDDEN


def _shows_empty_places(
    changes: Sequence[Change], scenes: Mapping[str, Scene], settings: Settings
) -> bool:
    """Tells whether each added or dropped object would show in the views that lack it.

    Otherwise nobody could tell from the pictures that it is absent, and not merely out of sight.
    """
    if not RULES[settings.rules].shows_empty_places:
        return True
    objects = {item.id: item for scene in scenes.values() for item in scene.objects}
    absent = [objects[change.object] for change in changes if change.type in ("add", "drop")]
    for item, scene in itertools.product(absent, scenes.values()):
        if item not in scene.objects:
            sight = look((*scene.objects, item), scene.camera, settings.judging_size)
            if sight.visibility(item.id) < settings.min_changed_visibility:
                return False
    return True


def rehearse(order: Order, goal: IouGoal) -> tuple[dict[str, Vector], float] | Obstacle:
    """Cameras that meet the goal on a scene with no change, and the higher of their two IoUs.

    The sample then keeps their directions, which so depend neither on the change nor on the view.
    """
    if not (objects := _placed(order)):
        return Obstacle.ROOM
    before, cameras, sights = order.empty["before"], {}, []
    for view in VIEWS:
        camera = (
            before.camera
            if view == "before"
            else camera_for(goal, before.camera, objects, order.settings, order.rng)
        )
        if camera is None:
            return Obstacle.IOU
        if not (
            sight := _sight_of_all(replace(before, objects=objects, camera=camera), order.settings)
        ):
            return Obstacle.HIDDEN
        cameras[view] = camera
        sights.append(sight)
    return cameras, max(mean_iou(sights[0], other, other.silhouettes) for other in sights[1:])


def _placed(order: Order) -> Objects | None:
    objects: Objects = ()
    for object_id in range(1, order.count + 1):
        item = order.looks.draw(object_id, order.rng)
        if not (placed := order.ground.place(item, objects, VIEWS, order.rng)):
            return None
        objects += (placed,)
    return objects


def _sight_of_all(scene: Scene, settings: Settings) -> Sight | None:
    """The view, if every object shows enough of itself in it."""
    sight = look(scene.objects, scene.camera, settings.judging_size)
    enough = all(sight.visible_pixels(item.id) >= settings.min_pixels for item in scene.objects)
    return sight if enough else None


def _describable(scenes: Mapping[str, Scene], order: Order) -> bool:
    """Whether looks and places alone tell the planned changes, and words can, both ways round."""
    size = order.settings.judging_size
    before, distractor, after = (with_visibility(scenes[view], size) for view in VIEWS)
    try:
        forward, backward = (
            read_changes(first, second, [distractor], order.settings.several)
            for first, second in ((before, after), (after, before))
        )
    except CaptionError:
        return False
    pairs = [*forward, *backward]
    if not order.settings.relations:
        pairs = [replace(pair, views=()) for pair in pairs]
    as_planned = sorted(pair.type for pair in forward) == sorted(order.types)
    return as_planned and all(map(can_single_out, pairs))


def _has_bearings(
    scenes: Mapping[str, Scene], steady: Sequence[SceneObject], settings: Settings
) -> bool:
    """From anywhere round the scene, it takes two unmistakable objects to tell what stayed put."""
    if settings.camera != "orbit":
        return True
    looks = Counter(item.look for item in {*scenes["before"].objects, *scenes["after"].objects})
    return sum(looks[item.look] == 1 for item in steady) >= settings.steady_objects
