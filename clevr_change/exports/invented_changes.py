"""Invents changes that did not happen, each as the planner might have made it in that sample."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import TypeVar

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.moves import clear_directions
from clevr_change.captions.referents import can_single_out, plain_selections
from clevr_change.captions.scenes import CaptionObject, Viewpoint
from clevr_change.config import jitter
from clevr_change.config.bounds import bounds
from clevr_change.config.parts import part_of
from clevr_change.config.settings import Settings
from clevr_change.core.changes import attribute_of
from clevr_change.core.record import Record
from clevr_change.core.scene import RELATIONS, SceneObject, directions, vector
from clevr_change.core.world import UNNAMED
from clevr_change.geometry.magnitudes import differences
from clevr_change.geometry.symmetry import widest_turn
from clevr_change.planning.schedule import allowed_colors
from clevr_change.planning.suitability import is_choosy, materials_of, shows_material

Item = TypeVar("Item")
Kind = tuple[object, ...]
"""What a phrase tells of an object that makes one type of change likelier than another.

Its size comes first.
"""

OPPOSITES = {
    one: other
    for pair in (
        ("left", "right"),
        ("front", "behind"),
        ("larger", "smaller"),
        ("lighter", "darker"),
    )
    for one, other in (pair, pair[::-1])
}
"""For each way in which a graded change can go, the way back."""

_INVENTED_OBJECTS = 200
_SHADE_GRADES = 3  # colours whose odds of a change of shade are alike count as one kind
_STEP = 1.1  # no option states an amount, so any will do


class ChangeInventor:
    """Makes other versions of a change, under the settings of one sample's own tier or level."""

    def __init__(self, plan: Settings, record: Record, views: Sequence[str], rng: Random) -> None:
        """Takes the settings of the record's plan, and the names of the pair's two views."""
        (_, settings), index = part_of(plan, record.planned_index)
        self.settings, self._world, self._rng = settings, settings.world, rng
        self._colors = allowed_colors(settings, index)
        self._scenes = [record.views[view].scene for view in views]
        self._choosy = is_choosy(settings, settings.changes)

    def kind(self, change: ObservedChange) -> Kind:
        """Returns the kind of a change's object. There is one kind if any object suits any type."""
        if not self._choosy:
            return ()
        item = change.objects[change.target]
        color, shading = item.value("color"), 0
        if "shade" in self.settings.changes and self._can_shade(item):
            shading = math.ceil(_SHADE_GRADES * self._shade_odds[color])
        turnable = "rotation" in self.settings.changes and self._can_turn(item)
        recastable = "material" in self.settings.changes and self._shows_material(item)
        return item.value("size"), color == UNNAMED, shading, turnable, recastable

    def of_type(
        self, name: str, change: ObservedChange, way: str | None = None
    ) -> ObservedChange | None:
        """Returns a random change of the named type to the same object, or None if it has none.

        It goes that `way`, if one is given.
        """
        item, change = change.objects[change.target], replace(change, type=name)
        if way:
            return self.going(way, change)
        if name == "swap":
            return next(self._swaps_of(change), None)
        if self._is_graded(name) or (name == "size" and self._is_slight_this_time()):
            ways = {"move": RELATIONS, "size": ("larger", "smaller")}.get(
                name, ("lighter", "darker")
            )
            return self.going(self._rng.choice(ways), change)
        if attribute := attribute_of(name):
            results = self.altered(item, attribute)
            return replace(change, afterwards=results[0]) if results else None
        if name == "replace":
            draws = (self._random_object(item) for _ in range(_INVENTED_OBJECTS))
            result = next((new for new in draws if new.value("shape") != item.value("shape")), None)
            return result and replace(change, afterwards=result)
        if name == "rotation" and not self._can_turn(item):
            return None
        return replace(change, afterwards=None if name == "drop" else item)

    def like_invented(self, change: ObservedChange) -> ObservedChange:
        """Returns a true change in the form of the invented ones, so that it is worded like them.

        A diagonal move goes one of its two ways. A swap's target is the object that all options
        keep, which is the twin if there is one.
        """
        if change.type == "swap":
            twins = [side for side in change.sides if not plain_selections(side)]
            return self._rng.choice(twins or change.sides)
        way = self.way_of(change)
        return (way and self.going(way, change)) or change

    def way_of(self, change: ObservedChange) -> str | None:
        """Returns one of the `OPPOSITES` that a change goes, if it could as well go the other."""
        if not self._is_graded(change.type):
            return None
        ways = clear_directions(change)
        return self._rng.choice(ways) if ways else change.comparative

    def going(self, way: str, change: ObservedChange) -> ObservedChange | None:
        """Returns a move, a slight resize or a shade that goes only that way, or None."""
        item, step = (
            change.objects[change.target],
            _STEP ** (-1 if way in ("smaller", "darker") else 1),
        )
        x, y, z = item.position
        if change.type == "shade":
            shaded = item._replace(shade=item.shade * step)
            return replace(change, afterwards=shaded) if self._can_shade(item) else None
        if change.type == "size":
            resized = item._replace(size_factor=item.size_factor * step)
            return replace(change, afterwards=resized)
        if not change.views:
            return None
        across, along, _ = change.views[0].directions[way]
        moved = replace(change, afterwards=item._replace(position=(x + across, y + along, z)))
        return moved if clear_directions(moved) == (way,) else None

    def other_values(self, change: ObservedChange) -> Iterator[ObservedChange]:
        """Yields the change with each other new value; for a replacement, in each other colour."""
        attribute = "color" if change.type == "replace" else attribute_of(change.type)
        if not (attribute and change.afterwards) or change.type == "size":
            return  # "larger" and "huge" overlap, so two sizes of one object could both be true
        old = change.objects[change.target]
        for result in self._with_other_values(change.afterwards, attribute):
            allowed = change.type == "replace" or self._within_bounds(old, result)
            if allowed and result.attributes != old.attributes:
                yield replace(change, afterwards=result)

    def other_objects(self, change: ObservedChange) -> Iterator[ObservedChange]:
        """Yields the same change to each other object that can have the same outcome."""
        if change.type == "swap":
            yield from self._swaps_of(change)
            return
        attribute, outcome, way = attribute_of(change.type), change.afterwards, self.way_of(change)
        has_values = attribute and attribute != "size" and len(self._world.values(attribute)) > 2
        for other in self.targets(change):
            item = other.objects[other.target]
            if outcome and change.type == "replace":
                if item.value("shape") != outcome.value("shape"):
                    yield replace(other, afterwards=outcome._replace(position=item.position))
            elif outcome and attribute and has_values:
                for result in self.altered(item, attribute):
                    if result.value(attribute) == outcome.value(attribute):
                        yield replace(other, afterwards=result)
            elif variant := self.of_type(change.type, other, way):
                yield variant

    def targets(self, change: ObservedChange) -> Iterator[ObservedChange]:
        """Yields the change with each unchanged object as its target, and then invented objects.

        For a shade, an object is passed over as often as the planner gives its colour up.
        """
        for other in self._all_targets(change):
            color = other.objects[other.target].value("color")
            if change.type != "shade" or self._rng.random() < self._shade_odds.get(color, 0):
                yield other

    def _all_targets(self, change: ObservedChange) -> Iterator[ObservedChange]:
        """Yields the change with every object that `targets` may choose."""
        for index in self._unchanged(change):
            changed = change.changed_indices - {change.target} | {index}
            yield replace(change, target=index, changed_indices=changed)
        views = (Viewpoint(directions(self._scenes[0].camera)),) * self.settings.move_directions
        for item in self._absent_objects():
            yield ObservedChange(change.type, (item,), 0, views)

    def altered(self, item: CaptionObject, attribute: str) -> list[CaptionObject]:
        """Returns the object with each value of an attribute that a change may give it."""
        if attribute == "material" and not self._shows_material(item):
            return []
        results = self._with_other_values(item, attribute)
        return [result for result in results if self._within_bounds(item, result)]

    def _with_other_values(self, item: CaptionObject, attribute: str) -> list[CaptionObject]:
        """Returns the object with each other value of an attribute that the sample allows."""
        stated, results = dict(zip(ATTRIBUTES, item.attributes, strict=True)), []
        for value in self._world.allowed(attribute, stated["shape"]):
            new = stated | {attribute: value}
            if new != stated and new["color"] in (*self._colors[new["shape"]], UNNAMED):
                x, y, z = item.position  # its height tells captions which of two sizes is larger
                rise = self._world.sizes[new["size"]] - self._world.sizes[stated["size"]]
                attributes = tuple(new.values())
                results.append(item._replace(attributes=attributes, position=(x, y, z + rise)))
        return self.shuffled(results)

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        """Returns the items in random order."""
        return self._rng.sample(items, len(items))

    def _swaps_of(self, change: ObservedChange) -> Iterator[ObservedChange]:
        """Yields a swap of the change's target with each unchanged object, then with invented ones.

        A real partner gives way only to objects of its size, since those fit each other's places.
        """
        item, others = change.objects[change.target], change.changed_indices - {change.partner}
        sizes = self._world.values("size")
        if change.partner is not None:
            sizes = (change.objects[change.partner].value("size"),)

        def candidates() -> Iterator[ObservedChange]:
            """Yields the change with each partner, whether or not the planner would take it."""
            for index in self._unchanged(change):
                yield replace(change, partner=index, changed_indices=others | {index})
            views = tuple(map(_with_hidden_object, change.views))
            for absent in self._absent_objects():
                objects = (*change.objects, absent)
                yield replace(change, objects=objects, views=views, partner=len(change.objects))

        for swap in candidates():
            other = swap.objects[swap.sides[1].target]
            differing = [name for name in ATTRIBUTES if item.value(name) != other.value(name)]
            unlike = "shape" in differing or len(differing) > 1
            if unlike and other.value("size") in sizes and can_single_out(swap):
                there, here = _in_place_of(item, other), _in_place_of(other, item)
                yield replace(swap, afterwards=there, partner_afterwards=here)

    def _unchanged(self, change: ObservedChange) -> list[int]:
        """Returns the indices of the objects that no change touches, in random order.

        Those that show as well as a changed object has to come first.
        """
        least = self.settings.min_changed_visibility
        free = [k for k in range(len(change.objects)) if k not in change.changed_indices]
        return sorted(
            self.shuffled(free),
            key=lambda k: any(v.visibility[k] < least for v in change.views if v.visibility),
        )

    def _absent_objects(self) -> Iterator[CaptionObject]:
        """Yields random objects of which neither picture has the like."""
        present = {item.attributes for scene in self._scenes for item in scene.objects}
        for _ in range(_INVENTED_OBJECTS):
            # Its place only decides whether it is in a context's region.
            x, y = (self._rng.uniform(-1, 1) for _ in range(2))
            item = self._random_object(CaptionObject((), (x, y, 0), None))
            if item.attributes not in present:
                yield item

    def _random_object(self, place: CaptionObject) -> CaptionObject:
        """Returns an object with random attributes that the sample allows, on another's place."""
        drawn = {name: self._rng.choice(self._world.values(name)) for name in ATTRIBUTES}
        drawn["color"] = self._rng.choice(self._colors[drawn["shape"]])
        shape = self._world.shapes[drawn["shape"]]
        materials = [name for each in shape.variants for name in materials_of(self.settings, each)]
        if drawn["material"] not in materials:
            drawn["material"] = materials[0]
        if not shape.painted:
            drawn["color"] = UNNAMED
        return place._replace(attributes=tuple(drawn.values()))

    def _is_graded(self, name: str) -> bool:
        """Tells whether a type is told with a way, and any object that can go one can go back."""
        if name == "size":
            return not jitter.named_size_ratios(self.settings)
        return name == "shade" or (name == "move" and self.settings.move_directions)

    def _is_slight_this_time(self) -> bool:
        """Draws whether a resize keeps the size's name, where it could also take another."""
        return bool(jitter.slight_size_ratios(self.settings)) and self._rng.random() < 0.5

    def _can_turn(self, item: CaptionObject) -> bool:
        """Tells whether the least turn would show on an object of this shape."""
        solids = self._world.shapes[item.value("shape")].variants
        return any(widest_turn(solid) >= self.settings.min_turn for solid in solids)

    def _shows_material(self, item: CaptionObject) -> bool:
        """Tells whether another material would show on an object of this shape."""
        solids = self._world.shapes[item.value("shape")].variants
        return any(shows_material(self.settings, solid) for solid in solids)

    def _can_shade(self, item: CaptionObject) -> bool:
        """Tells whether an object is matte, and its colour has room for another shade."""
        return item.value("color") in self._shade_odds and not self._placed(item).mirrors

    @cached_property
    def _shade_odds(self) -> dict[str, float]:
        """How likely each colour is to get a change of shade, from above 0 to 1.

        The planner gives up a step that leaves the colour's range, so a narrow range gets few.
        """
        wanted, colors = jitter.shade_differences(self.settings), self._world.colors
        if not wanted:
            return {}
        steps, odds = [wanted.low + (wanted.high - wanted.low) * k / 4 for k in range(5)], {}
        for name, ends in jitter.shade_ranges(self.settings).items():
            if (span := jitter.shade_difference(colors[name], *ends)) > wanted.low:
                odds[name] = sum(max(1 - step / span, 0) for step in steps)
        return {name: value / max(odds.values()) for name, value in odds.items()}

    def _within_bounds(self, old: CaptionObject, new: CaptionObject) -> bool:
        """Tells whether the settings let an object's size and colour change by this much."""
        if not self.settings.records_magnitudes:
            return True
        found = differences(self._placed(old), self._placed(new))
        return all(bounds(self.settings, name).admit(value) for name, value in found.items())

    def _placed(self, item: CaptionObject) -> SceneObject:
        """Returns an object of the sample's world with these attributes."""
        size, color, material, shape = item.attributes
        plain = SceneObject(0, shape, size, color, material, (0, 0, 0), 0, self._world)
        return replace(plain, shade=item.shade)


def _with_hidden_object(view: Viewpoint) -> Viewpoint:
    """Returns a viewpoint for one more object, which does not show and so is no landmark."""
    columns, visibility = (each and (*each, 0.0) for each in (view.columns, view.visibility))
    return view._replace(columns=columns, visibility=visibility)


def _in_place_of(item: CaptionObject, other: CaptionObject) -> CaptionObject:
    """Returns an object as it stands on another's spot."""
    return item._replace(position=vector([*other.position[:2], item.position[2]]))
