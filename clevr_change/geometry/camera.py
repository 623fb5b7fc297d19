"""The pinhole camera, in OpenCV's convention: x right, y down, pixel centres at whole numbers."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clevr_change.core import studio
from clevr_change.core.scene import Vector

Floats = NDArray[np.float64]

NEAR = 0.1
"""Nothing closer to the camera than this is drawn."""


def aim_at_origin(position: Vector) -> Floats:
    """Returns the (3, 3) rotation of an upright camera at `position` that faces the origin.

    Its rows are the camera's right, down and forward directions in world coordinates.
    """
    x, y, z = position
    flat, full = math.hypot(x, y), math.hypot(x, y, z)
    cos, sin = (x / flat, y / flat) if flat else (0.0, -1.0)
    return np.array(
        [
            [-sin, cos, 0.0],
            [cos * z / full, sin * z / full, -flat / full],
            [-x / full, -y / full, -z / full],
        ]
    )


@dataclass(frozen=True)
class Camera:
    """A pinhole camera that aims at the origin, with the size of its picture in pixels."""

    position: Vector
    width: int
    height: int
    K: Floats
    """The (3, 3) intrinsic matrix."""
    R: Floats
    """The (3, 3) rotation from world to camera coordinates."""
    t: Floats
    """The (3,) translation that follows the rotation."""

    @classmethod
    def at(cls, position: Vector, width: int, height: int) -> "Camera":
        """Returns the camera with the studio's lens at that position, for that picture size."""
        focal_px = width * studio.CAMERA["lens_mm"] / studio.CAMERA["sensor_width_mm"]
        intrinsics = np.array(
            [[focal_px, 0.0, (width - 1) / 2], [0.0, focal_px, (height - 1) / 2], [0.0, 0.0, 1.0]]
        )
        translation = np.array([0.0, 0.0, math.hypot(*position)])
        return cls(position, width, height, intrinsics, aim_at_origin(position), translation)

    def project(self, points: Floats) -> tuple[Floats, Floats]:
        """Returns the (n, 2) pixel positions and (n,) planar depths of (n, 3) world points."""
        seen = (points @ self.R.T + self.t) @ self.K.T
        depth = seen[:, 2]
        return seen[:, :2] / np.maximum(depth, NEAR)[:, None], depth
