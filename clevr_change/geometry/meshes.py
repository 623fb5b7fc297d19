"""The unit shapes as closed triangle meshes. The planner and Blender use the same ones."""

import json
import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from clevr_change.core.scene import SceneObject
from clevr_change.core.world import Shape
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.everyday import assemble
from clevr_change.geometry.model_meshes import read_mesh

Ints = NDArray[np.int64]

_SEGMENTS = 64  # around the axis: a large object's outline is then within 0.1 px of a circle


@dataclass(frozen=True)
class Mesh:
    """A closed triangle mesh of a shape at unit size, centred on the origin."""

    vertices: Floats
    """(v, 3), within [-1, 1]."""
    normals: Floats | None
    """(v, 3), of the true surface, so that flat faces shade flat. None for a user's mesh."""
    triangles: Ints
    """(f, 3), anticlockwise from outside."""
    trim: Floats | None = None
    """(f,): the fixed gray of each triangle of an everyday object, or NaN where it has the object's
    own colour and material. None for other shapes."""


@cache
def unit_mesh(shape: Shape) -> Mesh:
    """Returns the mesh of a built-in or a user's shape at unit size. It is built only once."""
    if shape.model:
        vertices, triangles = read_mesh(shape.model)
        return Mesh(vertices, None, triangles)
    if shape.solid == "parts":
        return Mesh(*assemble(**json.loads(shape.mesh)))
    if shape.solid == "mesh":
        data = json.loads(shape.mesh)
        return Mesh(np.array(data["vertices"]), None, np.array(data["triangles"]))
    return {"box": _box, "drum": _drum}[shape.solid](shape.rounding)


def reach(item: SceneObject) -> float:
    """Returns the radius of the circle on the floor that holds the object however it is turned."""
    return _unit_radius(item.solid) * item.scale


@cache
def _unit_radius(shape: Shape) -> float:
    """Returns how far the shape's unit mesh extends from its vertical axis."""
    x, y, _ = unit_mesh(shape).vertices.T
    return float(np.hypot(x, y).max())


def _drum(rounding: float) -> Mesh:
    """Returns a unit cylinder whose rims are rounded with that radius. At 1 it is a sphere."""
    arc = np.linspace(0, math.pi / 2, max(4, round(rounding * _SEGMENTS / 4)) + 1)
    core = 1 - rounding
    rings = [(0.0, -1.0, 0.0, -1.0)]
    for side, angles in ((-1, arc - math.pi / 2), (1, arc)):
        for out, up in zip(np.cos(angles), np.sin(angles), strict=True):
            rings.append((core + rounding * out, side * core + rounding * up, out, up))
    rings.append((0.0, 1.0, 0.0, 1.0))
    radius, height, outward, upward = np.array(rings).T[:, :, None]
    turn = np.linspace(0, 2 * math.pi, _SEGMENTS + 1)[:, None, None].T[0]

    def revolve(r: Floats, z: Floats) -> Floats:
        """Returns the (rings, segments, 3) grid that a profile sweeps about the vertical axis."""
        return np.stack(np.broadcast_arrays(r * np.cos(turn), r * np.sin(turn), z), axis=-1)

    return _weld([(revolve(radius, height), revolve(outward, upward))])


def _box(rounding: float) -> Mesh:
    """Returns a unit cube whose edges are rounded with that radius."""
    core = 1 - rounding
    edge = core + rounding * np.tan(np.linspace(0, math.pi / 4, 4))
    across = np.concatenate([-edge[::-1], edge])
    x, y = np.meshgrid(across, across)
    top = np.stack([x, y, np.ones_like(x)], axis=-1)
    grids = []
    for face in (top, -top[::-1]):
        for axis in range(3):
            points = np.roll(face, axis, axis=-1)
            inner = np.clip(points, -core, core)
            normals = (points - inner) / np.linalg.norm(points - inner, axis=-1, keepdims=True)
            grids.append((inner + rounding * normals, normals))
    return _weld(grids)


def _weld(grids: list[tuple[Floats, Floats]]) -> Mesh:
    """Joins (rows, columns, 3) grids of points and normals into one mesh, merging equal points."""
    numbers: dict[tuple[float, ...], int] = {}
    normals: list[Floats] = []
    triangles = []
    for points, grid_normals in grids:
        index = np.empty(points.shape[:2], dtype=np.int64)
        rounded = points.round(9).tolist()
        for row, column in np.ndindex(*index.shape):
            index[row, column] = numbers.setdefault(tuple(rounded[row][column]), len(numbers))
            if len(numbers) > len(normals):
                normals.append(grid_normals[row, column])
        a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
        corners = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3).tolist()
        triangles += [corner for corner in corners if len(set(corner)) == 3]
    return Mesh(np.array(list(numbers)), np.array(normals).round(9), np.array(triangles))
