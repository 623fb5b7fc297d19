"""Draws one whole sample, retrying until it keeps every rule."""

from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from clevr_change.captions.pairs import read_pair
from clevr_change.captions.referents import can_single_out
from clevr_change.changes import CHANGE_TYPES, Change, type_of
from clevr_change.errors import UsageError
from clevr_change.geometry.sight import Sight, look
from clevr_change.planning.placement import Ground, draw_object
from clevr_change.planning.proposals import PROPOSERS, Objects
from clevr_change.planning.views import draw_cameras, draw_lights
from clevr_change.scene import VIEWS, Scene, SceneObject
from clevr_change.seeds import stream, subseed
from clevr_change.settings import Settings

# Cameras are kept for as long as possible: redrawing them lets their shift give the type away.
_TRIES_PER_CAMERA_DRAW = (1000, *[200] * 95)
# A twentieth of that, so that settings which pass the probe do not fail later in a long run.
_PROBE_TRIES = (200,) * 5


class Obstacle(Enum):
    """Why a try failed: the fault, and the settings that ease it."""

    ROOM = (
        "the objects do not fit",
        "lower max_objects, min_gap or direction_margin, or raise extent",
    )
    HIDDEN = "an object shows too few pixels", "lower min_pixels or max_objects"
    CHANGED_HIDDEN = (
        "the changed object is hidden or cut by the frame",
        "lower min_changed_visibility or max_objects, or use a frame nearer to 3:2",
    )
    CHANGE_ROOM = (
        "there is no room to add or move an object",
        "lower min_move, max_objects, min_gap or direction_margin, or raise extent",
    )
    TWINS = "no phrase singles the changed object out", "lower max_objects"


@dataclass(frozen=True)
class Sample:
    index: int
    changes: tuple[Change, ...]
    scenes: dict[str, Scene]
    tries: int


def plan_sample(settings: Settings, index: int) -> Sample:
    try:
        return _plan(settings, index, _TRIES_PER_CAMERA_DRAW)
    except UsageError as cause:
        raise UsageError(f"Sample {index}: {cause}\nOther settings need a new folder.") from None


def _plan(settings: Settings, index: int, budget: tuple[int, ...]) -> Sample:
    setup = stream(settings.seed, index, "setup")
    count = int(setup.integers(settings.min_objects, settings.max_objects + 1))
    lights = draw_lights(settings, setup)
    rng = stream(settings.seed, index, "objects")
    obstacles: Counter[Obstacle] = Counter()
    for tries in budget:
        cameras = draw_cameras(settings, setup)
        ground = Ground(settings, cameras)
        empty = {
            view: Scene(
                (), cameras[view], lights[view], subseed(settings.seed, index, f"noise {view}")
            )
            for view in VIEWS
        }
        for _ in range(tries):
            outcome = _attempt(type_of(index), count, empty, ground, settings, rng)
            if not isinstance(outcome, Obstacle):
                change, scenes = outcome
                return Sample(index, (change,), scenes, obstacles.total() + 1)
            obstacles[outcome] += 1
    # The obstacle that the best tries met comes first: the earlier ones can be overcome.
    reasons = "".join(
        f"\n  {obstacles[obstacle]} times {obstacle.value[0]}: {obstacle.value[1]}"
        for obstacle in reversed(Obstacle)
        if obstacles[obstacle]
    )
    raise UsageError(
        f"These settings cannot be met. A sample of type {type_of(index)} with {count} objects "
        f"failed {obstacles.total()} tries:{reasons}"
    )


def probe(settings: Settings) -> None:
    """Fails now, rather than hours into a run, if the fullest or emptiest scenes are impossible."""
    for count in dict.fromkeys((settings.max_objects, settings.min_objects)):
        for index in range(len(CHANGE_TYPES)):
            _plan(replace(settings, min_objects=count, max_objects=count), index, _PROBE_TRIES)


def _attempt(
    change_type: str,
    count: int,
    empty: dict[str, Scene],
    ground: Ground,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[Change, dict[str, Scene]] | Obstacle:
    objects: Objects = ()
    for object_id in range(1, count + 1):
        if not (placed := ground.place(draw_object(object_id, rng), objects, VIEWS, rng)):
            return Obstacle.ROOM
        objects += (placed,)

    scenes = {view: replace(empty[view], objects=objects) for view in VIEWS[:2]}
    targets: list[SceneObject] = [objects[k] for k in np.argsort(rng.random(count))]
    for scene in scenes.values():
        if not (sight := _sight_of_all(scene, settings)):
            return Obstacle.HIDDEN
        targets = [t for t in targets if sight.shows_well(t.id, settings.min_changed_visibility)]

    obstacle = Obstacle.CHANGE_ROOM if targets else Obstacle.CHANGED_HIDDEN
    for change, changed in PROPOSERS[change_type](objects, targets, ground, rng):
        scenes["after"] = replace(empty["after"], objects=changed)
        if not (sight := _sight_of_all(scenes["after"], settings)):
            obstacle = Obstacle.HIDDEN
        elif change.object in sight.silhouettes and not sight.shows_well(
            change.object, settings.min_changed_visibility
        ):
            obstacle = Obstacle.CHANGED_HIDDEN
        elif not _describable(scenes):
            obstacle = Obstacle.TWINS
        else:
            return change, scenes
    return obstacle


def _sight_of_all(scene: Scene, settings: Settings) -> Sight | None:
    """The view, if every object shows enough of itself in it."""
    sight = look(scene.objects, scene.camera, settings.judging_size)
    enough = all(sight.visible_pixels(item.id) >= settings.min_pixels for item in scene.objects)
    return sight if enough else None


def _describable(scenes: dict[str, Scene]) -> bool:
    before, distractor, after = (scenes[view] for view in VIEWS)
    return all(
        can_single_out(read_pair(first, second, [distractor]))
        for first, second in ((before, after), (after, before))
    )
