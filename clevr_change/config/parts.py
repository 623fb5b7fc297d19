"""The parts of a dataset whose samples differ in their settings: levels of a sweep, or tiers.

The samples go to the parts in turn, so that every prefix of a dataset has them evenly. Each part is
planned and checked like a dataset of its own, with its own seed and indices from 0.
"""

import hashlib
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from clevr_change.config import sweeps
from clevr_change.config.benchmarks import FREE_SETTINGS, benchmark
from clevr_change.config.resolving import resolve
from clevr_change.config.settings import Settings


class Part(NamedTuple):
    """A level of a sweep or a tier of a benchmark. Any other dataset is one part with no name."""

    name: str
    settings: Settings


def parts(settings: Settings) -> tuple[Part, ...]:
    """Returns the parts of a dataset with these settings, in the order in which they take turns."""
    if not (settings.sweep or settings.benchmark):
        return (Part("", settings),)
    return _named_parts(settings)


def part_of(settings: Settings, index: int) -> tuple[Part, int]:
    """Returns the part of the sample that was planned for that index, and its index in the part."""
    every = parts(settings)
    within, turn = divmod(index, len(every))
    return every[turn], within


@lru_cache(maxsize=16)
def _named_parts(settings: Settings) -> tuple[Part, ...]:
    """Returns the levels or the tiers, each with a seed that no other part or dataset shares."""
    named = _tiers(settings) if settings.benchmark else sweeps.levels(settings)
    return tuple(
        Part(name, replace(own, seed=_part_seed(settings.seed, name), magnitudes=True))
        for name, own in named.items()
    )


def _tiers(settings: Settings) -> dict[str, Settings]:
    """Returns the settings of each tier of a benchmark, by the tier's name."""
    values = settings.to_json()
    shared = {name: values[name] for name in (*FREE_SETTINGS, "rules")}
    return {
        name: resolve(own | shared) for name, own in benchmark(settings.benchmark).tiers.items()
    }


def _part_seed(seed: int, name: str) -> int:
    """Returns a seed of 48 bits that follows from a dataset's seed and the name of a part."""
    return int.from_bytes(hashlib.sha256(f"{seed} {name}".encode()).digest()[:6])
