"""Reads what the user set, in a settings file and in options, and checks each value by itself."""

import math
import os
import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from clevr_change import schemas
from clevr_change.config.clevr_files import cogent_settings, expand_properties, take_cogent
from clevr_change.core.scene import Json
from clevr_change.core.surroundings import BUILT_IN
from clevr_change.core.world import TABLES
from clevr_change.errors import UsageError
from clevr_change.plumbing.reading import PathLike, fold_keys, is_stream, read_data, user_path
from clevr_change.plumbing.resources import data_folder
from clevr_change.plumbing.terminal import notice

_CHOICES = (
    *("quality", "recipe", "denoiser", "prefilter", "preset", "camera", "iou", "up"),
    *("layout", "benchmark"),
)
_NAME_LISTS = ("passes", "changes", *TABLES.values())
_PATH_LISTS = {name: names for key, names in BUILT_IN.items() for name in (key, f"held_out_{key}")}
"""The settings that list both names and paths, with their built-in names."""


@dataclass(frozen=True)
class RequestedSettings:
    """The settings that the user gave, with no default filled in."""

    values: Mapping[str, Any]
    """The given fields of `Settings`, by name, as `resolve` takes them."""
    scenes: int | None = None
    """The number of samples, or None if it was not given."""
    templates: Path | None = None
    """The folder of caption templates, or None if it was not given."""
    passes: tuple[str, ...] = ()
    meshes: Mapping[str, bytes] = field(default_factory=dict)
    """The meshes of the user's own shapes, by digest. It is empty until they have been read."""
    file_over_quality: bool = False
    """Whether an option gave the quality, and the settings file alone gave a `render` table."""
    ratios: str | Sequence[float] | None = None
    """The shares of the dataset's first split, or None if they were not given."""
    objects: Path | None = None
    """The folder of models, or None if it was not given."""


def read_request(config: PathLike | None = None, /, **options: Any) -> RequestedSettings:
    """Returns the settings of the file `config`, with `options` laid over them key by key.

    An option that is None counts as not given. A path in the file is relative to the file, and one
    in an option to the working folder. Raises `UsageError` for an unknown key or a bad value.
    """
    in_options = _with_paths_from(Path(), checked_options(options, "Option"))
    in_file = {} if config is None else _read_file(user_path(config), in_options)
    values = _merged(in_file, in_options)
    scenes, templates = values.pop("scenes", None), values.pop("templates", None)
    count, passes = None if scenes is None else int(scenes), tuple(values.pop("passes", ()))
    over_quality = "quality" in in_options and "render" in in_file and "render" not in in_options
    ratios, objects = values.pop("ratios", None), values.pop("objects", None)
    shapes = values["shapes"] if isinstance(values.get("shapes"), dict) else {}
    if imported := [name for name, entry in shapes.items() if entry.keys() & {"models", "painted"}]:
        raise UsageError(
            f"shapes.{imported[0]} has keys that only a dataset's own settings can have. Name the "
            "folder of models with objects instead."
        )
    return RequestedSettings(
        values,
        count,
        templates,
        passes,
        file_over_quality=over_quality,
        ratios=ratios,
        objects=objects,
    )


def _read_file(path: Path, in_options: Json) -> Json:
    """Returns the checked settings of a file. `in_options` may name the world of a CoGenT file."""
    values, source, trained = _folded(read_data(path), str(path)), str(path), {}
    if isinstance(values, dict):
        tables = (given.get("shapes") for given in (values, in_options))
        own_shapes = [name for table in tables if isinstance(table, dict) for name in table]
        trained = {k: _name_list(v) for k, v in take_cogent(values, own_shapes).items()}
    schemas.require(values, "settings", source)
    if not (values or trained):
        notice(f"Warning: {path} holds no settings.")
    if trained:
        if problem := schemas.violation({"held_out": trained}, "settings"):
            raise UsageError(f"{source}: {problem.removeprefix('held_out.')}")
        if "held_out" in values:
            raise UsageError(f"{source} has both held_out and colours for each shape. Keep one.")
        values |= cogent_settings(trained, _merged(values, in_options), source)
    return _with_paths_from(Path() if is_stream(path) else path.parent, values)


def checked_options(options: Mapping[str, Any], source: str) -> Json:
    """Returns a checked copy of the options that are not None, in the form of a file's settings.

    `source` says where they come from, and starts the message of a `UsageError`.
    """
    given = {name: value for name, value in options.items() if value is not None}
    values: Json = _folded(_as_json(given, source), source)
    schemas.require(values, "settings", source)
    return values


def templates_folder(name: PathLike) -> Path:
    """Returns the templates folder that `name` means: `default` is the package's own."""
    return data_folder("templates") if name == "default" else user_path(name)


def _as_json(value: Any, source: str) -> Any:
    """Returns a deep copy of a Python value in JSON's types."""
    if hasattr(value, "tolist"):  # a numpy array or scalar
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _as_json(item, f"{source}: {key}") for key, item in value.items()}
    if isinstance(value, Set):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [_as_json(item, source) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise UsageError(f"{source}: {value} is not a finite number.")
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _folded(data: Any, source: str) -> Any:
    """Returns unchecked settings with their keys, names and entries in the schema's spelling."""
    values = _with_standard_keys(fold_keys(data, source), source)
    if isinstance(values, dict):
        expand_properties(values, source)
        _fold_names(values)
    return values


def _with_standard_keys(data: Any, source: str, depth: int = 3) -> Any:
    """Returns `data` with `_` for a hyphen or a space in its keys, down to that depth of tables."""
    if not (depth and isinstance(data, dict)):
        return data
    table: Json = {}
    for key, value in data.items():
        if (name := _name(key)) in table:
            raise UsageError(f"{source}: the key {name!r} is given twice, in different spellings.")
        table[name] = _with_standard_keys(value, source, depth - 1)
    return table


def _fold_names(values: Json) -> None:
    """Puts the names among unchecked settings into lower case, and `a,b` into a list, in place."""
    shapes = values["shapes"] if isinstance(values.get("shapes"), dict) else {}
    for table in (values, values.get("render"), *shapes.values()):
        for key in _CHOICES:
            if isinstance(table, dict) and isinstance(table.get(key), str):
                table[key] = table[key].strip().lower()
    values |= {key: _name_list(values[key]) for key in _NAME_LISTS if key in values}
    for key in _PATH_LISTS.keys() & values.keys():
        if isinstance(text := values[key], str):  # a path keeps its case and its spaces
            values[key] = [part.strip() for part in text.split(",") if part.strip()]
    if isinstance(held_out := values.get("held_out"), dict):
        values["held_out"] = {shape: _name_list(colors) for shape, colors in held_out.items()}


def _name_list(value: Any) -> Any:
    """Returns a list, or a text such as `a,b`, as lower-case names, and anything else as it is."""
    if isinstance(value, str):
        value = value.replace(",", " ").split()
    if not isinstance(value, list):
        return value
    return [_name(name) if isinstance(name, str) else name for name in value]


def _name(text: str) -> str:
    """Returns a key or a name in its standard spelling: `Light-Blue` gives `light_blue`."""
    return re.sub(r"[\s-]", "_", text.strip().lower())


def _with_paths_from(folder: Path, values: Json) -> Json:
    """Puts `folder` before the relative paths in `values`, and returns it."""
    if "templates" in values:
        values["templates"] = folder / templates_folder(values["templates"])
    if "objects" in values:
        values["objects"] = folder / user_path(values["objects"])
    if isinstance(values.get("shapes"), dict):
        for shape in values["shapes"].values():
            if "mesh" in shape:
                shape["mesh"] = str(folder / user_path(shape["mesh"]))
    for key in _PATH_LISTS.keys() & values.keys():
        if isinstance(given := values[key], list):
            words = (*_PATH_LISTS[key], "all", "none")
            values[key] = [
                _name(text) if _name(text) in words else str((folder / user_path(text)).absolute())
                for text in given
            ]
        else:
            for entry in given.values():
                if "file" in entry:
                    entry["file"] = str(folder / user_path(entry["file"]))
    return values


def _merged(lower: Any, upper: Any, key: str = "") -> Any:
    """Returns the value `upper` laid over `lower`: tables are merged, and all else is replaced.

    `key` is the name of both. Under a table, a list of names counts as the table that it means.
    """
    if isinstance(upper, dict) and isinstance(lower, list):
        lower = {name: 1 if key == "changes" else {} for name in lower}
    if not (isinstance(upper, dict) and isinstance(lower, dict)):
        return upper
    return lower | {name: _merged(lower.get(name), value, name) for name, value in upper.items()}
