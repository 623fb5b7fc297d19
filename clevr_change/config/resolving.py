"""Completes the settings that a user gave with those of a preset, a folder or the defaults."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from clevr_change import schemas
from clevr_change.config import sweeps
from clevr_change.config.change_conflicts import fewest_objects
from clevr_change.config.conflicts import conflicts
from clevr_change.config.layouts import fitted_to_layout
from clevr_change.config.lower_bounds import under_given_maxima
from clevr_change.config.presets import PRESETS
from clevr_change.config.qualities import RenderParams, quality_params
from clevr_change.config.settings import Settings, usual_height
from clevr_change.config.surroundings import canonical_surroundings
from clevr_change.config.world_tables import canonical_table
from clevr_change.core.changes import CHANGE_TYPES, unaliased
from clevr_change.core.scene import Json
from clevr_change.core.world import TABLES
from clevr_change.errors import UsageError


def resolve(
    values: Mapping[str, Any],
    base: Settings | None = None,
    meshes: Mapping[str, bytes] | None = None,
) -> Settings:
    """Returns `base`, or the defaults, with a preset and then the checked `values` laid over it.

    `values["render"]` goes over the quality's parameters. `meshes` has the meshes that
    `values["shapes"]` names, by digest. Raises `UsageError` if the settings conflict.
    """
    base, given, values = base or Settings(), set(values), dict(values)
    values |= _other_side(values, PRESETS[values.get("preset", base.preset)])
    if values.get("preset", base.preset) != base.preset:
        undone = {name: getattr(Settings(), name) for name in PRESETS[base.preset]}
        values = undone | PRESETS[values["preset"]] | values
    values |= _canonical_values(values) | canonical_surroundings(values)
    values["files"] = {**values.get("files", {}), **base.files}
    if "height" not in values and values.get("width", base.width) != base.width:
        values["height"] = usual_height(values["width"])
    if "width" not in values and values.get("height", base.height) != base.height:
        values["width"] = round(values["height"] * 3 / 2)
    if values.get("recipe") == "auto":
        del values["recipe"]  # a folder that has chosen keeps its choice
    quality, recipe = values.get("quality", base.quality), values.get("recipe", base.recipe)
    textured = any(values.get(name, getattr(base, name)) for name in ("floors", "environments"))
    render = quality_params(quality, recipe, textured)
    # A folder keeps its own parameters under a quality's name, whatever that name means today.
    if render == base.quality_params(base.recipe):
        render = base.render
    render = replace(render, **_cast_like(values.pop("render", {}), render))
    all_meshes = {**base.meshes, **(meshes or {})}
    settings = replace(base, render=render, meshes=all_meshes, **_cast_like(values, base))
    settings = _with_room_for_changes(sweeps.spanning(settings, given), given)
    settings = under_given_maxima(settings, given)
    if settings.layout != base.layout == "classic":
        settings = fitted_to_layout(settings, given)
    schemas.require(settings.to_json(), "settings", "Settings")
    if conflict := next(conflicts(settings), None):
        raise UsageError(f"{conflict}.")
    return settings


def with_recipe_for(settings: Settings, *, gpu: bool) -> Settings:
    """Returns the settings with the recipe `auto` settled, for rendering on a GPU or on the CPU.

    Render parameters that the user changed stay as they are, on any device.
    """
    if settings.recipe != "auto":
        return settings
    unchanged = settings.render == settings.quality_params("cpu")
    return resolve({"recipe": "gpu" if gpu and unchanged else "cpu"}, settings)


def _other_side(values: Mapping[str, Any], preset: Json) -> Json:
    """Returns the side that keeps a preset's own proportions, if `values` have just the other."""
    for given, missing in (("width", "height"), ("height", "width")):
        if given in values and missing not in values and missing in preset:
            return {missing: round(values[given] * preset[missing] / preset[given])}
    return {}


def _with_room_for_changes(settings: Settings, given: Collection[str]) -> Settings:
    """Returns the settings with as many objects as the changes and the camera need.

    Only a number that comes from a preset or the defaults is raised, and never one in `given`.
    """
    least = fewest_objects(settings)
    if "min_objects" in given or settings.min_objects >= least:
        return settings
    most = settings.max_objects if "max_objects" in given else max(settings.max_objects, least)
    return replace(settings, min_objects=min(least, most), max_objects=most)


def _canonical_values(values: Mapping[str, Any]) -> Json:
    """Returns those of the values that have several spellings, each in its standard one.

    Settings that mean the same then give the same samples.
    """
    canonical: Json = {}
    for attribute, name in TABLES.items():
        if name in values:
            canonical[name] = canonical_table(attribute, values[name])
    if (weights := values.get("changes")) is not None:
        canonical["changes"] = _change_weights(weights)
    if "held_out" in values:
        canonical["held_out"] = {k: sorted(set(v)) for k, v in sorted(values["held_out"].items())}
    for name in values.keys() & {"azimuth", "elevation", "distance", "held_out_split"}:
        canonical[name] = map(int if name == "held_out_split" else _real, values[name])
    if "sweep" in values:
        canonical["sweep"] = sweeps.as_text(values["sweep"])
    if values.get("iou"):
        canonical["iou"] = _iou_target(values["iou"])
    return canonical


def _change_weights(given: Mapping[str, int] | Sequence[str]) -> dict[str, int]:
    """Returns the weight of each wanted type, under its own name and in the table's order."""
    weights = given if isinstance(given, Mapping) else dict.fromkeys(given, 1)
    named: dict[str, int] = {}
    for name, weight in weights.items():
        if (change_type := unaliased(name)) not in CHANGE_TYPES:
            raise UsageError(f"changes: {schemas.unknown('change type', name, CHANGE_TYPES)}")
        if named.setdefault(change_type, int(weight)) != weight:
            raise UsageError(
                f"changes: {change_type} has two weights, one of them under another name."
            )
    return {name: named[name] for name in CHANGE_TYPES if named.get(name)}


def _iou_target(given: str | Sequence[float]) -> str:
    """Returns the `iou` setting as it is stored: `uniform`, `release` or a range like `0.1-0.3`."""
    text = given if isinstance(given, str) else "-".join(f"{_real(value):f}" for value in given)
    if text in ("uniform", "release"):
        return text
    with suppress(ValueError):
        low, high = (round(float(part), 3) for part in re.split("[-\u2013]", text))
        if 0 <= low <= high - 0.0199 and high <= 1:
            return f"{low:g}-{high:g}"
    raise UsageError(
        "iou takes uniform, release, or a range such as 0.1-0.3 within 0 to 1 and at least 0.02 "
        f"wide. It was {text[:60]!r}."
    )


def _cast_like(values: Mapping[str, Any], model: Settings | RenderParams) -> Json:
    """Returns each value in the type of that field of `model`, so 2 and 2.0 are stored alike."""
    types = {name: type(getattr(model, name)) for name in values}
    return {k: _real(v) if types[k] is float else types[k](v) for k, v in values.items()}


def _real(number: float) -> float:
    """Returns a number as a float. -0.0 becomes 0.0, which it equals but is not stored as."""
    return float(number) + 0.0
