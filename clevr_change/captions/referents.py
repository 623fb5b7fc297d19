"""The ways to single an object out, decided on attributes and relations and never on words.

A *selection* is the set of attributes that a phrase states, as a number with one bit for each of
`ATTRIBUTES`. A set of selections is in turn a number with one bit for each selection.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.pairs import Pair
from clevr_change.captions.views import Thing
from clevr_change.scene import RELATION_MARGIN, RELATIONS, offset

_SELECTIONS = sorted(range(1 << len(ATTRIBUTES)), key=int.bit_count)
_EVERY = (1 << len(_SELECTIONS)) - 1
_LANDMARK_VISIBILITY = 0.55  # a half, and room for the pixel grid of another picture size
_IN_LINE = 0.1  # scene units, or about five pixels of 480


class Anchor(NamedTuple):
    """A relation to a landmark that singles the object out. Selections run from short to full."""

    relation: str
    landmark: Thing
    selections: Sequence[int]
    landmark_selections: Sequence[int]


def plain_selections(pair: Pair) -> Sequence[int]:
    """The selections that fit the changed object and no other, from short to full."""
    return _unique((*pair.things, *pair.elsewhere), pair.target)


def anchors(pair: Pair) -> Iterator[Anchor]:
    """Relations that hold for the object by the margin, and for no rival at all, in every view."""
    if not pair.views:
        return
    look = pair.things[pair.target].look
    shared = [_fit_both(look, thing.look) for thing in pair.things]
    shared[pair.target] = 0
    shared_elsewhere = 0
    for thing in pair.elsewhere:
        shared_elsewhere |= _fit_both(look, thing.look)
    for index, landmark in enumerate(pair.things):
        if index in pair.unsteady or not _recognisable(pair, index):
            continue
        if not (names := _unique(pair.things, index)):
            continue
        for relation in RELATIONS:
            if (rivals := _rivals(pair, index, relation)) is None:
                continue
            confusable = shared_elsewhere
            for rival in rivals:
                confusable |= shared[rival]
            if confusable != _EVERY:
                yield Anchor(relation, landmark, _all_but(confusable), names)


def _recognisable(pair: Pair, index: int) -> bool:
    return all(v.visibility[index] >= _LANDMARK_VISIBILITY for v in pair.views if v.visibility)


def _rivals(pair: Pair, landmark: int, relation: str) -> list[int] | None:
    """Returns the objects that some view has in that relation to the landmark.

    It returns None unless every view clearly has the changed object so. In a picture, an object
    that is nearly in line with the landmark counts too, since a reader cannot see its centre.
    """
    origin, rivals = pair.things[landmark].position, []
    for view in pair.views:
        direction = view.directions[relation]
        if offset(pair.things[pair.target].position, origin, direction) <= RELATION_MARGIN:
            return None
        rivals += [
            k
            for k, thing in enumerate(pair.things)
            if offset(thing.position, origin, direction) > 0
        ]
        if view.columns and relation in ("left", "right"):
            sign = 1 if relation == "right" else -1
            leads = [sign * (column - view.columns[landmark]) for column in view.columns]
            if leads[pair.target] <= RELATION_MARGIN:
                return None
            rivals += [k for k, lead in enumerate(leads) if k != landmark and lead > -_IN_LINE]
    return rivals


def can_single_out(pair: Pair) -> bool:
    return bool(plain_selections(pair)) or next(anchors(pair), None) is not None


def _unique(things: Sequence[Thing], index: int) -> Sequence[int]:
    look, confusable = things[index].look, 0
    for other, thing in enumerate(things):
        if other != index:
            confusable |= _fit_both(look, thing.look)
    return _all_but(confusable)


@cache
def _fit_both(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    """The set of selections that cannot tell two looks apart."""
    same = sum(1 << bit for bit, value in enumerate(one) if value == other[bit])
    return sum(1 << selection for selection in _SELECTIONS if selection & same == selection)


@cache
def _all_but(excluded: int) -> tuple[int, ...]:
    return tuple(selection for selection in _SELECTIONS if not excluded >> selection & 1)
