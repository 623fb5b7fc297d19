"""What a dataset's objects can be: its shapes, sizes, colours and materials, and its floor."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from clevr_change.core import everyday, studio
from clevr_change.core.models import Model
from clevr_change.core.rules import LATEST_RULES, RULES

Table = Mapping[str, Mapping[str, Any]]
"""A setting that lists an attribute's values. An empty entry is CLEVR's own of that name."""

TABLES = {"shape": "shapes", "size": "sizes", "color": "colors", "material": "materials"}
"""The setting for each attribute, in the order in which an object's attributes are drawn."""

UNNAMED = ""
"""The colour and the material of an object that keeps a model's own, for which there is no word."""

_SHARP = 0.3  # a coat smoother than this mirrors its surroundings


class Shape(NamedTuple):
    """The geometry of a shape at unit size: a rounded box, a rounded cylinder, or a user's mesh."""

    solid: str
    """`box`, `drum`, `mesh`, `parts` for an everyday object, or `model` for one of `objects`."""
    scale: float
    rounding: float = 0.0
    half_height: float = 1.0
    mesh: bytes = b""
    """The content of the dataset's mesh file, an everyday object's description, or the digests of
    a model."""
    painted: bool = True
    """Whether its objects get a colour and a material of the world, or keep the model's own."""
    model: Model | None = None
    mean_color: tuple[float, ...] = ()
    """The mean linear red, green and blue of the surface of a model that is not painted."""
    fullness: float = 1.0
    """The share of a sphere's pixels that it covers from a typical side, up to 1."""
    others: tuple["Shape", ...] = ()
    """The further models that share its noun. An object's `variant` counts them from 1."""

    @property
    def variants(self) -> tuple["Shape", ...]:
        """The shape itself, and then the other models that share its noun."""
        return (self, *self.others)

    def least_pixels(self, min_pixels: int) -> int:
        """Returns what the setting `min_pixels` asks of this shape, which is less if it is thin."""
        return math.ceil(min_pixels * self.fullness)

    def __repr__(self) -> str:
        return f"Shape{self[:4]}"  # a mesh is too long to show


@dataclass(frozen=True)
class Material:
    """A surface for Blender: its shader nodes, and whether it reflects its surroundings."""

    nodes: str
    """JSON, as in `blender_scenes/materials.json`."""
    mirrors: bool


@dataclass(frozen=True)
class World:
    """The values that a dataset's objects can have, and what each means for the picture."""

    source: str
    """The tables as text, which makes two worlds quick to compare."""
    shapes: Mapping[str, Shape] = field(compare=False)
    sizes: Mapping[str, float] = field(compare=False)
    colors: Mapping[str, tuple[float, ...]] = field(compare=False)
    materials: Mapping[str, Material] = field(compare=False)
    flat_floor: bool = False
    rules: int = LATEST_RULES
    """The number of the rules, which decide how large CLEVR's own shapes are."""
    relations: bool = True
    """Whether words such as "left of" hold in all of a sample's pictures, as they do unless the
    camera goes round the scene."""
    files: Mapping[str, Path] = field(default_factory=dict, compare=False, repr=False)
    """Where the user's floor images and environment maps are, by the `file` that scenes name."""

    @classmethod
    def of(cls, tables: Mapping[str, Table], meshes: Mapping[str, bytes]) -> "World":
        """Builds a world from the settings' tables, with CLEVR's values for a table that is absent.

        `meshes` has, by digest, the content of each mesh file and the folder of each model's files.
        """
        shapes, sizes, colors, materials = (
            tables.get(setting) or {name: {} for name in studio.ATTRIBUTE_VALUES[attribute]}
            for attribute, setting in TABLES.items()
        )
        return cls(
            json.dumps([shapes, sizes, colors, materials]),
            {name: _shape(name, entry, meshes) for name, entry in shapes.items()},
            {name: entry.get("scale") or studio.SIZES[name] for name, entry in sizes.items()},
            {
                name: tuple(c / 255 for c in entry["rgb"]) if entry else studio.COLORS[name]
                for name, entry in colors.items()
            },
            {name: _material(name, entry) for name, entry in materials.items()},
        )

    def under(self, rules: int) -> "World":
        """Returns the same world with CLEVR's shapes as large as those rules make them."""
        if rules == self.rules:
            return self
        shapes = {
            name: shape if shape.mesh else _clevr_shape(name, rules)
            for name, shape in self.shapes.items()
        }
        return replace(self, shapes=shapes, rules=rules)

    @property
    def models(self) -> list[tuple[str, Model]]:
        """Each imported model, after the name of its shape."""
        named = ((name, each) for name, shape in self.shapes.items() for each in shape.variants)
        return [(name, each.model) for name, each in named if each.model]

    def allowed(self, attribute: str, shape: str) -> tuple[str, ...]:
        """Returns the values of an attribute that an object of the named shape can have."""
        keeps_own = shape in self.shapes and not self.shapes[shape].painted
        unnamed = keeps_own and attribute in ("color", "material")
        return (UNNAMED,) if unnamed else self.values(attribute)

    def values(self, attribute: str) -> tuple[str, ...]:
        """Returns the names of the world's values of one attribute, in their fixed order."""
        return tuple(getattr(self, TABLES[attribute]))


def _clevr_shape(name: str, rules: int) -> Shape:
    """Returns one of CLEVR's three shapes, as large as those rules make it."""
    return Shape(**studio.SHAPES[name], scale=RULES[rules].shape_scales.get(name, 1.0))


def _shape(name: str, entry: Mapping[str, Any], meshes: Mapping[str, bytes]) -> Shape:
    """Builds a shape from its entry in the settings. An empty entry is CLEVR's of that name."""
    if not entry:
        return _clevr_shape(name, LATEST_RULES)
    if "models" in entry:
        first, *others = (_model_shape(each, entry["painted"], meshes) for each in entry["models"])
        return first._replace(others=tuple(others))
    if "mesh" not in entry and name in everyday.EVERYDAY:
        item, parts = everyday.EVERYDAY[name], everyday.description(name)
        scale = entry["scale"] * item["scale"]
        return Shape("parts", scale, half_height=item["height"] / 2, mesh=parts)
    mesh = meshes[entry["mesh"]]
    half_height = max(z for _, _, z in json.loads(mesh)["vertices"])
    return Shape("mesh", entry["scale"], half_height=half_height, mesh=mesh)


def _model_shape(entry: Mapping[str, Any], painted: bool, folders: Mapping[str, bytes]) -> Shape:
    """Builds the shape of one of the `models` that an entry of the settings lists."""
    model = Model.of(entry, folders)
    return Shape(
        "model",
        entry["scale"],
        half_height=entry["half_height"],
        mesh=f"{model.copy} {model.mesh}".encode(),
        painted=painted,
        model=model,
        mean_color=() if painted else tuple(entry["color"]),
        fullness=entry["fullness"],
    )


def _material(name: str, entry: Mapping[str, Any]) -> Material:
    """Builds a material from its entry in the settings. An empty entry is CLEVR's own."""
    if not entry:
        return Material(json.dumps(studio.MATERIALS[name]), name == "metal")
    nodes = {"bsdf": "glossy", "distribution": "GGX", "roughness": entry["roughness"]}
    if not entry["metallic"]:
        nodes = {"mix": [{"bsdf": "diffuse"}, nodes | {"gray": 1.0}], "fresnel_ior": 1.5}
    return Material(json.dumps(nodes), entry["metallic"] or entry["roughness"] < _SHARP)


CLEVR = World.of({}, {})
