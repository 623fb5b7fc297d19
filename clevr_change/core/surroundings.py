"""What can take the place of the studio's floor and lamps: a texture, and an environment map."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from clevr_change.plumbing.resources import data_folder

_DATA = json.loads((data_folder("blender_scenes") / "surroundings.json").read_bytes())

FLOOR_KINDS: dict[str, dict[str, Any]] = _DATA["floors"]
"""For each procedural floor, the `size` of one repeat in scene units, and its sRGB `tones`."""
BLENDER_MAPS: tuple[str, ...] = tuple(_DATA["environments"])
"""The environment maps that come with Blender."""
BUILT_IN = {"floors": tuple(FLOOR_KINDS), "environments": BLENDER_MAPS}
"""The names that need no file, for each of the two settings."""
IMAGE_SIZE: float = _DATA["image_size"]
"""The usual width of a user's floor image, in scene units."""
EXPOSURE: float = _DATA["exposure"]
"""The linear brightness that every environment map gives to a white floor."""
SKY: float = _DATA["sky"]
"""The even light that is added to the studio's lamps over a textured floor."""
BOUNCE: dict[str, float] = _DATA["bounce"]
"""The floor as objects see it: a gray for `matte` and one for `mirrored` light, with only a
`texture_share` of its own look. Otherwise a gray metal cube on a wooden floor would be brown.
"""
STREAKS: dict[str, float] = _DATA["streaks"]
"""The light and dark streaks in the mirrored floor, without which upright metal would look matte.

Its gray is multiplied by `1 + depth * clip(sharpness * sin(count * azimuth + drift * x), -1, 1)`,
where the azimuth is that of the way back along the ray, and x is the place on the floor.
"""
HAZE: dict[str, float] = _DATA["haze"]
"""The distances from the origin at which the floor's fading has its `start` and its `end`, and the
backdrop beyond: its `radius`, and the `sky_height` at which it has paled to the gray `sky`.
"""
LEAST_LIGHT_TURN = 45
"""The least angle, in degrees, by which a map's main light turns when the light changes."""
MAP_VARIATION = 1 / 3
"""The share of `light_power` and `light_tint` that a map gets. No other light evens it out."""


@dataclass(frozen=True)
class FloorTexture:
    """The look of one sample's floor."""

    name: str
    color: tuple[float, ...]
    """Its mean linear colour. The texture is scaled to have it."""
    size: float
    """The width of one repeat of the texture, in scene units."""
    angle: float = 0.0
    """Radians about the vertical axis."""
    seed: int = 0
    """The seed of a procedural floor's pattern, and of where an image begins."""
    file: str = ""
    """The user's image, as a key of `World.files`. A procedural floor has none."""

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "FloorTexture":
        """Reads a scene's `floor_texture` that fits the schema."""
        color, size = tuple(map(float, data["color"])), float(data["size"])
        angle, seed = float(data.get("angle", 0)), int(data.get("seed", 0))
        return cls(data["name"], color, size, angle, seed, data.get("file", ""))

    def to_json(self) -> dict[str, Any]:
        """Returns the floor as a scene's `floor_texture`."""
        return _without_empty_file(vars(self) | {"color": list(self.color)})


@dataclass(frozen=True)
class Environment:
    """The environment map that lights one picture."""

    name: str
    azimuth: float = 0.0
    """The side from which its main light comes, in radians from the x axis."""
    factors: tuple[float, ...] = (1.0, 1.0, 1.0)
    """The factors on its red, green and blue, after its exposure and white balance are set."""
    file: str = ""
    """The user's map, as a key of `World.files`. One of Blender's has none."""

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Environment":
        """Reads a scene's `environment` that fits the schema."""
        factors = tuple(map(float, data.get("factors", cls.factors)))
        return cls(data["name"], float(data.get("azimuth", 0)), factors, data.get("file", ""))

    def to_json(self) -> dict[str, Any]:
        """Returns the map as a scene's `environment`."""
        return _without_empty_file(vars(self) | {"factors": list(self.factors)})


def _without_empty_file(data: dict[str, Any]) -> dict[str, Any]:
    """Returns the data without the key `file` if that names none."""
    return {key: value for key, value in data.items() if value or key != "file"}
