"""Builds Cycles node trees from the material descriptions in `blender_scenes/`."""

from collections.abc import Mapping
from typing import Any

import bpy

_NODES = {
    "diffuse": "ShaderNodeBsdfDiffuse",
    "glossy": "ShaderNodeBsdfAnisotropic",
    "sheen": "ShaderNodeBsdfSheen",
}


def build_material(name: str, spec: Mapping[str, Any]) -> Any:
    """Returns a new Blender material with the shader nodes that `spec` describes.

    It takes its colour from the object that has it, so one material serves every colour.
    """
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    tree = material.node_tree
    tree.nodes.clear()
    output = tree.nodes.new("ShaderNodeOutputMaterial")
    tree.links.new(_add_shader(tree, spec), output.inputs["Surface"])
    return material


def _add_shader(tree: Any, spec: Mapping[str, Any]) -> Any:
    """Adds the nodes that `spec` describes to the tree, and returns their output socket."""
    return (_add_mix if "mix" in spec else _add_bsdf)(tree, spec).outputs[0]


def _add_mix(tree: Any, spec: Mapping[str, Any]) -> Any:
    """Adds and returns a node that mixes the two shaders of `spec`, by a factor or by Fresnel."""
    node = tree.nodes.new("ShaderNodeMixShader")
    for socket, part in enumerate(spec["mix"], start=1):
        tree.links.new(_add_shader(tree, part), node.inputs[socket])
    if "fresnel_ior" in spec:
        fresnel = tree.nodes.new("ShaderNodeFresnel")
        fresnel.inputs["IOR"].default_value = spec["fresnel_ior"]
        tree.links.new(fresnel.outputs[0], node.inputs[0])
    else:
        node.inputs[0].default_value = spec["factor"]
    return node


def _add_bsdf(tree: Any, spec: Mapping[str, Any]) -> Any:
    """Adds and returns one BSDF node, in the gray of `spec` or else in the object's colour."""
    node = tree.nodes.new(_NODES[spec["bsdf"]])
    if "distribution" in spec:
        node.distribution = spec["distribution"]
    for key in ("roughness", "anisotropy"):
        if key in spec:
            node.inputs[key.capitalize()].default_value = spec[key]
    if "gray" in spec:
        node.inputs["Color"].default_value = (*[spec["gray"]] * 3, 1.0)
    else:
        object_info = tree.nodes.new("ShaderNodeObjectInfo")
        tree.links.new(object_info.outputs["Color"], node.inputs["Color"])
    return node
