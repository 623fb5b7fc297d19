"""Finds free spots on the floor for objects."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clevr_change.config.settings import Settings
from clevr_change.core.scene import SceneObject, Vector, directions
from clevr_change.geometry.camera import Camera, Floats
from clevr_change.geometry.meshes import reach
from clevr_change.geometry.silhouette import Mask

_SPOTS_PER_TRY = 256
_CLEARANCE = 0.02  # between the circles that hold two objects, so that turned cubes never touch


class Placer:
    """Puts objects on the floor, spaced as the settings ask and in sight of a sample's cameras.

    The margins to the left and to the front go by the directions of the before camera.
    """

    def __init__(self, settings: Settings, cameras: dict[str, Vector]) -> None:
        self._settings = settings
        axes = directions(cameras["before"])
        self._axes = np.array([axes["left"][:2], axes["front"][:2]]).T
        self._frustums = {
            view: _frustum(Camera.at(position, *settings.judging_size))
            for view, position in cameras.items()
        }

    def place(
        self,
        item: SceneObject,
        others: Sequence[SceneObject],
        views: Sequence[str],
        rng: np.random.Generator,
        away_from: Vector | None = None,
    ) -> SceneObject | None:
        """Returns the object on a random spot clear of the others, or None if none was found.

        The spot is not wholly outside the frame of any of the `views`, and it is at least
        `min_move` from `away_from`.
        """
        settings, scale, radius = self._settings, item.scale, reach(item)
        spots = rng.uniform(-settings.extent, settings.extent, (_SPOTS_PER_TRY, 2)).round(4)
        # A spot wholly outside a picture would fail the visibility test later, at far more cost.
        planes = np.concatenate([self._frustums[view] for view in views])
        inside = planes[:, :2] @ spots.T + (planes[:, 2:3] * item.lift + planes[:, 3:])
        free = (inside > -math.hypot(radius, scale)).all(axis=0)
        free &= self._are_clear(item, spots, others)
        if away_from is not None:
            free &= np.hypot(*(spots - away_from[:2]).T) >= settings.min_move
        if not free.any():
            return None
        x, y = spots[free.argmax()].tolist()
        return replace(item, position=(x, y, round(item.lift, 6)))

    def put(
        self, item: SceneObject, spot: Vector, others: Sequence[SceneObject]
    ) -> SceneObject | None:
        """Returns the object on the given spot, or None if it is too close to the others there."""
        x, y, _ = spot
        fits = self._are_clear(item, np.array([[x, y]]), others)[0]
        return replace(item, position=(x, y, round(item.lift, 6))) if fits else None

    def _are_clear(self, item: SceneObject, spots: Floats, others: Sequence[SceneObject]) -> Mask:
        """Returns (n,) flags for the (n, 2) spots where the object is far enough from others."""
        if not others:
            return np.ones(len(spots), dtype=bool)
        settings, scale, radius = self._settings, item.scale, reach(item)
        apart = [
            max(scale + other.scale + settings.min_gap, radius + reach(other) + _CLEARANCE)
            for other in others
        ]
        taken = np.array([other.position[:2] for other in others]) @ self._axes
        across, along = np.abs((spots @ self._axes).T[:, None, :] - taken.T[:, :, None])
        clear = across**2 + along**2 >= np.square(apart)[:, None]
        clear &= np.minimum(across, along) >= settings.direction_margin
        return np.asarray(clear.all(axis=0))


def _frustum(camera: Camera) -> Floats:
    """Returns the (4, 4) planes through the picture's edges, with unit normals pointing inwards."""
    focal, half_width, half_height = camera.K[0, 0], camera.width / 2, camera.height / 2
    normals = np.array(
        [[side * focal, 0, half_width] for side in (-1, 1)]
        + [[0, side * focal, half_height] for side in (-1, 1)]
    )
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return np.column_stack([normals @ camera.R, normals @ camera.t])
