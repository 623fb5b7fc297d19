"""Draws one whole sample, retrying until it keeps every rule."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from clevr_change.config.settings import Settings
from clevr_change.core import studio
from clevr_change.core.changes import Change
from clevr_change.core.scene import Scene, SceneObject, vector
from clevr_change.errors import UsageError
from clevr_change.geometry.visibility import find_visibility
from clevr_change.planning.attempt import Rejection, SampleSpec, attempt, find_iou_cameras
from clevr_change.planning.attributes import AttributeSampler
from clevr_change.planning.placement import Placer
from clevr_change.planning.schedule import IouGoal, iou_goal, planned_iou, planned_types
from clevr_change.planning.views import Cameras, draw_cameras, lit_scenes
from clevr_change.plumbing.seeds import stream

# Cameras are kept for as long as possible: redrawing them lets their shift give the type away.
_TRIES_PER_CAMERA_DRAW = [1000] + [200] * 95
# A twentieth of that, so that settings which pass the probe do not fail later in a long run.
_PROBE_TRIES = [200] * 5
_AS_AIMED = 0.004
_PATIENCE = 40  # tries, over which the IoU that will do goes from the aim to its upper limit


@dataclass(frozen=True)
class PlannedSample:
    """A sample's changes and the scene of each of its views, before it is annotated."""

    index: int
    changes: tuple[Change, ...]
    scenes: dict[str, Scene]
    tries: int
    """How many tries it took, including the one that succeeded."""


def plan_sample(settings: Settings, index: int) -> PlannedSample:
    """Returns the sample with that index, which depends on the settings and the index alone.

    It raises UsageError, with the settings to ease, if no try keeps every rule.
    """
    types, goal = planned_types(settings, index), planned_iou(settings, index)
    try:
        return _plan(settings, index, types, goal, _TRIES_PER_CAMERA_DRAW)
    except UsageError as cause:
        raise UsageError(f"Sample {index}: {cause}\nOther settings need a new folder.") from None


def probe(settings: Settings) -> None:
    """Plans a few of the hardest samples, and raises UsageError if the settings cannot be met.

    Impossible settings then fail at once, and not hours into a run.
    """
    hardest = iou_goal(settings, 0)
    for count in dict.fromkeys((settings.max_objects, settings.min_objects)):
        fixed = replace(settings, min_objects=count, max_objects=count)
        for index, change_type in enumerate(settings.changes):
            _plan(fixed, index, (change_type,) * settings.max_changes, hardest, _PROBE_TRIES)
    _require_visible_shapes(settings)


def _require_visible_shapes(settings: Settings) -> None:
    """Raises UsageError if a shape in some size shows fewer than `min_pixels` even unhidden.

    Such objects would otherwise be missing from the dataset, unnoticed.
    """
    world, camera = settings.world, vector(studio.CAMERA["position"])
    color, material = world.values("color")[0], world.values("material")[0]
    for shape, size in itertools.product(world.shapes, world.sizes):
        item = SceneObject(1, shape, size, color, material, (0, 0, 0), 0, world)
        item = replace(item, position=(0, 0, item.lift))
        pixels = find_visibility([item], camera, settings.judging_size).visible_pixels(1)
        if pixels < settings.min_pixels:
            raise UsageError(
                f"A {size} {shape} shows {pixels} pixels in the middle of the floor, and would "
                f"hardly ever be drawn. Lower min_pixels ({settings.min_pixels}), or enlarge it."
            )


def _plan(
    settings: Settings, index: int, types: Sequence[str], goal: IouGoal | None, budget: list[int]
) -> PlannedSample:
    """Returns the first try at a sample with those change types and IoU that keeps every rule.

    `budget` holds the number of tries for each draw of the cameras. When all are spent, it raises
    UsageError with the reasons for which they failed.
    """
    setup, rng = (stream(settings.seed, index, purpose) for purpose in ("setup", "objects"))
    count = int(setup.integers(settings.min_objects, settings.max_objects + 1))
    lit, attributes = lit_scenes(settings, index, setup), AttributeSampler(settings, index)
    rejections: Counter[Rejection] = Counter()

    def spec(cameras: Cameras) -> SampleSpec:
        """Returns the specification of this sample with those camera positions."""
        empty = {view: replace(scene, camera=cameras[view]) for view, scene in lit.items()}
        return SampleSpec(settings, types, count, empty, Placer(settings, cameras), attributes, rng)

    rounds = iter(budget)
    while rejections.total() < sum(budget):
        cameras, sample_goal = draw_cameras(settings, setup), None
        if goal:
            iou_cameras = find_iou_cameras(spec(cameras), _widen_goal(goal, rejections.total()))
            if isinstance(iou_cameras, Rejection):
                rejections[iou_cameras] += 1
                continue
            cameras, reached = iou_cameras
            sample_goal = goal._replace(aim=max(reached - _AS_AIMED, goal.aim))
        fixed = spec(cameras)
        for _ in range(next(rounds)):
            outcome = attempt(fixed, sample_goal)
            if not isinstance(outcome, Rejection):
                return PlannedSample(index, *outcome, rejections.total() + 1)
            rejections[outcome] += 1
    # The rejection that the best tries met comes first: the earlier ones can be overcome.
    reasons = "".join(
        f"\n  {rejections[rejection]} times {rejection.value[0]}: {rejection.value[1]}"
        for rejection in reversed(Rejection)
        if rejections[rejection]
    )
    wanted = f" and an IoU up to {goal.high:.2f}" if goal else ""
    raise UsageError(
        f"These settings cannot be met. A sample of type {' + '.join(types)} with {count} objects"
        f"{wanted} failed {rejections.total()} tries:{reasons}"
    )


def _widen_goal(goal: IouGoal, tries: int) -> IouGoal:
    """Returns the goal with an upper limit that grows from near the aim to its full value as the
    number of failed tries grows.
    """
    share = min((tries + 1) / _PATIENCE, 1)
    allowance = max(share * (goal.high - goal.aim), 2 * _AS_AIMED)
    return goal._replace(high=min(goal.aim + allowance, goal.high))
