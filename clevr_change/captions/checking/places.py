"""Says how well a place or a direction fits an object: clearly, barely, or plainly not."""

import heapq
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from clevr_change.captions.checking.layout import Layout, Spot, Track
from clevr_change.captions.reading.told import (
    AFTER,
    BEFORE,
    FORMER_SPOT,
    Attributes,
    ObjectPhrase,
    Place,
)
from clevr_change.captions.scenes import CaptionObject
from clevr_change.core.scene import RELATION_MARGIN
from clevr_change.core.world import UNNAMED

FALSE, BORDERLINE, CLEAR = range(3)

# For each way: the field of a `Spot` on the floor and in the picture, and the sign.
_AXES = {"left": (0, 2, -1), "right": (0, 2, 1), "front": (1, 3, -1), "behind": (1, 3, 1)}
_UNITS_PER_HALF_WIDTH = 5.0  # at the origin, for the studio's camera
# All that follows is in scene units. A large object is 1.4 wide, and a picture about 10.
_REGION_TOLERANCE = 0.6
_MIDDLE = 1.7, 2.8  # clearly within the first, plainly not beyond the second
_NEAR = 2.2, 3.3
_BETWEEN = 1.0, 2.0
_SAME_SPOT = 1.0, 2.2
_DIRECTION_TOLERANCE = 0.3
_SHORT_MOVE = 0.99  # a shorter one ends about where it starts, and a camera's shift outweighs it
_MOST_PAIRED = 12  # of the objects that a landmark of "between" can mean, the nearest
_LEAST_SHARE = 0.1  # of a move's length, that has to go the way that is told
_REGION_WEIGHT = 3.0  # a small lead is enough to make one of two cubes "the left one"


class Fit(NamedTuple):
    """How well a place fits an object."""

    grade: int
    """`FALSE`, `BORDERLINE` or `CLEAR`."""
    distance: float = 0.0
    """How far the object is from the place's most typical spot, for telling two that fit apart."""


Spots = Mapping[Track, Spot]


def has_attributes(item: CaptionObject | None, attributes: Attributes) -> bool:
    """Tells whether an object exists, and each stated attribute can mean its value.

    A model's own colour and material may be any.
    """
    return item is not None and all(
        (value := item.value(name)) in values or value == UNNAMED
        for name, values in attributes.items()
    )


def place_fit(place: Place, track: Track, layout: Layout, rivals: Sequence[Track] = ()) -> Fit:
    """Returns how well a place fits an object, in the picture that it is said of.

    A place that names no picture may hold in either. For an object that moved, it is then taken
    as the start, and as the end only with doubt. `rivals` are the others that the phrase could
    mean: "the cube on the left" may be the left one of two cubes that both stand on the right.
    """
    fits = []
    for time in (place.time,) if place.time else (BEFORE, AFTER):
        if (item := track.at(time) or track.old or track.new) is None:
            continue
        spot = layout.cameras[time].spot(item.position)
        others = {t: s for t, s in layout.spots[time].items() if t is not track}
        if place.relation == FORMER_SPOT:
            fit = _former_spot_fit(place, track, item, layout)
        elif place.landmarks:
            fit = _relation_fit(place, spot, others, layout, time)
        else:
            fit = _region_fit(place, spot, others, rivals)
        if not place.time and time == AFTER and track.old:
            fit = Fit(min(fit.grade, BORDERLINE), fit.distance)
        fits.append(fit)
    return _best(fits)


def went_that_way(direction: Place, track: Track, layout: Layout) -> bool:
    """Tells whether a move's direction is not plainly false, on the floor or in the pictures."""
    assert track.old
    assert track.new
    cameras = layout.cameras.values()
    moves = [(c.spot(track.old.position), c.spot(track.new.position)) for c in cameras]
    length = math.dist(track.old.position, track.new.position)
    if direction.landmarks:
        sign = -1 if direction.relation == "far" else 1
        landmarks = landmarks_of(direction.landmarks[0], layout, AFTER)
        goals = [layout.spots[AFTER].get(t) or layout.spots[BEFORE][t] for t in landmarks]
        start, end = moves[1]
        gains = [sign * gain for goal in goals for gain in _approach(start, end, goal)]
    elif direction.relation in _AXES:
        gains = [gain for start, end in moves for gain in _leads(direction.relation, end, start)]
        if max(gains) > length * _LEAST_SHARE:
            return True
        if direction.only_a_way or length < _SHORT_MOVE:
            return False
        if _ends_in(direction, moves):
            return True
        # "To the back" may name where a move ends that only went across the back.
        ends_there = place_fit(Place(direction.relation, time=AFTER), track, layout).grade == CLEAR
        return ends_there and max(gains) > -min(_DIRECTION_TOLERANCE, length / 4)
    else:
        gains = [gain for start, end in moves for gain in _approach(start, end, Spot(0, 0, 0, 0))]
        gains += [abs(start.right) - abs(end.right) for start, end in moves]
        gains = [-gain for gain in gains] if direction.relation == "far" else gains
    return max(gains, default=-math.inf) > (0 if length < _SHORT_MOVE else -_DIRECTION_TOLERANCE)


def landmarks_of(phrase: ObjectPhrase, layout: Layout, time: str) -> list[Track]:
    """Returns the objects that a landmark can mean, by their attributes in either picture.

    Those that are in the picture of `time` with these attributes go before all others.
    """
    if (key := (repr(phrase), time)) not in layout.landmarks:
        layout.landmarks[key] = _landmarks(phrase, layout, time)
    return layout.landmarks[key]


def _landmarks(phrase: ObjectPhrase, layout: Layout, time: str) -> list[Track]:
    """Finds what `landmarks_of` returns."""
    found = [t for t in layout.tracks if has_attributes(t.at(time), phrase.attributes)] or [
        t
        for t in layout.tracks
        if has_attributes(t.old, phrase.attributes) or has_attributes(t.new, phrase.attributes)
    ]
    if len(found) > 1 and (regions := [p for p in phrase.places if not p.landmarks]):
        placed = [t for t in found if all(place_fit(p, t, layout, found).grade for p in regions)]
        return placed or found
    return found


def _ends_in(direction: Place, moves: Sequence[tuple[Spot, Spot]]) -> bool:
    """Tells whether the two pictures, each from its own camera, show a move that way."""
    return _leads(direction.relation, moves[1][1], moves[0][0])[1] > _DIRECTION_TOLERANCE


def _best(fits: Sequence[Fit]) -> Fit:
    """Returns the fit of the highest grade, and among those the most typical."""
    return max(fits, key=lambda fit: (fit.grade, -fit.distance), default=Fit(FALSE))


def _leads(relation: str, spot: Spot, origin: Spot) -> tuple[float, float]:
    """Returns how far a spot is left of another, or behind it, on the floor and in the picture."""
    floor, picture, sign = _AXES[relation]
    in_picture = (spot[picture] - origin[picture]) * _UNITS_PER_HALF_WIDTH
    return sign * (spot[floor] - origin[floor]), sign * in_picture


def _distances(one: Spot, other: Spot) -> tuple[float, float]:
    """Returns how far two spots are apart, on the floor and in the picture."""
    return math.dist(one[:2], other[:2]), math.dist(one[2:], other[2:]) * _UNITS_PER_HALF_WIDTH


def _approach(start: Spot, end: Spot, goal: Spot) -> Iterator[float]:
    """Yields how much nearer to `goal` a move ends, on the floor and in the picture."""
    for was, now in zip(_distances(start, goal), _distances(end, goal), strict=True):
        yield was - now


def _graded(distance: float, limits: tuple[float, float]) -> int:
    """Returns `CLEAR` for a distance within the first limit, and `FALSE` beyond the second."""
    return CLEAR if distance <= limits[0] else BORDERLINE if distance <= limits[1] else FALSE


def _region_fit(place: Place, spot: Spot, others: Spots, rivals: Sequence[Track]) -> Fit:
    """Returns how well a region fits a spot. People mean it of the frame, or of the group."""
    if (region := place.relation) in _AXES:
        floor, picture = _leads(region, spot, Spot(0, 0, 0, 0.08))
        lead = picture if region in ("left", "right") else floor
        beyond = {t: _leads(region, spot, other)[0] > 0 for t, other in others.items()}
        foremost = [beyond[t] for t in rivals if t in beyond]
        if lead > _REGION_TOLERANCE:
            return Fit(CLEAR, -lead * _REGION_WEIGHT)
        in_group = sum(beyond.values()) >= 0.6 * len(beyond) > 0
        possible = lead > -_REGION_TOLERANCE or in_group or (foremost and all(foremost))
        if place.extreme and region in ("left", "right"):
            possible = sum(beyond.values()) >= 0.8 * len(beyond)
        return Fit(BORDERLINE if possible else FALSE, -lead * _REGION_WEIGHT)
    sideways = abs(spot.x) * _UNITS_PER_HALF_WIDTH
    if region == "middle":
        flanked = len({other.x > spot.x for other in others.values()}) == 2
        grade = _graded(sideways, _MIDDLE) or (BORDERLINE if flanked and sideways < 3.3 else FALSE)
        return Fit(grade, math.hypot(sideways, spot.back / 2))
    return Fit(BORDERLINE, -math.hypot(sideways, spot.back))  # "at the edge"


def _former_spot_fit(place: Place, track: Track, item: CaptionObject, layout: Layout) -> Fit:
    """Returns how well "where the ball was" fits an object."""
    landmarks = (t.old for t in landmarks_of(place.landmarks[0], layout, BEFORE) if t is not track)
    gaps = [math.dist(item.position[:2], each.position[:2]) for each in landmarks if each]
    return _best([Fit(_graded(gap, _SAME_SPOT), gap) for gap in gaps])


def _relation_fit(place: Place, spot: Spot, others: Spots, layout: Layout, time: str) -> Fit:
    """Returns how well a relation fits a spot, with the landmarks that suit it best."""
    camera, groups = layout.cameras[time], []
    for phrase in place.landmarks:
        tracks = landmarks_of(phrase, layout, time)
        items = (t.at(time) or t.old or t.new for t in tracks)
        spots = [camera.spot(item.position) for item in items if item]
        groups.append([each for each in spots if each[:2] != spot[:2]])
    if place.relation == "between":
        groups = [heapq.nsmallest(_MOST_PAIRED, g, lambda s: _distances(spot, s)) for g in groups]
        pairs = [(one, other) for one in groups[0] for other in groups[-1] if one != other]
        return _best([_between_fit(spot, *pair) for pair in pairs])
    grade = _RELATION_FITS.get(place.relation, _side_fit)
    gap = min((math.dist(spot[:2], other[:2]) for other in others.values()), default=math.inf)
    fits = [_best([grade(place.relation, spot, mark, gap) for mark in g]) for g in groups]
    return Fit(min(fit.grade for fit in fits), max(fit.distance for fit in fits))


def _side_fit(relation: str, spot: Spot, landmark: Spot, _: float) -> Fit:
    """Returns how well "left of", "right of", "in front of" or "behind" fits."""
    floor, picture = _leads(relation, spot, landmark)
    lead = max(floor, picture) if relation in ("left", "right") else floor
    grade = CLEAR if floor > 0 else BORDERLINE if lead > -RELATION_MARGIN else FALSE
    distance = _distances(spot, landmark)[0]
    # Beyond a short way, nobody takes the nearer of two objects to be the one that is meant.
    return Fit(grade, min(distance + math.sqrt(max(0, distance**2 - floor**2)) / 2, 4.5))


def _near_fit(_: str, spot: Spot, landmark: Spot, gap: float) -> Fit:
    """Returns how well "next to" fits. The nearest neighbour, at `gap`, is never plainly false."""
    floor, picture = _distances(spot, landmark)
    grade = _graded(min(floor, picture * 1.2), _NEAR)
    return Fit(grade or (FALSE if gap < floor else BORDERLINE), (floor + picture) / 2)


def _far_fit(_: str, spot: Spot, landmark: Spot, __: float) -> Fit:
    """Returns how well "away from" fits, which is never plainly false."""
    return Fit(BORDERLINE, -_distances(spot, landmark)[0])


_RELATION_FITS: Mapping[str, Callable[[str, Spot, Spot, float], Fit]] = {
    "near": _near_fit,
    "far": _far_fit,
}


def _between_fit(spot: Spot, one: Spot, other: Spot) -> Fit:
    """Returns how well "between" fits, by the detour that a path from one to the other makes."""
    legs = zip(_distances(spot, one), _distances(spot, other), _distances(one, other), strict=True)
    detour = min(first + second - direct for first, second, direct in legs)
    in_order = min(one.x, other.x) < spot.x < max(one.x, other.x)
    return Fit(_graded(detour, _BETWEEN) or (BORDERLINE if in_order else FALSE), detour)
