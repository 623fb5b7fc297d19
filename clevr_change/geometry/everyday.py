"""Builds the mesh of an everyday object from its parts in `blender_scenes/everyday.json`.

The parts overlap, and are not fused. Each is closed, which is all that exact outlines need.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clevr_change.geometry import solids
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.solids import Solid

Part = Mapping[str, Any]

_SOLIDS: dict[str, Callable[..., Solid]] = {
    "lathe": solids.lathe,
    "tube": solids.tube,
    "prism": solids.prism,
    "box": solids.box,
}
_PLACING_KEYS = ("name", "solid", "stretch", "turn", "at", "trim")
"""The keys that any part can have. Its other keys are the arguments of its solid's function."""


def assemble(
    parts: Sequence[Part], height: float
) -> tuple[Floats, Floats, NDArray[np.int64], Floats]:
    """Returns the vertices, normals, triangles and trim of the parts together, as `Mesh` has them.

    The whole is centred on the origin, and scaled to that height.
    """
    vertices: list[Floats] = []
    normals, triangles, trim = [], [], []
    for part in parts:
        for solid in _placed_copies(part):
            faces = _triangles(*solid.points.shape[:2])
            triangles.append(faces + sum(map(len, vertices)))
            trim.append(np.full(len(faces), part.get("trim", math.nan)))
            vertices.append(_listed(solid.points))
            normals.append(_listed(solid.normals))
    points, directions = np.concatenate(vertices), np.concatenate(normals)
    low, high = points.min(axis=0), points.max(axis=0)
    points = (points - (low + high) / 2) * height / (high[2] - low[2])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return _rounded(points), _rounded(directions), np.concatenate(triangles), np.concatenate(trim)


def _placed_copies(part: Part) -> Iterator[Solid]:
    """Yields the part's solid, stretched and then turned, at each of the part's places."""
    arguments = {key: value for key, value in part.items() if key not in _PLACING_KEYS}
    points, normals = _SOLIDS[part["solid"]](**arguments)
    stretch, turn = np.array(part.get("stretch", (1, 1, 1))), _rotation(part.get("turn", (0, 0, 0)))
    for place in part.get("at", [(0, 0, 0)]):
        yield Solid((points * stretch) @ turn.T + place, (normals / stretch) @ turn.T)


def _rotation(degrees: Sequence[float]) -> Floats:
    """Returns the matrix that turns by these angles about x, then y, then z."""
    matrix = np.eye(3)
    for axis, angle in enumerate(map(math.radians, degrees)):
        cos, sin = math.cos(angle), math.sin(angle)
        about_x = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
        matrix = np.roll(about_x, axis, axis=(0, 1)) @ matrix
    return matrix


def _listed(rings: Floats) -> Floats:
    """Returns a solid's points or normals as an (n, 3) list, with one entry for each end."""
    return np.concatenate([rings[0, :1], rings[1:-1].reshape(-1, 3), rings[-1, :1]])


def _triangles(rings: int, around: int) -> NDArray[np.int64]:
    """Returns the (f, 3) triangles of a solid of that layout, as indices into its listed points."""
    last = (rings - 2) * around + 1
    index = np.arange(1 - around, last + around).clip(0, last).reshape(rings, around)
    beside = np.roll(index, -1, axis=1)
    a, b, c, d = index[:-1], beside[:-1], beside[1:], index[1:]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return np.asarray(faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)], dtype=np.int64)


def _rounded(values: Floats) -> Floats:
    """Returns the values to six decimals, the same on every machine.

    Sines differ in their last bit. The first rounding keeps that from deciding a tie in the second.
    """
    return np.asarray(values.round(10).round(6) + 0.0)
