"""Computes optical flow and occlusion between two pictures from their depth."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clevr_change.core.scene import Scene, SceneObject
from clevr_change.geometry.camera import NEAR, Camera, Floats
from clevr_change.geometry.silhouette import Mask
from clevr_change.geometry.visibility import Ids

_SAME_SURFACE_PX = 2.0


class Surface(NamedTuple):
    """A scene with the object id, depth and normal that each pixel of its picture shows."""

    scene: Scene
    ids: Ids
    depth: NDArray[np.float32]
    """(height, width), along the camera's axis."""
    normal: NDArray[np.float32]
    """(height, width, 3), in world coordinates."""

    @property
    def camera(self) -> Camera:
        """The camera that took the picture."""
        return Camera.at(self.scene.camera, *self.depth.shape[::-1])

    def points(self) -> Floats:
        """Returns the (height, width, 3) world position of the point that each pixel shows."""
        camera, (rows, columns) = self.camera, np.indices(self.depth.shape)
        rays = np.stack([columns, rows, np.ones_like(rows)], axis=-1) @ np.linalg.inv(camera.K).T
        return np.asarray((rays * self.depth[..., None] - camera.t) @ camera.R)


def _turn(old: SceneObject, new: SceneObject) -> Floats:
    """Returns the (3, 3) matrix of an object's turn about the vertical between two scenes."""
    cos, sin = math.cos(new.rotation - old.rotation), math.sin(new.rotation - old.rotation)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def correspondence(source: Surface, target: Surface) -> tuple[NDArray[np.float32], Mask]:
    """Returns the optical flow from `source` to `target`, and its occlusion mask.

    The flow is (height, width, 2), in pixels along x and y. The (height, width) mask is True for
    the source's pixels whose point the target does not show. A point goes with its object, as
    that moves, turns or changes size.
    """
    height, width = source.depth.shape
    points, camera = source.points(), target.camera
    normal, later = source.normal.copy(), {item.id: item for item in target.scene.objects}
    for old in source.scene.objects:
        new, shown = later.get(old.id, old), source.ids == old.id
        if (new.rotation, new.scale) != (old.rotation, old.scale):
            turn = _turn(old, new)
            arms = (points[shown] - old.position) @ turn.T * (new.scale / old.scale)
            points[shown], normal[shown] = old.position + arms, normal[shown] @ turn.T
        points[shown] += np.subtract(new.position, old.position)
    pixels, depth = camera.project(points.reshape(-1, 3))
    pixels, depth = pixels.reshape(height, width, 2), depth.reshape(height, width)

    nearest = np.rint(pixels).clip(0, (width - 1, height - 1)).astype(np.int64)
    there = nearest[..., 1], nearest[..., 0]
    in_frame = (np.abs(pixels - nearest) <= 0.5).all(axis=-1) & (depth > NEAR)
    facing = ((camera.position - points) * normal).sum(axis=-1) > 0
    # Distance from the tangent plane, since depth itself changes fast across a slanted surface.
    apart = np.abs(((points - target.points()[there]) * target.normal[there]).sum(axis=-1))
    same = (target.ids[there] == source.ids) & (apart < _SAME_SURFACE_PX * depth / camera.K[0, 0])
    flow = pixels - np.indices((height, width))[::-1].transpose(1, 2, 0)
    return flow.astype(np.float32), ~(in_frame & facing & same)
