"""Pairs up the objects that two scenes do not share, from looks and places alone."""

import itertools
import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.scenes import CaptionObject
from clevr_change.core.changes import CLASSIC_TYPES, attribute_of
from clevr_change.errors import CaptionError

# Absorbs float32 storage and rounding to three decimals; far less than a pixel.
_TOLERANCE = 2e-3
_ROUND_SHAPES = ("sphere", "cylinder")


class ObjectDifference(NamedTuple):
    type: str
    old: int | None
    """An index into the first scene's objects."""
    new: int | None


def unmatched(
    first: Sequence[CaptionObject], second: Sequence[CaptionObject]
) -> tuple[list[int], list[int]]:
    """The indices, in each scene, of the objects that the other scene does not have as they are."""
    same = matches(first, second)
    gone = [index for index in range(len(first)) if index not in same]
    return gone, [index for index in range(len(second)) if index not in same.values()]


def matches(first: Sequence[CaptionObject], second: Sequence[CaptionObject]) -> dict[int, int]:
    """Maps the index of each unchanged object in the first scene to its index in the second."""
    same, free = {}, list(range(len(second)))
    for index, item in enumerate(first):
        for candidate in free:
            other = second[candidate]
            if (
                item.attributes == other.attributes
                and _same_place(item, other)
                and not _turned(item, other)
            ):
                same[index] = candidate
                free.remove(candidate)
                break
    return same


def one_difference(
    first: Sequence[CaptionObject], second: Sequence[CaptionObject]
) -> list[ObjectDifference]:
    """One of the five classic changes, or none."""
    gone, new = unmatched(first, second)
    if len(gone) > 1 or len(new) > 1:
        raise CaptionError(
            "The scenes differ in more than one object. Only before: "
            f"{', '.join(str(first[k]) for k in gone) or 'none'}. "
            f"Only after: {', '.join(str(second[k]) for k in new) or 'none'}."
        )
    if gone and new:
        return [ObjectDifference(_type(first[gone[0]], second[new[0]], ()), gone[0], new[0])]
    return _unpaired(gone, new)


def all_differences(
    first: Sequence[CaptionObject], second: Sequence[CaptionObject], extra_types: Collection[str]
) -> list[ObjectDifference]:
    """An object is followed by its place or by its look. If those disagree, nobody could tell."""
    gone, new = unmatched(first, second)
    links = [
        (old, now)
        for old in gone
        for now in new
        if first[old].attributes == second[now].attributes or _same_spot(first[old], second[now])
    ]
    for (old, now), (other, another) in itertools.combinations(links, 2):
        if old == other or now == another:
            raise CaptionError(f"The scenes do not tell what became of the {first[old]}.")
    found = []
    for old, now in links:
        gone.remove(old)
        new.remove(now)
        found.append(ObjectDifference(_type(first[old], second[now], extra_types), old, now))
    return found + _unpaired(gone, new)


def _unpaired(gone: Sequence[int], new: Sequence[int]) -> list[ObjectDifference]:
    return [ObjectDifference("drop", k, None) for k in gone] + [
        ObjectDifference("add", None, k) for k in new
    ]


def _same_place(one: CaptionObject, other: CaptionObject) -> bool:
    return math.dist(one.position, other.position) <= _TOLERANCE


def _same_spot(one: CaptionObject, other: CaptionObject) -> bool:
    """On the floor: an object of another size or shape has its centre at another height."""
    return math.dist(one.position[:2], other.position[:2]) <= _TOLERANCE


def _turned(one: CaptionObject, other: CaptionObject) -> bool:
    if one.rotation is None or other.rotation is None or one.value("shape") in _ROUND_SHAPES:
        return False
    return abs(math.remainder(one.rotation - other.rotation, math.tau)) > _TOLERANCE


def _type(old: CaptionObject, now: CaptionObject, extra_types: Collection[str]) -> str:
    """Returns the classic or extra type of change that turns one object into the other."""
    differences = [name for name in ATTRIBUTES if old.value(name) != now.value(name)]
    # Another size or shape has its centre at another height.
    stays = _same_spot if differences in (["size"], ["shape"]) else _same_place
    if not stays(old, now):
        differences.append("position")
    elif _turned(old, now):
        differences.append("rotation")
    for name in (*CLASSIC_TYPES, *extra_types):
        if differences == [attribute_of(name)]:
            return name
    if differences == ["position"]:
        return "move"
    if "shape" in differences and "replace" in extra_types:
        return "replace"
    raise CaptionError(
        f"The {old} before and the {now} after differ in {' and '.join(differences)}. "
        "That is not one color, material, add, drop or move change."
    )
