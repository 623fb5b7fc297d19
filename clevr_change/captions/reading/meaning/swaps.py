"""Reads which two objects are said to have traded places."""

from collections.abc import Sequence

from clevr_change.captions.reading.meaning.entities import Entity
from clevr_change.captions.reading.meaning.reference import Entities
from clevr_change.captions.reading.meaning.themes import Theme
from clevr_change.captions.reading.syntax import roles
from clevr_change.captions.reading.syntax.clauses import CHANGE_VERBS, Clause
from clevr_change.captions.reading.syntax.phrases import Mention
from clevr_change.captions.reading.told import FORMER_SPOT, ObjectPhrase
from clevr_change.captions.reading.vocabulary import Sense


def note_swap(
    clause: Clause,
    themes: Sequence[Theme],
    others: Sequence[int],
    listed: Entity | None,
    entities: Entities,
) -> None:
    """Notes the swaps of a clause that has "swapped places" or "vice versa", in any order.

    `others` are the positions of the objects that it names besides its `themes`. `listed` is the
    first of its subjects, if the clause before it has that.
    """
    members = [theme.entity.current for theme in themes]
    if clause.has("vice_versa"):
        for entity in members:
            _make_mutual(entity, entities)
    if not clause.has("trade_places.swap") or clause.negated:
        return
    for k in others:
        mention = roles.mention_at(clause, k)
        places = [place for phrase in roles.places_after(clause, k) for place in phrase.places]
        members.append(entities.named(mention, places))
        members[-1].locate(places, None)
    if listed and len(members) == 1 and members[0].single and listed.current is not members[0]:
        members.insert(0, listed.current)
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
            entity.trade_with(partner)


def ends_in_a_subject(previous: Clause, clause: Clause) -> bool:
    """Tells "I think the cube" before "and the ball swapped places"."""
    if clause.opener != "and" or clause.comma or not previous.has("object"):
        return False
    return previous.phrases[-1].is_a("object", "place") and not previous.has(*CHANGE_VERBS, "now")


def _make_mutual(entity: Entity, entities: Entities) -> None:
    """Makes a swap of "it is where the ball was", when "vice versa" follows."""
    spots = [place for place in entity.places if place.relation == FORMER_SPOT]
    if spots:
        entity.places.remove(spots[-1])
        entity.events.pop("move", None)
        entity.tell("swap")
        named = spots[-1].landmarks[0]
        entity.trade_with(
            entities.new(Mention(Sense(named.attributes, named.hints), [*named.places], "the"))
        )


def partners_of(entity: Entity, own: ObjectPhrase) -> list[ObjectPhrase | None]:
    """Returns the other object of each swap of an entity. That of "the two cubes" is a cube too."""
    partners = [partner.current.phrase() for partner in entity.partners]
    return [*partners] or [own if entity.mention.count == 2 else None]
