"""Gives the trim of an everyday object, such as a book's pages, its own fixed gray."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from clevr_change.core.world import Material, Shape
from clevr_change.geometry.meshes import unit_mesh


def add_trim(mesh: Any, shape: Shape, built: Callable[[Material], Any]) -> None:
    """Adds a matte material for each gray of the shape's trim, if it has any, to its Blender mesh.

    The mesh has the object's own material already. `built` returns Blender's form of a material.
    """
    if (trim := unit_mesh(shape).trim) is None:
        return
    slots = np.zeros(len(trim), dtype=np.int32)
    for gray in np.unique(trim[~np.isnan(trim)]).tolist():
        slots[trim == gray] = len(mesh.materials)
        mesh.materials.append(built(Material(json.dumps({"bsdf": "diffuse", "gray": gray}), False)))
    mesh.polygons.foreach_set("material_index", slots)
