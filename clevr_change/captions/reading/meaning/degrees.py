"""Reads that an object is larger, smaller, darker or lighter than it was."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from clevr_change.captions.claims import UNSPECIFIED
from clevr_change.captions.reading.meaning.attribute_changes import Conclusion
from clevr_change.captions.reading.meaning.entities import DegreeFact, Entity, Force, ValueFact
from clevr_change.captions.reading.meaning.statements import Statement
from clevr_change.captions.reading.size_ratios import ratios_in
from clevr_change.captions.reading.syntax.clauses import Clause, is_picture
from clevr_change.captions.reading.told import (
    AFTER,
    BEFORE,
    COMPARATIVES,
    OPPOSITE_DEGREES,
    TINTS,
    Attributes,
    ToldChange,
)

_CHANGING = ("become", "arrow", "replace", "event.change", "event.color", "event.size")
_SIDE_EFFECT_OF = {"size": {"move"}, "shade": {"color", "material"}}
_SEEN_FROM = {"larger": "front", "smaller": "behind"}
_TAIL = re.compile(r"(?:[^.!?]|\.\d){0,80}")  # the rest of a sentence


def note_degrees(statement: Statement) -> None:
    """Notes each comparative of the clause, and each verb like "grew", on the entity."""
    clause, entity = statement.clause, statement.entity
    if clause.negated or clause.marked("no", "value") or _is_of_the_picture(statement):
        return
    for k, phrase in enumerate(clause.phrases):
        for degree in phrase.sense.degrees:
            if phrase.is_a("event", "noun"):
                entity.grade(DegreeFact(degree, Force.STATED, True))
            elif degree in COMPARATIVES and (fact := _fact(statement, k, degree)):
                entity.grade(fact)


def note_amount(statement: Statement, following: Clause | None) -> None:
    """Notes "by 15%" and "twice as large", unless the clause tells of something besides a size.

    An amount is no phrase, so it is looked for in the text, as far as the `following` clause.
    """
    clause = statement.clause
    others = ("event.move", "noun.move", "event.shade", "aspect.color", "aspect.move", "scenery")
    is_of_a_shade = any(
        COMPARATIVES.get(d) == "shade" for p in clause.phrases for d in p.sense.degrees
    )
    start, end = clause.span
    if not end or clause.negated or clause.has(*others) or is_of_a_shade:
        return
    stop = following.span[0] if following and following.line is clause.line else len(clause.line)
    tail = _TAIL.match(clause.line, end, max(end, stop))
    statement.entity.scale_by(ratios_in(clause.line[start : tail.end() if tail else end]))


def _is_of_the_picture(statement: Statement) -> bool:
    """Tells "the second image is darker", which says nothing of the object last spoken of."""
    return statement.position < 0 and any(map(is_picture, statement.clause.before_verb))


def _fact(statement: Statement, k: int, degree: str) -> DegreeFact | None:
    """Returns what the comparative at position `k` says of how the object changed, if anything."""
    clause, phrase, timeline = statement.clause, statement.clause.phrases[k], statement.timeline
    later = clause.phrases[k + 1 :]
    if clause.has("no_longer") and not clause.has(*_CHANGING):
        return None
    if phrase.role in ("with", "like") or any(p.is_a("unknown", "act") for p in later[:1]):
        return None  # "with darker faces"
    if phrase.role in ("from", "instead_of") or any(p.tag == "arrow" for p in later):
        return DegreeFact(OPPOSITE_DEGREES[degree], Force.STATED, True)
    time = timeline.of(k)
    is_done = clause.has(*_CHANGING) or (phrase.role == "to" and not clause.has("seem", "appear"))
    if is_done and (time != BEFORE or not timeline.stated):
        return DegreeFact(degree, Force.STATED, True)
    models = [j for j, p in enumerate(clause.phrases) if p.tag == "object" and p.role == "like"]
    if any(not any(p.tag == "time" for p in clause.phrases[j + 1 : j + 2]) for j in models):
        return None  # "larger than the ball"
    if statement.indefinite or statement.position > k or clause.has("still", "remain", "time.both"):
        return None
    if clause.has("seem", "appear") and statement.mention and statement.mention.article == "they":
        return None  # "they look bigger" is what the camera does
    is_timed = timeline.stated is not None or statement.contrasted
    # "The red one is larger" may set it apart from another that was just named.
    may_describe = not is_timed and (time is not None or statement.entity.mention.elliptic)
    is_plain = is_timed and not clause.has("seem", "appear")
    degree = OPPOSITE_DEGREES[degree] if time == BEFORE else degree
    return DegreeFact(degree, Force.FAINT if may_describe else Force.IMPLIED, is_plain)


def named_again(entity: Entity, old: Attributes, later: Sequence[ValueFact]) -> list[ValueFact]:
    """Returns the facts that name the object again with a comparative: "a larger green cube"."""
    stated = [item for fact in later for item in fact.sense.attributes.items()]
    if any(n != "size" and n in old and not set(old[n]) & set(values) for n, values in stated):
        return []
    is_contrasted = entity.replaced or any(fact.time == BEFORE for fact in entity.values)
    return [
        fact
        for fact in later
        if (fact.force or is_contrasted) and COMPARATIVES.keys() & fact.sense.degrees
    ]


def with_degrees(
    found: Sequence[Conclusion], base: ToldChange, entity: Entity, again: Sequence[ValueFact]
) -> list[Conclusion]:
    """Returns the changes `found` of an entity, with what its comparatives add to them.

    `base` has the object as it was, and `again` is what `named_again` gave.
    """
    facts = entity.degrees + [
        DegreeFact(degree, Force.STATED if entity.replaced else fact.force or Force.FAINT, True)
        for fact in again
        for degree in fact.sense.degrees
        if degree in COMPARATIVES
    ]
    found = list(_with_tints(found, base, entity))
    explained = [fact for fact in facts if any(_is_side_effect(fact, *each) for each in found)]
    tints = {change.comparative: force for change, force in found}  # "it turned a darker red"
    facts = [f for f in facts if f not in explained and f.force > tints.get(f.degree, Force.NONE)]
    found = [
        (c, force) for c, force in found if not any(_only_announces(c, f.degree) for f in explained)
    ]
    if not facts:
        return found
    firmest = {
        name: max(f.force for f in facts if COMPARATIVES[f.degree] == name)
        for name in {COMPARATIVES[fact.degree] for fact in facts}
    }
    told: dict[str, Force] = {}
    for degree, force, is_plain in facts:
        if force > Force.FAINT or firmest[COMPARATIVES[degree]] == Force.FAINT:
            is_announced = any(_only_announces(c, degree) and f == Force.STATED for c, f in found)
            is_firm = is_announced or (is_plain and force == Force.IMPLIED)
            told[degree] = max(Force.STATED if is_firm else force, told.get(degree, force))
    kept = [
        (change, force)
        for change, force in found
        if (force >= max(told.values()) or (change.type == "size" and change.new))
        and not any(_only_announces(change, degree) for degree in told)
    ]
    return kept + [
        (replace(base, type=COMPARATIVES[degree], comparative=degree), force)
        for degree, force in told.items()
    ]


def _only_announces(change: ToldChange, degree: str) -> bool:
    """Tells whether a change is "it changed" or "its color changed", which a degree spells out."""
    names = {"color", "shade"} if COMPARATIVES[degree] == "shade" else {"size"}
    is_open = change.type == UNSPECIFIED or any(map(change.allows, names))
    return is_open and not change.new and not change.comparative


def _is_side_effect(fact: DegreeFact, change: ToldChange, force: Force) -> bool:
    """Tells whether another change of the object accounts for its looking larger or darker."""
    types, name = set(change.type.split("_or_")), COMPARATIVES[fact.degree]
    if force < fact.force or name in types or _only_announces(change, fact.degree):
        return False
    if name == "size" and fact.force == Force.STATED:  # "it came forward and got bigger"
        ways = [*change.directions, *(p for p in change.object.places if p.time == AFTER)]
        return any(way.relation == _SEEN_FROM[fact.degree] for way in ways)
    return bool(types & {"add", "drop", "replace", *_SIDE_EFFECT_OF[name]})


def _with_tints(
    found: Sequence[Conclusion], base: ToldChange, entity: Entity
) -> Iterator[Conclusion]:
    """Yields the changes, with the shade that "it is now dark red" may tell, unless it was blue."""
    tint = _new_tint(entity)
    old = set(base.object.attributes.get("color", ()))
    for change, force in found:
        new = change.new.get("color")
        if tint and change.allows("color") and (not new or not old or old & set(new)):
            change_type = f"{change.type}_or_shade" if new else "shade"
            yield replace(change, type=change_type, comparative=tint[0]), force
        elif not tint or change.type != UNSPECIFIED:
            yield change, force
    if tint and all(change.type == UNSPECIFIED for change, _ in found):
        force = max([tint[1], *(force for _, force in found)])
        if force:
            yield replace(base, type="shade", comparative=tint[0]), force


def _new_tint(entity: Entity) -> tuple[str, Force] | None:
    """Returns the comparative that "dark" or "light" implies by being said of one picture only."""
    earlier, later = (
        {
            TINTS[d]: f
            for f in entity.values
            if (f.time == AFTER) == is_later
            for d in f.sense.degrees
            if d in TINTS
        }
        for is_later in (False, True)
    )
    if len(later) == 1 and later.keys().isdisjoint(earlier):
        ((degree, fact),) = later.items()
        is_contrasted = any(each.time == BEFORE for each in earlier.values())
        return degree, max(fact.force, Force.IMPLIED) if is_contrasted else fact.force
    has_new_color = any(f.time == AFTER and "color" in f.sense.attributes for f in entity.values)
    if len(earlier) == 1 and not later and has_new_color:  # "from dark red to red"
        ((degree, fact),) = earlier.items()
        return (OPPOSITE_DEGREES[degree], Force.NONE) if fact.time == BEFORE else None
    return None
