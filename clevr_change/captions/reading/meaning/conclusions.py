"""Draws the told changes from all that an answer has said of one object."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from clevr_change.captions.claims import ATTRIBUTES, UNSPECIFIED
from clevr_change.captions.reading.meaning.attribute_changes import (
    Conclusion,
    attribute_changes,
    common_values,
    old_and_later,
)
from clevr_change.captions.reading.meaning.degrees import named_again, with_degrees
from clevr_change.captions.reading.meaning.entities import Entity, Force, ValueFact
from clevr_change.captions.reading.meaning.swaps import partners_of
from clevr_change.captions.reading.told import (
    AFTER,
    BEFORE,
    OPPOSITE_PLACES,
    ObjectPhrase,
    Place,
    ToldChange,
    replacement_type,
)


def conclusions(entity: Entity) -> list[Conclusion]:
    """Returns the changes that are told of an entity, each with how firmly it is told."""
    if not entity.is_told_of and len(entity.values) < 2 and len(entity.places) < 2:
        return []
    old, later = old_and_later(entity.values)
    if later and later[0] is entity.values[0] and not later[0].force:
        # The object was first named as the later picture shows it.
        old = {**later[0].sense.attributes, **old}
    if again := named_again(entity, old, later):
        old = {n: v for n, v in common_values(later).items() if n != "size"} | dict(old)
        later = [] if entity.replaced else [fact for fact in later if fact not in again]
    if not entity.single and not entity.events and not all(old.values()):
        return []  # "the balls are blue and green"
    hints = {n: v for f in entity.values if f.time != AFTER for n, v in f.sense.hints.items()}
    untimed = [replace(place, time=None) for place in entity.places]
    places = tuple(place for k, place in enumerate(untimed) if place not in untimed[:k])
    mention = entity.mention
    count = 1 if mention.article == "no" else mention.count  # "there were no cubes before"
    base = ToldChange(UNSPECIFIED, entity.words, ObjectPhrase(old, hints, places))
    base = replace(base, count=count, any_one=mention.article == "a")
    events = _settled(entity)
    if entity.replaced and not again:
        new = common_values(later)
        found = [(replace(base, type=replacement_type(old, new), new=new), Force.STATED)]
        events = {n: force for n, force in events.items() if n not in (*ATTRIBUTES, "replace")}
    else:
        found = list(attribute_changes(base, later, entity, events))
    told = {name for change, _ in found for name in change.type.split("_or_")}
    if force := _place_contrast(entity.places):
        events["move"] = max(force, events.get("move", force))
    found += [
        (_event(base, n, entity, later), force) for n, force in events.items() if n not in told
    ]
    found = with_degrees(_firmest(found), base, entity, again)
    found = [(_resized(c, entity, later) if c.type == "size" else c, force) for c, force in found]
    return list(_with_partners(found, entity))


def _resized(change: ToldChange, entity: Entity, later: Sequence[ValueFact]) -> ToldChange:
    """Returns a change of size with its amount, and with the looks that "it is now shiny" adds."""
    described = [fact for fact in later if fact.force == Force.IMPLIED and not fact.sense.faint]
    looks = {n: v for n, v in common_values(described).items() if n in ("color", "material")}
    attributes = {**(looks if change.comparative else {}), **change.object.attributes}
    phrase = replace(change.object, attributes=attributes)
    return replace(change, object=phrase, ratios=tuple(entity.ratios))


def _with_partners(found: Sequence[Conclusion], entity: Entity) -> Iterator[Conclusion]:
    """Yields the changes, with a swap once for each object that it is said to be with."""
    for change, force in found:
        if change.type != "swap":
            yield change, force
            continue
        for partner in partners_of(entity, change.object):
            count = 1 if partner and change.count == 2 else change.count
            yield replace(change, partner=partner, count=count), force


def _settled(entity: Entity) -> dict[str, Force]:
    """Returns an entity's events, less those that only tell a part of another.

    An object that "disappears from the left and turns up on the right" has moved.
    """
    events = dict(entity.events)
    if "add" in events:  # "the appearance of the cube"
        events.pop("color_or_material", None)
    if events.get("drop") == Force.IMPLIED and any(
        f.time == AFTER and f.force for f in entity.values
    ):
        del events["drop"]  # "there used to be a red ball, and now it is blue"
    times = {place.time for place in entity.places}
    return_force = max(events.get("add", Force.NONE), events.get("move", Force.NONE))
    comes_back = return_force == Force.STATED or (return_force and AFTER in times)
    came_over = "add" in events and events.get("move") == Force.STATED
    if BEFORE in times and (came_over or ("drop" in events and comes_back)):
        events = {name: force for name, force in events.items() if name not in ("add", "drop")}
        events["move"] = Force.STATED
    if "drop_or_move" in events and (AFTER in times or "move" in events):
        events["move"] = max(events.pop("drop_or_move"), events.get("move", Force.NONE))
    return events


def _firmest(found: Sequence[Conclusion]) -> list[Conclusion]:
    """Keeps the changes that are told most firmly. "It changed" gives way to any other."""
    typed = [(change, force) for change, force in found if change.type != UNSPECIFIED]
    if not typed:
        return list(found[:1])
    firmest = max(force for _, force in typed)
    kept = [change for change, force in typed if force == firmest]
    types = {change.type for change in kept}
    if "move" in types:  # an object that came nearer "is now larger"
        kept = [change for change in kept if change.type != "size"]
    if firmest < Force.STATED:  # and one that "is now red" stands somewhere
        stayed = [change for change in kept if change.type not in ("move", "drop_or_move")]
        moved = [change for change in kept if change.type == "move"]
        kept = moved if types == {"move", "drop"} else stayed or kept
    announced = any(force == Force.STATED for change, force in found if change.type == UNSPECIFIED)
    return [(change, Force.STATED if announced else firmest) for change in kept]


def _event(base: ToldChange, name: str, entity: Entity, later: Sequence[ValueFact]) -> ToldChange:
    """Returns the told change of an event that gives no new value."""
    if name in ATTRIBUTES:
        return replace(base, type=name)
    described = [fact for fact in later if fact.force < Force.STATED and not fact.sense.faint]
    attributes = {**common_values(described), **base.object.attributes}
    hints = {n: v for fact in described for n, v in fact.sense.hints.items() if n != "size"}
    places = tuple(entity.places) if name in ("move", "swap") else base.object.places
    phrase = ObjectPhrase(attributes, {**hints, **base.object.hints}, places)
    directions = tuple(entity.directions) if name == "move" else ()
    turns = tuple(entity.turns) if name == "rotation" else ()
    return replace(base, type=name, object=phrase, directions=directions, turns=turns)


def _place_contrast(places: Sequence[Place]) -> Force:
    """Returns how firmly an object's places in the two pictures tell that it moved."""
    starts, ends = ([replace(p, time=None) for p in places if p.time == t] for t in (BEFORE, AFTER))
    if not starts or not ends:
        return Force.NONE
    if any(replace(p, relation=OPPOSITE_PLACES.get(p.relation, "")) in ends for p in starts):
        return Force.IMPLIED
    shared = sum(place in ends for place in starts)
    if not shared and not any(place.landmarks for place in (*starts, *ends)):
        return Force.IMPLIED
    return Force.FAINT if shared < min(len(starts), len(ends)) else Force.NONE
