"""Tries the hardest samples that settings can ask for, so that impossible ones fail at once.

The effort is limited by an estimate of the work done and never by a clock, so the same settings
get the same verdict on every machine.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from clevr_change.config.layouts import home_camera
from clevr_change.config.settings import Settings
from clevr_change.core.scene import SceneObject
from clevr_change.errors import UsageError
from clevr_change.geometry.visibility import find_visibility
from clevr_change.planning.attempt import Rejection
from clevr_change.planning.sampler import PlannedSample, failure_text, plan_sample, tries_at
from clevr_change.planning.schedule import (
    IouGoal,
    iou_goal,
    object_counts,
    object_kinds,
    planned_split,
)
from clevr_change.planning.suitability import require_shape_for_material, require_turnable_shape
from clevr_change.plumbing.terminal import Progress

# A twentieth of a real sample's tries, so that settings which pass do not fail later in a long run.
_PROBE_TRIES = [200] * 5
_DENSE_PROBE_TRIES = [2] * 50
_PATIENCE = 4  # the factor on that, for cases that would otherwise be refused by bad luck

# A unit of work is about a millisecond of one core.
_WORK_PER_OBJECT = {
    Rejection.ROOM: 0.15,
    Rejection.HIDDEN: 1.0,
    Rejection.IOU: 1.0,
    Rejection.CHANGE_ROOM: 1.8,
    Rejection.CHANGED_HIDDEN: 2.5,
    Rejection.UNSUITED: 1.8,
    Rejection.FAINT: 2.5,
    Rejection.TWINS: 3.0,
}
"""What a try with one change costs, by how far it got."""
_DENSE_WORK_PER_OBJECT = 35
"""What a dense try that fails is charged. It has mended and tried changes many times by then."""
_DESCRIBING_WORK = 12  # what a try that gets as far as captions costs besides
_MESH_BYTES_TO_DOUBLE_WORK = 150_000
_MODEL_BYTES = 300_000  # about the simplified mesh of an imported model
_FIRST_LOOK_WORK = 60
_CASE_WORK = 10_000
_EXTRA_WORK = 5000
_FIRST_SAMPLES_WORK = 20_000
_NEED_A_SPOT = ("add", "move")
_KINDS_PER_OBJECT = 4  # with more kinds than this for each object that matters, twins are rare


class _Case(NamedTuple):
    """A hard sample to try."""

    object_count: int
    sample: int
    """The index, which decides the random draws and, with `held_out`, the colours."""
    types: tuple[str, ...]
    goal: IouGoal | None
    patience: int = 1
    """The factor on its number of tries."""


class _Trial:
    """The tries at one case, which can be paused and taken up again."""

    def __init__(self, settings: Settings, case: _Case, progress: Progress) -> None:
        tries = _DENSE_PROBE_TRIES if settings.layout == "dense" else _PROBE_TRIES
        allowed, budget = object_counts(settings, case.types), tries * case.patience
        count = min(max(case.object_count, allowed[0]), allowed[-1])
        self._settings = replace(
            settings, min_objects=count, max_objects=count, bounded_counts=False
        )
        self._case, self._progress = case, progress
        self._tries = tries_at(self._settings, case.sample, case.types, case.goal, budget)
        self.rejections: Counter[Rejection] = Counter()
        self.work = 0.0

    def succeeds_within(self, work: float) -> bool:
        """Goes on until a try succeeds, none is left, or the case has cost that much in all."""
        while self.work < work and (outcome := next(self._tries, None)):
            if isinstance(outcome, PlannedSample):
                self.work += _work(self._settings, self._case.object_count, Rejection.TWINS)
                self._progress.advance()
                return True
            self.work += _failure_work(self._settings, self._case.object_count, outcome)
            self.rejections[outcome] += 1
            self._progress.advance(0)
        return False

    def finish(self) -> None:
        """Goes on to the case's limit, and raises UsageError if no try succeeds."""
        if not self.succeeds_within(_CASE_WORK):
            _, index, types, goal, _ = self._case
            raise UsageError(failure_text(self._settings, index, types, goal, self.rejections))


def probe(settings: Settings) -> None:
    """Plans a few of the hardest samples, and raises UsageError if the settings cannot be met."""
    require_turnable_shape(settings)
    require_shape_for_material(settings)
    cases, mixes = _cases(settings), _mixed_cases(settings)
    with Progress("Trying the settings", len(cases) + len(mixes), "hard samples") as progress:
        trials = [_Trial(settings, case, progress) for case in cases]
        unsolved = [trial for trial in trials if not trial.succeeds_within(_FIRST_LOOK_WORK)]
        # A case that fails at the last hurdle is likelier to be impossible than merely rare.
        for trial in sorted(unsolved, key=lambda each: -each.rejections[Rejection.TWINS]):
            trial.finish()
        _require_visible_shapes(settings)
        spent = sum(trial.work for trial in trials)
        for number, case in enumerate(mixes):
            if spent > _EXTRA_WORK:
                progress.advance(len(mixes) - number)
                break
            (trial := _Trial(settings, case, progress)).finish()
            spent += trial.work


def first_samples(settings: Settings, indices: Iterable[int]) -> Iterator[PlannedSample]:
    """Plans the samples with these indices in turn, for as long as a few seconds' work allows."""
    spent = 0.0
    for index in indices:
        yield (sample := plan_sample(settings, index))
        count = len(sample.scenes["before"].objects)
        spent += _work(settings, count, Rejection.TWINS)
        spent += _failure_work(settings, count, Rejection.HIDDEN) * (sample.tries - 1)
        if spent > _FIRST_SAMPLES_WORK:
            return


def _cases(settings: Settings) -> list[_Case]:
    """Returns the cases in which all changes are of one type, with the most and fewest objects.

    Each is tried with no IoU in the colours of every split, and with the hardest IoU. A single
    change makes an IoU harder to reach only if it needs a free spot.
    """
    cases: dict[object, _Case] = {}
    goal, mixes = (
        iou_goal(settings, 0),
        [(name,) * settings.max_changes for name in settings.changes],
    )
    numbered = list(enumerate(mixes))
    if goal and settings.max_changes == 1:
        numbered = [(k, mix) for k, mix in numbered if mix[0] in _NEED_A_SPOT] or numbered[:1]
    hardest = [
        _Case(count, index, types, goal, _PATIENCE if goal else 1)
        for count, (index, types) in itertools.product(_extreme_counts(settings), numbered)
    ]
    for case in (*hardest, *_in_every_split(settings, mixes)):
        in_test = planned_split(settings, case.sample) == 2
        cases.setdefault((case.object_count, in_test, case.types, case.goal), case)
    return sorted(cases.values(), key=lambda case: case.goal is not None)


def _mixed_cases(settings: Settings) -> list[_Case]:
    """Returns the cases with changes of several types, where objects are of few kinds.

    One change can then be taken for part of another. Cases with fewer types come first.
    """
    few = _KINDS_PER_OBJECT * (settings.max_changes + settings.steady_objects)
    mixes = itertools.combinations_with_replacement(settings.changes, settings.max_changes)
    ordered = sorted((mix for mix in mixes if len(set(mix)) > 1), key=lambda mix: len(set(mix)))
    cases = _in_every_split(settings, ordered)
    return [case for case in cases if object_kinds(settings, case.sample) <= few]


def _in_every_split(settings: Settings, mixes: Sequence[tuple[str, ...]]) -> list[_Case]:
    """Returns a case for each mix of types, extreme number of objects, and split's colours."""
    indices = [0]
    if settings.held_out:
        indices.append(next(k for k in itertools.count() if planned_split(settings, k) == 2))
    return [
        _Case(count, index, types, None, _PATIENCE)
        for types, count, index in itertools.product(mixes, _extreme_counts(settings), indices)
    ]


def _extreme_counts(settings: Settings) -> list[int]:
    """Returns the most and the fewest objects of a scene, or the one number if they are equal."""
    return list(dict.fromkeys((settings.max_objects, settings.min_objects)))


def _failure_work(settings: Settings, object_count: int, rejection: Rejection) -> float:
    """Returns the estimated cost of a try that failed, in either layout."""
    if settings.layout == "dense" and rejection is not Rejection.IOU:
        return object_count * _DENSE_WORK_PER_OBJECT
    return _work(settings, object_count, rejection)


def _work(settings: Settings, object_count: int, rejection: Rejection) -> float:
    """Returns the estimated cost of one pass that ended in that rejection."""
    work = object_count * _WORK_PER_OBJECT[rejection]
    if rejection is Rejection.ROOM:
        return min(work, 15 * _WORK_PER_OBJECT[rejection] * (settings.extent / 3) ** 2)
    shapes = settings.world.shapes.values()
    mesh_bytes = sum(_MODEL_BYTES if shape.model else len(shape.mesh) for shape in shapes) / len(
        shapes
    )
    work *= math.sqrt(settings.max_changes) * (1 + mesh_bytes / _MESH_BYTES_TO_DOUBLE_WORK)
    return work + _DESCRIBING_WORK * (rejection is Rejection.TWINS)


def _require_visible_shapes(settings: Settings) -> None:
    """Raises UsageError if a shape in some size shows fewer than `min_pixels` even unhidden.

    Such objects would otherwise be missing from the dataset, unnoticed.
    """
    world, camera = settings.world, home_camera(settings)
    color, material = world.values("color")[0], world.values("material")[0]
    kinds = [(name, k) for name, shape in world.shapes.items() for k in range(len(shape.variants))]
    for (shape, variant), size in itertools.product(kinds, world.sizes):
        item = SceneObject(1, shape, size, color, material, (0, 0, 0), 0, world, variant=variant)
        item = replace(item, position=(0, 0, item.lift))
        # A flat model can be edge-on at one angle.
        turned = (
            replace(item, rotation=angle) for angle in (range(3) if item.solid.model else [0])
        )
        seen = (find_visibility([each], camera, settings.judging_size) for each in turned)
        pixels = max(visibility.visible_pixels(1) for visibility in seen)
        if pixels < item.solid.least_pixels(settings.min_pixels):
            raise UsageError(
                f"A {size} {shape} shows {pixels} pixels in the middle of the floor, and would "
                f"hardly ever be drawn. Lower min_pixels ({settings.min_pixels}), or enlarge it."
            )
