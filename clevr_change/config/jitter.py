"""How far an object's size and shade stray from those that its size and colour names stand for.

Where sizes or shades change slightly, every object of every scene has its own. Otherwise one
picture with an odd object would give the change away.
"""

import itertools
import math
from functools import lru_cache

from clevr_change.config.bounds import Bounds, bounds
from clevr_change.config.settings import Settings
from clevr_change.core.colors import color_difference
from clevr_change.core.world import World

_USUAL_SIZE_JITTER, _USUAL_SHADE_JITTER = 1.25, 1.6
_USUAL_LEAST = {"size_ratio": 1.15, "color_difference": 10.0}
"""Where a slight change starts if the settings give no minimum."""
_LONGEST_STEP = 0.8  # as a share of the whole range: few objects have room for a longer one
_SIZE_GAP = 1.25  # the smallest object of one size is this many times the largest of the next
_NAME_MARGIN = 2  # a shade is this many times as far from any other colour as from its own
_DARKEST, _LIGHTEST = 11, 6.5
"""Delta E from the named colour. Any further, and yellow looks olive, and brown orange."""
_SHADE_STEPS, _BISECTIONS = 50, 24


def size_jitter(settings: Settings) -> float:
    """Returns the largest factor by which an object is larger or smaller than its size's name says.

    That is the setting, unless it is off and `max_size_ratio` asks for slight changes of size.
    """
    implied = "size" in settings.changes and settings.max_size_ratio and settings.size_jitter == 1
    if implied and not named_size_ratios(settings):
        return min(_USUAL_SIZE_JITTER, widest_size_jitter(settings.world))
    return settings.size_jitter


def widest_size_jitter(world: World) -> float:
    """Returns the largest jitter under which every object's size still tells its size's name."""
    factors = [shape.scale if shape.mesh else 1 for shape in world.shapes.values()]
    gaps = (large / small for small, large in itertools.pairwise(sorted(world.sizes.values())))
    room = min(gaps, default=1e6) * min(factors) / max(factors) / _SIZE_GAP
    return max(math.floor(1000 * math.sqrt(room)) / 1000, 1.0)


def named_size_ratios(settings: Settings) -> list[float]:
    """Returns the ratios between two of the world's sizes that are within the bounds."""
    pairs = itertools.combinations(sorted(settings.world.sizes.values()), 2)
    return list(filter(bounds(settings, "size_ratio").admit, (b / a for a, b in pairs)))


def slight_size_ratios(settings: Settings) -> Bounds | None:
    """Returns the ratios by which an object can be resized under its size's name, or None."""
    return _within_reach(bounds(settings, "size_ratio"), longest_slight_resize(settings))


def longest_slight_resize(settings: Settings) -> float:
    """Returns the greatest ratio by which an object is resized under its size's name."""
    return math.pow(size_jitter(settings), 2 * _LONGEST_STEP)


def shade_ranges(settings: Settings) -> dict[str, tuple[float, float]]:
    """Returns the darkest and the lightest shade that an object of each colour can have.

    If `shade_jitter` is off and there are changes of shade, the usual jitter is taken.
    """
    implied = "shade" in settings.changes and settings.shade_jitter == 1
    return _shade_ranges(settings.world, _USUAL_SHADE_JITTER if implied else settings.shade_jitter)


def shade_differences(settings: Settings) -> Bounds | None:
    """Returns the colour differences that a change of shade can have, or None."""
    return _within_reach(bounds(settings, "color_difference"), longest_shade_step(settings))


def longest_shade_step(settings: Settings) -> float:
    """Returns the greatest colour difference of a change of shade."""
    colors, ranges = settings.world.colors, shade_ranges(settings)
    spans = (shade_difference(colors[name], *ends) for name, ends in ranges.items())
    return _LONGEST_STEP * max(spans)


def shade_difference(rgb: tuple[float, ...], first: float, second: float) -> float:
    """Returns Delta E between two shades of a linear colour."""
    return color_difference([c * first for c in rgb], [c * second for c in rgb])


def shade_towards(
    rgb: tuple[float, ...], start: float, limit: float, difference: float
) -> float | None:
    """Returns the shade that differs from `start` by that Delta E, or None if past `limit`."""
    if shade_difference(rgb, start, limit) < difference:
        return None
    near, far = start, limit
    for _ in range(_BISECTIONS):
        middle = (near + far) / 2
        too_near = shade_difference(rgb, start, middle) < difference
        near, far = (middle, far) if too_near else (near, middle)
    return round(near, 6)


def _within_reach(wanted: Bounds, longest: float) -> Bounds | None:
    """Returns the part of the bounds that is at most `longest`, or None if there is none."""
    high = min(wanted.high, longest)
    low = wanted.low or min(_USUAL_LEAST[wanted.measure], wanted.high)
    return Bounds(wanted.measure, low, high) if low <= high else None


@lru_cache(maxsize=8)
def _shade_ranges(world: World, jitter: float) -> dict[str, tuple[float, float]]:
    """Returns the range of each colour's shades, as far within the jitter as its name holds."""
    if jitter == 1:
        return dict.fromkeys(world.colors, (1.0, 1.0))
    return {
        name: (_last_shade(world, name, 1 / jitter), _last_shade(world, name, jitter))
        for name in world.colors
    }


def _last_shade(world: World, name: str, limit: float) -> float:
    """Returns the shade nearest to `limit` that is clearly of the named colour.

    No surface reflects more light than it gets, so a shade with a channel above 1 is none.
    """
    rgb, last = world.colors[name], 1.0
    others = [other for other_name, other in world.colors.items() if other_name != name]
    for step in range(1, _SHADE_STEPS + 1):
        shade = round(math.pow(limit, step / _SHADE_STEPS), 4)
        shaded = [channel * shade for channel in rgb]
        rival = min((color_difference(shaded, other) for other in others), default=math.inf)
        farthest = min(_LIGHTEST if limit > 1 else _DARKEST, rival / _NAME_MARGIN)
        if max(shaded) > 1 or color_difference(shaded, rgb) > farthest:
            break
        last = shade
    return last
