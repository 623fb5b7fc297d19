"""Finds the mean colours that a floor may have, so that objects stand out from it.

A floor keeps its distance from every colour of the world, whether or not a sample has that colour.
So it says nothing about the objects' colours, or about a change to one. A model with its own
materials can have any colour, and is left out of a sample on whose floor it would be lost.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

from clevr_change.config.jitter import shade_ranges
from clevr_change.config.settings import Settings
from clevr_change.core.surroundings import FLOOR_KINDS
from clevr_change.core.world import World

Color = tuple[float, ...]
"""A linear RGB colour."""
_Shades = tuple[tuple[str, tuple[float, float]], ...]  # each colour with its range of shades

_GAINS = sorted((1.15**step for step in range(-20, 21)), key=lambda gain: abs(math.log(gain)))
_DARKEST, _BRIGHTEST = 0.03, 0.85  # of a floor's strongest channel, unless it was so to begin with
_GAINS_PER_TONE = 3
_SHADE_STEPS = 16
_SLACK = 0.5  # of Delta E, for the shades between those steps
_MANY_MODELS, _LOST_SHARE = 20, 0.2  # among many models, a floor need not suit this share


def floor_colors(settings: Settings, name: str) -> tuple[Color, ...]:
    """Returns the mean colours that the named floor may have. It has none if nothing will do.

    They are its own tones, made only as much darker or lighter as `min_floor_contrast` needs.
    """
    world, shades = settings.world, tuple(shade_ranges(settings).items())
    return _clear_colors(_tones(settings, name), world, shades, settings.min_floor_contrast)


def lost_shapes(world: World, floor: Color, least: float) -> set[str]:
    """Returns the unpainted shapes that differ from the floor's colour by less than `least`."""
    place = _lab(floor)
    return {
        name
        for name, shape in world.shapes.items()
        if not shape.painted and math.dist(_lab(shape.mean_color), place) < least
    }


def nearest_color(settings: Settings, name: str) -> str:
    """Returns the colour or the unpainted shape that is most like the named floor."""
    world, place = settings.world, _lab(_tones(settings, name)[0])
    models = {key: shape.mean_color for key, shape in world.shapes.items() if not shape.painted}
    colors = {**(world.colors if len(models) < len(world.shapes) else {}), **models}
    return min(colors, key=lambda key: math.dist(_lab(colors[key]), place))


def _tones(settings: Settings, name: str) -> tuple[Color, ...]:
    """Returns a procedural floor's usual colours, or the mean colour of a user's image."""
    if entry := settings.floors[name]:
        return (tuple(entry["color"]),)
    return tuple(
        tuple(((level / 255 + 0.055) / 1.055) ** 2.4 for level in tone)
        for tone in FLOOR_KINDS[name]["tones"]
    )


@lru_cache(maxsize=1024)
def _clear_colors(
    tones: tuple[Color, ...], world: World, shades: _Shades, least: float
) -> tuple[Color, ...]:
    """Returns the versions of the tones that are nearest to them among those that stand out.

    Those are clear of all of the world's colours, and lose as few models as they can.
    """
    painted = _painted_places(world, shades)
    margin = least + _SLACK * (least > 0 and any(low < high for _, (low, high) in shades))
    models = sum(not shape.painted for shape in world.shapes.values())
    most_lost = len(world.shapes) - min(2, len(world.shapes))
    losses = [
        {
            color: lost
            for color in _versions(tone)
            if all(math.dist(_lab(color), place) >= margin for place in painted)
            and (lost := len(lost_shapes(world, color, least))) <= most_lost
        }
        for tone in tones
    ]
    fewest = min((lost for versions in losses for lost in versions.values()), default=0)
    allowed = max(fewest, _LOST_SHARE * models * (models >= _MANY_MODELS))
    kept = [[color for color, lost in each.items() if lost <= allowed] for each in losses]
    # A user's image has one tone, and is not varied for variety's sake.
    count = 1 if len(tones) == 1 and not allowed else _GAINS_PER_TONE
    return tuple(color for versions in kept for color in versions[:count])


def _versions(tone: Color) -> list[Color]:
    """Returns the tone and its darker and lighter versions, the least altered first."""
    gains = [g for g in _GAINS if g == 1 or _DARKEST <= g * max(tone) <= _BRIGHTEST]
    return [tuple(round(gain * channel, 4) for channel in tone) for gain in gains]


def _painted_places(world: World, shades: _Shades) -> set[Color]:
    """Returns the CIELAB coordinates of every colour and shade that a painted object can have."""
    if not any(shape.painted for shape in world.shapes.values()):
        return set()
    return {
        _lab(tuple(low * (high / low) ** (step / _SHADE_STEPS) * c for c in world.colors[name]))
        for name, (low, high) in shades
        for step in range(_SHADE_STEPS + 1)
    }


@lru_cache(maxsize=4096)
def _lab(color: Sequence[float]) -> Color:
    """Returns the CIELAB coordinates of a linear sRGB colour."""
    red, green, blue = color
    x, y, z = (
        share ** (1 / 3) if share > (6 / 29) ** 3 else share * (29 / 6) ** 2 / 3 + 4 / 29
        for share in (
            (0.4124 * red + 0.3576 * green + 0.1805 * blue) / 0.9505,
            0.2126 * red + 0.7152 * green + 0.0722 * blue,
            (0.0193 * red + 0.1192 * green + 0.9505 * blue) / 1.089,
        )
    )
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)
