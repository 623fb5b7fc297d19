"""Builds a dense scene one object at a time, so that all of them show in every view.

An object that changes is placed by the same rules as all the others, so that nothing in one
picture marks it out.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from clevr_change.config.layouts import DENSE_VISIBILITY
from clevr_change.config.settings import Settings
from clevr_change.core.scene import VIEWS, SceneObject, Vector, vector
from clevr_change.core.world import Shape
from clevr_change.geometry.camera import aim_at_origin
from clevr_change.geometry.meshes import reach, unit_mesh
from clevr_change.geometry.visibility import Visibility, find_visibility
from clevr_change.planning.placement import Placer, Spot, frustum

_FRAME_MARGIN = 0.05  # scene units, between an object and the edge of a picture
_MOST_OVERLAP = 0.33  # of the box of the farther of two objects
_SEARCHES = 4  # for a free spot, before another object has to make way
_REPAIRS = 40  # objects that may be placed a second time, in one scene


class _Box(NamedTuple):
    """Roughly where a camera sees an object, on a picture plane at a depth of 1."""

    x: float
    y: float
    half_width: float
    half_height: float
    depth: float


class _View:
    """One camera, with quick tests of whether it shows an object."""

    def __init__(self, position: Vector, size: tuple[int, int]) -> None:
        self._planes = frustum(position, *size)
        self._axes: list[list[float]] = aim_at_origin(position).tolist()
        self._distance = math.hypot(*position)
        self._elevation = round(math.degrees(math.asin(position[2] / self._distance)))

    def frames(self, x: float, y: float, radius: float, lift: float) -> bool:
        """Tells whether an upright cylinder on that spot, `2 * lift` high, is wholly in frame."""
        return all(
            a * x + b * y + c * lift + d > radius * math.hypot(a, b) + abs(c) * lift + _FRAME_MARGIN
            for a, b, c, d in self._planes
        )

    def box(self, item: SceneObject, x: float, y: float) -> _Box:
        """Returns the box of the object if it stood on that spot."""
        lift = item.lift
        right, down, ahead = [a * x + b * y + c * lift for a, b, c in self._axes]
        depth = ahead + self._distance
        half_height = item.scale * _unit_half_height(item.solid, self._elevation)
        return _Box(right / depth, down / depth, reach(item) / depth, half_height / depth, depth)


class DensePlacer(Placer):
    """Puts objects where every camera has them wholly in frame, and they hide little of others."""

    def __init__(self, settings: Settings, cameras: dict[str, Vector]) -> None:
        super().__init__(settings, cameras)
        self._cameras = list(dict.fromkeys(cameras[view] for view in VIEWS))
        positions = list(self._cameras)
        if settings.iou:  # the cameras may yet be moved, as far as the jitter goes
            shifts = [np.subtract(position, positions[0]) for position in positions[1:]]
            longest = [shift * settings.camera_jitter / np.abs(shift).max() for shift in shifts]
            positions += [vector((positions[0] + shift).tolist()) for shift in longest]
        self._views = [_View(position, settings.judging_size) for position in positions]
        self._boxes: dict[SceneObject, list[_Box]] = {}

    def arrange(
        self, items: Iterable[SceneObject], rng: np.random.Generator
    ) -> tuple[SceneObject, ...] | None:
        """Returns the objects placed, in the order of their ids, or None if the floor is too small.

        Where an object finds no room, a random other one makes way. One that turns out to be too
        hidden is lifted too. Both are placed again, and all the others stay where they are. If that
        does not mend the scene, it comes back with such an object, for the caller to reject.
        """
        self._boxes.clear()
        waiting, placed, whole = list(items), list[SceneObject](), None
        for _ in range(len(waiting) + _REPAIRS):
            searches = (self.place(waiting[0], placed, VIEWS, rng) for _ in range(_SEARCHES))
            if item := next(filter(None, searches), None):
                placed.append(item)
                del waiting[0]
            elif placed:
                waiting.append(placed.pop(int(rng.integers(len(placed)))))
            else:
                return None
            if not waiting:
                placed = placed if whole else self._stirred(placed, rng)
                whole = tuple(sorted(placed, key=lambda each: each.id))
                if not (waiting := self._too_hidden(whole)):
                    break
                placed = [each for each in placed if each not in waiting]
        return whole

    def _stirred(self, objects: list[SceneObject], rng: np.random.Generator) -> list[SceneObject]:
        """Returns the objects after each in turn has been placed anew among all the others.

        The first to be placed had the floor to themselves, and would stand freer than an object
        that a change adds or moves. One that finds no spot keeps its own.
        """
        for _ in range(len(objects)):
            item, *others = objects
            objects = [*others, self.place(item, others, VIEWS, rng) or item]
        return objects

    def _too_hidden(self, objects: Sequence[SceneObject]) -> list[SceneObject]:
        """Returns the objects of which some camera sees too little, by their true outlines."""
        settings = self.settings
        seen = [find_visibility(objects, camera, settings.judging_size) for camera in self._cameras]
        return [o for o in objects if not all(shows_enough(v, o, settings) for v in seen)]

    def clear_spots(
        self, item: SceneObject, spots: Iterable[Spot], others: Sequence[SceneObject]
    ) -> Iterator[Spot]:
        """Yields those of the spots that are clear of the others on the floor and in every view."""
        radius, lift = reach(item), item.lift
        for x, y in super().clear_spots(item, spots, others):
            if all(view.frames(x, y, radius, lift) for view in self._views):
                boxes = [view.box(item, x, y) for view in self._views]
                if not any(_overlap_much(boxes, self._boxes_of(other)) for other in others):
                    yield x, y

    def _boxes_of(self, item: SceneObject) -> list[_Box]:
        """Returns the box of a placed object in each view."""
        if (boxes := self._boxes.get(item)) is None:
            boxes = self._boxes[item] = [view.box(item, *item.position[:2]) for view in self._views]
        return boxes


def shows_enough(visibility: Visibility, item: SceneObject, settings: Settings) -> bool:
    """Tells whether a picture shows as much of an object as the settings ask of every object."""
    if visibility.visible_pixels(item.id) < item.solid.least_pixels(settings.min_pixels):
        return False
    return settings.layout != "dense" or visibility.shows_well(item.id, DENSE_VISIBILITY)


def _overlap_much(ones: Sequence[_Box], others: Sequence[_Box]) -> bool:
    """Tells whether, in any view, the nearer of two objects' boxes covers much of the other."""
    for a, b in zip(ones, others, strict=True):
        if (width := a.half_width + b.half_width - abs(a.x - b.x)) <= 0:
            continue
        if (height := a.half_height + b.half_height - abs(a.y - b.y)) <= 0:
            continue
        width = min(width, 2 * a.half_width, 2 * b.half_width)
        height = min(height, 2 * a.half_height, 2 * b.half_height)
        far = a if a.depth > b.depth else b
        if width * height > _MOST_OVERLAP * 4 * far.half_width * far.half_height:
            return True
    return False


@cache
def _unit_half_height(shape: Shape, elevation: int) -> float:
    """Returns how far from its centre a unit shape reaches up or down in a picture, however it is
    turned, for a camera that many degrees above the floor.
    """
    (x, y, z), angle = unit_mesh(shape).vertices.T, math.radians(elevation)
    return float((np.hypot(x, y) * math.sin(angle) + np.abs(z) * math.cos(angle)).max())
