"""Checks what a told change says of the outcome: the new value, the direction, or the amount."""

import math

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.checking.layout import Layout, Track
from clevr_change.captions.checking.places import place_fit, went_that_way
from clevr_change.captions.judge import Fault
from clevr_change.captions.reading.told import AFTER, COMPARATIVES, Place, ToldChange
from clevr_change.captions.scenes import CaptionObject
from clevr_change.core.changes import attribute_of
from clevr_change.core.scene import RELATION_MARGIN
from clevr_change.core.world import UNNAMED

# All that follows is in degrees.
_PERIODS = {"cube": 90.0}  # the smallest turn after which a shape looks as before
_ANGLE_TOLERANCE = 15.0  # or a third of the turn, if that is more
_EITHER_WAY = 5.0  # this near to half its period, a turn looks the same in both directions
_SIGNS = {"anticlockwise": 1, "clockwise": -1}

# These two are about the logarithms of the told and the real ratio of sizes.
_RATIO_FACTOR = 2.0  # one may be this many times the other
_RATIO_MARGIN = 0.1  # or they may differ by this much


def attribute_fault(
    told: ToldChange, change: ObservedChange, implied: frozenset[str]
) -> Fault | None:
    """Returns the fault if the attributes afterwards are wrong, or the new one is left out.

    `implied` are the attributes that have only two values, so that the new one goes without saying.
    """
    if (new := change.afterwards) is None or told.type in ("add", "drop"):
        return None
    checked = {name: values for name, values in told.new.items() if new.value(name) != UNNAMED}
    for name, values in checked.items():
        if (actual := new.value(name)) not in values:
            return "wrong_value", f"Afterwards the {name} is {actual}, not {' or '.join(values)}."
    if change.type in COMPARATIVES.values():
        return _degree_fault(told, change, new, implied)
    if (attribute := attribute_of(change.type)) and attribute not in {*checked, *implied}:
        return "incomplete", f"It does not say what the {attribute} is afterwards."
    if change.type == "replace" and not checked:
        return "incomplete", "It does not say what stands there afterwards."
    return None


def _degree_fault(
    told: ToldChange, change: ObservedChange, new: CaptionObject, implied: frozenset[str]
) -> Fault | None:
    """Returns the fault unless a change of size or shade is told with the way that it went."""
    old, actual = change.objects[change.target], change.comparative
    if told.comparative:
        is_true = told.comparative == actual
        return None if is_true else ("wrong_value", f"It did not become {told.comparative}.")
    name = "size" if change.type == "size" else "color"
    is_renamed = old.value(name) != new.value(name)
    if name in told.new and not is_renamed:
        return "wrong_value", f"It was {old.value(name)} before too."
    if is_renamed and name in {*told.new, *implied}:
        return None
    ways = " or ".join(word for word, kind in COMPARATIVES.items() if kind == change.type)
    return "incomplete", f"It does not say whether it became {ways}."


def end_places(told: ToldChange) -> tuple[Place, ...]:
    """Returns the places at which a move or a swap is said to leave the object."""
    moves = told.type in ("move", "swap")
    return tuple(place for place in told.object.places if moves and place.time == AFTER)


def move_fault(told: ToldChange, track: Track, layout: Layout) -> Fault | None:
    """Returns the fault if a move plainly does not end at a told place, or go in a told way."""
    for place in end_places(told):
        if not place_fit(place, track, layout).grade:
            return "wrong_value", f"Afterwards it is not {place}."
    for way in told.directions:
        if not went_that_way(way, track, layout):
            return (
                "wrong_value",
                f"It did not go that way: {way if way.landmarks else way.relation}.",
            )
    return None


def turn_fault(told: ToldChange, track: Track, _: Layout) -> Fault | None:
    """Returns the fault if a rotation plainly did not go the told way, or as far as is told.

    An angle may be any that gives the same picture. A direction by itself is that of the shortest
    such turn, or of the one that was made.
    """
    assert track.old
    assert track.new
    made = math.remainder(math.degrees((track.new.rotation or 0) - (track.old.rotation or 0)), 360)
    period = _PERIODS.get(track.old.value("shape"), 360.0)
    seen = math.remainder(made, period)
    signs = {_SIGNS[turn.way] for turn in told.turns if turn.way}
    angles = [turn.degrees for turn in told.turns if turn.degrees is not None]
    tolerance = max(_ANGLE_TOLERANCE, abs(seen) / 3)

    def fits(angle: float) -> bool:
        """Tells whether a turn by this angle shows, and ends about where the real one did."""
        is_visible = abs(math.remainder(angle, period)) >= 1
        return is_visible and abs(math.remainder(angle - made, period)) <= tolerance + 0.01

    if len(signs) > 1:
        is_true = False
    elif angles:
        is_true = all(any(fits(sign * angle) for sign in signs or (1, -1)) for angle in angles)
    else:
        is_either = period / 2 - abs(seen) <= _EITHER_WAY
        is_true = is_either or all(sign * seen > 0 or sign * made > 0 for sign in signs)
    way = "anticlockwise" if seen > 0 else "clockwise"
    return None if is_true else ("wrong_value", f"It turned {abs(seen):.0f} degrees {way}.")


def size_fault(told: ToldChange, track: Track, _: Layout) -> Fault | None:
    """Returns the fault if an object plainly did not grow or shrink by as much as is told.

    Between two named sizes, the ratio is that of the heights of the object's centre.
    """
    old, new = track.old, track.new
    assert old
    assert new
    is_renamed = old.value("size") != new.value("size")
    low, high = sorted(o.position[2] if is_renamed else o.size_factor for o in (old, new))
    if not told.ratios or not 0 < low < high:
        return None
    real = math.log(high / low)
    least = min(real / _RATIO_FACTOR, real - _RATIO_MARGIN)
    most = max(real * _RATIO_FACTOR, real + _RATIO_MARGIN)
    if any(least <= math.log(ratio) <= most for ratio in told.ratios):
        return None
    return "wrong_value", f"The larger of its two sizes is {high / low:.2f} times the smaller."


def camera_fault(told: ToldChange, change: ObservedChange) -> Fault | None:
    """Returns the fault if the camera's direction is wrong, or is left out though it is clear."""
    ways = [way.relation for way in told.directions if way.relation in change.shift]
    if not ways and max(change.shift.values(), default=0) > RELATION_MARGIN:
        return "incomplete", "It does not say which way the camera moved."
    if wrong := [way for way in ways if change.shift[way] <= 0]:
        return "wrong_value", f"The camera did not move that way: {wrong[0]}."
    return None
