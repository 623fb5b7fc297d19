"""JSON Schemas for the files that the toolkit reads, and plain words for a file that fails one."""

import difflib
import json
import textwrap
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema_rs

from clevr_change.errors import ClevrChangeError, UsageError


@cache
def _load(name: str) -> tuple[Any, jsonschema_rs.Draft202012Validator]:
    file, _, definition = name.partition("#")
    schema = json.loads((Path(__file__).parent / f"{file}.json").read_bytes())
    if definition:
        schema["$ref"] = f"#/$defs/{definition}"
    return schema, jsonschema_rs.Draft202012Validator(schema)


def violation(data: Any, name: str) -> str | None:
    """Why `data` does not fit the schema `file` or `file#definition`; None if it does."""
    schema, validator = _load(name)
    try:
        if validator.is_valid(data):
            return None
        errors = list(validator.iter_errors(data))
    except ValueError as cause:
        return f"it holds a value that JSON cannot express ({cause})"
    # A misspelt key is often also a missing one, and the misspelling is the better clue.
    error = min(errors, key=lambda e: e.schema_path[-1] != "additionalProperties")
    message = error.message
    if len(message) > 200:
        message = f"{message[:60]} ... {message[-120:]}"
    *steps, keyword = error.schema_path
    for step in steps if keyword in ("enum", "additionalProperties") else ():
        schema = schema[step]
    if keyword == "enum":
        message = unknown("value", str(error.instance), schema["enum"])
    elif keyword == "additionalProperties" and isinstance(error.instance, dict):
        known = schema["properties"]
        message = unknown("key", next(key for key in error.instance if key not in known), known)
    where = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in error.instance_path)
    return f"{where.lstrip('.')}: {message}" if where else message


def require(
    data: Any, name: str, source: object, error: type[ClevrChangeError] = UsageError
) -> None:
    if (problem := violation(data, name)) is not None:
        raise error(f"{source}: {problem}")


def unknown(kind: str, given: str, known: Iterable[str]) -> str:
    """Words for a name that is not one of the known ones."""
    choices, given = list(known), textwrap.shorten(given, 60) or given[:60]
    close = difflib.get_close_matches(given, choices, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(choices)}."
    return f"unknown {kind} {given!r}. {hint}"
