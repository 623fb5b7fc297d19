"""Builds CLEVR's studio inside Blender once, and rearranges it for each scene."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from clevr_change.rendering.blender.models import ModelLibrary
from clevr_change.rendering.blender.surroundings import Surroundings
from clevr_change.rendering.blender.trim import add_trim

_SHARP_EDGE = math.radians(35)


class BlenderScene:
    """Blender's one scene, with CLEVR's floor, lights and camera, and the objects shown last.

    Meshes and materials are reused, so that memory does not grow in a long run.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        """Empties Blender, and builds the studio for pictures of `size` (width, height)."""
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self.scene, self._size = bpy.context.scene, size
        self._material = cache(lambda spec: build_material("material", json.loads(spec.nodes)))
        self._shape_mesh = cache(_shape_mesh)
        self._models = ModelLibrary()
        self._flat_floor: Any = None
        self._surroundings: Surroundings | None = None
        self._objects: list[Any] = []
        self._build_floor()
        self._build_sun()
        self._lights = {name: self._build_area_light(name) for name in studio.AREA_LIGHTS}
        self.scene.camera = self._build_camera()

    def show(self, scene: model.Scene) -> None:
        """Arranges the camera, the floor, the lights and the objects as `scene` has them."""
        _aim(self.scene.camera, scene.camera)
        self._show_floor(scene)
        self._show_surroundings(scene)
        for name, position in scene.lights.items():
            _aim(self._lights[name], position)
            spec, factors = studio.AREA_LIGHTS[name], scene.light_factors.get(name, (1, 1, 1))
            color = [a * b for a, b in zip(spec["color"], factors, strict=True)]
            self._lights[name].data.color = color
        # Objects are made anew: what Cycles keeps of an earlier one could reach this picture.
        bpy.data.batch_remove([*self._objects, *(placed.data for placed in self._objects)])
        self._objects = [self._add_object(item) for item in scene.objects]

    def _show_floor(self, scene: model.Scene) -> None:
        """Shows the scene's floor: the flat one, or CLEVR's and any extension that is in view."""
        flat = scene.world.flat_floor
        plain = flat and scene.in_studio and not self._sees_horizon(scene)
        if plain and self._flat_floor is None:
            self._flat_floor = self._link("flat floor", _new_mesh("flat floor", *floor.plane()))
            self._flat_floor.data.materials.append(self._sheet.data.materials[0])
        if self._flat_floor:
            self._flat_floor.hide_render = self._flat_floor.hide_viewport = not plain
        self._sheet.hide_render = self._sheet.hide_viewport = self._extension.hide_viewport = flat
        # The extension's huge triangles slow every ray by a fourteenth, and few cameras see it.
        camera = Camera.at(scene.camera, *self._size)
        self._extension.hide_render = flat or floor.fills_frame(camera)

    def _show_surroundings(self, scene: model.Scene) -> None:
        """Shows the scene's floor texture, environment map and backdrop, and hides any others."""
        horizon = self._sees_horizon(scene)
        if not self._surroundings and (horizon or not scene.in_studio):
            self._surroundings = Surroundings(self.scene)
        if self._surroundings:
            self._surroundings.show(scene, horizon)
            # A lamp that was hidden would come back in another order, and so with other noise.
            self._sun.data.energy = 0 if scene.environment else studio.SUN["strength"]
            for name, lamp in self._lights.items():
                lamp.data.energy = 0 if scene.environment else studio.AREA_LIGHTS[name]["watts"]

    def _sees_horizon(self, scene: model.Scene) -> bool:
        """Tells whether the scene has the flat floor, and its camera may see where that ends."""
        return scene.world.flat_floor and floor.sees_horizon(Camera.at(scene.camera, *self._size))

    def pack_images(self) -> None:
        """Puts the floor's texture and the map, if any, into the .blend file that is saved next."""
        if self._surroundings:
            self._surroundings.pack_images()

    def show_whole_floor(self) -> None:
        """Shows all the floor that a camera could see from elsewhere, until the next scene."""
        self._extension.hide_render = self._sheet.hide_render

    @contextmanager
    def floor_alone(self) -> Iterator[None]:
        """Hides the objects from the camera for the block. Their shadows and their light stay."""
        for placed in self._objects:
            placed.visible_camera = False
        try:
            yield
        finally:
            for placed in self._objects:
                placed.visible_camera = True

    def _add_object(self, item: model.SceneObject) -> Any:
        """Adds a Blender object with the item's place and attributes, and returns it."""
        shape = item.solid
        mesh = self._models.new_mesh(shape) if shape.model else self._shape_mesh(shape).copy()
        if shape.painted:
            mesh.materials.append(self._material(item.world.materials[item.material]))
        if not shape.model:
            add_trim(mesh, shape, self._material)
        placed = self._link(f"{item.id:03d} {item.color} {item.material} {item.shape}", mesh)
        placed.location = item.position
        placed.rotation_euler = (0.0, 0.0, item.rotation)
        placed.scale = (item.scale,) * 3
        placed.color = (*item.rgb, 1.0)
        placed.pass_index = item.id
        return placed

    def _link(self, name: str, data: Any) -> Any:
        """Adds an object with this mesh, light or camera data to the scene, and returns it."""
        linked = bpy.data.objects.new(name, data)
        self.scene.collection.objects.link(linked)
        return linked

    def _build_floor(self) -> None:
        """Adds CLEVR's floor, and an extension beyond its edge that only the camera sees."""
        material = build_material("floor", studio.FLOOR["material"])
        self._sheet = self._link("floor", _new_mesh("floor", *floor.sheet()))
        extension = _new_mesh("floor extension", *floor.extension())
        self._extension = self._link("floor extension", extension)
        for part in (self._sheet, self._extension):
            part.data.materials.append(material)
        # CLEVR's metal reflects the dark past the floor's edge, so only the camera sees beyond it.
        for ray in ("diffuse", "glossy", "transmission", "volume_scatter", "shadow"):
            setattr(self._extension, f"visible_{ray}", False)

    def _build_sun(self) -> None:
        """Adds the studio's sun, which never moves."""
        light = bpy.data.lights.new("sun", "SUN")
        light.energy, light.angle = studio.SUN["strength"], studio.SUN["angle"]
        self._sun = self._link("sun", light)
        _aim(self._sun, model.vector([-10 * x for x in studio.SUN["direction"]]))

    def _build_area_light(self, name: str) -> Any:
        """Adds the studio's area light of this name, and returns its object for `show` to place."""
        spec = studio.AREA_LIGHTS[name]
        light = bpy.data.lights.new(name, "AREA")
        light.energy, light.size, light.color = spec["watts"], spec["size"], spec["color"]
        linked = self._link(name, light)
        linked.visible_camera = False
        return linked

    def _build_camera(self) -> Any:
        """Adds a camera with CLEVR's lens, and returns its object for `show` to place."""
        camera = bpy.data.cameras.new("camera")
        camera.lens = studio.CAMERA["lens_mm"]
        camera.sensor_width = studio.CAMERA["sensor_width_mm"]
        camera.sensor_fit = "HORIZONTAL"
        camera.clip_start, camera.clip_end = NEAR, 1000.0
        return self._link("camera", camera)


def _aim(target: Any, position: model.Vector) -> None:
    """Puts a camera or a light at `position`, and turns it to face the origin.

    Blender's cameras and lights look along their -z axis, with y up.
    """
    right, down, forward = aim_at_origin(position)
    rotation = Matrix([right, -down, -forward]).transposed()
    target.matrix_world = Matrix.LocRotScale(Vector(position), rotation, None)


def _new_mesh(name: str, vertices: Floats, faces: Sequence[Sequence[int]]) -> Any:
    """Returns a new, smoothly shaded Blender mesh of (n, 3) vertices and faces that index them."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices.tolist(), [], faces)
    mesh.shade_smooth()
    return mesh


def _shape_mesh(shape: Shape) -> Any:
    """Returns a new Blender mesh of the shape at unit size, with its normals or sharp edges."""
    unit = unit_mesh(shape)
    mesh = _new_mesh(shape.solid, unit.vertices, unit.triangles.tolist())
    if unit.normals is None:
        mesh.set_sharp_from_angle(angle=_SHARP_EDGE)
    else:
        normals = mesh.attributes.new("custom_normal", "FLOAT_VECTOR", "POINT")
        normals.data.foreach_set("vector", unit.normals.ravel())
    return mesh
