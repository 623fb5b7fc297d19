"""Compares one told change with one real change: its type, its object and its outcome."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.checking.layout import Layout, Track
from clevr_change.captions.checking.objects import Meant
from clevr_change.captions.checking.outcomes import (
    attribute_fault,
    camera_fault,
    move_fault,
    size_fault,
    turn_fault,
)
from clevr_change.captions.checking.singling import VAGUE, object_fault
from clevr_change.captions.checking.swaps import is_half, swap_faults
from clevr_change.captions.claims import UNSPECIFIED
from clevr_change.captions.judge import Fault
from clevr_change.captions.reading.told import ToldChange
from clevr_change.core.changes import CONDITIONS

_DETAIL_CHECKS: Mapping[str, Callable[[ToldChange, Track, Layout], Fault | None]] = {
    "move": move_fault,
    "rotation": turn_fault,
    "size": size_fault,
}
"""For each type of change that can be told with more than a new value, the check of the rest."""


class Comparison(NamedTuple):
    """What is wrong with a told change as an account of a real one. None stands for nothing."""

    type_fault: Fault | None
    object_fault: Fault | None
    value_fault: Fault | None

    @property
    def fault(self) -> Fault | None:
        """The first fault, with any false detail ahead of a vague one."""
        faults = [fault for fault in self if fault]
        return min(faults, key=lambda fault: fault[0] in VAGUE, default=None)

    @property
    def true(self) -> bool:
        """Whether all that is said is true of the change, though it may say too little."""
        return not self.fault or self.fault[0] in VAGUE

    @property
    def fits_object(self) -> bool:
        """Whether the phrase can mean the changed object, perhaps among others."""
        return not self.object_fault or self.object_fault[0] in VAGUE


def compare(
    told: ToldChange, meant: Meant, change: ObservedChange, layout: Layout, implied: frozenset[str]
) -> Comparison:
    """Compares a told change, which is about the objects `meant`, with a real change.

    `implied` are the attributes that have only two values, so that the new one goes without saying.
    """
    tracks = layout.tracks_of(change) if change.objects else []
    type_fault = _type_fault(told, change, tracks)
    if not change.objects or told.type in CONDITIONS:
        unrelated: Fault = "wrong_object", "One is about an object, and the other is not."
        return Comparison(type_fault, type_fault and unrelated, camera_fault(told, change))
    if change.type == "swap":
        return Comparison(type_fault, *swap_faults(told, meant, tracks, layout))
    track = tracks[-1 if told.type == "add" else 0]
    value_fault = attribute_fault(told, change, implied)
    if change.type in _DETAIL_CHECKS and not type_fault:
        value_fault = value_fault or _DETAIL_CHECKS[change.type](told, track, layout)
    return Comparison(type_fault, object_fault(told, meant, track, layout), value_fault)


def _type_fault(told: ToldChange, change: ObservedChange, tracks: Sequence[Track]) -> Fault | None:
    """Returns the fault if the told change is of another type, or names none."""
    if told.allows(change.type):
        return None
    if told.type == UNSPECIFIED and change.objects:
        return "incomplete", "It does not say what kind of change there was."
    if change.type == "shade" and told.allows("color") and not told.new:
        return None  # "it changed colour" is true, and lacks only the way
    is_half_a_swap = change.type == "swap" and is_half(told, tracks)
    if is_half_a_swap or (change.type == "replace" and told.type in ("add", "drop")):
        return "incomplete", f"It tells only half of the {change}."
    return "wrong_type", f"The caption says {told.type}, but the pair shows {change.type}."
