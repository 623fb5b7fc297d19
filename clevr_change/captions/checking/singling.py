"""Says whether the phrase of a told change singles out the object that really changed."""

from dataclasses import replace

from clevr_change.captions.checking.layout import Layout, Track
from clevr_change.captions.checking.objects import Meant, meant_by
from clevr_change.captions.checking.outcomes import end_places
from clevr_change.captions.claims import ATTRIBUTES, UNSPECIFIED
from clevr_change.captions.judge import Fault
from clevr_change.captions.reading.told import AFTER, BEFORE, ToldChange
from clevr_change.core.changes import CONDITIONS
from clevr_change.core.world import UNNAMED

VAGUE = ("ambiguous_object", "incomplete")
"""The reasons of a claim that is true, but says too little."""


def objects_meant(told: ToldChange, layout: Layout) -> Meant:
    """Returns the objects that a told change can be about."""
    if told.type in CONDITIONS:
        return Meant((), ())
    ends = end_places(told)
    phrase = replace(told.object, places=tuple(p for p in told.object.places if p not in ends))
    meant = meant_by(phrase, AFTER if told.type == "add" else BEFORE, layout, ends)
    if told.type != UNSPECIFIED:
        return meant
    # "The difference is the red cube" may name it as either picture shows it.
    both = zip(meant, meant_by(phrase, AFTER, layout), strict=True)
    return Meant(*(list(dict.fromkeys([*one, *other])) for one, other in both))


def object_fault(told: ToldChange, meant: Meant, track: Track, layout: Layout) -> Fault | None:
    """Returns the fault unless the phrase, which can mean the objects `meant`, singles this out."""
    item, stated = track.old or track.new, told.object.attributes
    unnamed = {name for name in ATTRIBUTES if item and item.value(name) == UNNAMED}
    if track in meant.possible and unnamed & stated.keys() and "shape" not in stated:
        # Nothing here knows if it is orange, so "the orange thing" says no more than "the thing".
        checked = {name: values for name, values in stated.items() if name not in unnamed}
        told = replace(told, object=replace(told.object, attributes=checked))
        meant = objects_meant(told, layout)
    if track in meant.possible and _needs_no_singling_out(told, unnamed):
        return None
    if not meant.possible:
        return "no_such_object", f"The scene has no '{told.object}'."
    if track not in meant.likeliest:
        return "wrong_object", f"What changed is the {item}, not '{told.object}'."
    if len(meant.likeliest) > told.count:
        return "ambiguous_object", f"'{told.object}' fits {len(meant.likeliest)} objects."
    return None


def _needs_no_singling_out(told: ToldChange, unnamed: set[str]) -> bool:
    """Tells whether the object may have a twin, as in "a red cube appeared".

    That holds of an object that comes, or of "a" one that goes, if its colour and its shape are
    given, or any three details. A colour that is `unnamed` need not be given.
    """
    stated = told.object.attributes.keys()
    detailed = {"color", "shape"} <= stated | unnamed or len(stated) + bool(told.object.places) >= 3
    return detailed and (told.type == "add" or (told.type == "drop" and told.any_one))
