"""Puts the settings that list a world's values in one form, and refuses values that look alike."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from clevr_change import schemas
from clevr_change.core import studio
from clevr_change.core.world import TABLES, Table, World
from clevr_change.errors import UsageError

_NEEDED = {"shape": "mesh", "size": "scale", "color": "rgb", "material": "roughness"}
_DEFAULTS: dict[str, dict[str, Any]] = {"shape": {"scale": 1.0}, "material": {"metallic": False}}

# Below these, a word could not be checked against the picture.
_COLOR_LEVELS, _SIZE_RATIO, _ROUGHNESS_RATIO = 30, 1.25, 1.75


def canonical(attribute: str, given: Table | Sequence[str]) -> dict[str, dict[str, Any]]:
    """CLEVR's values in their own order, then the others by name. All of CLEVR's is `{}`."""
    own, setting = studio.ATTRIBUTE_VALUES[attribute], TABLES[attribute]
    entries: Table = given if isinstance(given, Mapping) else {name: {} for name in given}
    table: dict[str, dict[str, Any]] = {name: {} for name in own if name in entries}
    for name, entry in sorted(entries.items()):
        if name in own and entry:
            raise UsageError(
                f"{setting}.{name} is CLEVR's own, and is listed as `{name} = {{}}`. Give a new "
                f"{attribute} a new name; templates can change the words."
            )
        if name not in own and _NEEDED[attribute] not in entry:
            raise UsageError(
                f"{setting}: {schemas.unknown(attribute, name, own)} "
                f"A new one needs `{_NEEDED[attribute]}`."
            )
        if name not in own:
            filled = {"words": [name.replace("_", " ")], **_DEFAULTS.get(attribute, {}), **entry}
            table[name] = {
                key: float(value) if key in ("scale", "roughness") else value
                for key, value in sorted(filled.items())
            }
    return {} if tuple(table) == own else table


def lookalikes(world: World, tables: Mapping[str, Table]) -> Iterator[str]:
    def shown(color: Sequence[float]) -> list[float]:
        return [255 * channel ** (1 / 2.2) for channel in color]

    for (a, one), (b, other) in itertools.combinations(world.colors.items(), 2):
        if math.dist(shown(one), shown(other)) < _COLOR_LEVELS:
            yield f"colors: {a} and {b} are too alike to tell apart in a picture"
    factors = [shape.scale if shape.mesh else 1 for shape in world.shapes.values()]
    for (a, small), (b, large) in itertools.pairwise(
        sorted(world.sizes.items(), key=lambda s: s[1])
    ):
        if large * min(factors) < small * max(factors) * _SIZE_RATIO:
            yield (
                f"sizes: every {b} shape has to be at least {_SIZE_RATIO} times every {a} one, or "
                "a picture cannot tell. Change the scale of a size or a shape"
            )
    for (a, first), (b, second) in itertools.combinations(world.shapes.items(), 2):
        if first.mesh and first.mesh == second.mesh:
            yield f"shapes: {a} and {b} have the same mesh"
    nearest = {"rubber": (False, 0.6), "metal": (True, 0.2)}
    finishes = {
        name: (entry["metallic"], entry["roughness"]) if entry else nearest[name]
        for name, entry in tables["materials"].items()
    }
    for (a, (metal, rough)), (b, (also, rougher)) in itertools.combinations(finishes.items(), 2):
        if metal and also and a == "metal":
            yield f"materials: {b} is metal too. Leave metal out, and give each metal its own name"
        elif metal == also and max(rough, rougher) < _ROUGHNESS_RATIO * min(rough, rougher):
            yield f"materials: {a} and {b} are too alike; move one's roughness further away"


def shared_words(world: World) -> set[str]:
    """CLEVR's synonyms that would be true of a new material as well, and so pick nothing out."""
    new = [material for name, material in world.materials.items() if name not in studio.MATERIALS]
    return {"shiny" if material.mirrors else "matte" for material in new}
