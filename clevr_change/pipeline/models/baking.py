"""Makes a model's stored files from its source. It runs in a child process, with Blender."""

import math
from collections.abc import Sequence
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clevr_change.core.models import LEAST_ALPHA
from clevr_change.core.scene import Json
from clevr_change.errors import UsageError
from clevr_change.geometry import model_meshes, model_views
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.meshes import Ints
from clevr_change.geometry.model_parts import Part, areas
from clevr_change.pipeline.models.finding import read_source
from clevr_change.pipeline.models.glb import glb_of
from clevr_change.pipeline.models.gltf import texture_slots
from clevr_change.pipeline.models.source import Source, require_triangles
from clevr_change.pipeline.models.strays import without_strays
from clevr_change.pipeline.models.surfaces import Surface, shown_triangles
from clevr_change.storage import atomic
from clevr_change.storage.manifest import mesh_digest
from clevr_change.storage.scratch import scratch_folder

_CLEARANCE = 0.003
"""How far a model's lowest point is above the floor, so that a face there does not lie in it."""
_LEAST_AREA = 0.005  # of what a sphere of its size covers: a few pixels
_EXACT_TRIANGLES = 10_000
_SIMPLER = (80_000, 20_000, 5000)
_GRAY = {"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.5, 0.5, 1.0], "metallicFactor": 0.0}}
_WHITE = {"pbrMetallicRoughness": {"metallicFactor": 0.0, "roughnessFactor": 0.6}}

# Blender has turned the file's y upward. Each of these then turns another axis of the file upward.
_UPRIGHT = {
    "y": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "-y": [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
    "z": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "-z": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "x": [[0, 0, -1], [0, 1, 0], [1, 0, 0]],
    "-x": [[0, 0, 1], [0, 1, 0], [-1, 0, 0]],
}


class ImportJob(NamedTuple):
    """One model to import."""

    path: Path
    root: Path
    """The folder of models."""
    up: str
    bare: bool
    """Whether to leave its materials and vertex colours out."""


def serve(connection: Connection, target: Path) -> None:
    """Imports each model that `connection` brings into the folder `target`.

    It answers `("done", figures)`, or `("fault", message)` for a model that cannot be used.
    """
    while True:
        job: ImportJob = connection.recv()
        try:
            source = read_source(job.path, job.root, bare=job.bare)
            connection.send(("done", _bake(source, job, target)))
        except UsageError as cause:
            connection.send(("fault", str(cause)))
        except (LookupError, TypeError, ValueError, AttributeError) as cause:
            connection.send(("fault", f"is malformed ({type(cause).__name__}: {cause})"))


def _bake(source: Source, job: ImportJob, target: Path) -> Json:
    """Writes the stored copy and the planner's mesh, and returns the figures for the settings."""
    from clevr_change.rendering.blender import model_import, models

    with scratch_folder(target) as scratch:
        for name, content in source.geometry.items():
            (scratch / name).write_bytes(content)
        parts = model_import.read_parts(scratch / next(iter(source.geometry)))
    require_triangles(sum(len(part.corners) for part in parts))
    if not all(np.isfinite(part.corners).all() for part in parts):
        raise UsageError("has a vertex that is not a finite number")
    if not any(areas(part.corners).any() for part in parts):
        raise UsageError("has no face with an area")
    parts = without_strays(parts)
    turn = np.array(_UPRIGHT[job.up], dtype=float).T
    parts = [replace(p, corners=p.corners @ turn, normals=p.normals @ turn) for p in parts]
    if job.bare:
        parts = [replace(part, colors=None) for part in parts]
    parts, materials = _with_materials(_without_shell(parts, source.materials), source.materials)
    stored = [(*texture.stored(), texture.sampler) for texture in source.textures]
    textures = [(np.asarray(pixels), sampler) for _, pixels, sampler in stored]
    surfaces = [Surface(part, materials[part.material], textures) for part in parts]
    for surface in surfaces:
        _keep_glass(surface, materials[surface.part.material])

    _, rough_radius = _bounds(np.concatenate([part.corners for part in parts]))
    shown = shown_triangles(surfaces, rough_radius)
    centre, radius = _bounds(shown)
    if (
        radius < 0.9 * rough_radius
    ):  # much is cut away, so the rest is enlarged and needs finer cells
        centre, radius = _bounds(shown := shown_triangles(surfaces, radius))
    parts = [replace(part, corners=(part.corners - centre) / radius) for part in parts]
    vertices, triangles = model_meshes.welded((shown - centre) / radius)
    if not len(triangles):
        raise UsageError("has no face with an area")
    simple = _simplified(vertices, triangles)
    if (area := model_views.typical_area(*simple) / math.pi) < _LEAST_AREA:
        raise UsageError("would hardly show, since it is very thin or its parts lie far apart")

    copy = glb_of(parts, materials, [(content, sampler) for content, _, sampler in stored])
    mesh = model_meshes.mesh_file(*simple)
    atomic.write_bytes(copy_file := target / f"{mesh_digest(copy)}.glb", copy)
    atomic.write_bytes(target / f"{mesh_digest(mesh)}.npz", mesh)
    models.import_copy(copy_file)  # a material that Blender refuses is named now, not in a render
    colors, sizes = zip(*(surface.mean_color() for surface in surfaces), strict=True)
    return {
        "copy": mesh_digest(copy),
        "mesh": mesh_digest(mesh),
        "exact": simple[1] is triangles and not any(each.has_holes for each in surfaces),
        "half_height": round(float(vertices[:, 2].max()) + _CLEARANCE, 5),
        "area": round(area, 3),
        "color": np.average(colors, axis=0, weights=sizes).round(3).tolist(),
        "look": _look(source, surfaces),
    }


def _without_shell(parts: list[Part], materials: Sequence[Json]) -> list[Part]:
    """Returns the parts without a one-sided shell that is inside out, and encloses the others.

    Viewers draw it as a cartoon's outline. Cycles draws both sides, so it would hide the model.
    """
    centre, _ = _bounds(np.concatenate([part.corners for part in parts]))
    volumes = [np.linalg.det(part.corners - centre).sum() for part in parts]
    boxes = [(part.corners.min(axis=(0, 1)), part.corners.max(axis=(0, 1))) for part in parts]
    for number, (part, (low, high)) in enumerate(zip(parts, boxes, strict=True)):
        one_sided = part.material >= 0 and not materials[part.material].get("doubleSided")
        inside = sum((low < least).all() and (most < high).all() for least, most in boxes)
        if one_sided and volumes[number] < 0 and 0 < inside == len(parts) - 1:
            return parts[:number] + parts[number + 1 :]
    return parts


def _with_materials(parts: Sequence[Part], given: list[Json]) -> tuple[list[Part], list[Json]]:
    """Returns the parts and the materials, with a neutral one for each part that has none."""
    materials, completed = list(given), []
    for part in parts:
        if not 0 <= part.material < len(given):
            part = replace(part, material=len(materials))
            materials.append(_GRAY if part.colors is None else _WHITE)
        completed.append(part)
    return completed, materials


def _keep_glass(surface: Surface, material: Json) -> None:
    """Raises an alpha that is faint all over, as of a window, so that it is not cut away."""
    least, table = 1.5 * LEAST_ALPHA, material.get("pbrMetallicRoughness", {})
    if material.get("alphaMode") == "BLEND" and 0 < table.get("baseColorFactor", [1])[-1] < least:
        table["baseColorFactor"][3] = least
    surface.factor[3] = table.get("baseColorFactor", surface.factor)[3]


def _bounds(corners: Floats) -> tuple[Floats, float]:
    """Returns the centre of (n, 3, 3) triangles, and the radius of the cylinder that they fit.

    The cylinder is upright, and as high as it is wide.
    """
    if not len(points := corners.reshape(-1, 3)):
        raise UsageError("is wholly transparent")
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    x, y, z = (points - centre).T
    if not (radius := float(max(np.hypot(x, y).max(), z.max()))):
        raise UsageError("has no face with an area")
    return centre, radius


def _simplified(vertices: Floats, triangles: Ints) -> tuple[Floats, Ints]:
    """Returns the simplest mesh that has the same outlines, which may be the given one."""
    from clevr_change.rendering.blender.model_import import decimated

    best = vertices, triangles
    if len(triangles) <= _EXACT_TRIANGLES:
        return best
    silhouettes = model_views.silhouettes(vertices, triangles)
    for count in (count for count in _SIMPLER if 1.5 * count < len(triangles)):
        points, faces = decimated(*best, count)
        # No point may sink into the floor, or leave the circle that the model was fitted to.
        points = points.clip(vertices.min(axis=0), vertices.max(axis=0))
        points[:, :2] /= np.hypot(*points.T[:2]).clip(1)[:, None]
        if not model_views.agree(silhouettes, model_views.silhouettes(points, faces)):
            break
        best = model_meshes.welded(points[faces])
    return best


def _look(source: Source, surfaces: Sequence[Surface]) -> str:
    """Returns `bare` for a model with no material, `plain` for one colour, and else `own`."""
    if any(surface.part.colors is not None for surface in surfaces):
        return "own"
    if not source.materials:
        return "bare"
    textured = any(any(texture_slots(material)) for material in source.materials)
    glowing = any(any(material.get("emissiveFactor", ())) for material in source.materials)
    colors = {tuple(surface.factor[:3].round(2)) for surface in surfaces}
    plain = len(colors) == 1 and all(surface.is_opaque for surface in surfaces)
    return "plain" if plain and not (textured or glowing) else "own"
