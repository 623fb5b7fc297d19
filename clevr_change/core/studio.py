"""The studio's data, read from `blender_scenes/`: camera, lights, floor, shapes and palette."""

import json
from typing import Any

from clevr_change.plumbing.resources import data_folder


def _load(name: str) -> dict[str, Any]:
    """Reads one JSON file of the studio's data folder, `blender_scenes/`."""
    data: dict[str, Any] = json.loads((data_folder("blender_scenes") / name).read_bytes())
    return data


_STUDIO = _load("studio.json")
_PALETTE = _load("palette.json")

CAMERA: dict[str, Any] = _STUDIO["camera"]
AREA_LIGHTS: dict[str, dict[str, Any]] = _STUDIO["area_lights"]
SUN: dict[str, Any] = _STUDIO["sun"]
FLOOR: dict[str, Any] = _STUDIO["floor"]
SHAPES: dict[str, dict[str, Any]] = _load("shapes.json")
MATERIALS: dict[str, dict[str, Any]] = _load("materials.json")
SIZES: dict[str, float] = _PALETTE["sizes"]
# CLEVR uses these 8-bit values as linear colours, with no sRGB decoding.
COLORS: dict[str, tuple[float, ...]] = {
    name: tuple(channel / 255 for channel in rgb) for name, rgb in _PALETTE["colors"].items()
}

ATTRIBUTE_VALUES: dict[str, tuple[str, ...]] = {
    "shape": tuple(SHAPES),
    "size": tuple(SIZES),
    "color": tuple(COLORS),
    "material": tuple(MATERIALS),
}
