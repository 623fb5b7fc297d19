"""The named benchmarks: frozen, test-only suites whose samples go to several tiers in turn.

`NAME.json` in this folder has a benchmark's number of samples, and the settings of each tier.
`NAME.hashes.json` has the hash of each sample of seed 0. The preset of the same name has what all
tiers share. None of the three ever changes once it is released: a new suite gets a new name.
"""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from clevr_change.config.presets import PRESETS
from clevr_change.config.settings import DEFAULT_SCENES, QUALITY_SETTINGS, Settings, usual_height
from clevr_change.core.scene import Json

PUBLIC_SEED = 0
"""The seed of the benchmark that everyone shares. Any other gives a private twin."""
FREE_SETTINGS = ("seed", "width", "height", *QUALITY_SETTINGS)
"""The settings that a user may give beside a benchmark's preset. Every tier takes them over."""


class Benchmark(NamedTuple):
    """What a named benchmark consists of."""

    samples: int
    tiers: dict[str, Json]
    """The settings of each tier, by its name, as a settings file would give them."""


@cache
def benchmark(name: str) -> Benchmark:
    """Returns the benchmark of that name."""
    return Benchmark(**json.loads(Path(__file__).with_name(f"{name}.json").read_bytes()))


@cache
def published_hashes(name: str) -> list[str]:
    """Returns the hash of each sample that the benchmark has with the `PUBLIC_SEED`."""
    hashes: list[str] = json.loads(Path(__file__).with_name(f"{name}.hashes.json").read_bytes())
    return hashes


def usual_count(settings: Settings) -> int:
    """Returns the number of samples in a new dataset for which the user asks for none."""
    return benchmark(settings.benchmark).samples if settings.benchmark else DEFAULT_SCENES


def conflicts(settings: Settings) -> Iterator[str]:
    """Yields a message for each setting that would make a benchmark other than it is."""
    name, values = settings.benchmark, settings.to_json()
    if PRESETS[settings.preset].get("benchmark", "") != name:
        yield "benchmark is set by the preset of the same name. Give --preset in its place"
    elif name:
        frozen = Settings().to_json() | PRESETS[name] | {"preset": name}
        if other := [k for k in values if k not in FREE_SETTINGS and values[k] != frozen[k]]:
            yield (
                f"{name} is frozen, so {other[0]} cannot be set. It takes a seed, a number of "
                "scenes, a width, a quality and passes. For a dataset of your own, start from the "
                "preset of one of its tiers"
            )
        if settings.height != usual_height(settings.width):
            yield f"{name} is frozen, and its pictures are 3:2. Give the width alone"
