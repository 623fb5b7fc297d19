"""Settings: the defaults or a folder's own, then one file, then options."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from clevr_change import schemas
from clevr_change.config.conflicts import conflicts
from clevr_change.config.qualities import QUALITIES, RenderParams
from clevr_change.config.world_tables import canonical
from clevr_change.core.changes import CHANGE_TYPES, CLASSIC_TYPES, EXTRA_TYPES, unaliased
from clevr_change.core.rules import LATEST_RULES, UNSTATED_RULES
from clevr_change.core.scene import Json
from clevr_change.core.world import TABLES, Table, World
from clevr_change.errors import UsageError
from clevr_change.plumbing.reading import PathLike, fold_keys, read_data, user_path
from clevr_change.plumbing.resources import data_folder

DEFAULT_SCENES = 10
JUDGING_WIDTH = 480
PASSES = ("depth", "normal", "flow")
PRESETS: dict[str, Json] = json.loads(Path(__file__).with_name("presets.json").read_bytes())


@dataclass(frozen=True)
class Settings:
    """All that decides a dataset's samples. `docs/settings.md` explains each."""

    seed: int = 0
    width: int = 480
    height: int = 320
    min_objects: int = 3
    max_objects: int = 10
    extent: float = 3.0
    min_gap: float = 0.25
    direction_margin: float = 0.4
    camera_jitter: float = 2.0
    light_jitter: float = 1.0
    light_jitter_per_view: bool = False
    min_pixels: int = 200
    min_changed_visibility: float = 0.5
    min_move: float = 1.0
    rules: int = LATEST_RULES
    preset: str = "clevr-change"
    changes: Mapping[str, int] = field(default_factory=lambda: dict.fromkeys(CLASSIC_TYPES, 1))
    min_changes: int = 1
    max_changes: int = 1
    camera: str = "jitter"
    azimuth: tuple[float, float] = (-180.0, 180.0)
    elevation: tuple[float, float] = (25.0, 50.0)
    distance: tuple[float, float] = (10.0, 13.0)
    light_power: float = 1.0
    light_tint: float = 0.0
    iou: str = ""
    held_out: Mapping[str, Sequence[str]] = field(default_factory=dict)
    held_out_split: tuple[int, ...] = (85, 5, 10)
    shapes: Table = field(default_factory=dict)
    sizes: Table = field(default_factory=dict)
    colors: Table = field(default_factory=dict)
    materials: Table = field(default_factory=dict)
    quality: str = "standard"
    render: RenderParams = field(default=QUALITIES["standard"])
    meshes: Mapping[str, bytes] = field(default_factory=dict, compare=False, repr=False)
    """The files of `shapes`, by their digest."""

    @property
    def tables(self) -> dict[str, Table]:
        return {name: getattr(self, name) for name in TABLES.values()}

    @cached_property
    def world(self) -> World:
        world = World.of(self.tables, self.meshes).under(self.rules)
        return replace(world, flat_floor=self.camera == "orbit")

    @property
    def multi_change(self) -> bool:
        """Whether a pair can hold anything but a single change of a classic type."""
        return self.max_changes > 1 or not self.changes.keys() <= set(CLASSIC_TYPES)

    @property
    def extra_types(self) -> tuple[str, ...]:
        """The types beyond the classic five that captions with several clauses may tell."""
        return tuple(name for name in EXTRA_TYPES if name == "replace" or name in self.changes)

    @property
    def relations(self) -> bool:
        """Whether captions may use them. Left and right mean nothing once the camera goes round."""
        return self.camera != "orbit"

    @property
    def steady_objects(self) -> int:
        """How many have to stay unchanged."""
        return 2 if self.camera == "orbit" else 1

    @property
    def judging_size(self) -> tuple[int, int]:
        """The frame in which visibility is judged, so that a preview plans the same samples."""
        return judging_size(self.width, self.height)

    def to_json(self) -> Json:
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "meshes"}
        data: Json = json.loads(json.dumps(values, default=vars))
        return data

    def plan_json(self) -> Json:
        """The settings that records depend on. The first datasets needed none from `rules` on."""
        values, classic = self.to_json(), Settings(rules=UNSTATED_RULES).to_json()
        del values["quality"], values["render"]
        optional = list(values)[list(values).index("rules") :]
        return {k: v for k, v in values.items() if k not in optional or v != classic[k]}


@dataclass(frozen=True)
class RequestedSettings:
    """What the user set, and nothing else."""

    values: Mapping[str, Any]
    scenes: int | None = None
    templates: Path | None = None
    passes: tuple[str, ...] = ()
    meshes: Mapping[str, bytes] = field(default_factory=dict)


def read_request(config: PathLike | None = None, **options: Any) -> RequestedSettings:
    """Checks the settings file and the options, and lays the options over the file."""
    values: Json = {}
    if config is not None:
        path = user_path(config)
        values = _checked(read_data(path), str(path))
        if "templates" in values:
            values["templates"] = path.parent / templates_folder(values["templates"])
        for shape in values["shapes"].values() if isinstance(values.get("shapes"), dict) else ():
            if "mesh" in shape:
                shape["mesh"] = str(path.parent / user_path(shape["mesh"]))
    given = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in options.items()
        if value is not None
    }
    if "templates" in given:
        given["templates"] = os.fspath(given["templates"])
    if "quality" in given:
        values.pop("render", None)  # the option outranks the file's render parameters too
    values |= _checked(given, "Option")
    scenes, templates = values.pop("scenes", None), values.pop("templates", None)
    passes = tuple(values.pop("passes", ()))
    return RequestedSettings(
        values,
        None if scenes is None else int(scenes),
        None if templates is None else templates_folder(templates),
        passes,
    )


def templates_folder(name: PathLike) -> Path:
    """The word `default` stands for the templates that ship with the package."""
    return data_folder("templates") if name == "default" else user_path(name)


def resolve(
    values: Mapping[str, Any],
    base: Settings | None = None,
    meshes: Mapping[str, bytes] | None = None,
) -> Settings:
    """`base`, or the defaults, with a preset and then the checked values laid over it."""
    base, values = base or Settings(), dict(values)
    if values.get("preset", base.preset) != base.preset:
        values = PRESETS[values["preset"]] | values
    values |= _canonical(values)
    if "height" not in values and values.get("width", base.width) != base.width:
        values["height"] = _usual_height(values["width"])
    if "width" not in values and values.get("height", base.height) != base.height:
        values["width"] = round(values["height"] * 3 / 2)
    # A folder keeps its own parameters under a quality's name, whatever that name means today.
    quality = values.get("quality", base.quality)
    render = base.render if quality == base.quality else QUALITIES[quality]
    render = replace(render, **_typed(values.pop("render", {}), render))
    settings = replace(
        base, render=render, meshes={**base.meshes, **(meshes or {})}, **_typed(values, base)
    )
    schemas.require(settings.to_json(), "settings", "Settings")
    for conflict in conflicts(settings):
        raise UsageError(f"{conflict}.")
    return settings


def _canonical(values: Mapping[str, Any]) -> Json:
    """One spelling for settings that mean the same, so that they give the same samples."""
    same: Json = {
        name: canonical(attribute, values[name])
        for attribute, name in TABLES.items()
        if name in values
    }
    if (mix := values.get("changes")) is not None:
        same["changes"] = _change_weights(mix)
    if "held_out" in values:
        same["held_out"] = {k: sorted(set(v)) for k, v in sorted(values["held_out"].items())}
    for name in values.keys() & {"azimuth", "elevation", "distance", "held_out_split"}:
        same[name] = map(int if name == "held_out_split" else float, values[name])
    if values.get("iou"):
        same["iou"] = _iou(values["iou"])
    return same


def _change_weights(given: Mapping[str, int] | Sequence[str]) -> dict[str, int]:
    """Returns the weight of each wanted type, under its own name and in the table's order."""
    weights = given if isinstance(given, Mapping) else dict.fromkeys(given, 1)
    named: dict[str, int] = {}
    for name, weight in weights.items():
        if (own := unaliased(name)) not in CHANGE_TYPES:
            raise UsageError(f"changes: {schemas.unknown('change type', name, CHANGE_TYPES)}")
        if named.setdefault(own, int(weight)) != weight:
            raise UsageError(f"changes: {own} has two weights, one of them under another name.")
    return {name: named[name] for name in CHANGE_TYPES if named.get(name)}


def _iou(given: str | Sequence[float]) -> str:
    text = given if isinstance(given, str) else "-".join(f"{value:f}" for value in given)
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


def judging_size(width: int, height: int) -> tuple[int, int]:
    """Returns the frame of the same proportions in which visibility is judged."""
    if height == _usual_height(width):
        return JUDGING_WIDTH, _usual_height(JUDGING_WIDTH)
    return JUDGING_WIDTH, round(JUDGING_WIDTH * height / width)


def _usual_height(width: int) -> int:
    return round(width * 2 / 3)


def _typed(values: Mapping[str, Any], like: Any) -> Json:
    """2 and 2.0 are the same setting, and must be stored the same."""
    types = {f.name: type(getattr(like, f.name)) for f in fields(like)}
    return {name: types[name](value) for name, value in values.items()}


def _checked(data: Any, source: str) -> Json:
    values: Json = fold_keys(data, source)
    if isinstance(values, dict):
        if isinstance(passes := values.get("passes"), str):
            passes = passes.replace(",", " ").split()
        if isinstance(passes, list | tuple):
            values["passes"] = [str(name).strip().lower() for name in passes]
        for table in (values, values.get("render")):
            for name in ("quality", "denoiser", "prefilter", "preset", "camera", "iou"):
                if isinstance(table, dict) and isinstance(table.get(name), str):
                    table[name] = table[name].strip().lower()
        _fold_names(values)
    schemas.require(values, "settings", source)
    return values


def _fold_names(values: Json) -> None:
    """Puts the names in each list of names into lower case."""
    held_out = values.get("held_out")
    lists = [values.get(name) for name in ("changes", *TABLES.values())]
    for names in (*lists, *(held_out.values() if isinstance(held_out, dict) else ())):
        if isinstance(names, list):
            names[:] = [name.strip().lower() if isinstance(name, str) else name for name in names]
