"""Puts the settings for floors and environment maps in one form, and finds their conflicts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from clevr_change import schemas
from clevr_change.config.floor_colors import floor_colors, nearest_color
from clevr_change.config.settings import Settings
from clevr_change.core.scene import Json
from clevr_change.core.surroundings import BUILT_IN
from clevr_change.core.world import Table
from clevr_change.errors import UsageError

ALL, NONE = "all", "none"
"""In `floors` or `environments`, the words for every built-in name, and for the studio's own."""

_STORED_FILE = re.compile(r"[0-9a-f]{16}/[a-z]+\.[a-z]+")


def canonical_surroundings(values: Mapping[str, Any]) -> Json:
    """Returns those of the values that list floors or maps, as they are stored.

    The user's files have to be read already, as `pipeline.surroundings` does.
    """
    canonical: Json = {}
    for setting in BUILT_IN:
        if setting in values:
            canonical[setting] = _canonical_table(setting, values[setting])
        if (held_out := f"held_out_{setting}") in values:
            canonical[held_out] = sorted(set(values[held_out]))
    return canonical


def _canonical_table(setting: str, given: Table | Sequence[str]) -> Table:
    """Returns `floors` or `environments` as a table in the order of its names."""
    table = dict(given) if isinstance(given, Mapping) else {name: {} for name in given}
    if table.pop(ALL, None) is not None:
        table = {name: {} for name in BUILT_IN[setting]} | table
    table.pop(NONE, None)
    for name, entry in table.items():
        if name in BUILT_IN[setting] and entry:
            raise UsageError(f"{setting}.{name} is built in. Give a file of your own another name.")
        if name not in BUILT_IN[setting] and not _is_stored(setting, entry):
            unknown = schemas.unknown(setting.removesuffix("s"), name, BUILT_IN[setting])
            raise UsageError(f"{setting}: {unknown} One of your own needs `file`.")
    return {name: dict(sorted(table[name].items())) for name in sorted(table)}


def _is_stored(setting: str, entry: Mapping[str, Any]) -> bool:
    """Tells whether an entry has all that reading a user's file gives it."""
    complete = setting != "floors" or {"color", "size"} <= entry.keys()
    return complete and bool(_STORED_FILE.fullmatch(entry.get("file", "")))


def surrounding_conflicts(s: Settings) -> Iterator[str]:
    """Yields the conflicts of the floors and maps with each other and with the other settings."""
    for setting in BUILT_IN:
        table, held_out = getattr(s, setting), getattr(s, f"held_out_{setting}")
        if held_out and not table:
            yield f"held_out_{setting} names some of {setting}, which is not set"
        elif unknown := [name for name in held_out if name not in table]:
            problem = schemas.unknown(setting.removesuffix("s"), unknown[0], table)
            yield f"held_out_{setting}: {problem}".rstrip(".?")
        elif held_out and len(held_out) == len(table):
            yield f"held_out_{setting} leaves none of {setting} for train and val"
        if held_out and not (s.held_out_split[0] and s.held_out_split[2]):
            yield "held_out_split needs a share for train and for test"
    if s.floors and s.render.coarse_floor:
        yield "render.coarse_floor would blur the texture of floors. Leave it out"
    for name in s.floors:
        if not floor_colors(s, name):
            yield (
                f"floors: at no brightness does {name} stand out from every object by "
                f"min_floor_contrast ({s.min_floor_contrast:g}); the nearest is "
                f"{nearest_color(s, name)}. Lower min_floor_contrast"
                f"{' or shade_jitter' * (s.shade_jitter > 1)}, or leave that floor or colour out"
            )
