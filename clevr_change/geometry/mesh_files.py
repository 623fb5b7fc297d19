"""Turns a user's triangles into a unit shape, or says why they cannot be one."""

import io
import json
import logging
from codecs import BOM_UTF8
from pathlib import Path

import numpy as np

from clevr_change.errors import UsageError
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.meshes import Ints
from clevr_change.plumbing.reading import decode_text

MAX_BYTES = 50_000_000
MAX_TRIANGLES = 20_000
SUFFIXES = (".obj", ".gltf", ".glb", ".blend")

_THINNEST = 0.02
"""The least thickness of a shape, over its width. A flatter one sinks into the uneven floor."""


def read_exchange_file(path: Path) -> tuple[Floats, Ints]:
    """Returns the vertices (n, 3) and triangles (m, 3) of all meshes in an OBJ or glTF file.

    A triangle is three indices into the vertices.
    """
    import trimesh

    logging.getLogger("trimesh").setLevel(logging.ERROR)
    file_type, content = path.suffix.lower()[1:], path.read_bytes()
    try:
        if file_type != "glb":
            # Latin-1 fits any bytes, so a stray one in a comment or a name does no harm.
            lines = (decode_text(content.removeprefix(BOM_UTF8), "latin_1") or "").split("\n")
            if file_type == "obj":  # only the geometry, so that no other file is opened
                rows = (line.partition("#")[0].lower().split() for line in lines)
                lines = [
                    " ".join(cell.partition("/")[0] for cell in row[: 4 if row[0] == "v" else None])
                    for row in rows
                    if row[:1] in (["v"], ["f"])
                ]
            content = "\n".join([*lines, ""]).encode()
        scene = trimesh.load_scene(
            io.BytesIO(content),
            file_type=file_type,
            resolver=trimesh.resolvers.FilePathResolver(str(path)),
            process=False,
            skip_materials=True,
        )
        mesh = scene.to_mesh()
        return np.array(mesh.vertices, dtype=float), np.array(mesh.faces, dtype=np.int64)
    except Exception as cause:  # trimesh lets every kind of error through on a broken file
        raise UsageError(
            f"cannot be read as {file_type}: {type(cause).__name__}: {cause}"
        ) from None


def unit_shape(vertices: Floats, triangles: Ints, up: str) -> bytes:
    """Returns a mesh as a dataset's JSON mesh file: upright, centred and scaled to unit size.

    The shape is as large as fits a cylinder of radius 1 and height 2. `up` is the input's upward
    axis, "y" or "z". Raises UsageError unless the mesh is a closed surface with some thickness.
    """
    if not len(triangles):
        raise UsageError("has no faces")
    if len(triangles) > MAX_TRIANGLES:
        raise UsageError(f"has {len(triangles):,} triangles; the limit is {MAX_TRIANGLES:,}")
    if not 0 <= triangles.min() <= triangles.max() < len(vertices):
        raise UsageError("has a face that names a vertex which is not there")
    corners = vertices[triangles].reshape(-1, 3)
    if not (np.abs(corners) < 1e30).all():
        raise UsageError("has a vertex that is not a finite number")
    if up == "y":
        corners = corners[:, [0, 2, 1]] * (1, -1, 1)
    corners = corners - (corners.min(axis=0) + corners.max(axis=0)) / 2
    size = max(np.hypot(*corners.T[:2]).max(), corners[:, 2].max())
    if not corners.max(axis=0).min() > _THINNEST * size:
        raise UsageError("is flat. A shape needs some thickness each way")
    points, numbers = np.unique((corners / size).round(6) + 0.0, axis=0, return_inverse=True)
    faces = numbers.reshape(-1, 3)
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    _require_closed(faces)
    if np.linalg.det(points[faces]).sum() < 0:  # inside out, as after a mirroring
        faces = faces[:, ::-1]
    data = {"format_version": 1, "vertices": points.tolist(), "triangles": faces.tolist()}
    return json.dumps(data, separators=(",", ":")).encode()


def _require_closed(faces: Ints) -> None:
    """Raises UsageError unless the triangles (m, 3) form a closed, consistently wound surface.

    The planner's outlines are exact only where each edge lies between two faces.
    """
    edges = faces[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)
    _, uses = np.unique(np.sort(edges, axis=1), axis=0, return_counts=True)
    if faulty := np.count_nonzero(uses != 2):
        raise UsageError(
            f"is not a closed surface: {faulty:,} edges do not lie between exactly two faces. "
            "In Blender, Select > Select All by Trait > Non Manifold shows them"
        )
    if len(np.unique(edges, axis=0)) < len(edges):
        raise UsageError(
            "has faces that point inwards beside faces that point outwards. "
            "In Blender, Mesh > Normals > Recalculate Outside mends that"
        )
