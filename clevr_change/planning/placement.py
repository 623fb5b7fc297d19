"""Finds free spots on the floor for objects."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from clevr_change.config.settings import Settings
from clevr_change.core.scene import SceneObject, Vector, directions
from clevr_change.geometry.camera import Camera, Floats
from clevr_change.geometry.meshes import reach

Spot = tuple[float, float]

_SPOTS_PER_TRY = 256
_CLEARANCE = 0.02  # between the circles that hold two objects, so that turned cubes never touch


class Placer:
    """Puts objects on the floor, spaced as the settings ask and in sight of a sample's cameras.

    The margins to the left and to the front go by the directions of the before camera.
    """

    def __init__(self, settings: Settings, cameras: dict[str, Vector]) -> None:
        self.settings = settings
        axes = directions(cameras["before"])
        self._axes = axes["left"][:2], axes["front"][:2]
        self._frustums = {
            view: frustum(position, *settings.judging_size) for view, position in cameras.items()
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
        settings, lift, bound = self.settings, item.lift, math.hypot(reach(item), item.scale)
        # One of the first few spots nearly always does, but a seed's later draws follow them all.
        drawn = rng.uniform(-settings.extent, settings.extent, (_SPOTS_PER_TRY, 2)).round(4)
        # The spots become Python numbers one by one, as they are needed.
        spots = zip(drawn[:, 0].data, drawn[:, 1].data, strict=True)
        planes = [plane for view in views for plane in self._frustums[view]]
        for x, y in self.clear_spots(item, spots, others):
            if away_from and np.hypot(x - away_from[0], y - away_from[1]) < settings.min_move:
                continue
            # A spot wholly outside a picture would fail the visibility test later, at more cost.
            if min([a * x + b * y + (c * lift + d) for a, b, c, d in planes]) > -bound:
                return replace(item, position=(x, y, round(lift, 6)))
        return None

    def put(
        self, item: SceneObject, spot: Vector, others: Sequence[SceneObject]
    ) -> SceneObject | None:
        """Returns the object on the given spot, or None if it is too close to the others there."""
        x, y, _ = spot
        fits = any(self.clear_spots(item, [(x, y)], others))
        return replace(item, position=(x, y, round(item.lift, 6))) if fits else None

    def clear_spots(
        self, item: SceneObject, spots: Iterable[Spot], others: Sequence[SceneObject]
    ) -> Iterator[Spot]:
        """Yields those of the spots where the object is far enough from the others."""
        (left_x, left_y), (front_x, front_y) = self._axes
        scale, radius = item.scale, reach(item)
        gap, margin = self.settings.min_gap, self.settings.direction_margin
        below, taken = -margin, []
        for other in others:
            x, y, _ = other.position
            apart = max(scale + other.scale + gap, radius + reach(other) + _CLEARANCE)
            taken.append((x * left_x + y * left_y, x * front_x + y * front_y, apart * apart))
        for x, y in spots:
            left, front = x * left_x + y * left_y, x * front_x + y * front_y
            for other_left, other_front, least in taken:
                across, along = left - other_left, front - other_front
                in_line = below < across < margin or below < along < margin
                if in_line or across * across + along * along < least:
                    break
            else:
                yield x, y


def frustum(position: Vector, width: int, height: int) -> list[list[float]]:
    """Returns the four planes through the edges of a camera's picture, as (a, b, c, d).

    (a, b, c) is the unit normal that points inwards, and d is the origin's distance from the plane.
    """
    camera = Camera.at(position, width, height)
    planes: list[list[float]] = (
        _frustum_normals(camera.K[0, 0], width, height)
        .dot(np.concatenate([camera.R, camera.t[:, None]], axis=1))
        .tolist()
    )
    return planes


@cache
def _frustum_normals(focal: float, width: int, height: int) -> Floats:
    """Returns the (4, 3) inward unit normals of a picture's edges, in the camera's frame."""
    normals = np.array(
        [[side * focal, 0, width / 2] for side in (-1, 1)]
        + [[0, side * focal, height / 2] for side in (-1, 1)]
    )
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True))
