"""Finds a camera, within the jitter, from which the objects' boxes overlap by a wanted amount."""

import numpy as np

from clevr_change.config.settings import Settings
from clevr_change.core.scene import Scene, Vector, vector
from clevr_change.geometry.camera import Camera, Floats
from clevr_change.geometry.meshes import reach
from clevr_change.geometry.visibility import find_visibility, mean_iou
from clevr_change.planning.proposals import Objects
from clevr_change.planning.schedule import IouGoal

_DIRECTIONS = 200
_STEPS = 8
_NEAR_ENOUGH = 0.004
_ESTIMATE_ERROR = 0.03
_SHORTFALL = 0.02  # by which the longest shift may miss the aim


def draw_camera_for_iou(
    goal: IouGoal, before: Scene, settings: Settings, rng: np.random.Generator
) -> Vector | None:
    """Returns a random camera position that has the goal's IoU with the before view, or None.

    It draws a direction in which the longest allowed shift goes far enough, and shortens the shift.
    """
    shifts = rng.uniform(-1, 1, (_DIRECTIONS, 3))
    shifts *= settings.camera_jitter / np.abs(shifts).max(axis=1, keepdims=True)
    positions = np.concatenate([[before.camera], before.camera + shifts])
    centres, halves = _rough_boxes(positions, before.objects, settings)
    in_view = (np.abs(centres[1:]) < np.divide(settings.judging_size, 2)).all(axis=(1, 2))
    # With a short shift, it does not matter what the longest one would have lost from view.
    estimates = _estimate_ious(centres, halves)
    estimates[~in_view & (estimates > goal.aim - 0.15)] = np.inf
    if estimates.min() > goal.high + _ESTIMATE_ERROR:
        return None
    far_enough = estimates <= max(goal.aim - _ESTIMATE_ERROR, estimates.min())
    return _search_shift(goal, before, shifts[far_enough.argmax()], before.objects, settings, 1.0)


def refit_camera(
    goal: IouGoal, before: Scene, camera: Vector, steady: Objects, settings: Settings
) -> Vector | None:
    """Returns the camera moved along its shift from the before camera until it meets the goal.

    The IoU of all objects and that of the unchanged (`steady`) ones both have to meet it, or the
    result is None. A distractor's IoU is over all objects, and a change's over the steady ones.
    Fitting each camera to its own would let the length of a shift tell the two apart.
    """
    shift = np.subtract(camera, before.camera)
    longest = shift * settings.camera_jitter / (np.abs(shift).max() or 1)
    return _search_shift(goal, before, longest, steady, settings, _SHORTFALL)


def _rough_boxes(positions: Floats, objects: Objects, settings: Settings) -> tuple[Floats, Floats]:
    """Returns squares that approximate the objects' boxes from each of (c, 3) camera positions.

    They are (c, objects, 2) centres, in pixels from the middle of the picture, and (c, objects, 1)
    half sides.
    """
    forward = -positions / np.linalg.norm(positions, axis=1, keepdims=True)
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right, axis=1, keepdims=True)
    axes = np.stack([right, np.cross(forward, right), forward], axis=1)
    points = np.array([item.position for item in objects]) - positions[:, None]
    seen = np.einsum("cij,coj->coi", axes, points)
    zoom = Camera.at(vector(positions[0].tolist()), *settings.judging_size).K[0, 0] / seen[..., 2:]
    return seen[..., :2] * zoom, np.array([[reach(item)] for item in objects]) * zoom


def _estimate_ious(centres: Floats, halves: Floats) -> Floats:
    """Returns, for each camera but the first, the mean IoU of its rough boxes with the first's."""
    low, high = centres - halves, centres + halves
    shared = (np.minimum(high[0], high[1:]) - np.maximum(low[0], low[1:])).clip(0).prod(axis=2)
    areas = 4 * halves[..., 0] ** 2
    return np.asarray((shared / (areas[0] + areas[1:] - shared)).mean(axis=1))


def _search_shift(
    goal: IouGoal, before: Scene, shift: Floats, steady: Objects, settings: Settings, slack: float
) -> Vector | None:
    """Returns the point along `shift` from the before camera that meets the IoU goal, or None.

    The IoU of all objects and that of the `steady` ones both have to meet it. If even the whole
    shift leaves the IoU above the aim, it may be above by `slack`. The search is by false position
    on the logarithm of the IoU, which falls about evenly along the shift.
    """
    objects, length = before.objects, 1.0
    first = find_visibility(objects, before.camera, settings.judging_size)
    near, far = (0.0, 0.0), (1.0, 0.0)
    for step in range(_STEPS):
        camera = vector((before.camera + length * shift).round(5).tolist())
        visibility = find_visibility(objects, camera, settings.judging_size)
        ious = [mean_iou(first, visibility, [o.id for o in group]) for group in (objects, steady)]
        low, high = sorted(ious)
        iou, room = (low + high) / 2, (high - low) / 2 + _NEAR_ENOUGH
        aim = min(max(goal.aim, goal.low + room), goal.high - room)
        cannot_go_further = not step and iou > aim
        near_enough = iou <= aim + slack if cannot_go_further else abs(iou - aim) < _NEAR_ENOUGH
        if near_enough and goal.low <= low and high <= goal.high:
            return camera
        if cannot_go_further or near_enough:
            break
        wanted, point = np.log(max(aim, 1e-3)), (length, float(np.log(max(iou, 1e-4))))
        near, far = (point, far) if step and point[1] > wanted else (near, point)
        length = near[0] + (far[0] - near[0]) * (wanted - near[1]) / (far[1] - near[1] or -1)
        length = min(max(length, 0.0), 1.0)
    return None
