"""An object's outline in the picture, and the pixels inside it."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from clevr_change.core.scene import SceneObject, Vector
from clevr_change.core.world import Shape
from clevr_change.geometry import floor
from clevr_change.geometry.camera import NEAR, Camera, Floats
from clevr_change.geometry.meshes import Ints, unit_mesh

Mask = NDArray[np.bool_]
Extent = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""

_LARGEST_FILL = 1000  # pixels each way: an object right before the camera is measured more coarsely


@dataclass(frozen=True)
class Silhouette:
    """The outline of one object in a picture and the pixels inside it, as if nothing hid it."""

    extent: Extent
    """The tight box around the outline, not clipped to the frame."""
    in_frame: bool
    """Whether all of the outline lies inside the frame."""
    window: tuple[slice, slice]
    """The rows and columns of the picture that `covered` stands for."""
    covered: Mask
    """The pixels whose centres lie inside the outline."""
    outline: Floats
    """(2n, 2) pixel positions. Edge k runs from point 2k to 2k + 1."""

    @cached_property
    def area(self) -> int:
        """The number of pixels inside the outline, with those that the frame cuts off."""
        if self.in_frame or not len(self.outline):
            return int(np.count_nonzero(self.covered))
        corner = np.floor(self.extent[:2])
        step = math.ceil(float((self.outline - corner).max()) / _LARGEST_FILL)
        x, y = (self.outline - corner).T / step
        covered = _fill_outline(x, y, int(y.max()) + 1, int(x.max()) + 1)
        return int(np.count_nonzero(covered)) * step * step


@cache
def _topology(shape: Shape) -> tuple[Floats, Ints, Ints]:
    """Returns the (f, 4) face planes, (e, 2) edges and (2, e) edge faces of a shape's unit mesh.

    Of an edge's two faces, the first runs along the edge and the second against it.
    """
    mesh = unit_mesh(shape)
    a, b, c = mesh.vertices[mesh.triangles.T]
    normals = np.cross(b - a, c - a)
    planes = np.column_stack([normals, -(normals * a).sum(axis=1)])
    face_of = {
        (corners[k - 1], corners[k]): face
        for face, corners in enumerate(mesh.triangles.tolist())
        for k in range(3)
    }
    edges = [edge for edge in face_of if edge[0] < edge[1]]
    faces = [[face_of[edge] for edge in edges], [face_of[edge[::-1]] for edge in edges]]
    return planes, np.array(edges), np.array(faces)


def _contour_segments(item: SceneObject, viewpoint: Vector) -> Floats:
    """Returns the object's contour from a viewpoint, as (n, 2, 3) directed segments in the world.

    They enclose the surface that faces the viewpoint and is above the floor. The floor rises a
    little towards the backdrop, and cuts off the foot of an object there.
    """
    mesh, (planes, edges, faces) = unit_mesh(item.solid), _topology(item.solid)
    cos, sin, scale = math.cos(item.rotation), math.sin(item.rotation), item.scale
    turn = np.array([[cos, sin, 0.0], [-sin, cos, 0.0], [0.0, 0.0, 1.0]])
    facing = planes @ (*(turn @ np.subtract(viewpoint, item.position) / scale), 1.0) > 0
    points = mesh.vertices @ (turn * scale) + item.position
    heights = points[:, 2] - (0 if item.world.flat_floor else floor.height_at(points))
    above = heights > 0

    def at_floor(ends: Ints) -> Floats:
        """Returns the (n, 3) points where (n, 2) edges of the mesh pass through the floor."""
        (start, end), (first, second) = points.take(ends.T, 0), heights.take(ends.T)[..., None]
        return np.asarray(start + (end - start) * first / (first - second))

    along, against = facing.take(faces)
    between = np.flatnonzero(along != against)
    contour = np.where(along[between, None], edges[between], edges[between, ::-1])
    contour = contour[above[contour].any(axis=1)]
    segments = points[contour]
    number, side = np.nonzero(~above[contour])
    segments[number, side] = at_floor(contour[number])

    # A triangle that the floor cuts has one edge that goes down through it, and one that comes up.
    a, b, c = above.take(mesh.triangles).T
    corners = mesh.triangles.compress(facing & ((a != b) | (b != c)), axis=0)
    sides = corners[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)
    starts_above, ends_above = above[sides.T]
    cuts = [at_floor(sides[starts_above > ends_above]), at_floor(sides[starts_above < ends_above])]
    return np.concatenate([segments, np.stack(cuts, axis=1)])


def silhouette(item: SceneObject, camera: Camera) -> Silhouette:
    """Returns the object's silhouette, which is empty if the object reaches behind the camera."""
    pixels, depth = camera.project(_contour_segments(item, camera.position).reshape(-1, 3))
    if not len(depth) or depth.min() <= NEAR:  # it reaches behind the camera: no outline
        return Silhouette((0, 0, 0, 0), False, np.s_[:0, :0], np.zeros((0, 0), bool), pixels[:0])

    x, y = pixels.T
    left, top, right, bottom = extent = (x.min(), y.min(), x.max(), y.max())
    in_frame = min(left, top) >= -0.5 and max(right - camera.width, bottom - camera.height) <= -0.5
    rows = _pixel_range(top, bottom, camera.height)
    columns = _pixel_range(left, right, camera.width)
    covered = _fill_outline(x - columns.start, y - rows.start, len(rows), len(columns))
    window = np.s_[rows.start : rows.stop, columns.start : columns.stop]
    return Silhouette(extent, bool(in_frame), window, covered, pixels)


def _pixel_range(low: float, high: float, limit: int) -> range:
    """Returns the pixel centres from `low` up to `high`, clipped to a frame of `limit` pixels."""
    return range(min(max(math.ceil(low), 0), limit), min(max(math.ceil(high), 0), limit))


def _fill_outline(x: Floats, y: Floats, height: int, width: int) -> Mask:
    """Returns the (height, width) mask of the pixel centres inside an outline.

    Edge k runs from point 2k to 2k + 1. Inside means that the winding number is not zero.
    """
    x0, x1, y0, y1 = x[::2], x[1::2], y[::2], y[1::2]
    rows = np.arange(height)[:, None]
    row, edge = np.divmod(np.flatnonzero((y0 <= rows) != (y1 <= rows)), len(y0))
    x0, x1, y0, y1 = x0[edge], x1[edge], y0[edge], y1[edge]
    crossing = np.ceil(x0 + (row - y0) * (x1 - x0) / (y1 - y0)).clip(0, width).astype(np.int64)
    winding = np.zeros((height, width + 1), dtype=np.int8)
    np.add.at(winding, (row, crossing), np.where(y1 > y0, 1, -1).astype(np.int8))
    covered: Mask = winding.cumsum(axis=1, dtype=np.int8)[:, :-1] != 0
    return covered
