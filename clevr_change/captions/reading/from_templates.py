"""Turns what the strict reader found in a template's sentence into a `Reading`."""

from dataclasses import replace

from clevr_change.captions.claims import UNSPECIFIED, Claim, Description
from clevr_change.captions.clauses import clauses_of
from clevr_change.captions.reading.told import (
    AFTER,
    BEFORE,
    Attributes,
    ObjectPhrase,
    Place,
    Reading,
    ToldChange,
    replacement_type,
)
from clevr_change.core.changes import CONDITIONS, NO_CHANGE, attribute_of


def template_reading(claim: Claim, caption: str) -> Reading:
    """Returns the reading of a caption that the strict reader parsed as `claim`."""
    words = caption.strip()
    return Reading(
        changes=tuple(_told(clause, words) for clause in clauses_of(claim)),
        no_change=words if claim.type == NO_CHANGE else "",
        template_claim=replace(claim, words=words),
    )


def _told(clause: Claim, words: str) -> ToldChange:
    """Converts one clause. In a template, a referent describes the first picture, unless added."""
    if clause.type in CONDITIONS:
        directions = (Place(clause.value),) if clause.value else ()
        return ToldChange(clause.type, words, directions=directions)
    old, new = _attributes(clause.referent), dict(_attributes(clause.result))
    if clause.value and (attribute := attribute_of(clause.type)):
        new[attribute] = (clause.value,)
    change_type = clause.type
    if change_type == "replace" and (other := replacement_type(old, new)) != UNSPECIFIED:
        change_type = other if "replace" in other else f"{other}_or_replace"
    any_one = words.lower().startswith(("a ", "an "))
    return ToldChange(
        change_type,
        words,
        _phrase(clause),
        new,
        directions=(Place(clause.direction, only_a_way=True),) if clause.direction else (),
        any_one=any_one,
        comparative=clause.comparative,
        partner=_phrase(clause.partner) if clause.partner else None,
    )


def _phrase(clause: Claim) -> ObjectPhrase:
    """Returns what picks out the object of a clause."""
    places: tuple[Place, ...] = ()
    if clause.relation:
        landmark = ObjectPhrase(_attributes(clause.landmark))
        places = (Place(clause.relation, (landmark,), AFTER if clause.type == "add" else BEFORE),)
    return ObjectPhrase(_attributes(clause.referent), places=places)


def _attributes(description: Description | None) -> Attributes:
    """Returns a description's values, each as the only meaning of its word."""
    return {name: (value,) for name, value in description.stated().items()} if description else {}
