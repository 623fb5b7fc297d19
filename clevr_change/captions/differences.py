"""Pairs up the objects that two scenes do not share, from their attributes and places alone."""

import itertools
import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.scenes import CaptionObject
from clevr_change.core.changes import CLASSIC_TYPES, attribute_of
from clevr_change.core.world import UNNAMED
from clevr_change.errors import CaptionError

# Absorbs float32 storage and rounding to three decimals; far less than a pixel.
_TOLERANCE = 2e-3
_ROUND_SHAPES = ("sphere", "cylinder")
_PERIODS = {"cube": math.tau / 4}
"""The smallest turn after which a shape looks as before, where that is not a full one."""
_LONE_DIFFERENCES = {"move": "position", "rotation": "rotation", "shade": "shade"}
"""All that differs after each type of change that sets no attribute."""

Objects = Sequence[CaptionObject]


class ObjectDifference(NamedTuple):
    """The type of one change between two scenes, and which object it is in each."""

    type: str
    old: int | None
    """The object's index in the first scene, or None if it was added."""
    new: int | None
    """Its index in the second scene, or None if it was dropped."""
    partner: tuple[int, int] | None = None
    """For a swap, the two indices of the object with which it traded places."""


def _unmatched(first: Objects, second: Objects) -> tuple[list[int], list[int]]:
    """Returns the indices of the objects that only the first, and only the second scene has."""
    if first == second:
        return [], []
    same = unchanged_objects(first, second)
    gone = [index for index in range(len(first)) if index not in same]
    return gone, sorted(set(range(len(second))).difference(same.values()))


def unchanged_objects(first: Objects, second: Objects) -> dict[int, int]:
    """Maps the index of each unchanged object in the first scene to its index in the second."""
    same, free = {}, list(range(len(second)))
    for index, item in enumerate(first):
        for candidate in free:
            if _identical(item, second[candidate]):
                same[index] = candidate
                free.remove(candidate)
                break
    return same


def one_difference(first: Objects, second: Objects) -> list[ObjectDifference]:
    """Returns the one classic change between two scenes in a list, or an empty list.

    It raises `CaptionError` if they differ in any other way.
    """
    gone, new = _unmatched(first, second)
    if len(gone) > 1 or len(new) > 1:
        raise CaptionError(
            "The scenes differ in more than one object. Only before: "
            f"{', '.join(str(first[k]) for k in gone) or 'none'}. "
            f"Only after: {', '.join(str(second[k]) for k in new) or 'none'}."
        )
    if gone and new:
        return [ObjectDifference(_change_type(first[gone[0]], second[new[0]], ()), gone[0], new[0])]
    return _drops_and_adds(gone, new)


def all_differences(
    first: Objects, second: Objects, extra_types: Collection[str]
) -> list[ObjectDifference]:
    """Returns every change between two scenes, following objects by place or attributes.

    It raises `CaptionError` if those disagree, since nobody could then tell what happened.
    """
    gone, new = _unmatched(first, second)
    found = _swaps(first, second, gone, new) if "swap" in extra_types else []
    for swap in found:
        assert swap.partner
        gone = [k for k in gone if k not in (swap.old, swap.partner[0])]
        new = [k for k in new if k not in (swap.new, swap.partner[1])]
    links = [
        (old, now)
        for old in gone
        for now in new
        if first[old].attributes == second[now].attributes or _same_spot(first[old], second[now])
    ]
    for (old, now), (other, another) in itertools.combinations(links, 2):
        if old == other or now == another:
            raise CaptionError(f"The scenes do not tell what became of the {first[old]}.")
    for old, now in links:
        gone.remove(old)
        new.remove(now)
        found.append(ObjectDifference(_change_type(first[old], second[now], extra_types), old, now))
    return found + _drops_and_adds(gone, new)


def _swaps(
    first: Objects, second: Objects, gone: Sequence[int], new: Sequence[int]
) -> list[ObjectDifference]:
    """Returns a `swap` for each two of the unmatched objects that stand on each other's spots.

    It raises `CaptionError` if the pictures could as well show something else. A red and a blue
    cube that trade places look like two changes of colour, if they are otherwise alike.
    """
    moves = [(old, now) for old in gone for now in new if _same_look(first[old], second[now])]
    swaps = []
    for (old, now), (other, another) in itertools.combinations(moves, 2):
        one, two = first[old], first[other]
        if old == other or not (_same_spot(one, second[another]) and _same_spot(two, second[now])):
            continue
        differing = [name for name in ATTRIBUTES if one.value(name) != two.value(name)]
        if len(differing) < 2 and differing != ["shape"]:
            raise CaptionError(
                f"The scenes do not tell whether the {one} and the {two} traded places, or each "
                "changed where it stood."
            )
        lookalikes = [first[k] for k in gone] + [second[k] for k in new]
        for item in (one, two):
            if sum(each.attributes == item.attributes for each in lookalikes) > 2:
                raise CaptionError(f"The scenes do not tell what became of the {item}.")
        swaps.append(ObjectDifference("swap", old, now, (other, another)))
    return swaps


def _drops_and_adds(gone: Sequence[int], new: Sequence[int]) -> list[ObjectDifference]:
    """Returns a `drop` for each index in `gone`, and an `add` for each in `new`."""
    drops = [ObjectDifference("drop", k, None) for k in gone]
    return drops + [ObjectDifference("add", None, k) for k in new]


def _identical(a: CaptionObject, b: CaptionObject) -> bool:
    """Tells whether two objects have the same look, position and visible rotation."""
    if a.attributes != b.attributes:
        return False
    return a == b or (_same_centre(a, b) and _same_look(a, b) and not _turned(a, b))


def _same_look(one: CaptionObject, other: CaptionObject) -> bool:
    """Tells whether two objects have the same attributes, exact size and shade."""
    return (
        one.attributes == other.attributes
        and abs(one.size_factor - other.size_factor) <= _TOLERANCE
        and abs(one.shade - other.shade) <= _TOLERANCE
    )


def _same_centre(one: CaptionObject, other: CaptionObject) -> bool:
    """Tells whether two objects have the same centre, height included."""
    return math.dist(one.position, other.position) <= _TOLERANCE


def _same_spot(one: CaptionObject, other: CaptionObject) -> bool:
    """Tells whether two objects stand on the same spot of the floor, whatever their heights."""
    return math.dist(one.position[:2], other.position[:2]) <= _TOLERANCE


def _turned(one: CaptionObject, other: CaptionObject) -> bool:
    """Tells whether two objects' rotations differ in a way that their shape lets one see."""
    # A model that keeps its own look has no symmetry to count on, whatever it is called.
    shape = None if UNNAMED in one.attributes else one.value("shape")
    if one.rotation is None or other.rotation is None or shape in _ROUND_SHAPES:
        return False
    period = _PERIODS.get(shape or "", math.tau)
    return abs(math.remainder(one.rotation - other.rotation, period)) > _TOLERANCE


def _change_type(old: CaptionObject, now: CaptionObject, extra_types: Collection[str]) -> str:
    """Returns the classic or extra type of change that turns one object into the other."""
    differences = [name for name in ATTRIBUTES if old.value(name) != now.value(name)]
    if "size" not in differences and abs(old.size_factor - now.size_factor) > _TOLERANCE:
        differences.append("size")
    if "color" not in differences and abs(old.shade - now.shade) > _TOLERANCE:
        differences.append("shade")
    # Another size or shape has its centre at another height.
    stays = _same_spot if differences in (["size"], ["shape"]) else _same_centre
    if not stays(old, now):
        differences.append("position")
    elif _turned(old, now):
        differences.append("rotation")
    for name in (*CLASSIC_TYPES, *extra_types):
        if differences == [attribute_of(name) or _LONE_DIFFERENCES.get(name)]:
            return name
    if "shape" in differences and "replace" in extra_types:
        return "replace"
    raise CaptionError(
        f"The {old} before and the {now} after differ in {' and '.join(differences)}. "
        "That is not one color, material, add, drop or move change."
    )
