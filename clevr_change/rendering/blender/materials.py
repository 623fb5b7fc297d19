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
    """A material in the colour of the object that wears it, so that one serves every colour."""
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    tree = material.node_tree
    tree.nodes.clear()
    output = tree.nodes.new("ShaderNodeOutputMaterial")
    tree.links.new(_shader(tree, spec), output.inputs["Surface"])
    return material


def _shader(tree: Any, spec: Mapping[str, Any]) -> Any:
    return (_mix if "mix" in spec else _bsdf)(tree, spec).outputs[0]


def _mix(tree: Any, spec: Mapping[str, Any]) -> Any:
    node = tree.nodes.new("ShaderNodeMixShader")
    for socket, part in enumerate(spec["mix"], start=1):
        tree.links.new(_shader(tree, part), node.inputs[socket])
    if "fresnel_ior" in spec:
        fresnel = tree.nodes.new("ShaderNodeFresnel")
        fresnel.inputs["IOR"].default_value = spec["fresnel_ior"]
        tree.links.new(fresnel.outputs[0], node.inputs[0])
    else:
        node.inputs[0].default_value = spec["factor"]
    return node


def _bsdf(tree: Any, spec: Mapping[str, Any]) -> Any:
    node = tree.nodes.new(_NODES[spec["bsdf"]])
    if "distribution" in spec:
        node.distribution = spec["distribution"]
    for key in ("roughness", "anisotropy"):
        if key in spec:
            node.inputs[key.capitalize()].default_value = spec[key]
    if "gray" in spec:
        node.inputs["Color"].default_value = (*[spec["gray"]] * 3, 1.0)
    else:
        tree.links.new(
            tree.nodes.new("ShaderNodeObjectInfo").outputs["Color"], node.inputs["Color"]
        )
    return node
