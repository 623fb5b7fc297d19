"""Reads the triangles of a .blend file, and runs none of its scripts or drivers."""

from pathlib import Path

import bpy
import numpy as np

from clevr_change.errors import UsageError
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.meshes import Ints


def read_blend(path: Path) -> tuple[Floats, Ints]:
    """Returns the (n, 3) vertices and (m, 3) triangles of all meshes that a .blend file renders.

    They are in world coordinates, with modifiers applied. The file replaces Blender's open scene.
    """
    bpy.context.preferences.filepaths.use_scripts_auto_execute = False
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
    except RuntimeError as cause:
        raise UsageError(f"cannot be opened by this Blender ({str(cause).strip()})") from None
    vertices, triangles, count = [np.zeros((0, 3))], [np.zeros((0, 3), dtype=np.int64)], 0
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.object.type != "MESH" or instance.object.hide_render:
            continue
        mesh, matrix = instance.object.data, np.array(instance.matrix_world)
        points = np.empty(3 * len(mesh.vertices), dtype=np.float32)
        corners = np.empty(3 * len(mesh.loop_triangles), dtype=np.int32)
        mesh.vertices.foreach_get("co", points)
        mesh.loop_triangles.foreach_get("vertices", corners)
        vertices.append(points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3])
        winding = 1 if np.linalg.det(matrix) > 0 else -1  # a mirrored object is inside out
        triangles.append(corners.reshape(-1, 3)[:, ::winding] + count)
        count += len(mesh.vertices)
    return np.concatenate(vertices), np.concatenate(triangles)
