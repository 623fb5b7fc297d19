"""Finds the mean colours that a floor may have, so that objects stand out from it.

A floor keeps its distance from every colour of the world, whether or not a sample has that colour.
So it says nothing about the objects' colours, or about a change to one. A model with its own
materials can have any colour, and is left out of a sample on whose floor it would be lost.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from clevr_change.config.jitter import shade_ranges
from clevr_change.config.settings import Settings
from clevr_change.core.colors import ciede2000, color_difference, to_lab
from clevr_change.core.surroundings import FLOOR_KINDS
from clevr_change.core.world import World

Color = tuple[float, ...]
"""A linear RGB colour."""
_Shades = tuple[tuple[str, tuple[float, float]], ...]  # each colour with its range of shades

_GAIN = 1.12  # between two versions of a tone
_STEPS = sorted(range(-30, 31), key=abs)
_DARKEST, _BRIGHTEST = 0.03, 0.85  # of a floor's strongest channel, unless it was so to begin with
_SHADE_STEPS = 8
_SIDE_LIGHT, _SIDE_SHARE = 0.6, 0.6  # an object's darker sides keep this share of the contrast
_SLACK = 0.3  # of Delta E, for the shades between those steps
_MANY_MODELS, _LOST_SHARE = 20, 0.2  # among many models, a floor need not suit this share


def floor_colors(settings: Settings, name: str) -> tuple[Color, ...]:
    """Returns the mean colours that the named floor may have. It has none if nothing will do.

    They are its own tones, made only as much darker or lighter as `min_floor_contrast` needs.
    """
    world, shades = settings.world, tuple(shade_ranges(settings).items())
    return _clear_colors(_tones(settings, name), world, shades, settings.min_floor_contrast)


@lru_cache(maxsize=4096)
def lost_shapes(world: World, floor: Color, least: float) -> frozenset[str]:
    """Returns the unpainted shapes that differ from the floor's colour by less than `least`."""
    return frozenset(
        name
        for name, shape in world.shapes.items()
        for variant in shape.variants
        if not variant.painted and color_difference(variant.mean_color, floor) < least
    )


def nearest_color(settings: Settings, name: str) -> str:
    """Returns the colour or the unpainted shape that is most like the named floor."""
    world, tone = settings.world, _tones(settings, name)[0]
    models = {key: shape.mean_color for key, shape in world.shapes.items() if not shape.painted}
    colors = {**(world.colors if len(models) < len(world.shapes) else {}), **models}
    return min(colors, key=lambda key: color_difference(colors[key], tone))


def _tones(settings: Settings, name: str) -> tuple[Color, ...]:
    """Returns a procedural floor's usual colours, or the mean colour of a user's image."""
    if entry := settings.floors[name]:
        return (tuple(entry["color"]),)
    return tuple(
        tuple(((level / 255 + 0.055) / 1.055) ** 2.4 for level in tone)
        for tone in FLOOR_KINDS[name]["tones"]
    )


@lru_cache(maxsize=4096)
def _clear_colors(
    tones: tuple[Color, ...], world: World, shades: _Shades, least: float
) -> tuple[Color, ...]:
    """Returns the least altered version of each tone that stands out, for those that have one.

    It is clear of all of the world's colours, and loses no more models than it has to. If it may
    lose any, there are two more, so that a model which is lost on one can show on another.
    """
    painted = _painted_places(world, shades)
    margin = least + _SLACK * (least > 0 and any(low < high for _, (low, high) in shades))
    models = sum(not shape.painted for shape in world.shapes.values())

    def versions(tone: Color, most_lost: int) -> Iterator[Color]:
        """Yields the versions of a tone that stand out, the least altered first."""
        for gain in (math.pow(_GAIN, step) for step in _STEPS):
            if gain == 1 or _DARKEST <= gain * max(tone) <= _BRIGHTEST:
                color = tuple(round(gain * channel, 4) for channel in tone)
                lab = to_lab(color)
                clear = all(ciede2000(lab, place) >= share * margin for place, share in painted)
                if clear and len(lost_shapes(world, color, least)) <= most_lost:
                    yield color

    to_spare = min(models, max(len(world.shapes) - 2, 0))
    for most_lost in range(int(_LOST_SHARE * models) * (models >= _MANY_MODELS), to_spare + 1):
        count = 3 if most_lost else 1
        if found := [c for tone in tones for c in islice(versions(tone, most_lost), count)]:
            return tuple(found)
    return ()


@lru_cache(maxsize=8)
def _painted_places(world: World, shades: _Shades) -> set[tuple[Color, float]]:
    """Returns the CIELAB coordinates of every colour and shade that a painted object can have.

    Each comes with the share of the contrast that it needs. The top of an object needs all of it.
    """
    if not any(shape.painted for shape in world.shapes.values()):
        return set()
    return {
        (to_lab([light * shade * channel for channel in world.colors[name]]), share)
        for name, (low, high) in shades
        for shade in {low * math.pow(high / low, k / _SHADE_STEPS) for k in range(_SHADE_STEPS + 1)}
        for light, share in ((1, 1), (_SIDE_LIGHT, _SIDE_SHARE))
    }
