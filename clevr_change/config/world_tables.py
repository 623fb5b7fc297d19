"""Puts the settings that list a world's values in one form, and refuses values that look alike."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from clevr_change import schemas
from clevr_change.core import everyday, studio
from clevr_change.core.world import TABLES, Table, World
from clevr_change.errors import UsageError

_REQUIRED_KEY = {"shape": "mesh", "size": "scale", "color": "rgb", "material": "roughness"}
_DEFAULTS: dict[str, dict[str, Any]] = {"shape": {"scale": 1.0}, "material": {"metallic": False}}
_NUMBERS: dict[str, Callable[[Any], Any]] = {
    "scale": float,
    "roughness": float,
    "rgb": lambda channels: [int(channel) for channel in channels],
}
"""For each key of an entry that holds numbers, what puts them in the type that is stored."""

# Below these, a word could not be checked against the picture.
_COLOR_LEVELS, SIZE_RATIO, _ROUGHNESS_RATIO = 30, 1.25, 1.75


def canonical_table(attribute: str, given: Table | Sequence[str]) -> dict[str, dict[str, Any]]:
    """Returns the setting that lists an attribute's values, such as `colors`, as it is stored.

    That is a table of CLEVR's values in their own order, then the new ones by name with their
    defaults filled in. An empty table stands for exactly CLEVR's values. Raises `UsageError` if one
    of CLEVR's is redefined, or a new one is not defined.
    """
    clevr_values, setting = studio.ATTRIBUTE_VALUES[attribute], TABLES[attribute]
    entries: Table = given if isinstance(given, Mapping) else {name: {} for name in given}
    table: dict[str, dict[str, Any]] = {name: {} for name in clevr_values if name in entries}
    built_in = everyday.EVERYDAY if attribute == "shape" else {}
    for name, entry in sorted(entries.items()):
        if "models" in entry:  # `objects` has made it, in the stored form
            table[name] = dict(sorted(entry.items()))
            continue
        if name in built_in and entry.keys() <= {"scale", "words"}:
            filled = everyday.default_entry(name) | dict(entry)
            table[name] = filled | {"scale": float(filled["scale"])}
            continue
        if name in clevr_values and entry and entry != _clevr_entry(attribute, name):
            raise UsageError(
                f"{setting}.{name} is CLEVR's own, and cannot be redefined. Give a new {attribute} "
                f"a new name, or write {{}} for CLEVR's {name}; templates can change the words."
            )
        if name not in clevr_values and _REQUIRED_KEY[attribute] not in entry:
            raise UsageError(
                f"{setting}: {schemas.unknown(attribute, name, [*clevr_values, *built_in])} "
                f"A new one needs `{_REQUIRED_KEY[attribute]}`."
            )
        if name not in clevr_values:
            filled = {"words": [name.replace("_", " ")], **_DEFAULTS.get(attribute, {}), **entry}
            numbers = {key: cast(filled[key]) for key, cast in _NUMBERS.items() if key in filled}
            table[name] = dict(sorted((filled | numbers).items()))
    return {} if tuple(table) == clevr_values else table


def _clevr_entry(attribute: str, name: str) -> dict[str, Any]:
    """Returns one of CLEVR's own values as an entry that spells it out, as far as one can."""
    if attribute == "color":
        return {"rgb": [round(255 * channel) for channel in studio.COLORS[name]]}
    return {"scale": studio.SIZES[name]} if attribute == "size" else {}


def lookalikes(world: World, tables: Mapping[str, Table]) -> Iterator[str]:
    """Yields a message for each two colours, sizes, shapes or materials that look too alike.

    `tables` is `Settings.tables`.
    """

    def on_screen(color: Sequence[float]) -> list[float]:
        """Returns a linear RGB colour as a screen's levels from 0 to 255."""
        return [255 * channel ** (1 / 2.2) for channel in color]

    for (a, color_a), (b, color_b) in itertools.combinations(world.colors.items(), 2):
        if math.dist(on_screen(color_a), on_screen(color_b)) < _COLOR_LEVELS:
            yield f"colors: {a} and {b} are too alike to tell apart in a picture"
    entries = [tables["shapes"].get(name, {}) for name in world.shapes]
    factors = [each.get("scale", 1) for entry in entries for each in entry.get("models", [entry])]
    ascending_sizes = sorted(world.sizes.items(), key=lambda size: size[1])
    for (a, small), (b, large) in itertools.pairwise(ascending_sizes):
        if large * min(factors) < small * max(factors) * SIZE_RATIO:
            yield (
                f"sizes: every {b} shape has to be at least {SIZE_RATIO} times every {a} one, or "
                "a picture cannot tell. Change the scale of a size or a shape"
            )
    for (a, first), (b, second) in itertools.combinations(world.shapes.items(), 2):
        if first.mesh and first.mesh == second.mesh:
            yield f"shapes: {a} and {b} have the same mesh"
    clevr_finishes = {"rubber": (False, 0.6), "metal": (True, 0.2)}
    finishes = {
        name: (entry["metallic"], entry["roughness"]) if entry else clevr_finishes[name]
        for name, entry in tables["materials"].items()
    }
    for a, b in itertools.combinations(finishes, 2):
        (metallic_a, metallic_b), roughness = zip(finishes[a], finishes[b], strict=True)
        if a == "metal" and metallic_b:
            yield f"materials: {b} is metal too. Leave metal out, and give each metal its own name"
        elif metallic_a == metallic_b and max(roughness) < _ROUGHNESS_RATIO * min(roughness):
            yield f"materials: {a} and {b} are too alike; move one's roughness further away"


def own_finishes(world: World) -> dict[str, list[str]]:
    """Returns the world's own materials that look `shiny`, and those that look `matte`, if any."""
    finishes: dict[str, list[str]] = {}
    for name, material in world.materials.items():
        if name not in studio.MATERIALS:
            finishes.setdefault("shiny" if material.mirrors else "matte", []).append(name)
    return finishes
