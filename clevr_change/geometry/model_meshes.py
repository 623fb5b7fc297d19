"""The planner's mesh of a model: any triangles, made into a surface that has no border.

Outlines need each edge to run once each way. So a sheet that is open gets a back, made of the same
triangles reversed.
"""

import hashlib
import io
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clevr_change.core.models import Model
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.camera import Floats

Ints = NDArray[np.int64]

_STEPS = 500_000  # on a grid of this many steps to the unit, a point fits one integer


def welded(corners: Floats) -> tuple[Floats, Ints]:
    """Returns the vertices and triangles of (n, 3, 3) corners in [-1, 1], joining equal ones."""
    steps = np.rint(corners.reshape(-1, 3) * _STEPS).astype(np.int64)
    keys = (steps + _STEPS).dot([1 << 42, 1 << 21, 1])
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    faces = numbers.reshape(-1, 3)
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    used, numbers = np.unique(faces, return_inverse=True)
    return steps[firsts[used]] / _STEPS, numbers.reshape(-1, 3)


def mesh_file(vertices: Floats, triangles: Ints) -> bytes:
    """Returns the content of the planner's mesh file, in which each open piece has a back."""
    from scipy.sparse import coo_array, csgraph

    starts, ends = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    edges = coo_array((np.ones(len(starts)), (starts, ends)), (len(vertices),) * 2).tocsr()
    count, piece_of_vertex = csgraph.connected_components(edges, directed=False)
    piece = piece_of_vertex[triangles[:, 0]]
    is_open = np.isin(piece, piece_of_vertex[(edges - edges.T).nonzero()[0]])
    inside_out = np.bincount(piece, np.linalg.det(vertices[triangles]), count)[piece] < 0
    triangles = np.where(inside_out[:, None], triangles[:, ::-1], triangles)
    faces = np.concatenate([triangles, triangles[is_open, ::-1]])
    content = io.BytesIO()
    np.savez(content, vertices=vertices.astype("<f4"), triangles=faces.astype("<i4"))
    return content.getvalue()


def read_mesh(model: Model) -> tuple[Floats, Ints]:
    """Returns the (v, 3) vertices and (f, 3) triangles of a model's stored mesh."""
    require_intact(model.mesh_file)
    with np.load(model.mesh_file) as arrays:
        return arrays["vertices"].astype(float), arrays["triangles"].astype(np.int64)


def is_intact(path: Path) -> bool:
    """Tells whether a model's stored file is there, and has the digest that is its name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16] == path.stem


def require_intact(path: Path) -> None:
    """Raises `ClevrChangeError` if a model's stored file is missing or was edited."""
    if not is_intact(path):
        raise ClevrChangeError(
            f"{path} is missing or was edited. Restore it from a copy, or run the dataset's "
            "command again with --objects."
        )
