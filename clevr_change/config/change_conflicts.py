"""Finds bounds that contradict each other, and change types that the settings leave no room for."""

import itertools
from collections.abc import Iterator

from clevr_change.config import jitter
from clevr_change.config.bounds import BOUND_SETTINGS, FAINTEST, bounds
from clevr_change.config.settings import Settings
from clevr_change.core.changes import CHANGE_TYPES
from clevr_change.core.colors import color_difference

_NARROWEST_SWAP_RANGE = 0.5


def fewest_objects(settings: Settings) -> int:
    """Returns the number of objects that the largest pair needs: a swap takes two."""
    takes = max((CHANGE_TYPES[name].takes for name in settings.changes), default=1)
    return settings.max_changes * takes + settings.steady_objects


def change_conflicts(settings: Settings) -> Iterator[str]:
    """Yields a message, with no full stop, for each such conflict among the settings."""
    yield from _bound_conflicts(settings)
    yield from _distance_conflicts(settings)
    yield from _size_conflicts(settings)
    yield from _paint_conflicts(settings)
    if "color" in settings.changes and len(settings.world.colors) > 1:
        yield from _color_conflicts(settings)
    if "shade" in settings.changes:
        yield from _shade_conflicts(settings)


def _bound_conflicts(s: Settings) -> Iterator[str]:
    """Yields the bounds that cross each other, or that ask for a change which would not show."""
    for measure, (least, most) in BOUND_SETTINGS.items():
        graded = measure != "color_difference" or "shade" in s.changes
        for name in (least, most):
            if graded and 0 < (value := getattr(s, name)) < FAINTEST.get(measure, 0):
                yield (
                    f"{name} ({value:g}) has to be at least {FAINTEST[measure]:g}: a smaller "
                    "change does not stand out from the renderer's noise"
                )
        _, low, high = bounds(s, measure)
        if low > high:
            yield f"{least} ({low:g}) is above {most} ({high:g})"
    if 0 < s.max_changed_pixels < s.min_pixels:
        yield (
            f"max_changed_pixels ({s.max_changed_pixels}) is below min_pixels ({s.min_pixels}), "
            "which every object has to show"
        )
    width, height = s.judging_size
    if s.min_changed_pixels > width * height / 2:
        yield f"min_changed_pixels is more than half of the {width}x{height} pixels that count"


def _distance_conflicts(s: Settings) -> Iterator[str]:
    """Yields the conflicts of moves and swaps with the camera and the bounds on distance."""
    if s.move_directions and "move" in s.changes and not s.relations:
        yield (
            "left and right mean nothing if the camera goes round the scene. Set move_directions "
            "to false, or use another camera than orbit"
        )
    if "swap" not in s.changes or not s.max_move:
        return
    smallest = min(s.world.sizes.values()) * min(shape.scale for shape in s.world.shapes.values())
    least = max(s.min_move, 2 * smallest + s.min_gap) + _NARROWEST_SWAP_RANGE
    if s.max_move < least - 1e-9:
        yield (
            "a swap moves two objects as far as they happen to stand apart, so it needs a max_move "
            f"of {least:.3g} or more, or 0 for no limit. Raise it, or leave swap out of changes"
        )


def _size_conflicts(s: Settings) -> Iterator[str]:
    """Yields the conflicts among the sizes, their jitter, and the bounds on a change of size."""
    if s.size_jitter > (widest := jitter.widest_size_jitter(s.world)):
        yield (
            f"size_jitter ({s.size_jitter:g}) can be at most {widest:g} with these sizes, or a "
            "picture could not tell one size from the next"
        )
    if "size" not in s.changes or jitter.named_size_ratios(s) or jitter.slight_size_ratios(s):
        return
    pairs = itertools.combinations(sorted(s.world.sizes.values()), 2)
    ratios = sorted({round(large / small, 4) for small, large in pairs})
    if not ratios and jitter.size_jitter(s) == 1:
        yield "a size change needs two sizes or a size_jitter. Add one, or leave size out"
        return
    offers = [f"the sizes differ by {', '.join(map('{:g}'.format, ratios))}"] * bool(ratios)
    if (longest := jitter.longest_slight_resize(s)) > 1:
        offers.append(f"within a size, size_jitter leaves room for {longest - 0.005:.2f} at most")
    yield (
        f"no size change has a ratio from {bounds(s, 'size_ratio').text}: {', and '.join(offers)}. "
        "Change the bounds, sizes or size_jitter"
    )


def _paint_conflicts(s: Settings) -> Iterator[str]:
    """Yields what needs a colour or a material of shapes that keep their own."""
    shapes = s.world.shapes
    for name in ("color", "material", "shade"):
        if name in s.changes and not any(shape.painted for shape in shapes.values()):
            yield (
                f"a {name} change needs a shape that takes the world's colours and materials, and "
                f"all of these keep their own. Leave {name} out of changes"
            )
    for name in s.held_out:
        if name in shapes and not shapes[name].painted:
            yield f"held_out: {name} keeps its own colours, so none can be held out"


def _color_conflicts(s: Settings) -> Iterator[str]:
    """Yields a message if no two colours differ by as much as the bounds ask."""
    wanted, pairs = bounds(s, "color_difference"), itertools.combinations(s.world.colors, 2)
    if not (s.min_color_difference or s.max_color_difference):
        return
    found = {(a, b): color_difference(s.world.colors[a], s.world.colors[b]) for a, b in pairs}
    if not any(map(wanted.admit, found.values())):
        a, b = min(found, key=lambda pair: abs(found[pair] - wanted.low))
        yield (
            f"no two colors differ by {wanted.text}: {a} and {b} come nearest, with "
            f"{found[a, b]:.2f}. Change the bounds, or leave color out of changes"
        )


def _shade_conflicts(s: Settings) -> Iterator[str]:
    """Yields what keeps a change of shade from being made, or from being told in the pictures."""
    if not jitter.shade_differences(s):
        yield (
            f"no shade change has a difference from {bounds(s, 'color_difference').text}: within "
            "shade_jitter, and under one colour's name, there is room for "
            f"{max(jitter.longest_shade_step(s) - 0.05, 0):.1f} at most. Lower the bounds, raise "
            "shade_jitter, or leave shade out of changes"
        )
    if s.light_jitter_per_view and (s.light_jitter or s.light_power > 1 or s.light_tint):
        yield (
            "a shade change cannot be told from a change of light. Turn light_jitter_per_view "
            "off, or leave shade out of changes"
        )
    if all(material.mirrors for material in s.world.materials.values()):
        yield (
            "a shade change needs a matte material, since it is lost among a mirror's highlights. "
            "Add one, or leave shade out of changes"
        )
