"""Lets an upper bound on a magnitude be given alone, also below the usual lower bound."""

from collections.abc import Collection
from dataclasses import replace

from clevr_change.config.bounds import BOUND_SETTINGS, FAINTEST, bounds
from clevr_change.config.settings import Settings
from clevr_change.core.scene import Json


def under_given_maxima(settings: Settings, given: Collection[str]) -> Settings:
    """Returns the settings with each lower bound moved down, if a given upper bound is below it.

    It then allows changes from half as large as the upper bound does, but none below `FAINTEST`.
    A lower bound that is named in `given` stays as it is.
    """
    for measure, faintest in FAINTEST.items():
        (least, most), (_, low, high) = BOUND_SETTINGS[measure], bounds(settings, measure)
        if most in given and least not in given and low > high:
            half = high**0.5 if measure == "size_ratio" else high / 2
            lowered: Json = {least: max(round(half, 3), faintest)}
            settings = replace(settings, **lowered)
    return settings
