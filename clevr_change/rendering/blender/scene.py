"""The studio inside Blender: built once, then rearranged for each scene."""

import json
import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import bpy
from mathutils import Matrix, Vector

from clevr_change.core import scene as model
from clevr_change.core import studio
from clevr_change.core.world import Shape
from clevr_change.geometry import floor
from clevr_change.geometry.camera import NEAR, Camera, Floats, aim_at_origin
from clevr_change.geometry.meshes import unit_mesh
from clevr_change.rendering.blender.materials import build_material

_SHARP_EDGE = math.radians(35)


class BlenderScene:
    """Owns Blender's one scene. Data blocks are reused, so long runs do not grow."""

    def __init__(self, size: tuple[int, int]) -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self.scene, self._size = bpy.context.scene, size
        self._material = cache(
            lambda material: build_material("material", json.loads(material.nodes))
        )
        self._mesh = cache(_shape_mesh)
        self._flat: Any = None
        self._objects: list[Any] = []
        self._build_floor()
        self._build_sun()
        self._lights = {name: self._build_area_light(name) for name in studio.AREA_LIGHTS}
        self.scene.camera = self._build_camera()

    def show(self, scene: model.Scene) -> None:
        _aim(self.scene.camera, scene.camera)
        self._show_floor(scene)
        for name, position in scene.lights.items():
            _aim(self._lights[name], position)
            spec, factors = studio.AREA_LIGHTS[name], scene.light_factors.get(name, (1, 1, 1))
            self._lights[name].data.color = [
                a * b for a, b in zip(spec["color"], factors, strict=True)
            ]
        # Objects are made anew: what Cycles keeps of an earlier one could reach this picture.
        bpy.data.batch_remove([*self._objects, *(placed.data for placed in self._objects)])
        self._objects = [self._place(item) for item in scene.objects]

    def _show_floor(self, scene: model.Scene) -> None:
        flat = scene.world.flat_floor
        if flat and self._flat is None:
            self._flat = self._link("flat floor", _mesh("flat floor", *floor.plane()))
            self._flat.data.materials.append(self._sheet.data.materials[0])
        if self._flat:
            self._flat.hide_render = self._flat.hide_viewport = not flat
        self._sheet.hide_render = self._sheet.hide_viewport = self._beyond.hide_viewport = flat
        # Its huge triangles slow every ray by a fourteenth, and few cameras see any of it.
        self._beyond.hide_render = flat or floor.fills_frame(Camera.at(scene.camera, *self._size))

    def free_camera(self) -> None:
        """Shows all the floor that a camera could see from elsewhere, until the next scene."""
        self._beyond.hide_render = self._sheet.hide_render

    def _place(self, item: model.SceneObject) -> Any:
        mesh = self._mesh(item.solid).copy()
        mesh.materials.append(self._material(item.world.materials[item.material]))
        placed = self._link(f"{item.id:03d} {item.color} {item.material} {item.shape}", mesh)
        placed.location = item.position
        placed.rotation_euler = (0.0, 0.0, item.rotation)
        placed.scale = (item.scale,) * 3
        placed.color = (*item.world.colors[item.color], 1.0)
        placed.pass_index = item.id
        return placed

    def _link(self, name: str, data: Any) -> Any:
        linked = bpy.data.objects.new(name, data)
        self.scene.collection.objects.link(linked)
        return linked

    def _build_floor(self) -> None:
        material = build_material("floor", studio.FLOOR["material"])
        self._sheet = sheet = self._link("floor", _mesh("floor", *floor.sheet()))
        self._beyond = beyond = self._link(
            "floor extension", _mesh("floor extension", *floor.extension())
        )
        for part in (sheet, beyond):
            part.data.materials.append(material)
        # CLEVR's metal reflects the dark past the floor's edge, so only the camera sees beyond it.
        for ray in ("diffuse", "glossy", "transmission", "volume_scatter", "shadow"):
            setattr(beyond, f"visible_{ray}", False)

    def _build_sun(self) -> None:
        light = bpy.data.lights.new("sun", "SUN")
        light.energy, light.angle = studio.SUN["strength"], studio.SUN["angle"]
        _aim(self._link("sun", light), model.vector([-10 * x for x in studio.SUN["direction"]]))

    def _build_area_light(self, name: str) -> Any:
        spec = studio.AREA_LIGHTS[name]
        light = bpy.data.lights.new(name, "AREA")
        light.energy, light.size, light.color = spec["watts"], spec["size"], spec["color"]
        linked = self._link(name, light)
        linked.visible_camera = False
        return linked

    def _build_camera(self) -> Any:
        camera = bpy.data.cameras.new("camera")
        camera.lens, camera.sensor_width = (
            studio.CAMERA["lens_mm"],
            studio.CAMERA["sensor_width_mm"],
        )
        camera.sensor_fit = "HORIZONTAL"
        camera.clip_start, camera.clip_end = NEAR, 1000.0
        return self._link("camera", camera)


def _aim(target: Any, position: model.Vector) -> None:
    """Blender's cameras and lights look along their -z axis, with y up."""
    right, down, forward = aim_at_origin(position)
    rotation = Matrix([right, -down, -forward]).transposed()
    target.matrix_world = Matrix.LocRotScale(Vector(position), rotation, None)


def _mesh(name: str, vertices: Floats, faces: Sequence[Sequence[int]]) -> Any:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices.tolist(), [], faces)
    mesh.shade_smooth()
    return mesh


def _shape_mesh(shape: Shape) -> Any:
    unit = unit_mesh(shape)
    mesh = _mesh(shape.solid, unit.vertices, unit.triangles.tolist())
    if unit.normals is None:
        mesh.set_sharp_from_angle(angle=_SHARP_EDGE)
    else:
        mesh.attributes.new("custom_normal", "FLOAT_VECTOR", "POINT").data.foreach_set(
            "vector", unit.normals.ravel()
        )
    return mesh
