"""Reads which two objects are said to have traded places."""

from collections.abc import Sequence
from dataclasses import replace

from clevr_change.captions.reading.meaning.entities import Entity
from clevr_change.captions.reading.meaning.reference import Entities
from clevr_change.captions.reading.meaning.themes import Theme
from clevr_change.captions.reading.syntax import roles
from clevr_change.captions.reading.syntax.clauses import Clause
from clevr_change.captions.reading.told import FORMER_SPOT, ObjectPhrase


def note_swap(
    clause: Clause, themes: Sequence[Theme], others: Sequence[int], entities: Entities
) -> None:
    """Notes the swaps of a clause that has "swapped places" or "vice versa", in any order.

    `others` are the positions of the objects that it names besides its `themes`.
    """
    members = [theme.entity.current for theme in themes]
    if clause.has("vice_versa"):
        for entity in members:
            _make_mutual(entity)
    if not clause.has("trade_places.swap") or clause.negated:
        return
    for k in others:
        mention = roles.mention_at(clause, k)
        places = [place for phrase in roles.places_after(clause, k) for place in phrase.places]
        members.append(entities.named(mention, places))
        members[-1].locate(places, None)
    if sum(entity.specific for entity in members) > 1:  # "two things swapped: a cube and a ball"
        members = [entity for entity in members if entity.specific and entity.single] or members
    while members:
        entity = members.pop(0)
        partner = members.pop(0) if members and entity.single else None
        # By itself, "the cube switched positions" says only that it moved.
        verb = clause.find("trade_places")[0].text
        is_move = entity.single and not partner and verb.startswith("switch") and " " in verb
        entity.tell("move" if is_move else "swap")
        entity.quote(clause)
        if partner:
            entity.trade_with(partner.phrase())


def _make_mutual(entity: Entity) -> None:
    """Makes a swap of "it is where the ball was", when "vice versa" follows."""
    spots = [place for place in entity.places if place.relation == FORMER_SPOT]
    if spots:
        entity.places.remove(spots[-1])
        entity.events.pop("move", None)
        entity.tell("swap")
        entity.trade_with(spots[-1].landmarks[0])


def partners_of(entity: Entity, own: ObjectPhrase) -> list[ObjectPhrase | None]:
    """Returns the other object of each swap of an entity. That of "the two cubes" is a cube too."""
    if entity.partners:
        return [
            replace(p, places=tuple(replace(q, time=None) for q in p.places))
            for p in entity.partners
        ]
    return [own if entity.mention.count == 2 else None]
