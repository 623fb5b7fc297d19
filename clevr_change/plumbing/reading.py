"""Reads JSON and TOML files as people save them, and says where a broken one is broken."""

import codecs
import json
import math
import os
import tomllib
from pathlib import Path
from typing import Any

from clevr_change.errors import ClevrChangeError, UsageError

PathLike = str | os.PathLike[str]

MAX_INPUT_BYTES = 1_000_000
"""The limit on a file that a user writes: settings, templates, a scene."""


def user_path(name: PathLike) -> Path:
    """With `~` expanded, since neither make nor a settings file does that."""
    try:
        return Path(name).expanduser()
    except RuntimeError:
        raise UsageError(f"{name} starts with ~, but names no user's home folder.") from None


def encoding_of(raw: bytes) -> str:
    """UTF-16 where a BOM says so, and otherwise UTF-8 with or without one."""
    return "utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def read_data(
    path: Path, error: type[ClevrChangeError] = UsageError, limit: int | None = MAX_INPUT_BYTES
) -> Any:
    """The content of a `.toml` file, or of any other file as JSON."""
    try:
        with path.open("rb") as file:
            raw = file.read() if limit is None else file.read(limit + 1)
    except OSError as cause:
        raise error(f"{path} cannot be read: {cause.strerror}.") from None
    if limit is not None and len(raw) > limit:
        raise error(f"{path} is larger than the limit of {limit:,} bytes.")
    kind = "TOML" if path.suffix.lower() == ".toml" else "JSON"
    try:
        text = raw.decode(encoding_of(raw))
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if kind == "TOML":
            return tomllib.loads(text, parse_float=_finite)
        return json.loads(
            text, object_pairs_hook=_unique_keys, parse_constant=_finite, parse_float=_finite
        )
    except UnicodeDecodeError:
        raise error(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise error(f"{path} is not valid {kind}: it is nested too deeply.") from None
    except ValueError as cause:
        raise error(f"{path} is not valid {kind}: {cause}.") from None


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r} is given twice")
            seen.add(key)
    return table


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text} is not a finite number")
    return number


def fold_keys(data: Any, source: str, error: type[ClevrChangeError] = UsageError) -> Any:
    """The same data with every key in lower case."""
    if not isinstance(data, dict):
        return data
    try:
        return _unique_keys(
            [
                (str(key).strip().lower(), fold_keys(value, source, error))
                for key, value in data.items()
            ]
        )
    except (ValueError, RecursionError) as cause:
        raise error(f"{source}: {cause}.") from None
