"""Makes one try at a sample's objects and changes, and checks it against every rule."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from clevr_change.captions.changes import read_changes
from clevr_change.captions.moves import clear_directions
from clevr_change.captions.referents import can_single_out
from clevr_change.config.settings import Settings
from clevr_change.core.changes import CHANGE_TYPES
from clevr_change.core.rules import RULES
from clevr_change.core.scene import VIEWS, Scene, SceneObject
from clevr_change.errors import CaptionError
from clevr_change.geometry.annotation import annotate
from clevr_change.geometry.visibility import Visibility, find_visibility, mean_iou
from clevr_change.planning.attributes import AttributeSampler
from clevr_change.planning.clarity import shows_clearly
from clevr_change.planning.dense import DensePlacer, shows_enough
from clevr_change.planning.difficulty import draw_camera_for_iou, refit_camera
from clevr_change.planning.placement import Placer
from clevr_change.planning.proposals import ChangeDraft, Changes, Objects, propose
from clevr_change.planning.rounds import Candidates, next_candidates, whole_candidates
from clevr_change.planning.schedule import IouGoal
from clevr_change.planning.suitability import for_other_types, is_choosy, other_types
from clevr_change.planning.views import Cameras

Scenes = dict[str, Scene]
"""The scene of each view."""

_CROWDING = "max_objects, min_gap or direction_margin, or raise extent"


class Rejection(Enum):
    """The reason why a try at a sample failed. Its value is the cause and the remedy, as text."""

    ROOM = "the objects do not fit", f"lower {_CROWDING}"
    HIDDEN = "an object shows too few pixels", "lower min_pixels or max_objects"
    IOU = (
        "no camera within the jitter gives the IoU",
        "ask for a higher iou, or raise camera_jitter or extent",
    )
    CHANGED_HIDDEN = (
        "the changed object is hidden or cut by the frame",
        "lower min_changed_visibility or max_objects, or use a frame nearer to 3:2",
    )
    CHANGE_ROOM = "there is no room to add or move an object", f"lower min_move, {_CROWDING}"
    UNSUITED = (
        "no object suits the change, or one of the dataset's other types",
        "widen the bounds on magnitudes, lower max_changes, or leave a type out of changes",
    )
    FAINT = (
        "the change hardly shows, or affects too few or too many pixels",
        "ask for larger changes, or widen min_changed_pixels to max_changed_pixels",
    )
    TWINS = (
        "no phrase singles the changed object out",
        "lower max_objects, or allow more shapes and colors",
    )


@dataclass(frozen=True)
class SampleSpec:
    """What is already decided about a sample, and the tools with which a try draws the rest."""

    settings: Settings
    types: Sequence[str]
    """The type of each change to make."""
    object_count: int
    empty_scenes: Scenes
    """The camera and lights of each view, with no objects."""
    placer: Placer
    attributes: AttributeSampler
    rng: np.random.Generator


def attempt(spec: SampleSpec, goal: IouGoal | None) -> tuple[Changes, Scenes] | Rejection:
    """Draws objects and changes once, and returns the changes and scenes, or why they failed.

    With a `goal`, the distractor and after cameras are moved until both pairs have that IoU.
    """
    if not (objects := _place_objects(spec)):
        return Rejection.ROOM
    if isinstance(outcome := _change(spec, objects, goal), Rejection):
        return outcome
    names = other_types(spec.settings, spec.types)
    others = (replace(spec, settings=for_other_types(spec.settings), types=[n]) for n in names)
    unsuited = any(isinstance(_change(other, objects, goal), Rejection) for other in others)
    return Rejection.UNSUITED if unsuited else outcome


def _change(
    spec: SampleSpec, objects: Objects, goal: IouGoal | None
) -> tuple[Changes, Scenes] | Rejection:
    """Finds changes for the objects of a before scene, and returns as `attempt` does."""
    settings, min_share = spec.settings, spec.settings.min_changed_visibility
    scenes = {view: replace(scene, objects=objects) for view, scene in spec.empty_scenes.items()}
    targets: list[SceneObject] = [objects[k] for k in np.argsort(spec.rng.random(len(objects)))]
    # With a goal, the distractor's camera is not final until the change is known.
    for view in VIEWS[:1] if goal else VIEWS[:2]:
        if not (visibility := _visibility_if_all_show(scenes[view], settings)):
            return Rejection.HIDDEN
        targets = [item for item in targets if visibility.shows_well(item.id, min_share)]

    rejection = Rejection.CHANGE_ROOM if targets else Rejection.CHANGED_HIDDEN
    if targets and is_choosy(settings, spec.types):
        rejection = Rejection.UNSUITED
    cameras = [scene.camera for scene in scenes.values()]
    draft = ChangeDraft(objects, objects, targets, spec.placer, spec.attributes, spec.rng, cameras)
    if settings.layout != "dense":
        return _first_sound(spec, propose(spec.types, draft), scenes, goal, rejection)
    outcome = _first_sound(spec, whole_candidates(spec.types, draft), scenes, goal, rejection)
    if isinstance(outcome, Rejection) and outcome is not Rejection.IOU:
        return _one_at_a_time(spec, draft, scenes, goal, outcome)
    return outcome


def _one_at_a_time(
    spec: SampleSpec, draft: ChangeDraft, scenes: Scenes, goal: IouGoal | None, rejection: Rejection
) -> tuple[Changes, Scenes] | Rejection:
    """Finds each change in turn, and keeps those that are sound while it looks for the next.

    That is slower than to propose them together, but also succeeds where most objects have twins.
    """
    made: Changes = ()
    for count, name in enumerate(spec.types, start=1):
        so_far, candidates = (
            replace(spec, types=spec.types[:count]),
            next_candidates(name, draft, made),
        )
        outcome = _first_sound(so_far, candidates, scenes, goal, rejection)
        if isinstance(outcome, Rejection):
            return outcome
        made, scenes = outcome
        draft = replace(draft, objects=scenes["after"].objects)
    return made, scenes


def _first_sound(
    spec: SampleSpec,
    candidates: Candidates,
    scenes: Scenes,
    goal: IouGoal | None,
    rejection: Rejection,
) -> tuple[Changes, Scenes] | Rejection:
    """Returns the first candidate's changes that keep every rule, with their scenes.

    Failing that, it returns why the last one failed, or `rejection` if there is no candidate.
    """
    settings, objects, scenes = spec.settings, scenes["before"].objects, dict(scenes)
    late_views = VIEWS[1:] if goal else VIEWS[2:]
    for changes, after in candidates:
        steady = tuple(item for item in objects if item in after)
        scenes["after"] = replace(scenes["after"], objects=after)
        if goal:
            for view in late_views:
                start = spec.empty_scenes[view].camera
                if not (camera := refit_camera(goal, scenes["before"], start, steady, settings)):
                    return Rejection.IOU
                scenes[view] = replace(scenes[view], camera=camera)
        hidden = (_visibility_rejection(scenes[view], steady, settings) for view in late_views)
        if reason := next(filter(None, hidden), None):
            rejection = reason
        elif not _shows_empty_places(changes, scenes, settings):
            rejection = Rejection.CHANGED_HIDDEN
        elif not shows_clearly(changes, scenes, settings):
            rejection = Rejection.FAINT
        elif not _is_describable(scenes, spec) or not _has_landmarks(scenes, steady, settings):
            rejection = Rejection.TWINS
        else:
            return changes, scenes
    return rejection


def _visibility_rejection(scene: Scene, steady: Objects, settings: Settings) -> Rejection | None:
    """Returns why an object shows too little in the scene, or None if all show enough.

    Changed objects, which are those not in `steady`, have to show more than the others.
    """
    if not (visibility := _visibility_if_all_show(scene, settings)):
        return Rejection.HIDDEN
    changed = (item.id for item in scene.objects if item not in steady)
    shown = all(visibility.shows_well(k, settings.min_changed_visibility) for k in changed)
    return None if shown else Rejection.CHANGED_HIDDEN


def _shows_empty_places(changes: Changes, scenes: Scenes, settings: Settings) -> bool:
    """Tells whether each added or dropped object would show in the views that lack it.

    Otherwise nobody could tell from the pictures that it is absent, and not merely out of sight.
    """
    if not RULES[settings.rules].shows_empty_places:
        return True
    objects = {item.id: item for scene in scenes.values() for item in scene.objects}
    absent = [objects[c.object] for c in changes if len(CHANGE_TYPES[c.type].boxed_views) == 1]
    for item, scene in itertools.product(absent, scenes.values()):
        if item not in scene.objects:
            seen = find_visibility((*scene.objects, item), scene.camera, settings.judging_size)
            if seen.visible_share(item.id) < settings.min_changed_visibility:
                return False
    return True


def find_iou_cameras(spec: SampleSpec, goal: IouGoal) -> tuple[Cameras, float] | Rejection:
    """Returns cameras that meet the IoU goal on a trial scene, and the higher of their two IoUs.

    The trial scene has no change. The sample keeps the directions in which these cameras are
    shifted, which therefore depend neither on the change nor on the view.
    """
    if not (objects := _place_objects(spec)):
        return Rejection.ROOM
    before = replace(spec.empty_scenes["before"], objects=objects)
    if not (first := _visibility_if_all_show(before, spec.settings)):
        return Rejection.HIDDEN
    cameras, ious = {"before": before.camera}, []
    for view in VIEWS[1:]:
        if not (camera := draw_camera_for_iou(goal, before, spec.settings, spec.rng)):
            return Rejection.IOU
        other = find_visibility(objects, camera, spec.settings.judging_size)
        # A dense scene fills the before camera's frame. The real one is built to suit all three.
        if spec.settings.layout != "dense" and not _all_show(other, objects, spec.settings):
            return Rejection.HIDDEN
        cameras[view] = camera
        ious.append(mean_iou(first, other, other.silhouettes))
    return cameras, max(ious)


def _place_objects(spec: SampleSpec) -> Objects | None:
    """Draws and places the objects of the before scene. Returns None if one finds no room."""
    ids = range(1, spec.object_count + 1)
    if isinstance(spec.placer, DensePlacer):
        return spec.placer.arrange([spec.attributes.draw(k, spec.rng) for k in ids], spec.rng)
    objects: Objects = ()
    for object_id in ids:
        item = spec.attributes.draw(object_id, spec.rng)
        if not (placed := spec.placer.place(item, objects, VIEWS, spec.rng)):
            return None
        objects += (placed,)
    return objects


def _visibility_if_all_show(scene: Scene, settings: Settings) -> Visibility | None:
    """Returns the scene's visibility, or None if too little of an object shows."""
    visibility = find_visibility(scene.objects, scene.camera, settings.judging_size)
    return visibility if _all_show(visibility, scene.objects, settings) else None


def _all_show(visibility: Visibility, objects: Objects, settings: Settings) -> bool:
    """Tells whether a picture shows enough of every object."""
    return all(shows_enough(visibility, item, settings) for item in objects)


def _is_describable(scenes: Scenes, spec: SampleSpec) -> bool:
    """Tells whether captions can name the planned changes unambiguously, forwards and backwards.

    The changes have to follow from the objects' attributes and positions alone, without their ids.
    """
    before, distractor, after = (
        annotate(scene, find_visibility(scene.objects, scene.camera, spec.settings.judging_size))
        for scene in (scenes[view] for view in VIEWS)
    )
    extra_types = spec.settings.extra_types if spec.settings.multi_change else ()
    try:
        forward = read_changes(before, after, [distractor], extra_types)
        backward = read_changes(after, before, [distractor], extra_types)
    except CaptionError:
        return False
    changes = [*forward, *backward]
    if not spec.settings.relations:
        changes = [replace(change, views=()) for change in changes]
    as_planned = sorted(change.type for change in forward) == sorted(spec.types)
    if spec.settings.move_directions:
        as_planned &= all(clear_directions(each) for each in changes if each.type == "move")
    return as_planned and all(map(can_single_out, changes))


def _has_landmarks(scenes: Scenes, steady: Objects, settings: Settings) -> bool:
    """Tells whether enough unchanged objects have attributes that no other object has.

    Only an orbiting camera needs them: a viewer tells from them what has stayed in its place.
    """
    if settings.camera != "orbit":
        return True
    objects = {*scenes["before"].objects, *scenes["after"].objects}
    counts = Counter(item.attributes for item in objects)
    return sum(counts[item.attributes] == 1 for item in steady) >= settings.steady_objects
