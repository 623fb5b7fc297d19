"""Decides which of the changes told of each object count as claims of the answer as a whole."""

from clevr_change.captions.claims import UNSPECIFIED
from clevr_change.captions.reading.meaning.conclusions import conclusions
from clevr_change.captions.reading.meaning.entities import Entity, Force
from clevr_change.captions.reading.meaning.interpreter import Interpreter
from clevr_change.captions.reading.meaning.sightings import Sightings
from clevr_change.captions.reading.told import AFTER, ToldChange


def claims_of(interpreter: Interpreter) -> tuple[list[ToldChange], list[str]]:
    """Returns the changes that an answer tells of objects, and the passages that are unread.

    What is only faintly told, or told of no particular object, counts if nothing better is told
    and the answer does not say that nothing changed.
    """
    remarked, denials = bool(interpreter.remarks.told), interpreter.denials
    interpreter.sightings.complete_conclusion()
    found: list[tuple[ToldChange, Force]] = []
    unread, doubtful = list(interpreter.unread), list[str]()
    for entity in interpreter.entities.all:
        if entity.merged_into is None:
            own = [
                (change, _force(entity, change, force, remarked))
                for change, force in conclusions(entity)
            ]
            own = [(change, force) for change, force in own if force]
            if entity.mention.foreign:
                for change, force in own:
                    is_firm = force == Force.STATED and (
                        entity.specific or change.type in ("add", "drop")
                    )
                    (unread if is_firm else doubtful).append(entity.words)
            elif own:
                found += own
                unread += entity.unread
            else:
                (unread if entity.specific and entity.single else doubtful).extend(entity.unread)
    # Beside a remark on the camera, "the cube is now further left" may be the camera's doing.
    has_firm = denials.outright or any(force == Force.STATED for _, force in found)
    if remarked:
        found = [(c, _beside_a_remark(c, f, has_firm, interpreter.graded)) for c, f in found]
    changes = [change for change, force in found if force >= Force.IMPLIED]
    faint = [change for change, force in found if force == Force.FAINT]
    changes += [change for change in faint if any(_may_restate(change, c) for c in changes[-4:])]
    is_announced = bool(changes) or not all(map(_is_specific, faint))  # "there is a difference"
    is_left_open = not denials.outright and (changes or not denials.final)
    if not denials.overall or (is_left_open and (is_announced or not remarked)):
        if not any(map(_is_specific, changes)):
            changes += list(filter(_is_specific, faint)) or _contrast(interpreter.sightings)
        # "They look alike, but one object differs" tells a change, unless the camera may be meant.
        is_meant = not denials.final and any(
            c.any_one or (c.type == UNSPECIFIED and not remarked) for c in faint
        )
        if not changes and (is_meant or not denials.no_change(remarked)):
            changes, unread = faint, unread + doubtful
    return changes, unread


def _may_restate(one: ToldChange, other: ToldChange) -> bool:
    """Tells whether two changes are of one type, and of objects that may be the same."""
    own, theirs = one.object.attributes, other.object.attributes
    shared = own.keys() & theirs
    agree = all(set(own[name]) & set(theirs[name]) for name in shared)
    return one.type == other.type and bool(shared) and agree


def _beside_a_remark(change: ToldChange, force: Force, has_firm: bool, graded: bool) -> Force:
    """Returns how firmly a change counts, given that the view may be all that it tells of.

    That is so of how large or dark an object looks. It is so of an implied move that has no
    landmark, if the answer `has_firm` claims.
    """
    if force != Force.IMPLIED:
        return force
    if change.comparative and not change.new:
        return Force.FAINT
    ends = [place for place in change.object.places if place.time == AFTER]
    is_in_frame = change.type == "move" and not any(place.landmarks for place in ends)
    is_size = change.type == "size" and not graded
    return Force.NONE if is_size or (is_in_frame and has_firm) else force


def _is_specific(change: ToldChange) -> bool:
    """Tells whether a told change says anything of which object it is about."""
    return bool(change.object.attributes or change.object.places)


def _force(entity: Entity, change: ToldChange, force: Force, remarked: bool) -> Force:
    """Returns how firmly a change counts, given how particular the object is that it is told of."""
    mention = entity.mention
    is_typed = change.type != UNSPECIFIED and force == Force.STATED
    if mention.article == "no" and not entity.specific:
        return Force.NONE
    if entity.single or mention.article == "no":
        if remarked and change.type == "material" and _is_only_shinier(entity):
            return min(force, Force.FAINT) if force < Force.STATED else force
        # "And something else moved", "another object changed"
        is_some_object = (mention.article == "a" or mention.new) and (is_typed or mention.other)
        return force if entity.specific or is_some_object else min(force, Force.FAINT)
    are_some = mention.numbered or (mention.article in ("a", "they") and not remarked)
    if is_typed and change.type in ("swap", "rotation") and are_some and not change.object.hints:
        return force  # "two objects swapped places"
    if change.comparative and not change.new:  # "everything is darker" is what the light does
        is_of_some = (entity.specific or mention.other) and (mention.numbered or not remarked)
        return force if is_typed and is_of_some else Force.NONE
    if mention.other and force == Force.STATED and not remarked:  # "all else changed too"
        return force
    if not is_typed or change.type == "size":
        return Force.NONE
    if entity.specific or (mention.other and not (remarked and change.type == "move")):
        return force
    # "Everything has shifted" is what the camera does.
    return (
        Force.NONE if remarked and change.type == "move" and not mention.numbered else Force.FAINT
    )


def _is_only_shinier(entity: Entity) -> bool:
    """Tells whether the light could explain all that is said of how an object looks afterwards."""
    later = [fact for fact in entity.values if fact.time == AFTER]
    return bool(later) and all(fact.sense.faint for fact in later)


def _contrast(sightings: Sightings) -> list[ToldChange]:
    """Returns the changes between the one object that each picture is said to show."""
    entity = sightings.joined()
    return [change for change, _ in conclusions(entity)] if entity else []
