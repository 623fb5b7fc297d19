"""Sweeps: datasets whose samples are spread evenly over the levels of one factor.

A sweep's own settings span all its levels, so that one floor, camera and caption language fit every
sample. A level differs from them only in the bounds of the factor.
"""

import itertools
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from clevr_change import schemas
from clevr_change.config import jitter
from clevr_change.config.change_conflicts import fewest_objects
from clevr_change.config.factors import FACTORS, Factor
from clevr_change.config.settings import Settings
from clevr_change.errors import UsageError

MAX_LEVELS = 20
_CLASSIC_ROOM = 12  # spots, beyond which the classic layout seldom finds room
_MAGNITUDE = "magnitude"
_EXAMPLE = "objects=5,10,20,40"
_NUMBER = re.compile(r"[0-9]+\.?[0-9]*|\.[0-9]+")
_RUN = re.compile("([0-9]{1,6})(?:-|\u2013|\\.\\.)([0-9]{1,6})")


class Sweep(NamedTuple):
    """A factor, and its levels from the lowest."""

    factor: Factor
    levels: tuple[float, ...]

    def __str__(self) -> str:
        """Returns the setting `sweep` as it is stored. With one level, that is the level's name."""
        return f"{self.factor.name}={','.join(f'{level:g}' for level in self.levels)}"

    @classmethod
    def stored(cls, text: str) -> "Sweep":
        """Reads the setting `sweep` as it is stored, or the name of one level."""
        name, _, numbers = text.partition("=")
        return cls(FACTORS[name], tuple(map(float, numbers.split(","))))


def levels(settings: Settings) -> dict[str, Settings]:
    """Returns the settings of each level of the sweep, by the level's name, such as `objects=5`."""
    factor, values = Sweep.stored(settings.sweep)
    factor = factor.for_types(settings.changes)
    return {
        str(Sweep(factor, (level,))): replace(settings, sweep="", **factor.settings(level, level))
        for level in values
    }


def as_text(given: str | Mapping[str, Any]) -> str:
    """Returns the setting `sweep` as text, also if it was given as a table.

    The table is `{objects = [5, 10]}`, or `{factor = "objects", levels = [5, 10]}`.
    """
    if isinstance(given, str):
        return given.strip()
    if given.keys() == {"factor", "levels"}:
        return f"{given['factor']}={given['levels']}"
    if len(given) != 1 or given.keys() & {"factor", "levels"}:
        raise UsageError(
            "sweep takes one factor with its levels, such as { objects = [5, 10, 20] }. It has the "
            f"keys {list(given)}."
        )
    ((name, values),) = given.items()
    return f"{name}={values}"


def graded_types(given: str | Mapping[str, Any]) -> tuple[str, ...]:
    """Returns the change types whose magnitude a sweep grades, from the setting as it was typed."""
    name = _halves(text)[0] if (text := as_text(given)) else ""
    return next((f.types for f in FACTORS.values() if name in (f.name, *f.aliases)), ())


def spanning(settings: Settings, given: Collection[str]) -> Settings:
    """Returns the settings with the sweep in its stored form, and with bounds that span its levels.

    A sweep over a magnitude keeps only change types that have it, and one over a count gets
    room for its highest. `given` names the settings that the user gave. Raises `UsageError` for a
    bad sweep, and if it would overrule one of those.
    """
    if not settings.sweep:
        return settings
    if settings.benchmark:
        raise UsageError(
            f"{settings.benchmark} is frozen, and cannot be swept. Leave out the preset or sweep."
        )
    name, numbers = _halves(settings.sweep)
    factor = _factor(name, settings)
    settings = _with_graded_types(settings, factor, given)
    factor, values = sweep = _checked_levels(numbers, factor.for_types(settings.changes))
    span = factor.settings(values[0], values[-1])
    for name, value in span.items():
        if name in given and getattr(settings, name) != value:
            raise UsageError(
                f"sweep sets {name} for each level of {factor.name}, so it cannot also be "
                f"{getattr(settings, name)!r}. Leave out {name}, or sweep another factor."
            )
    spanned = replace(settings, **span)
    # Settings that span the levels already may be those of a folder, which keeps its floor.
    if _crowd(spanned) != _crowd(settings):
        spanned = _with_room(spanned, {*given, *span})
    return _with_one_jitter(replace(spanned, sweep=str(sweep)), given)


def _crowd(settings: Settings) -> int:
    """Returns the most spots on the floor that a sample needs: each change can take another."""
    return settings.max_objects + settings.max_changes


def _with_room(settings: Settings, fixed: Collection[str]) -> Settings:
    """Returns the settings with a floor that holds the fullest level. The `fixed` ones stay.

    CLEVR's floor is kept if fewer objects make that possible. Otherwise the layout becomes dense.
    """
    if settings.layout != "classic":
        return settings
    if "max_objects" not in fixed:
        most = min(settings.max_objects, _crowd(Settings()) - settings.max_changes)
        most = max(most, settings.min_objects, fewest_objects(settings))
        settings = replace(settings, max_objects=most)
    is_crowded = _crowd(settings) > _CLASSIC_ROOM and "layout" not in fixed
    return replace(settings, layout="dense") if is_crowded else settings


def _with_one_jitter(settings: Settings, given: Collection[str]) -> Settings:
    """Returns a sweep over the size ratio with as much variety of size as any level needs.

    Each level would otherwise imply its own, and the scenes would differ along with the factor.
    """
    if "size_jitter" in given or not settings.sweep.startswith("size_ratio="):
        return settings
    implied = (jitter.size_jitter(replace(own, size_jitter=1)) for own in levels(settings).values())
    return replace(settings, size_jitter=float(max(settings.size_jitter, *implied)))


def _with_graded_types(settings: Settings, factor: Factor, given: Collection[str]) -> Settings:
    """Returns the settings with only change types that have the factor, or refuses given ones."""
    others = [name for name in settings.changes if name not in factor.types]
    if not (factor.types and others):
        return settings
    if "changes" in given:
        raise UsageError(
            f"sweep: {factor.name} grades changes of the type {' or '.join(factor.types)}, and "
            f"changes also has {', '.join(others)}. Leave changes out, or sweep pixels, which "
            "every type has."
        )
    return replace(settings, changes={factor.types[0]: 1})


def level_conflicts(
    settings: Settings, conflicts: Callable[[Settings], Iterator[str]]
) -> Iterator[str]:
    """Yields the `conflicts` among the settings of each level, with the level's name."""
    if settings.sweep:
        for name, own in levels(settings).items():
            yield from (f"sweep: at the level {name}, {conflict}" for conflict in conflicts(own))


def _halves(text: str) -> tuple[str, str]:
    """Returns the factor's name, in its standard spelling, and the text of the levels."""
    name, *lists = re.split("[=:]", text)
    if len(lists) != 1:
        raise UsageError(
            f"sweep takes one factor and its levels, such as {_EXAMPLE}. It was "
            f"{text[:60]!r}. The factors are {', '.join(FACTORS)}."
        )
    return re.sub(r"[\s-]+", "_", name.strip().lower()), lists[0]


def _checked_levels(text: str, factor: Factor) -> Sweep:
    """Returns the sweep of a factor over the levels that a user typed, or refuses them."""
    words = re.findall(r"[^\s,;\[\]()]+", text)
    found = (level for word in words for level in _levels_in(word, factor))
    values = sorted(itertools.islice(found, MAX_LEVELS + 1))
    if not 2 <= len(values) <= MAX_LEVELS:
        have = "more" if len(values) > MAX_LEVELS else len(values)
        hint = f" For one value, set {' and '.join(factor.bounds)}." if have == 1 else ""
        raise UsageError(f"sweep takes 2 to {MAX_LEVELS} levels, and has {have}.{hint}")
    for lower, upper in itertools.pairwise(values):
        if lower == upper:
            raise UsageError(f"sweep has the level {lower:g} twice. Keep one.")
        if (reach := factor.band(lower)[1]) > (start := factor.band(upper)[0]):
            raise UsageError(
                f"sweep: the levels {lower:g} and {upper:g} overlap, since the first has samples "
                f"up to {reach:g} and the second from {start:g}. Put them further apart."
            )
    return Sweep(factor, tuple(values))


def _factor(name: str, settings: Settings) -> Factor:
    """Returns the factor of that name or alias. `magnitude` is the one of the change types."""
    if name != _MAGNITUDE:
        for factor in FACTORS.values():
            if name in (factor.name, *factor.aliases):
                return factor
        raise UsageError(f"sweep: {schemas.unknown('factor', name, [*FACTORS, _MAGNITUDE])}")
    fitting = [factor for factor in FACTORS.values() if settings.changes.keys() & factor.types]
    if len(fitting) > 1:
        kinds = (
            f"{factor.name} ({', '.join(t for t in factor.types if t in settings.changes)})"
            for factor in fitting
        )
        raise UsageError(
            f"sweep: magnitude could mean {' or '.join(kinds)}. Name one of these in its place, or "
            "pixels, which every type has."
        )
    return fitting[0] if fitting else FACTORS["pixels"]


def _levels_in(word: str, factor: Factor) -> Iterator[float]:
    """Yields the levels that one word gives: a number, or whole numbers in a run such as `1-4`."""
    if factor.whole and (run := _RUN.fullmatch(word)):
        first, last = sorted(map(int, run.groups()))
        for number in range(first, last + 1):
            yield from _levels_in(str(number), factor)
        return
    level = round(float(word), 3) if _NUMBER.fullmatch(word) else -1
    lowest, highest = factor.limits
    if not lowest <= level <= highest or (factor.whole and level % 1):
        raise UsageError(
            f"sweep: a level of {factor.name} is a {'whole ' * factor.whole}number from {lowest:g} "
            f"to {highest:g}, and one is {word[:30]!r}."
        )
    yield level
