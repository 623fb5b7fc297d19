"""Sweeps: datasets whose samples are spread evenly over the levels of one factor."""

from dataclasses import replace

from clevr_change.config.settings import Settings


def levels(settings: Settings) -> dict[str, Settings]:
    """Returns the settings of each level of the sweep, by the level's name."""
    factor, _, values = settings.sweep.partition("=")
    return {
        f"{factor}={n}": replace(settings, sweep="", min_objects=n, max_objects=n)
        for n in map(int, values.split(","))
    }
