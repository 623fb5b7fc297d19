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
    extent: Extent
    """Tight, and not clipped to the frame."""
    in_frame: bool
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
        return int(np.count_nonzero(_fill(x, y, int(y.max()) + 1, int(x.max()) + 1))) * step * step


@cache
def _edges(shape: Shape) -> tuple[Floats, Ints, Ints]:
    """(f, 4) face planes, (e, 2) edges, and (2, e) faces: the one that runs along each edge,
    then the one that runs against it."""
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


def _boundary(item: SceneObject, viewpoint: Vector) -> Floats:
    """(n, 2, 3) directed segments around the surface that faces the camera and is above the floor.

    The floor rises a little towards the backdrop, and cuts off the foot of an object there.
    """
    mesh, (planes, edges, faces) = unit_mesh(item.solid), _edges(item.solid)
    cos, sin, scale = math.cos(item.rotation), math.sin(item.rotation), item.scale
    turn = np.array([[cos, sin, 0.0], [-sin, cos, 0.0], [0.0, 0.0, 1.0]])
    facing = planes @ (*(turn @ np.subtract(viewpoint, item.position) / scale), 1.0) > 0
    points = mesh.vertices @ (turn * scale) + item.position
    heights = points[:, 2] - (0 if item.world.flat_floor else floor.height_at(points))
    above = heights > 0

    def at_floor(ends: Ints) -> Floats:
        """Where (n, 2) edges with one end on each side pass through it."""
        (start, end), (first, second) = points[ends.T], heights[ends.T, None]
        return np.asarray(start + (end - start) * first / (first - second))

    along = facing[faces[0]]
    between = np.flatnonzero(along != facing[faces[1]])
    contour = np.where(along[between, None], edges[between], edges[between, ::-1])
    contour = contour[above[contour].any(axis=1)]
    segments = points[contour]
    number, side = np.nonzero(~above[contour])
    segments[number, side] = at_floor(contour[number])

    # A triangle that the floor cuts has one edge that goes down through it, and one that comes up.
    a, b, c = above[mesh.triangles.T]
    corners = mesh.triangles[facing & ((a != b) | (b != c))]
    sides = corners[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)
    starts_above, ends_above = above[sides.T]
    cuts = [at_floor(sides[starts_above > ends_above]), at_floor(sides[starts_above < ends_above])]
    return np.concatenate([segments, np.stack(cuts, axis=1)])


def silhouette(item: SceneObject, camera: Camera) -> Silhouette:
    pixels, depth = camera.project(_boundary(item, camera.position).reshape(-1, 3))
    if not len(depth) or depth.min() <= NEAR:  # it reaches behind the camera: no outline
        return Silhouette((0, 0, 0, 0), False, np.s_[:0, :0], np.zeros((0, 0), bool), pixels[:0])

    x, y = pixels.T
    left, top, right, bottom = extent = (x.min(), y.min(), x.max(), y.max())
    in_frame = min(left, top) >= -0.5 and max(right - camera.width, bottom - camera.height) <= -0.5
    rows, columns = _span(top, bottom, camera.height), _span(left, right, camera.width)
    covered = _fill(x - columns.start, y - rows.start, len(rows), len(columns))
    window = np.s_[rows.start : rows.stop, columns.start : columns.stop]
    return Silhouette(extent, bool(in_frame), window, covered, pixels)


def _span(low: float, high: float, limit: int) -> range:
    return range(min(max(math.ceil(low), 0), limit), min(max(math.ceil(high), 0), limit))


def _fill(x: Floats, y: Floats, height: int, width: int) -> Mask:
    """Non-zero winding fill. Edge k runs from point 2k to 2k + 1."""
    x0, x1, y0, y1 = x[::2], x[1::2], y[::2], y[1::2]
    rows = np.arange(height)[:, None]
    row, edge = np.nonzero((y0 <= rows) != (y1 <= rows))
    x0, x1, y0, y1 = x0[edge], x1[edge], y0[edge], y1[edge]
    crossing = np.ceil(x0 + (row - y0) * (x1 - x0) / (y1 - y0)).clip(0, width).astype(np.int64)
    winding = np.zeros((height, width + 1), dtype=np.int8)
    np.add.at(winding, (row, crossing), np.where(y1 > y0, 1, -1).astype(np.int8))
    covered: Mask = winding.cumsum(axis=1, dtype=np.int8)[:, :-1] != 0
    return covered
