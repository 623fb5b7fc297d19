"""Compares a told change with a real swap, which may be told at once or as its two halves."""

from collections.abc import Sequence

from clevr_change.captions.checking.layout import Layout, Track
from clevr_change.captions.checking.objects import Meant
from clevr_change.captions.checking.outcomes import move_fault
from clevr_change.captions.checking.places import has_attributes, landmarks_of
from clevr_change.captions.checking.singling import VAGUE, object_fault, objects_meant
from clevr_change.captions.judge import Fault
from clevr_change.captions.reading.told import AFTER, BEFORE, FORMER_SPOT, ToldChange

Faults = tuple[Fault | None, Fault | None]
"""What is wrong with the first object that is named, and with all else that is said of it."""


def swap_faults(told: ToldChange, meant: Meant, tracks: Sequence[Track], layout: Layout) -> Faults:
    """Returns the faults of a told change, with the swap's two `tracks` in the order that fits."""
    orders = (tracks, tracks[::-1])
    if told.partner is None:
        half: Fault = "incomplete", f"It tells only a part of the {tracks[0].change}."
        found = [
            (object_fault(told, meant, one, layout), _half_fault(told, one, other, layout) or half)
            for one, other in orders
        ]
        return min(found, key=_rank)
    second = ToldChange("swap", told.words, told.partner)
    partner = objects_meant(second, layout)

    def faults(one: Track, other: Track) -> Faults:
        """Returns the faults if the first phrase means `one`, and the partner means `other`."""
        misplaced = _half_fault(told, one, other, layout) or _half_fault(second, other, one, layout)
        fit = one in meant.likeliest and other in partner.likeliest
        if fit and _are_just(tracks, meant, partner):  # "the two cubes"
            return None, misplaced
        own = object_fault(told, meant, one, layout)
        return own, misplaced or object_fault(second, partner, other, layout)

    return min((faults(*order) for order in orders), key=_rank)


def halves_told(
    told: ToldChange, meant: Meant, tracks: Sequence[Track], layout: Layout
) -> set[Track]:
    """Returns the objects of a swap of which a change truly tells a half, and singles them out."""
    if not is_half(told, tracks) or (told.count > 1 and not _are_just(tracks, meant)):
        return set()
    told_of = {
        one
        for one, other in (tracks, tracks[::-1])
        if not object_fault(told, meant, one, layout) and not _half_fault(told, one, other, layout)
    }
    return told_of if len(told_of) == told.count else set()


def is_half(told: ToldChange, tracks: Sequence[Track]) -> bool:
    """Tells whether a change is of a type that is true of each object of a swap.

    Each moves. If their shapes differ, each is also replaced by the other.
    """
    shapes = {track.old.value("shape") for track in tracks if track.old}
    is_replacement = told.allows("replace") and bool(told.new) and len(shapes) > 1
    return told.allows("move") or is_replacement or (told.type == "swap" and not told.partner)


def _are_just(tracks: Sequence[Track], *phrases: Meant) -> bool:
    """Tells whether the phrases together mean these objects, and no other."""
    return {track for meant in phrases for track in meant.likeliest} == set(tracks)


def _half_fault(told: ToldChange, one: Track, other: Track, layout: Layout) -> Fault | None:
    """Returns the fault if what is said of one object of a swap is false."""
    if told.new and not has_attributes(other.new, told.new):
        return "wrong_value", f"What stands there afterwards is the {other.new}."
    spots = [p for p in told.object.places if p.relation == FORMER_SPOT and p.time == AFTER]
    if any(other not in landmarks_of(spot.landmarks[0], layout, BEFORE) for spot in spots):
        return "wrong_value", f"It stands where the {other.old} stood."
    return move_fault(told, one, layout)


def _rank(faults: Faults) -> tuple[int, ...]:
    """Ranks the faults of one order: first by false ones, and with a named first object ahead."""
    false = [bool(fault and fault[0] not in VAGUE) for fault in faults]
    return sum(false), false[0], bool(faults[0])
