"""Turns bytes into text, reads JSON and TOML files, and says where a broken one is broken."""

import json
import math
import os
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

import charset_normalizer

from clevr_change.errors import ClevrChangeError, UsageError

PathLike = str | os.PathLike[str]

MAX_INPUT_BYTES = 1_000_000
"""The limit on a file that a user writes: settings, templates, a scene."""


def user_path(name: PathLike) -> Path:
    """Returns a path that a user typed as a `Path`, with a leading `~` expanded.

    Neither make nor a settings file expands it, as a shell would.
    """
    try:
        return Path(name).expanduser()
    except RuntimeError:
        raise UsageError(f"{name} starts with ~, but names no user's home folder.") from None


def read_bytes(path: Path, limit: int | None, error: type[ClevrChangeError] = UsageError) -> bytes:
    """Returns the bytes of a file or pipe, or raises `error` if unreadable or over `limit`."""
    try:
        with path.open("rb") as file:
            raw = file.read() if limit is None else file.read(limit + 1)
    except OSError as cause:
        raise error(f"{path} cannot be read: {cause.strerror}.") from None
    if limit is not None and len(raw) > limit:
        raise error(f"{path} is larger than the limit of {limit:,} bytes.")
    return raw


def decode_text(raw: bytes, *other_encodings: str) -> str | None:
    """Returns bytes as text with Unix line ends, or None if no allowed encoding fits them.

    UTF-8 is always allowed, and so is UTF-16 with a byte order mark. `other_encodings`, such as
    cp1252, apply only to bytes that are neither.
    """
    match = charset_normalizer.from_bytes(
        raw,
        cp_isolation=["utf_8", "utf_16", *other_encodings],
        # With one empty sample, no text counts as a mess, so validity alone decides. Otherwise a
        # model's garbled output in valid UTF-8 can lose to cp1252, and be misread.
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,  # "charset=cp1252" in a caption declares nothing
    ).best()
    return None if match is None else str(match).replace("\r\n", "\n").replace("\r", "\n")


def read_data(
    path: Path, error: type[ClevrChangeError] = UsageError, limit: int | None = MAX_INPUT_BYTES
) -> Any:
    """Returns the parsed content of a `.toml` file, or of any other file as JSON.

    Raises `error` if the file is unreadable, malformed or over `limit` bytes (None for no limit),
    repeats a key, or holds NaN or infinity.
    """
    if (text := decode_text(read_bytes(path, limit, error))) is None:
        raise error(f"{path} is not UTF-8 text. Save it as UTF-8.")
    syntax = "TOML" if path.suffix.lower() == ".toml" else "JSON"
    try:
        if syntax == "TOML":
            return tomllib.loads(text, parse_float=_finite_float)
        return json.loads(
            text,
            object_pairs_hook=_dict_of_unique_keys,
            parse_constant=_finite_float,
            parse_float=_finite_float,
        )
    except RecursionError:
        raise error(f"{path} is not valid {syntax}: it is nested too deeply.") from None
    except ValueError as cause:
        raise error(f"{path} is not valid {syntax}: {cause}.") from None


def _dict_of_unique_keys(items: list[tuple[str, Any]]) -> dict[str, Any]:
    """Returns the items as a dict, or raises ValueError if a key is repeated."""
    table = dict(items)
    if len(table) < len(items):
        repeated, _ = Counter(key for key, _ in items).most_common(1)[0]
        raise ValueError(f"the key {repeated!r} is given twice")
    return table


def _finite_float(text: str) -> float:
    """Parses a number, and raises ValueError for NaN or infinity."""
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text} is not a finite number")
    return number


def fold_keys(data: Any, source: str, error: type[ClevrChangeError] = UsageError) -> Any:
    """Returns `data` with the keys of its nested dicts stripped and in lower case.

    Dicts inside lists are left alone. If two keys become the same, it raises `error`, with a
    message that starts with `source`.
    """
    if not isinstance(data, dict):
        return data
    try:
        items = [(str(k).strip().lower(), fold_keys(v, source, error)) for k, v in data.items()]
        return _dict_of_unique_keys(items)
    except (ValueError, RecursionError) as cause:
        raise error(f"{source}: {cause}.") from None
