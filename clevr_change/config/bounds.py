"""The bounds that the settings put on each measure of a change's magnitude."""

import math
from typing import NamedTuple

from clevr_change.config.settings import Settings
from clevr_change.core.changes import DECIMALS
from clevr_change.core.scene import SceneObject

BOUND_SETTINGS = {
    "distance": ("min_move", "max_move"),
    "angle": ("min_turn", "max_turn"),
    "size_ratio": ("min_size_ratio", "max_size_ratio"),
    "color_difference": ("min_color_difference", "max_color_difference"),
    "pixels": ("min_changed_pixels", "max_changed_pixels"),
}
"""The settings that bound each field of `Magnitude`. A setting of 0 sets no limit."""

FAINTEST = {"distance": 0.1, "angle": 5.0, "size_ratio": 1.05, "color_difference": 10.0}
"""The smallest changes that settings may ask for. `benchmarks/subtle.py` sets them beside the
renderer's noise."""
_OUTLINE_SHIFT = 4.5
_MIRROR_OUTLINE_SHIFTS = {"move": 9.0, "size": 6.5, "rotation": 7.0}


class Bounds(NamedTuple):
    """The least and the greatest value that one measure of a change may have."""

    measure: str
    low: float
    high: float

    def admit(self, value: float) -> bool:
        """Tells whether the value is within the bounds, to the decimals that records store."""
        slack: float = 0.6 * 10 ** -DECIMALS[self.measure]
        return self.low - slack <= value <= self.high + slack

    @property
    def text(self) -> str:
        """The two settings with their values, for a message."""
        least, most = BOUND_SETTINGS[self.measure]
        high = f"{self.high:g}" if math.isfinite(self.high) else "no limit"
        return f"{least} ({self.low:g}) to {most} ({high})"


def bounds(settings: Settings, measure: str) -> Bounds:
    """Returns the bounds on a field of `Magnitude`, for every change that has this measure."""
    low, high = (getattr(settings, name) for name in BOUND_SETTINGS[measure])
    return Bounds(measure, low, high or math.inf)


def least_outline_change(change_type: str, item: SceneObject, pixels: int) -> float:
    """Returns how many pixels a short move, a resize or a turn has to add to or take from an object
    that shows that many.

    This moves its outline by about a pixel on average, so only large objects can have the
    `FAINTEST` changes. A mirror's has to move further, because its highlights are noisy.
    """
    shifts = _MIRROR_OUTLINE_SHIFTS if item.mirrors else {}
    return shifts.get(change_type, _OUTLINE_SHIFT) * math.sqrt(max(pixels, 1))
