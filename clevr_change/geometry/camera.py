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
    """(3, 3) rows: right, down and forward of an upright viewer who faces the origin."""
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
    position: Vector
    width: int
    height: int
    K: Floats
    R: Floats
    t: Floats

    @classmethod
    def at(cls, position: Vector, width: int, height: int) -> "Camera":
        focal_px = width * studio.CAMERA["lens_mm"] / studio.CAMERA["sensor_width_mm"]
        intrinsics = np.array(
            [[focal_px, 0.0, (width - 1) / 2], [0.0, focal_px, (height - 1) / 2], [0.0, 0.0, 1.0]]
        )
        translation = np.array([0.0, 0.0, math.hypot(*position)])
        return cls(position, width, height, intrinsics, aim_at_origin(position), translation)

    def project(self, points: Floats) -> tuple[Floats, Floats]:
        """(n, 3) world points to (n, 2) pixel positions and (n,) planar depths."""
        seen = (points @ self.R.T + self.t) @ self.K.T
        depth = seen[:, 2]
        return seen[:, :2] / np.maximum(depth, NEAR)[:, None], depth
