"""Finds a camera, within the jitter, from which the objects' boxes overlap by a wanted amount."""

from collections.abc import Sequence

import numpy as np

from clevr_change.geometry.camera import Camera, Floats
from clevr_change.geometry.meshes import reach
from clevr_change.geometry.sight import look, mean_iou
from clevr_change.scene import SceneObject, Vector, vector
from clevr_change.schedule import IouGoal
from clevr_change.settings import Settings

_DIRECTIONS = 200
_STEPS = 8
_NEAR_ENOUGH = 0.004
_ESTIMATE_ERROR = 0.03


def camera_for(
    goal: IouGoal,
    before: Vector,
    steady: Sequence[SceneObject],
    shown: Sequence[SceneObject],
    settings: Settings,
    rng: np.random.Generator,
) -> Vector | None:
    """The IoU is that of the `steady` objects, and all that are `shown` have to stay in view.

    It draws a direction whose longest shift goes far enough, and then shortens that shift.
    """
    shifts = rng.uniform(-1, 1, (_DIRECTIONS, 3))
    shifts *= settings.camera_jitter / np.abs(shifts).max(axis=1, keepdims=True)
    positions = np.concatenate([[before], before + shifts])
    centres, _ = _boxes(positions, shown, settings)
    in_view = (np.abs(centres[1:]) < np.divide(settings.judging_size, 2)).all(axis=(1, 2))
    # With a short shift, it does not matter what the longest one would have lost from view.
    estimates = _estimates(*_boxes(positions, steady, settings))
    estimates[~in_view & (estimates > goal.aim - 0.15)] = np.inf
    if estimates.min() > goal.high + _ESTIMATE_ERROR:
        return None
    far_enough = estimates <= max(goal.aim - _ESTIMATE_ERROR, estimates.min())
    return _shortened(goal, before, shifts[far_enough.argmax()], steady, settings)


def _boxes(
    positions: Floats, objects: Sequence[SceneObject], settings: Settings
) -> tuple[Floats, Floats]:
    """Squares that stand for the objects: (cameras, objects, 2) centres, and half their sides."""
    forward = -positions / np.linalg.norm(positions, axis=1, keepdims=True)
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right, axis=1, keepdims=True)
    axes = np.stack([right, np.cross(forward, right), forward], axis=1)
    points = np.array([item.position for item in objects]) - positions[:, None]
    seen = np.einsum("cij,coj->coi", axes, points)
    zoom = Camera.at(vector(positions[0].tolist()), *settings.judging_size).K[0, 0] / seen[..., 2:]
    return seen[..., :2] * zoom, np.array([[reach(item)] for item in objects]) * zoom


def _estimates(centres: Floats, halves: Floats) -> Floats:
    """The mean IoU of each later camera's squares with the first one's."""
    low, high = centres - halves, centres + halves
    shared = (np.minimum(high[0], high[1:]) - np.maximum(low[0], low[1:])).clip(0).prod(axis=2)
    areas = 4 * halves[..., 0] ** 2
    return np.asarray((shared / (areas[0] + areas[1:] - shared)).mean(axis=1))


def _shortened(
    goal: IouGoal, before: Vector, shift: Floats, steady: Sequence[SceneObject], settings: Settings
) -> Vector | None:
    """False position, on the logarithm of the IoU, which falls about evenly along the shift."""
    size, ids = settings.judging_size, [item.id for item in steady]
    first, length = look(steady, before, size), 1.0
    near, far = (0.0, 0.0), (1.0, 0.0)
    wanted = np.log(max(goal.aim, 1e-3))
    for step in range(_STEPS):
        camera = vector((before + length * shift).round(5).tolist())
        iou = mean_iou(first, look(steady, camera, size), ids)
        cannot_go_further = not step and iou > goal.aim
        if cannot_go_further or abs(iou - goal.aim) < _NEAR_ENOUGH:
            if goal.low <= iou <= goal.high:
                return camera
            if cannot_go_further:
                break
        point = length, float(np.log(max(iou, 1e-4)))
        near, far = (point, far) if point[1] > wanted else (near, point)
        length = near[0] + (far[0] - near[0]) * (wanted - near[1]) / (far[1] - near[1] or -1)
        length = min(max(length, 0.0), 1.0)
    return None
