"""Works out which object each pixel shows, and the boxes and IoU that follow from that."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from clevr_change.core.record import Box as Box
from clevr_change.core.scene import SceneObject, Vector
from clevr_change.geometry.camera import Camera
from clevr_change.geometry.meshes import reach
from clevr_change.geometry.silhouette import Silhouette, silhouette

Ids = NDArray[np.uint8]

_camera = lru_cache(maxsize=16)(Camera.at)


@lru_cache(maxsize=128)
def _cached_silhouette(item: SceneObject, camera: Vector, size: tuple[int, int]) -> Silhouette:
    """Returns the object's silhouette from that camera position, reusing recent results."""
    return silhouette(item, _camera(camera, *size))


@dataclass(frozen=True)
class Visibility:
    """What one picture shows: each object's silhouette, and the object in front at each pixel."""

    silhouettes: dict[int, Silhouette]
    """By object id."""
    ids: Ids
    """(height, width): the id of the object at each pixel's centre; 0 is the floor."""

    def visible_pixels(self, object_id: int) -> int:
        """Returns the number of pixels that show the object."""
        return int(np.count_nonzero(self.ids[self.silhouettes[object_id].window] == object_id))

    def visible_share(self, object_id: int) -> float:
        """Returns the share of the object that neither others nor the frame hide, rounded down."""
        whole = max(self.silhouettes[object_id].area, 1)
        return min(1000 * self.visible_pixels(object_id) // whole, 1000) / 1000

    def shows_well(self, object_id: int, min_visibility: float) -> bool:
        """Tells whether the object is wholly in the frame, with at least that share unhidden."""
        outline = self.silhouettes[object_id]
        whole = int(np.count_nonzero(outline.covered))
        return outline.in_frame and self.visible_pixels(object_id) >= min_visibility * whole

    def visible_box(self, object_id: int) -> Box | None:
        """Returns the box around the pixels that show the object, or None if there are none."""
        window = self.silhouettes[object_id].window
        return box_of(self.ids[window] == object_id, window[1].start, window[0].start)

    def whole_box(self, object_id: int) -> Box:
        """Returns the box around the object's silhouette within the frame, hidden or not.

        If the silhouette covers no pixel's centre, the box is the one pixel nearest to it.
        """
        outline = self.silhouettes[object_id]
        if box := box_of(outline.covered, outline.window[1].start, outline.window[0].start):
            return box
        left, top, right, bottom = outline.extent
        height, width = self.ids.shape
        x, y = round((left + right) / 2), round((top + bottom) / 2)
        return min(max(x, 0), width - 1), min(max(y, 0), height - 1), 1, 1


def find_visibility(
    objects: Iterable[SceneObject], camera: Vector, size: tuple[int, int]
) -> Visibility:
    """Returns what a camera at that position sees of the objects, in a (width, height) picture.

    Recent results are shared between callers, so their `ids` are read-only.
    """
    return _paint(tuple(objects), camera, size)


@lru_cache(maxsize=8)
def _paint(objects: tuple[SceneObject, ...], camera: Vector, size: tuple[int, int]) -> Visibility:
    """Returns the objects' visibility, by painting their ids from back to front.

    Objects stand in circles that do not overlap. The radical axis of two such circles separates
    them, so the one whose circle has the lower power at the camera is in front, on every ray.
    """

    def power(item: SceneObject) -> float:
        """Returns the power of the camera's point on the floor to the object's circle."""
        return math.dist(item.position[:2], camera[:2]) ** 2 - reach(item) ** 2

    ids = np.zeros(size[::-1], dtype=np.uint8)
    silhouettes = {}
    for item in sorted(objects, key=power, reverse=True):
        silhouettes[item.id] = outline = _cached_silhouette(item, camera, size)
        np.copyto(ids[outline.window], np.uint8(item.id), where=outline.covered)
    ids.flags.writeable = False
    return Visibility(silhouettes, ids)


def box_of(mask: NDArray[np.bool_], x: int = 0, y: int = 0) -> Box | None:
    """Returns the tight box of a mask whose top left pixel is at (x, y), or None if it is empty."""
    rows, columns = mask.any(axis=1).nonzero()[0], mask.any(axis=0).nonzero()[0]
    if not len(rows):
        return None
    left, top = int(columns[0]), int(rows[0])
    return x + left, y + top, int(columns[-1]) - left + 1, int(rows[-1]) - top + 1


def mean_iou(first: Visibility, second: Visibility, object_ids: Iterable[int]) -> float:
    """Returns the mean IoU of those objects' unclipped boxes between two views.

    This is the paper's measure of difficulty: the lower it is, the more the viewpoint has changed.
    """
    ratios = []
    for object_id in object_ids:
        a, b = first.silhouettes[object_id].extent, second.silhouettes[object_id].extent
        width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
        shared = max(width, 0) * max(height, 0)
        union = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared
        ratios.append(shared / union if shared else 0.0)
    return round(float(sum(ratios)) / len(ratios), 6)
