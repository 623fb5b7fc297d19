"""Builds what a scene with a floor texture or an environment map has in place of the studio."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from clevr_change.core import studio
from clevr_change.core.scene import Scene
from clevr_change.core.surroundings import BOUNCE, HAZE, SKY, STREAKS, Environment, FloorTexture
from clevr_change.errors import ClevrChangeError, StorageError
from clevr_change.geometry.floor import QuadMesh, backdrop, plane
from clevr_change.rendering import daylight
from clevr_change.storage.floor_textures import floor_texels
from clevr_change.storage.surroundings import checked_file

_SAMPLING_TABLE = 128  # columns: Cycles builds the table anew whenever the map turns
_PLAIN = FloorTexture("plain", (studio.FLOOR["material"]["gray"],) * 3, size=1.0)


class Surroundings:
    """A textured floor with a backdrop around it, and the worlds that light them.

    There is one of each, with one image at a time, so that memory does not grow in a long run.
    """

    def __init__(self, bpy_scene: Any) -> None:
        """Adds them to that Blender scene."""
        self._bpy_scene, material = bpy_scene, bpy.data.materials.new("textured floor")
        material.cycles.emission_sampling = "NONE"
        self._build_floor(_Nodes(material))
        self._ground = self._add_surface("textured floor", plane(), material)
        self._backdrop = self._add_surface("backdrop", backdrop(), material)
        for ray in ("diffuse", "glossy", "transmission", "volume_scatter", "shadow"):
            setattr(self._backdrop, f"visible_{ray}", False)
        self._map_world, self._sky_world = (bpy.data.worlds.new(name) for name in ("map", "sky"))
        self._build_map(_Nodes(self._map_world))
        sky = _Nodes(self._sky_world)
        sky.add("OutputWorld", {0: sky.add("Background", {0: (1, 1, 1, 1), 1: SKY})})
        self._floor: FloorTexture | None = None
        self._map: tuple[str, str] | None = None
        self._replaced: list[Any] = []

    def show(self, scene: Scene, horizon: bool) -> None:
        """Shows the scene's floor under its light, and the backdrop if the camera can see that.

        A scene in the studio needs neither, unless its camera sees the `horizon`.
        """
        # Cycles knows an image by its address, and would take a new image there for one that it
        # still has. So an image is removed only after a picture has been rendered without it.
        while self._replaced:
            bpy.data.images.remove(self._replaced.pop())
        self._ground.hide_render = self._ground.hide_viewport = scene.in_studio and not horizon
        self._backdrop.hide_render = self._backdrop.hide_viewport = not horizon
        self._show_floor(scene)
        self._bpy_scene.world = self._sky_world if scene.floor_texture else None
        if scene.environment:
            self._bpy_scene.world = self._map_world
            self._show_map(scene.environment, scene.world.files.get(scene.environment.file))

    def _show_floor(self, scene: Scene) -> None:
        """Gives the floor the scene's texture, and the haze the colour of that in its light."""
        floor = scene.floor_texture or _PLAIN
        if floor != self._floor:
            plain = np.full((1, 1, 3), floor.color, dtype=np.float32)
            texels = floor_texels(floor, scene.world) if scene.floor_texture else plain
            self._replace_image(self._texture, texels)
            depth = floor.size * texels.shape[0] / texels.shape[1]
            self._placing.inputs["Scale"].default_value = (floor.size, depth, 1)
            self._placing.inputs["Rotation"].default_value = (0, 0, floor.angle)
            self._floor = floor
        self._share.inputs[3].default_value = 1 if scene.in_studio else BOUNCE["texture_share"]
        self._haze.inputs[6].default_value = (*scene.haze, 1)
        self._haze.inputs[7].default_value = (*scene.sky, 1)

    def _show_map(self, environment: Environment, path: Path | None) -> None:
        """Gives the world that map, whose file is at `path` if it is the user's."""
        if (source := (environment.name, environment.file)) != self._map:
            self._replace_image(self._panorama, _evened_map(*source, path)[::-1])
            self._map = source
        self._turning.inputs["Rotation"].default_value = (0, 0, -environment.azimuth)
        self._tint.inputs[1].default_value = environment.factors

    def _replace_image(self, node: Any, pixels: NDArray[np.float32]) -> None:
        """Gives a texture node a new (rows, columns, 3) linear image, with the bottom row first."""
        rows, columns, _ = pixels.shape
        rgba = np.ones((rows, columns, 4), dtype=np.float32)
        rgba[..., :3] = pixels
        if node.image:
            self._replaced.append(node.image)
        node.image = bpy.data.images.new("texture", columns, rows, float_buffer=True)
        node.image.pixels.foreach_set(rgba.ravel())

    def pack_images(self) -> None:
        """Puts the images' pixels into the .blend file that is saved next."""
        for node in (self._texture, self._panorama):
            if node.image:
                node.image.pack()

    def _add_surface(self, name: str, quads: QuadMesh, material: Any) -> Any:
        """Adds an object with that mesh and material to the scene, and returns it."""
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata(quads[0].tolist(), [], quads[1])
        mesh.materials.append(material)
        surface = bpy.data.objects.new(name, mesh)
        self._bpy_scene.collection.objects.link(surface)
        return surface

    def _build_floor(self, nodes: "_Nodes") -> None:
        """Adds the nodes of the floor, which fades into a haze of its own colour far away.

        The haze goes on up the backdrop and pales there, so that the horizon is no edge.
        """
        geometry, ray = nodes.add("NewGeometry").outputs, nodes.add("LightPath").outputs
        position, seen = geometry["Position"], ray["Is Camera Ray"]
        grays = {3: BOUNCE["matte"], 4: _streaked_gray(nodes, geometry)}
        self._placing = nodes.add("Mapping", {0: position}, vector_type="TEXTURE")
        self._texture = nodes.add("TexImage", {0: self._placing})
        self._share = share = nodes.add("MapRange", {0: seen})
        albedo = nodes.mix(
            share, nodes.add("MapRange", {0: ray["Is Glossy Ray"]} | grays), self._texture
        )
        surface = nodes.add("BsdfDiffuse", {0: albedo.outputs[2]})

        distance = nodes.add("VectorMath", {0: position}, operation="LENGTH").outputs["Value"]
        height = nodes.add("SeparateXYZ", {0: position}).outputs["Z"]
        paling = nodes.ramp(height, 0, HAZE["sky_height"])
        self._haze = nodes.mix(paling, (0, 0, 0, 1), (0, 0, 0, 1))
        haze = nodes.add("Emission", {0: self._haze.outputs[2]})
        far = nodes.ramp(distance, HAZE["start"], HAZE["end"])
        hazy = nodes.add("Math", {0: far, 1: seen}, operation="MULTIPLY")
        nodes.add("OutputMaterial", {0: nodes.add("MixShader", {0: hazy, 1: surface, 2: haze})})

    def _build_map(self, nodes: "_Nodes") -> None:
        """Adds the nodes of the world that an environment map lights."""
        self._turning = nodes.add("Mapping", {0: nodes.add("TexCoord").outputs["Generated"]})
        self._panorama = nodes.add("TexEnvironment", {0: self._turning})
        self._tint = nodes.add("VectorMath", {0: self._panorama}, operation="MULTIPLY")
        nodes.add("OutputWorld", {0: nodes.add("Background", {0: self._tint})})
        self._map_world.cycles.sampling_method = "MANUAL"
        self._map_world.cycles.sample_map_resolution = _SAMPLING_TABLE


class _Nodes:
    """The node tree of a material or a world, emptied, with short ways to add to it."""

    def __init__(self, owner: Any) -> None:
        if owner.node_tree is None:
            owner.use_nodes = True
        self._tree = owner.node_tree
        self._tree.nodes.clear()

    def add(self, kind: str, inputs: dict[int, Any] | None = None, **properties: Any) -> Any:
        """Adds and returns a shader node. An input is a value, a socket, or a node's first one."""
        node = self._tree.nodes.new(f"ShaderNode{kind}")
        for name, value in properties.items():
            setattr(node, name, value)
        for number, value in (inputs or {}).items():
            source = value.outputs[0] if isinstance(value, bpy.types.Node) else value
            if isinstance(source, bpy.types.NodeSocket):
                self._tree.links.new(source, node.inputs[number])
            else:
                node.inputs[number].default_value = value
        return node

    def mix(self, share: Any, first: Any, second: Any) -> Any:
        """Adds and returns a node that mixes two colours: inputs 6 and 7, into output 2."""
        return self.add("Mix", {0: share, 6: first, 7: second}, data_type="RGBA")

    def ramp(self, value: Any, start: float, end: float) -> Any:
        """Adds and returns a node that goes smoothly from 0 at `start` to 1 at `end`."""
        return self.add("MapRange", {0: value, 1: start, 2: end}, interpolation_type="SMOOTHSTEP")


def _streaked_gray(nodes: _Nodes, geometry: Any) -> Any:
    """Adds and returns a node that gives the floor's gray in a reflection, with its `STREAKS`."""
    back, place = (nodes.add("SeparateXYZ", {0: geometry[n]}) for n in ("Incoming", "Position"))
    azimuth = nodes.add("Math", {0: back.outputs["Y"], 1: back}, operation="ARCTAN2")
    drift = nodes.add("Math", {0: place, 1: STREAKS["drift"]}, operation="MULTIPLY")
    phase = nodes.add("Math", {0: azimuth, 1: STREAKS["count"], 2: drift}, operation="MULTIPLY_ADD")
    wave, edge = nodes.add("Math", {0: phase}, operation="SINE"), 1 / STREAKS["sharpness"]
    dark, light = (BOUNCE["mirrored"] * (1 + sign * STREAKS["depth"]) for sign in (-1, 1))
    return nodes.add("MapRange", {0: wave, 1: -edge, 2: edge, 3: dark, 4: light})


@lru_cache(maxsize=128)
def _evened_map(name: str, key: str, path: Path | None) -> NDArray[np.float32]:
    """Reads one of Blender's maps, or the user's file with that key, and returns it evened out."""
    import OpenImageIO

    if key:
        path = checked_file({key: path} if path else {}, key)
    else:
        path = Path(bpy.utils.system_resource("DATAFILES"), "studiolights", "world", f"{name}.exr")
    file = OpenImageIO.ImageInput.open(str(path))
    pixels = file and file.read_image(0, 0, 0, min(3, file.spec().nchannels), "float")
    try:
        if pixels is None:
            raise ClevrChangeError(f"cannot be decoded: {(file or OpenImageIO).geterror()}")
        return daylight.evened(pixels if pixels.shape[2] == 3 else pixels[..., [0, 0, 0]])
    except ClevrChangeError as cause:
        raise StorageError(
            f"The environment map {name} ({path}) {cause}. Make the dataset again in a new folder, "
            "without that map or with a sound copy."
        ) from None
