"""Reads a glTF or GLB file: checks its limits, and parts its geometry from its materials."""

import base64
import json
import struct
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote_to_bytes

from clevr_change.core.scene import Json
from clevr_change.errors import UsageError
from clevr_change.pipeline.models.references import References
from clevr_change.pipeline.models.source import MAX_TRIANGLES, Source, require_triangles
from clevr_change.pipeline.models.textures import MAX_TEXTURES, Texture, require_image
from clevr_change.plumbing.parsing import has_more_values
from clevr_change.plumbing.text import decode_text

MAX_PARTS = 10_000
_MAX_VALUES = 5_000_000
_MAX_ELEMENTS = 100 * MAX_TRIANGLES
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_INSTANCING, _DRACO = "EXT_mesh_gpu_instancing", "KHR_draco_mesh_compression"
_FOR_GEOMETRY = (_INSTANCING, _DRACO, "KHR_mesh_quantization")
_UNREADABLE = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_FINISHES = ("pbrSpecularGlossiness", "clearcoat", "emissive_strength", "transmission", "specular")
_FOR_MATERIALS = [f"KHR_materials_{name}" for name in (*_FINISHES, "sheen", "ior")]
_NODE_KEYS = ("children", "matrix", "translation", "rotation", "scale")
_STATED = {
    "licence": ("license", "licence"),
    "credit": ("author", "credit", "copyright"),
    "origin": ("source", "url"),
}


def read_gltf(files: References, *, bare: bool) -> Source:
    """Returns the default scene of a glTF or GLB file, with no cameras, lights or animations.

    With `bare`, its materials are left out.
    """
    try:
        return _Document(files).source(bare)
    except (
        ArithmeticError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        RecursionError,
        struct.error,
    ) as why:
        raise UsageError(f"is not valid glTF ({type(why).__name__}: {str(why)[:100]})") from None


class _Document:
    """A parsed glTF file, and the textures that have been taken from it so far."""

    def __init__(self, files: References) -> None:
        self._files = files
        self._tree, self._chunk = _parse(files.read(files.model))
        self._buffers: list[bytes] = []
        self._textures: dict[int, Texture] = {}

    def source(self, bare: bool) -> Source:
        """Checks the file, from its JSON first, and returns what the model is made of."""
        tree = self._tree
        if not str(tree["asset"]["version"]).startswith("2"):
            raise UsageError("is not glTF 2. Export it again")
        if needed := [name for name in _UNREADABLE if name in tree.get("extensionsRequired", ())]:
            raise UsageError(f"needs {needed[0]}, which Blender 4.5 lacks. Export it without")
        shown = _shown_nodes(tree)
        triangles = _count_triangles(tree, shown)
        for buffer in tree["buffers"]:
            self._buffers.append(b"")
            with self._files.noting():
                uri = buffer.get("uri")
                self._buffers[-1] = self._content(uri, "buffer") if uri else self._chunk
        self._files.require_all()
        meshes = [tree["meshes"][tree["nodes"][k]["mesh"]] for k in shown]
        used = {part.get("material") for mesh in meshes for part in mesh["primitives"]}
        numbers = [] if bare else sorted(used - {None})
        materials = [self._material(tree["materials"][k]) for k in numbers]
        self._files.require_all()
        geometry = {"model.gltf": json.dumps(_geometry(tree, shown, numbers)).encode()}
        geometry |= {f"{k}.bin": buffer for k, buffer in enumerate(self._buffers)}
        names = [str(each.get("name", "")) for each in (*tree["nodes"], *meshes)]
        textures = list(self._textures.values())
        return Source(geometry, triangles, materials, textures, _stated(tree["asset"]), names)

    def _content(self, uri: str, kind: str) -> bytes:
        """Returns the bytes that a URI holds or names."""
        if uri[:5].lower() != "data:":
            return self._files.read(self._files.find(uri, kind))
        header, _, data = uri.partition(",")
        raw = unquote_to_bytes(data)
        return base64.b64decode(raw + b"==") if header.endswith(";base64") else raw

    def _material(self, given: Json) -> Json:
        """Returns a material with only what is rendered, and its textures numbered anew."""
        dropped = ("name", "extras", "extensions", "occlusionTexture")
        material = {key: value for key, value in given.items() if key not in dropped}
        extensions = given.get("extensions", {})
        if kept := {name: extensions[name] for name in _FOR_MATERIALS if name in extensions}:
            material["extensions"] = kept
        if "KHR_materials_unlit" in extensions:  # lit like the rest, or it would cast no shadow
            matte = {"metallicFactor": 0.0, "roughnessFactor": 0.9}
            material["pbrMetallicRoughness"] = material.get("pbrMetallicRoughness", {}) | matte
        for slot in texture_slots(material):
            if slot["index"] not in self._textures:
                if len(self._textures) == MAX_TEXTURES:
                    raise UsageError(f"has more than the limit of {MAX_TEXTURES} textures")
                self._textures[slot["index"]] = self._texture(slot["index"])
            slot["index"] = list(self._textures).index(slot["index"])
        if "occlusionTexture" in given:  # Cycles traces that itself, but the file has to be sound
            self._texture(given["occlusionTexture"]["index"])
        return material

    def _texture(self, number: int) -> Texture:
        """Returns one of the file's textures, or notes why it cannot be had."""
        tree, content = self._tree, b""
        texture = tree["textures"][number]
        with self._files.noting():
            holder = texture.get("extensions", {}).get("EXT_texture_webp", {}) | texture
            if "source" not in holder:
                raise UsageError("has a texture in KTX2 or with no image. Export it with PNG files")
            image = tree["images"][holder["source"]]
            if uri := image.get("uri"):
                content = self._content(uri, "texture")
            else:
                view = tree["bufferViews"][image["bufferView"]]
                start = view.get("byteOffset", 0)
                content = self._buffers[view["buffer"]][start : start + view["byteLength"]]
            is_file = uri and not uri.startswith("data:")
            require_image(content, uri if is_file else f"number {holder['source']}")
        sampler = tree["samplers"][texture["sampler"]] if "sampler" in texture else {}
        keys = [key for key in ("magFilter", "wrapS", "wrapT") if key in sampler]
        return Texture(content, {key: int(sampler[key]) for key in keys})


def texture_slots(material: Any) -> Iterator[Json]:
    """Yields each place where a material in glTF's form names a texture by its `index`."""
    for key, value in material.items():
        if isinstance(value, dict) and key != "extras":
            yield from [value] if key.endswith("Texture") else texture_slots(value)


def _parse(content: bytes) -> tuple[Json, bytes]:
    """Returns the JSON of a glTF or GLB file, whatever its suffix, and a GLB's binary chunk."""
    chunk = b""
    if content.startswith(b"version https://git-lfs"):
        raise UsageError("is a Git LFS pointer, not the model. Run `git lfs pull`")
    if len(content) < 20 and b"glTF".startswith(content[:4]):
        raise UsageError(f"is cut short: it has only {len(content)} bytes")
    if content.startswith(b"glTF"):
        version, size, length = struct.unpack_from("<III", content, 4)
        if version != 2:
            raise UsageError("is not glTF 2. Export it again")
        if size > len(content):
            raise UsageError(f"is cut short: it has {len(content):,} of its {size:,} bytes")
        content, chunk = content[20 : 20 + length].rstrip(b"\0"), content[28 + length : size]
    # Latin-1 fits any bytes, so a stray one in a name does no harm.
    text = decode_text(content.removeprefix(BOM_UTF8), "latin_1") or ""
    if has_more_values(text, _MAX_VALUES):
        raise UsageError(f"has more than the limit of {_MAX_VALUES:,} values in its JSON")
    return json.loads(text), chunk


def _roots(tree: Json) -> list[int]:
    """Returns the top nodes of the default scene, or of the whole file if it has no scene."""
    if tree.get("scenes"):
        return list(dict.fromkeys(tree["scenes"][tree.get("scene", 0)].get("nodes", ())))
    children = {child for node in tree.get("nodes", ()) for child in node.get("children", ())}
    return [k for k in range(len(tree.get("nodes", ()))) if k not in children]


def _shown_nodes(tree: Json) -> list[int]:
    """Returns the nodes of the default scene that have a mesh, and refuses what is no tree."""
    nodes = tree.get("nodes", [])
    if len(nodes) > MAX_PARTS:
        raise UsageError(f"has more than the limit of {MAX_PARTS:,} parts. Join them into one")
    children = [child for node in nodes for child in node.get("children", ())]

    def below(tops: list[int]) -> list[int]:
        """Returns those nodes and all under them."""
        for number in tops:
            tops += nodes[number].get("children", ())
        return tops

    tops = sorted(set(range(len(nodes))).difference(children))
    if len(set(children)) < len(children) or len(below(tops)) != len(nodes):
        raise UsageError("has a node in two places of its hierarchy, which glTF forbids")
    return sorted({number for number in below(_roots(tree)) if "mesh" in nodes[number]})


def _count_triangles(tree: Json, shown: list[int]) -> int:
    """Returns the triangles of all instances, or raises if the file is past a limit."""
    counts = [abs(int(accessor["count"])) for accessor in tree.get("accessors", ())]
    triangles = parts = elements = 0
    for node in (tree["nodes"][number] for number in shown):
        instanced = node.get("extensions", {}).get(_INSTANCING, {}).get("attributes", {})
        copies = max((counts[k] for k in instanced.values()), default=1)
        primitives = tree["meshes"][node["mesh"]]["primitives"]
        if (parts := parts + copies * len(primitives)) > MAX_PARTS:
            raise UsageError(f"has more than the limit of {MAX_PARTS:,} parts. Join them into one")
        for part in (part for part in primitives if "POSITION" in part["attributes"]):
            corners = counts[part.get("indices", part["attributes"]["POSITION"])]
            faces = {_TRIANGLES: corners // 3, _STRIP: corners - 2, _FAN: corners - 2}
            triangles += copies * max(faces.get(part.get("mode", _TRIANGLES), 0), 0)
            tables = (part["attributes"], *part.get("targets", ()))
            sizes = [counts[k] for table in tables for k in table.values()]
            elements += corners + len(sizes) * max(sizes)
    require_triangles(triangles)
    if max(elements, *counts) > _MAX_ELEMENTS:
        raise UsageError(f"has more than the limit of {_MAX_ELEMENTS:,} vertices and indices")
    return triangles


def _geometry(tree: Json, shown: list[int], materials: list[int]) -> Json:
    """Returns a glTF file of the shown meshes alone, whose buffer k is the file `k.bin`."""
    nodes = [{key: node[key] for key in _NODE_KEYS if key in node} for node in tree["nodes"]]
    meshes = {}
    for number in shown:
        node = tree["nodes"][number]
        nodes[number] |= {key: node[key] for key in ("skin", "weights") if key in node}
        nodes[number] |= {"extensions": _only(node.get("extensions", {}), _INSTANCING)}
        if node["mesh"] not in meshes:
            meshes[node["mesh"]] = _only(tree["meshes"][node["mesh"]], "primitives", "weights")
        nodes[number]["mesh"] = list(meshes).index(node["mesh"])
    for mesh in meshes.values():
        mesh["primitives"] = [_primitive(part, materials) for part in mesh["primitives"]]
    buffers = enumerate(tree["buffers"])
    return _only(tree, "accessors", "bufferViews", "skins") | {
        "asset": {"version": "2.0"},
        "extensionsUsed": list(_FOR_GEOMETRY),
        "scene": 0,
        "scenes": [{"nodes": _roots(tree)}],
        "nodes": nodes,
        "meshes": list(meshes.values()),
        "materials": [{"name": f"m{k}"} for k in range(len(materials))],
        "buffers": [{"uri": f"{k}.bin", "byteLength": each["byteLength"]} for k, each in buffers],
    }


def _primitive(part: Json, materials: list[int]) -> Json:
    """Returns a part of a mesh, with its material numbered by its place among `materials`."""
    kept = _only(part, "attributes", "indices", "mode", "targets")
    kept["extensions"] = _only(part.get("extensions", {}), _DRACO)
    if part.get("material") in materials:
        kept["material"] = materials.index(part["material"])
    return kept


def _only(table: Json, *keys: str) -> Json:
    """Returns a table with those of the keys that it has."""
    return {key: table[key] for key in keys if key in table}


def _stated(asset: Json) -> dict[str, str]:
    """Returns the licence, credit and origin that the file's `asset` and its extras give."""
    extras = asset["extras"] if isinstance(asset.get("extras"), dict) else {}
    fields = {key.lower(): value for key, value in (extras | _only(asset, "copyright")).items()}
    texts = {key: value.strip() for key, value in fields.items() if isinstance(value, str)}
    return {name: "; ".join(filter(None, map(texts.get, keys))) for name, keys in _STATED.items()}
