"""Draws one whole sample, retrying until it keeps every rule."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clevr_change.config.parts import part_of
from clevr_change.config.settings import Settings
from clevr_change.core.changes import Change
from clevr_change.core.scene import Scene
from clevr_change.errors import UsageError
from clevr_change.planning.attempt import Rejection, SampleSpec, attempt, find_iou_cameras
from clevr_change.planning.attributes import AttributeSampler
from clevr_change.planning.dense import DensePlacer
from clevr_change.planning.placement import Placer
from clevr_change.planning.schedule import (
    IouGoal,
    object_counts,
    object_kinds,
    planned_iou,
    planned_split,
    planned_types,
)
from clevr_change.planning.surroundings import with_surroundings
from clevr_change.planning.views import Cameras, draw_cameras, lit_scenes
from clevr_change.plumbing.seeds import stream

# Cameras are kept for as long as possible: redrawing them lets their shift give the type away.
# A dense try mends its own faults, so that a few of them do as much as hundreds of classic ones.
_TRIES_PER_CAMERA_DRAW = {"classic": [1000] + [200] * 995, "dense": [20] + [4] * 495}
_PLACERS = {"classic": Placer, "dense": DensePlacer}
# Past this, a sample goes on only if nearly all its tries end early and cheaply, for lack of room.
_COSTLY_TRIES, _CHEAP_SHARE = 20_200, 0.9
_CLASSIC_ROOM = 11  # the most objects that CLEVR's floor holds with the usual gaps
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
    (_, settings), within = part_of(settings, index)
    types, goal = planned_types(settings, within), planned_iou(settings, within)
    rejections: Counter[Rejection] = Counter()
    for outcome in tries_at(settings, within, types, goal, _TRIES_PER_CAMERA_DRAW[settings.layout]):
        if isinstance(outcome, PlannedSample):
            return replace(outcome, index=index)
        rejections[outcome] += 1
        failed = rejections.total()
        if failed > _COSTLY_TRIES and rejections[Rejection.ROOM] < _CHEAP_SHARE * failed:
            break
    cause = failure_text(settings, within, types, goal, rejections)
    raise UsageError(f"Sample {index}: {cause}\nOther settings need a new folder.")


def tries_at(
    settings: Settings, index: int, types: Sequence[str], goal: IouGoal | None, budget: list[int]
) -> Iterator[Rejection | PlannedSample]:
    """Yields why each try at a sample with those change types and IoU fails, and then the sample.

    `budget` holds the number of tries for each draw of the cameras. If all are spent, there is no
    sample at the end.
    """
    setup, rng = (stream(settings.seed, index, purpose) for purpose in ("setup", "objects"))
    count = _draw_object_count(settings, types, setup)
    lit = with_surroundings(settings, index, lit_scenes(settings, index, setup))
    attributes = AttributeSampler(settings, index)
    failed, limit = 0, sum(budget)

    def spec(cameras: Cameras) -> SampleSpec:
        """Returns the specification of this sample with those camera positions."""
        empty = {view: replace(scene, camera=cameras[view]) for view, scene in lit.items()}
        placer = _PLACERS[settings.layout](settings, cameras)
        return SampleSpec(settings, types, count, empty, placer, attributes, rng)

    rounds = iter(budget)
    while failed < limit:
        cameras, sample_goal = draw_cameras(settings, setup), None
        if goal:
            iou_cameras = find_iou_cameras(spec(cameras), _widen_goal(goal, failed))
            if isinstance(iou_cameras, Rejection):
                failed += 1
                yield iou_cameras
                continue
            cameras, reached = iou_cameras
            sample_goal = goal._replace(aim=max(reached - _AS_AIMED, goal.aim))
        fixed = spec(cameras)
        for _ in range(next(rounds)):
            outcome = attempt(fixed, sample_goal)
            if not isinstance(outcome, Rejection):
                yield PlannedSample(index, *outcome, failed + 1)
                return
            failed += 1
            yield outcome


def _draw_object_count(settings: Settings, types: Sequence[str], setup: np.random.Generator) -> int:
    """Returns the number of objects in a before scene: the first draw of the `setup` stream."""
    counts = object_counts(settings, types)
    return int(setup.integers(counts.start, counts.stop))


def failure_text(
    settings: Settings,
    index: int,
    types: Sequence[str],
    goal: IouGoal | None,
    rejections: Counter[Rejection],
) -> str:
    """Returns the message for a sample whose tries all failed, with the settings to change."""
    count = _draw_object_count(settings, types, stream(settings.seed, index, "setup"))
    # The rejection that the best tries met comes first: the earlier ones can be overcome.
    reasons = "".join(
        f"\n  {rejections[rejection]} times {rejection.value[0]}: {rejection.value[1]}"
        for rejection in reversed(Rejection)
        if rejections[rejection]
    )
    if rejections[Rejection.TWINS]:
        reasons += f"\n{_scarcity_text(settings, index)}"
    if settings.layout != "dense" and count > _CLASSIC_ROOM:
        reasons += "\nFor this many objects, use --preset dense, or add --set layout=dense."
    wanted = f" and an IoU up to {goal.high:.2f}" if goal else ""
    return (
        f"These settings cannot be met. A sample of type {' + '.join(types)} with {count} objects"
        f"{wanted} failed {rejections.total()} tries:{reasons}"
    )


def _scarcity_text(settings: Settings, index: int) -> str:
    """Returns how many kinds of object a sample can have, and the settings that make that few."""
    where, remedies = "These settings allow", ["add shapes, sizes, colors or materials"]
    if settings.held_out:
        in_test = planned_split(settings, index) == 2
        where = f"In {'the test split' if in_test else 'train and val'}, held_out leaves"
        remedies.insert(0, f"list {'more' if in_test else 'fewer'} colours in held_out")
    if settings.max_changes > 1:
        remedies.append("lower max_changes")
    if settings.camera == "orbit":
        remedies.append("use another camera than orbit, which needs objects that look unique")
    kinds = object_kinds(settings, index)
    return f"{where} {kinds} kind{'s' * (kinds > 1)} of object: {', or '.join(remedies)}."


def _widen_goal(goal: IouGoal, tries: int) -> IouGoal:
    """Returns the goal with an upper limit that grows from near the aim to its full value as the
    number of failed tries grows.
    """
    share = min((tries + 1) / _PATIENCE, 1)
    allowance = max(share * (goal.high - goal.aim), 2 * _AS_AIMED)
    return goal._replace(high=min(goal.aim + allowance, goal.high))
