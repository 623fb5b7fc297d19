"""Writes a model's stored copy: a GLB file with one mesh, and its textures inside."""

import json
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clevr_change.core.scene import Json
from clevr_change.geometry.model_parts import Part
from clevr_change.pipeline.models.gltf import texture_slots

_FLOAT, _UNSIGNED = 5126, 5125


def glb_of(
    parts: Sequence[Part], materials: Sequence[Json], textures: Sequence[tuple[bytes, Json]]
) -> bytes:
    """Returns the content of the file. A texture is its PNG or JPEG file, and its sampler."""
    views: list[Json] = []
    accessors: list[Json] = []
    binary = bytearray()

    def view(content: bytes) -> int:
        """Adds bytes to the file, and returns the number of their view."""
        views.append({"buffer": 0, "byteOffset": len(binary), "byteLength": len(content)})
        binary.extend(content + bytes(-len(content) % 4))
        return len(views) - 1

    def accessor(values: NDArray[Any], **more: Any) -> int:
        """Adds (n, k) numbers or (n,) indices to the file, and returns their accessor's number."""
        is_index = values.ndim == 1
        described = {
            "bufferView": view(values.astype("<u4" if is_index else "<f4").tobytes()),
            "componentType": _UNSIGNED if is_index else _FLOAT,
            "type": "SCALAR" if is_index else f"VEC{values.shape[1]}",
        }
        accessors.append(described | {"count": len(values), **more})
        return len(accessors) - 1

    primitives = []
    for part in parts:
        tables = {"POSITION": _y_up(part.corners), "NORMAL": _y_up(part.normals)}
        tables |= {f"TEXCOORD_{k}": uv for k, uv in enumerate(part.uvs)}
        tables |= {} if part.colors is None else {"COLOR_0": part.colors}
        rows = np.concatenate(list(tables.values()), axis=2, dtype=np.float32) + np.float32(0)
        as_bytes = np.ascontiguousarray(rows).view(f"V{rows.shape[2] * 4}").ravel()
        _, firsts, indices = np.unique(as_bytes, return_index=True, return_inverse=True)
        attributes = {}
        for name, table in tables.items():
            values = table.reshape(len(as_bytes), -1)[firsts].astype(np.float32)
            bounds = {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
            attributes[name] = accessor(values, **(bounds if name == "POSITION" else {}))
        numbers = accessor(indices.ravel())
        primitives.append({"attributes": attributes, "indices": numbers, "material": part.material})

    images = {content: view(content) for content in dict.fromkeys(each for each, _ in textures)}
    slots = [slot for material in materials for slot in texture_slots(material)]
    tree = {
        "asset": {"version": "2.0"},
        "extensionsUsed": sorted(
            {k for e in (*materials, *slots) for k in e.get("extensions", ())}
        ),
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": primitives}],
        "materials": materials,
        "textures": [
            {"source": list(images).index(content), "sampler": k}
            for k, (content, _) in enumerate(textures)
        ],
        "samplers": [sampler for _, sampler in textures],
        "images": [
            {"bufferView": k, "mimeType": "image/png" if content[1:4] == b"PNG" else "image/jpeg"}
            for content, k in images.items()
        ],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(binary)}],
    }
    filled = {"scene": 0} | {key: value for key, value in tree.items() if value}
    text = json.dumps(filled, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
    return header + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary


def _y_up(vectors: NDArray[Any]) -> NDArray[Any]:
    """Returns (..., 3) vectors of a world in which z is up, in glTF's axes."""
    return np.stack([vectors[..., 0], vectors[..., 2], -vectors[..., 1]], axis=-1)
