"""Loads the stored copies of models into Blender, and keeps only those that were used last."""

from collections import OrderedDict
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from clevr_change.core.models import LEAST_ALPHA, Model
from clevr_change.core.world import Shape
from clevr_change.errors import UsageError
from clevr_change.geometry.model_meshes import require_intact
from clevr_change.rendering.blender.model_import import last_error

_MAX_MODELS, _MAX_BYTES = 32, 200_000_000
_MAX_STALE_BYTES = 32_000_000
_BYTES_PER_TRIANGLE = 150
_TRANSPARENT_BOUNCES = 64  # with Cycles' 8, leaves that lie behind each other turn black


class Loaded(NamedTuple):
    """The data that Blender has of one model."""

    mesh: Any
    materials: list[Any]
    images: list[Any]
    size: int
    """Roughly the bytes that it takes."""


class ModelLibrary:
    """The models that Blender has loaded. Their number and size are bounded, as is memory then."""

    def __init__(self) -> None:
        self._loaded: OrderedDict[Model, Loaded] = OrderedDict()
        self._stale_bytes = 0

    def new_mesh(self, shape: Shape) -> Any:
        """Returns a new Blender mesh of a model at unit size, with its materials unless painted."""
        model = shape.model
        assert model
        if model not in self._loaded:
            require_intact(model.copy_file)
            self._loaded[model] = import_copy(model.copy_file)
            scene = bpy.context.scene
            scene.cycles.transparent_max_bounces = _TRANSPARENT_BOUNCES
            # Whatever is not cut away is in the mask, however much shows through it.
            scene.view_layers[0].pass_alpha_threshold = LEAST_ALPHA / 2
        self._loaded.move_to_end(model)
        mesh = self._loaded[model].mesh.copy()
        if shape.painted:
            mesh.materials.clear()
        self._make_room()
        return mesh

    def _make_room(self) -> None:
        """Removes the models that were used longest ago, but none that an object still has."""
        for model, loaded in list(self._loaded.items()):
            size = sum(each.size for each in self._loaded.values())
            if len(self._loaded) <= _MAX_MODELS and size <= _MAX_BYTES:
                return
            if all(material.users <= 1 for material in loaded.materials):
                bpy.data.batch_remove([loaded.mesh, *loaded.materials, *loaded.images])
                del self._loaded[model]
                self._note_stale(loaded.size)

    def _note_stale(self, size: int) -> None:
        """Counts a removed model, and ends Cycles' session once there are enough of them.

        A session that persists between renders keeps every material and image that it has had.
        """
        self._stale_bytes += max(size, _MAX_STALE_BYTES // _MAX_MODELS)
        if self._stale_bytes >= _MAX_STALE_BYTES:
            render, self._stale_bytes = bpy.context.scene.render, 0
            persistent, render.use_persistent_data = render.use_persistent_data, False
            render.use_persistent_data = persistent


def import_copy(path: Path) -> Loaded:
    """Loads a model's stored copy, and leaves no object of it in the scene."""
    kinds = bpy.data.objects, bpy.data.materials, bpy.data.images
    known = [set(kind) for kind in kinds]
    try:
        bpy.ops.import_scene.gltf(filepath=str(path), import_select_created_objects=False)
    except RuntimeError as cause:
        raise UsageError(f"has a material that Blender refuses ({last_error(cause)})") from None
    (holder,), materials, images = (
        [each for each in kind if each not in old] for kind, old in zip(kinds, known, strict=True)
    )
    mesh = holder.data
    bpy.data.objects.remove(holder)
    for material in materials:
        material.cycles.emission_sampling = "NONE"  # it glows, but takes no samples from the lamps
        _cut_faint_alpha(material.node_tree)
    pixels = sum(image.size[0] * image.size[1] for image in images)
    return Loaded(mesh, materials, images, 4 * pixels + _BYTES_PER_TRIANGLE * len(mesh.polygons))


def _cut_faint_alpha(tree: Any) -> None:
    """Makes an alpha below `LEAST_ALPHA` 0, so that no ray which gives the mask ends there."""
    for shader in [node for node in tree.nodes if node.type == "BSDF_PRINCIPLED"]:
        if (alpha := shader.inputs["Alpha"]).is_linked:
            given = alpha.links[0].from_socket
            kept, product = (tree.nodes.new("ShaderNodeMath") for _ in range(2))
            kept.operation, product.operation = "GREATER_THAN", "MULTIPLY"
            kept.inputs[1].default_value = LEAST_ALPHA
            tree.links.new(given, kept.inputs[0])
            tree.links.new(given, product.inputs[0])
            tree.links.new(kept.outputs[0], product.inputs[1])
            tree.links.new(product.outputs[0], alpha)
