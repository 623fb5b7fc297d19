"""An object's contour: the edges of its mesh between the faces that a viewpoint sees and the rest.

Arrays here have one column for each point or edge, which is the layout that numpy is quick on.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clevr_change.core.scene import SceneObject, Vector
from clevr_change.core.world import Shape
from clevr_change.geometry import floor
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.meshes import Ints, unit_mesh

_PLANE_DECIMALS = 6
"""Planes that agree to this many decimals count as one. Vertices are rounded too."""
_ROUNDING = 1e-5
"""By how much a rounded position may be lower than an object that stands on the floor."""
_NO_FACE = -1
"""Stands for a face that no viewpoint sees. Its plane is the last one, and is all zeros."""


class Contour(NamedTuple):
    """Edges that enclose the part of an object which faces a viewpoint and is above the floor."""

    ends: Floats
    """(3, 2, n): the world coordinates of the start and the end of each edge."""
    forward: NDArray[np.bool_]
    """(n,): whether the contour runs from an edge's start to its end, and not the other way."""


class _UnitMesh(NamedTuple):
    """A shape's mesh at unit size, as a list of edges."""

    points: Floats
    """(4, v): x, y, z and 1."""
    ends: Ints
    """(2, e): the indices of each edge's start and end in `points`."""
    triangles: Ints
    """(2, e): the triangle that runs along each edge, and the one that runs against it."""
    plane_of: Ints
    """(f,): the index of each triangle's plane. Triangles that lie in one plane share it."""
    planes: Floats
    """(4, p + 1): the coefficients of each plane, and then those of `_NO_FACE`."""
    sides: Ints
    """(2, b): the planes of the `triangles` of the first b edges. The mesh is flat at the others,
    so that they are in no contour."""


@lru_cache(maxsize=256)  # three views of the largest scene
def contour(item: SceneObject, viewpoint: Vector) -> Contour:
    """Returns the object's contour from a viewpoint. Recent results are shared between callers."""
    shape, scale, position, rotation = item.solid, item.scale, item.position, item.rotation
    # A model has many points and stands clear of the floor, so only its contour is put in place.
    if clear := shape.model and item.world.flat_floor and position[2] > item.lift - _ROUNDING:
        points, ends, _, _, planes, sides = _edge_list(shape)
    else:
        flat_floor = item.world.flat_floor
        points, ends, sides, planes = _placed(shape, scale, position, rotation, flat_floor)
    cos, sin = math.cos(rotation), math.sin(rotation)
    x, y, z = viewpoint[0] - position[0], viewpoint[1] - position[1], viewpoint[2] - position[2]
    facing = np.array([cos * x + sin * y, cos * y - sin * x, z, scale]).dot(planes) > 0
    seen = facing.take(sides)
    (between,) = (seen[0] != seen[1]).nonzero()
    corners = points.take(ends.take(between, 1), 1)
    if clear:
        corners = np.tensordot(_placing(scale, position, rotation), corners, 1)
    return Contour(corners, seen[0].take(between))


def _placing(scale: float, position: Vector, rotation: float) -> Floats:
    """Returns the (3, 4) matrix that takes a unit mesh's points into the world."""
    cos, sin, (x, y, z) = scale * math.cos(rotation), scale * math.sin(rotation), position
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, scale, z]])


@lru_cache(maxsize=80)
def _placed(
    shape: Shape, scale: float, position: Vector, rotation: float, flat_floor: bool
) -> tuple[Floats, Ints, Ints, Floats]:
    """Returns the part of an object's mesh that is above the floor.

    That is its (3, n) points in the world, and its `ends`, `sides` and `planes` as in `_UnitMesh`.
    The floor rises a little towards the backdrop, and cuts off the foot of an object there.
    """
    unit = _edge_list(shape)
    points = _placing(scale, position, rotation).dot(unit.points)
    heights = points[2] if flat_floor else points[2] - floor.height_at(points.T)
    ends, sides, crossing = _edges_above(shape, (heights > 0).tobytes())
    corners, levels = points.take(crossing, 1), heights.take(crossing)
    start, end = corners[:, 0], corners[:, 1]
    on_floor = start + (end - start) * (levels[0] / (levels[0] - levels[1]))
    return np.concatenate([points, on_floor], 1), ends, sides, unit.planes


@lru_cache(maxsize=64)
def _edges_above(shape: Shape, flags: bytes) -> tuple[Ints, Ints, Ints]:
    """Returns the `ends` and `sides` of a mesh that the floor cuts, and the (2, c) edges it cuts.

    `flags` has a byte for each vertex, which says whether it is above the floor. Most objects have
    one of a few such patterns. The point where edge k is cut gets the index v + k.
    """
    unit = _edge_list(shape)
    above = np.frombuffer(flags, dtype=bool).take(unit.ends)
    (cut,) = (above[0] != above[1]).nonzero()
    falls, beside = above[0].take(cut), unit.triangles.take(cut, 1)

    # A triangle that is cut goes down through the floor on one edge, and comes up on another. It
    # gets a new edge between those two points, with no face on the other side.
    down_and_up = np.where(falls, beside, beside[::-1])
    order, bent = down_and_up.argsort(axis=1), unit.sides.shape[1]
    new_sides = np.full(order.shape, _NO_FACE)
    new_sides[0] = unit.plane_of.take(down_and_up[0].take(order[0]))
    ends = np.concatenate([unit.ends[:, :bent], order + len(flags)], 1)
    sides = np.concatenate([unit.sides, new_sides], 1)

    # An edge that is cut ends at the floor, and one that is wholly under it is in no contour.
    (shortened,) = (cut < bent).nonzero()
    ends[falls.take(shortened).astype(np.int64), cut.take(shortened)] = shortened + len(flags)
    np.copyto(sides[:, :bent], _NO_FACE, where=~(above[0, :bent] | above[1, :bent]))
    return ends, sides, unit.ends.take(cut, 1)


@cache
def _edge_list(shape: Shape) -> _UnitMesh:
    """Returns a shape's unit mesh as a list of edges."""
    mesh = unit_mesh(shape)
    a, b, c = mesh.vertices[mesh.triangles.T]
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)
    planes = np.column_stack([normals, -(normals * a).sum(axis=1)])
    _, distinct, plane_of = np.unique(
        planes.round(_PLANE_DECIMALS) + 0.0, axis=0, return_index=True, return_inverse=True
    )
    plane_of = plane_of.ravel()

    # Each edge is a side of as many triangles in one direction as in the other: one each way, or
    # more in a model. Any pairs will do, since a contour is the sum of the facing triangles' sides.
    starts, ends = mesh.triangles.ravel(), np.roll(mesh.triangles, -1, axis=1).ravel()
    pairs = np.lexsort([np.maximum(starts, ends), np.minimum(starts, ends), starts > ends])
    pairs = pairs.reshape(2, -1).T
    flat = np.equal(*plane_of[pairs.T // 3])
    pairs = np.concatenate([pairs[~flat], pairs[flat]]).T.copy()
    return _UnitMesh(
        points=np.column_stack([mesh.vertices, np.ones(len(mesh.vertices))]).T.copy(),
        ends=starts[pairs],
        triangles=pairs // 3,
        plane_of=plane_of,
        planes=np.concatenate([planes[distinct], np.zeros((1, 4))]).T.copy(),
        sides=plane_of[pairs[:, : np.count_nonzero(~flat)] // 3],
    )
