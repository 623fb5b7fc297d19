"""Draws the attributes of objects: shape, size, colour and material, and their jitter."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clevr_change.config.bounds import bounds
from clevr_change.config.jitter import shade_ranges, size_jitter
from clevr_change.config.settings import Settings
from clevr_change.core.scene import SceneObject
from clevr_change.core.world import UNNAMED
from clevr_change.geometry.magnitudes import differences
from clevr_change.planning.schedule import allowed_colors
from clevr_change.planning.suitability import materials_of
from clevr_change.planning.surroundings import shapes_on_floor


class AttributeSampler:
    """Draws objects' attributes from those that the sample with that index may have."""

    def __init__(self, settings: Settings, index: int) -> None:
        self.settings = settings
        self._world, self._colors = settings.world, allowed_colors(settings, index)
        self._shapes = shapes_on_floor(settings, index)
        self._sizes = self._world.values("size")
        self._size_jitter, self._shades = size_jitter(settings), shade_ranges(settings)
        self._varies = self._size_jitter > 1 or any(a < b for a, b in self._shades.values())
        self._bounded = settings.records_magnitudes

    def draw(self, object_id: int, rng: np.random.Generator, but_shape: str = "") -> SceneObject:
        """Returns an unplaced object with random attributes and rotation, not of `but_shape`."""
        world, draws = self._world, rng.random(5).tolist()
        shape = _pick([name for name in self._shapes if name != but_shape], draws[0])
        solids = world.shapes[shape].variants
        variant = int(rng.integers(len(solids))) if len(solids) > 1 else 0
        size, rotation = _pick(self._sizes, draws[1]), round(draws[4] * math.tau, 4)
        color = _pick(self._colors[shape], draws[2]) if solids[variant].painted else UNNAMED
        material = _pick(materials_of(self.settings, solids[variant]), draws[3])
        item = SceneObject(
            object_id, shape, size, color, material, (0, 0, 0), rotation, world, variant=variant
        )
        if not self._varies:
            return item
        size_factor = _log_uniform(1 / self._size_jitter, self._size_jitter, rng)
        shade = _log_uniform(*self._shades.get(color, (1.0, 1.0)), rng)
        return replace(item, size_factor=size_factor, shade=shade)

    def with_other_value(
        self, item: SceneObject, attribute: str, rng: np.random.Generator
    ) -> SceneObject | None:
        """Returns the object with a random other value of one attribute, within the bounds.

        It returns None if no other value is allowed, as can happen with held-out colours, or if the
        object has no such attribute to name.
        """
        if getattr(item, attribute) == UNNAMED:
            return None
        options = [
            replace(item, **{attribute: value})  # type: ignore[arg-type]
            for value in self._world.values(attribute)
            if value != getattr(item, attribute)
        ]
        allowed = [option for option in options if self._allows(item, option)]
        if not allowed:
            return None
        chosen = allowed[int(rng.random() * len(allowed))]
        return chosen if self._keeps_shade(item, chosen, rng) else None

    def _allows(self, item: SceneObject, option: SceneObject) -> bool:
        """Tells whether the object may become the other, by the held-out colours and the bounds."""
        if option.solid.painted and option.color not in self._colors[option.shape]:
            return False
        return not self._bounded or within_bounds(item, option, self.settings)

    def _keeps_shade(self, old: SceneObject, new: SceneObject, rng: np.random.Generator) -> bool:
        """Tells whether an object's shade may go with it to its new colour.

        A shade is more common in a colour with a narrow range than in one with a wide range. The
        change is declined by that ratio, so that every colour is as often given up as taken on.
        """
        if not self._varies or old.color == new.color:
            return True
        (low, high), (darkest, lightest) = self._shades[old.color], self._shades[new.color]
        likely = rng.random() * math.log(lightest / darkest) <= math.log(high / low)
        return likely and darkest <= new.shade <= lightest


def within_bounds(old: SceneObject, new: SceneObject, settings: Settings) -> bool:
    """Tells whether every measure in which two states of an object differ is within its bounds."""
    return all(bounds(settings, name).admit(value) for name, value in differences(old, new).items())


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    """Returns a random factor from `low` to `high`, whose logarithm is uniform."""
    return round(low * math.pow(high / low, rng.random()), 6)


def _pick(values: Sequence[str], draw: float) -> str:
    """Returns the value that a uniform random number from 0 up to 1 selects."""
    return values[int(draw * len(values))]
