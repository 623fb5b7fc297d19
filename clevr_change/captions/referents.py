"""Finds the ways to single an object out, by attributes and relations and never by words.

A *selection* is the set of attributes that a phrase states, as a number with one bit for each of
`ATTRIBUTES`. A set of selections is in turn a number with one bit for each selection.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.scenes import CaptionObject, Viewpoint, name_words
from clevr_change.core.scene import RELATION_MARGIN, RELATIONS, offset
from clevr_change.core.world import UNNAMED

_SELECTIONS = sorted(range(1 << len(ATTRIBUTES)), key=int.bit_count)
_SHAPE = ATTRIBUTES.index("shape")
_LANDMARK_VISIBILITY = 0.55  # a half, and room for the pixel grid of another picture size
_IN_LINE = 0.1  # scene units, or about five pixels of 480


class Anchor(NamedTuple):
    """A relation to a landmark that singles the changed object out, such as "left of the ball".

    The two lists hold the selections that may then describe the object and the landmark, from the
    shortest to the fullest.
    """

    relation: str
    landmark: CaptionObject
    selections: Sequence[int]
    landmark_selections: Sequence[int]


def plain_selections(change: ObservedChange) -> Sequence[int]:
    """Returns the sets of attributes that fit the changed object alone, shortest first."""
    return _unique_selections((*change.objects, *change.changed_in_other_scene), change.target)


def anchors(change: ObservedChange) -> Iterator[Anchor]:
    """Yields each relation to a landmark that singles the changed object out in every view."""
    if not change.views:
        return
    attributes = change.objects[change.target].attributes
    shared = [_shared_selections(attributes, item.attributes) for item in change.objects]
    shared[change.target] = 0
    shared_elsewhere = _unstatable(attributes)
    for item in change.changed_in_other_scene:
        shared_elsewhere |= _shared_selections(attributes, item.attributes)
    for index, landmark in enumerate(change.objects):
        if index in change.changed_indices or not _recognisable(change, index):
            continue
        if not (landmark_selections := _unique_selections(change.objects, index)):
            continue
        for relation in RELATIONS:
            if (rivals := _rivals(change, index, relation)) is None:
                continue
            confusable = shared_elsewhere
            for rival in rivals:
                confusable |= shared[rival]
            if selections := _selections_except(confusable):
                yield Anchor(relation, landmark, selections, landmark_selections)


def _recognisable(change: ObservedChange, index: int) -> bool:
    """Tells whether every view shows enough of the object at `index` to make it a landmark."""
    return all(v.visibility[index] >= _LANDMARK_VISIBILITY for v in change.views if v.visibility)


def _rivals(change: ObservedChange, landmark: int, relation: str) -> list[int] | None:
    """Returns the objects that some view has in that relation to the landmark.

    It returns None unless every view clearly has the changed object so. In a picture, an object
    that is nearly in line with the landmark counts too, since a reader cannot see its centre.
    """
    origin, rivals = change.objects[landmark].position, []
    target = change.objects[change.target].position
    for view in change.views:  # most relations fail here, at little cost
        if offset(target, origin, view.directions[relation]) <= _margin(view):
            return None
    for view in change.views:
        axis, least = view.directions[relation], -view.clearance
        leads = [offset(item.position, origin, axis) for item in change.objects]
        rivals += [k for k, lead in enumerate(leads) if lead > least and k != landmark]
        if view.columns and relation in ("left", "right"):
            sign = 1 if relation == "right" else -1
            leads = [sign * (column - view.columns[landmark]) for column in view.columns]
            if leads[change.target] <= _margin(view):
                return None
            least = min(least, -_IN_LINE)
            rivals += [k for k, lead in enumerate(leads) if lead > least and k != landmark]
    return rivals


def _margin(view: Viewpoint) -> float:
    """Returns by how much a relation has to hold in a view, in scene units."""
    return max(RELATION_MARGIN, view.clearance)


def can_single_out(change: ObservedChange) -> bool:
    """Tells whether any phrase, plain or relational, fits the changed object alone.

    A swap needs a phrase for each of its objects, and a plain one for at least one of them. With
    two relations, its sentence would be too long to follow.
    """
    twins = [side for side in change.sides if not plain_selections(side)]
    return len(twins) < 2 and all(next(anchors(side), None) is not None for side in twins)


def _unique_selections(objects: Sequence[CaptionObject], index: int) -> Sequence[int]:
    """Returns the sets of attributes that fit the object at `index` alone, shortest first."""
    attributes = objects[index].attributes
    confusable = _unstatable(attributes)
    for other, item in enumerate(objects):
        if other != index:
            confusable |= _shared_selections(attributes, item.attributes)
    return _selections_except(confusable)


def statable_selections(item: CaptionObject) -> Sequence[int]:
    """Returns every set of attributes that a phrase may state of an object, shortest first."""
    return _selections_except(_unstatable(item.attributes))


def _unstatable(attributes: tuple[str, ...]) -> int:
    """Returns, as bits, the selections that hold an attribute for which there is no word."""
    if UNNAMED not in attributes:
        return 0
    return ~_subsets(sum(1 << bit for bit, value in enumerate(attributes) if value != UNNAMED))


@lru_cache(maxsize=1 << 14)  # room for any two of CLEVR's 96 kinds of object
def _shared_selections(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    """Returns, as bits, the selections of the first object's attributes that fit the other too.

    An unnamed attribute may look like any value. A model's noun may also hold another noun, as a
    milk truck is a truck.
    """
    same = sum(1 << bit for bit, value in enumerate(one) if other[bit] in (value, UNNAMED))
    if UNNAMED in (*one, *other) and set(name_words(one[_SHAPE])) <= set(name_words(other[_SHAPE])):
        same |= 1 << _SHAPE
    return _subsets(same)


@cache
def _subsets(selection: int) -> int:
    """Returns, as bits, the selections that state nothing beyond this one."""
    return sum(1 << each for each in _SELECTIONS if each & selection == each)


@cache
def _selections_except(excluded: int) -> tuple[int, ...]:
    """Returns the selections whose bits are not set in `excluded`, shortest first."""
    return tuple(selection for selection in _SELECTIONS if not excluded >> selection & 1)
