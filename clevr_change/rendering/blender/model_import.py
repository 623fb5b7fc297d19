"""Has Blender read a model's geometry in its one fixed pose, and simplify a mesh."""

import re
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from clevr_change.errors import UsageError
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.meshes import Ints
from clevr_change.geometry.model_parts import Part


def read_parts(path: Path) -> list[Part]:
    """Returns the triangles of a glTF or OBJ file by material, with transforms and skins applied.

    Material k has to be called `mk`. The file replaces all that Blender has loaded.
    """
    _empty_blender()
    try:
        if path.suffix == ".obj":
            bpy.ops.wm.obj_import(filepath=str(path), use_split_objects=False)
        else:
            bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    except RuntimeError as cause:
        raise UsageError(f"cannot be read by Blender ({last_error(cause)})") from None
    groups: dict[tuple[int, int, bool], list[Part]] = {}
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.object.type == "MESH":
            for part in _parts(instance.object.data, np.array(instance.matrix_world)):
                key = part.material, len(part.uvs), part.colors is None
                groups.setdefault(key, []).append(part)
    return [_joined(groups[key]) for key in sorted(groups)]


def last_error(cause: RuntimeError) -> str:
    """Returns the line that says what went wrong, from the traceback of a Blender add-on."""
    lines = [line for line in str(cause).splitlines() if line and not line.startswith("Location")]
    return lines[-1][:200] if lines else "no reason given"


def decimated(vertices: Floats, triangles: Ints, count: int) -> tuple[Floats, Ints]:
    """Returns a mesh with about `count` triangles, made by collapsing edges of the given one."""
    _empty_blender()
    mesh = bpy.data.meshes.new("mesh")
    mesh.vertices.add(len(vertices))
    mesh.loops.add(triangles.size)
    mesh.polygons.add(len(triangles))
    mesh.vertices.foreach_set("co", vertices.astype(np.float32).ravel())
    mesh.loops.foreach_set("vertex_index", triangles.astype(np.int32).ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    holder = bpy.data.objects.new("mesh", mesh)
    bpy.context.scene.collection.objects.link(holder)
    holder.modifiers.new("decimate", "DECIMATE").ratio = count / len(triangles)
    result = holder.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    faces = _values(result.loop_triangles, "vertices", 3, np.int32)
    return _values(result.vertices, "co", 3).astype(float), faces.astype(np.int64)


def _empty_blender() -> None:
    """Removes all objects and their data, which is much quicker than loading an empty file."""
    data = bpy.data
    data.batch_remove([*data.objects, *data.meshes, *data.materials, *data.images, *data.armatures])


def _parts(mesh: Any, matrix: Floats) -> list[Part]:
    """Returns the triangles of one Blender mesh by material, moved by a (4, 4) matrix."""
    linear = matrix[:3, :3]
    if not len(mesh.loop_triangles) or np.linalg.matrix_rank(np.nan_to_num(linear)) < 2:
        return []  # a part is often hidden by a scale of 0
    winding = -1 if np.linalg.det(linear) < 0 else 1  # a mirrored object is inside out
    loops = _values(mesh.loop_triangles, "loops", 3, np.int32)[:, ::winding]
    vertex_of = _values(mesh.loops, "vertex_index", 1, np.int32)[:, 0]
    corners = (_values(mesh.vertices, "co", 3) @ linear.T + matrix[:3, 3])[vertex_of[loops]]
    cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]]) * winding
    normals = np.nan_to_num(_values(mesh.corner_normals, "vector", 3) @ cofactors.T)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
    layers = [np.nan_to_num(_values(layer.uv, "vector", 2)) for layer in mesh.uv_layers]
    uvs = [np.column_stack([uv[:, 0], 1 - uv[:, 1]]) for uv in layers]
    colors = np.ones((len(vertex_of), 4), dtype=np.float32)
    if mesh.color_attributes:
        painted = mesh.color_attributes[0]
        colors = np.nan_to_num(_values(painted.data, "color", 4)).clip(0, 1)
        colors = colors[vertex_of] if painted.domain == "POINT" else colors

    numbers = [
        re.fullmatch(r"m(\d+)(\.\d+)?", each.name if each else "") for each in mesh.materials
    ]
    by_slot = np.array([int(found[1]) if found else -1 for found in numbers] or [-1])
    slots = _values(mesh.loop_triangles, "material_index", 1, np.int32)[:, 0]
    materials, parts = by_slot.take(slots, mode="clip"), []
    for material in np.unique(materials).tolist():
        own = materials == material
        at = loops[own]
        tints = None if (colors[at] > 0.995).all() else colors[at].astype(float)
        parts.append(Part(material, corners[own], normals[at], tuple(uv[at] for uv in uvs), tints))
    return parts


def _joined(parts: list[Part]) -> Part:
    """Returns one part with the triangles of several that have the same material and layers."""
    tints = [part.colors for part in parts if part.colors is not None]
    return Part(
        parts[0].material,
        np.concatenate([part.corners for part in parts]),
        np.concatenate([part.normals for part in parts]),
        tuple(map(np.concatenate, zip(*(part.uvs for part in parts), strict=True))),
        np.concatenate(tints) if tints else None,
    )


def _values(items: Any, name: str, width: int, dtype: Any = np.float32) -> NDArray[Any]:
    """Returns one property of each of Blender's items, as an (n, width) array."""
    values = np.empty(len(items) * width, dtype=dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width)
