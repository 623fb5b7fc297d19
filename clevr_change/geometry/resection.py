"""Finds the camera of a CLEVR scene, which stores only where its objects are in the picture."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from clevr_change.core import studio
from clevr_change.core.scene import Vector, vector
from clevr_change.geometry.camera import Camera, Floats

_USUAL_SIZES = ((480, 320), (320, 240))  # of the CLEVR dataset, and of its generator's defaults
_SMALLEST_SIDE = 64  # in a frame of a few pixels, any camera would fit
_PIXELS_PER_DEPTH = 100  # an error of 0.01 in depth counts as one pixel
_EXACT_DEPTH_WEIGHT = 100
_TOLERANCE = 1.2  # pixels: coordinates are rounded, and may count from a pixel's corner or centre
_PULL = 0.02  # towards the studio's camera, which settles what a single object leaves open
_STUDIO = vector(studio.CAMERA["position"])


class Resection(NamedTuple):
    """A camera that aims at the origin, and the size of the picture that it took."""

    position: Vector
    size: tuple[int, int]
    misfits: list[int]
    """The indices of the points that this camera does not put where the scene says they are."""


def find_camera(points: Floats, seen: Floats) -> Resection | None:
    """Returns the camera that shows (n, 3) points at their (n, 3) columns, rows and depths.

    Fewer than half of the points may be out of place, as after editing a scene by hand. It returns
    None if no camera explains the rest.
    """
    for size in _USUAL_SIZES:
        if not _misfits(_STUDIO, size, points, seen):
            return Resection(_STUDIO, size, [])
    found = [_fit(points, seen, size) for size in _USUAL_SIZES]
    if len(points) > 2 and all(each.misfits for each in found):
        free = _fit(points, seen, None)
        if min(free.size) >= _SMALLEST_SIDE:
            found.append(free)
    found.sort(key=lambda fit: (len(fit.misfits), np.abs(np.subtract(fit.position, _STUDIO)).sum()))
    best = found[0]
    return best if 2 * len(best.misfits) < len(points) else None


def _fit(points: Floats, seen: Floats, size: tuple[int, int] | None) -> Resection:
    """Returns the camera that best shows (n, 3) points at the columns, rows and depths `seen`.

    It fits the camera's position by least squares, and the picture's size too if that is None.
    """

    def refine(start: Resection, loss: str, depth_weight: float) -> Resection:
        """Returns the camera after one fit from `start`, without the points that misfit there."""
        used = [k for k in range(len(points)) if k not in start.misfits] or [*range(len(points))]

        def residuals(values: Floats) -> Floats:
            """Returns the weighted errors of a position, followed by a size if that is free."""
            position, (width, height) = vector(values[:3].tolist()), size or values[3:]
            errors = _reprojection_errors(position, (width, height), points[used], seen[used])
            errors[:, 2] *= depth_weight
            return np.concatenate([errors.ravel(), _PULL * (values[:3] - _STUDIO)])

        first = [*start.position, *(() if size else start.size)]
        values = least_squares(residuals, first, loss=loss, x_scale="jac").x
        position = vector(values[:3].round(5).tolist())
        frame = size or (round(values[3]), round(values[4]))
        return Resection(position, frame, _misfits(position, frame, points, seen))

    # The first two fits shrug off misplaced points, and the later ones leave them out.
    rough = refine(Resection(_STUDIO, size or _USUAL_SIZES[0], []), "soft_l1", 1)
    even = refine(refine(rough._replace(misfits=[]), "cauchy", 1), "linear", 1)
    # Depths are usually far more exact than whole pixels, unless someone has rounded them.
    exact = refine(even, "linear", _EXACT_DEPTH_WEIGHT)
    return exact if len(exact.misfits) <= len(even.misfits) else even


def _reprojection_errors(
    position: Vector, size: tuple[float, float], points: Floats, seen: Floats
) -> Floats:
    """Returns the (n, 3) errors in column, row and depth with which a camera shows the points.

    All are in pixels, which CLEVR counts from the picture's corner.
    """
    across, depth = Camera.at(position, 1, 1).project(points)
    pixels = across * size[0] + np.divide(size, 2)
    return np.column_stack([pixels - seen[:, :2], (depth - seen[:, 2]) * _PIXELS_PER_DEPTH])


def _misfits(position: Vector, size: tuple[int, int], points: Floats, seen: Floats) -> list[int]:
    """Returns the indices of the points that the camera shows too far from where they were seen."""
    worst = np.abs(_reprojection_errors(position, size, points, seen)).max(axis=1)
    return [int(k) for k in np.flatnonzero(~(worst <= _TOLERANCE))]
