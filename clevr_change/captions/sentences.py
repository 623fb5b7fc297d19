"""Fills the templates for one change, once it is decided which attributes each phrase states."""

from collections.abc import Callable, Mapping, Sequence
from random import Random

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.referents import Anchor
from clevr_change.captions.scenes import CaptionObject
from clevr_change.captions.templates import Templates
from clevr_change.core.changes import attribute_of

Chooser = Callable[[Sequence[int]], int]
"""Picks one of several selections of attributes, which run from short to full."""

_WITH_SHAPE = sorted(range(1 << ATTRIBUTES.index("shape"), 1 << len(ATTRIBUTES)), key=int.bit_count)


def sentence(
    change: ObservedChange,
    selection: int,
    anchor: Anchor | None,
    choose: Chooser,
    templates: Templates,
    rng: Random,
) -> str:
    """Returns a sentence for a change, whose referent states the attributes in `selection`.

    With an `anchor` the referent is relational. `choose` picks the attributes of the other phrases:
    the landmark, and a replacement.
    """
    referent = _noun_phrase(change.objects[change.target], selection, templates, rng)
    if anchor:
        stated = choose(anchor.landmark_selections)
        parts = {
            "phrase": referent,
            "relation": rng.choice(templates.words("relation", anchor.relation)),
            "landmark": _noun_phrase(anchor.landmark, stated, templates, rng),
        }
        referent = _fill_random_template("relational", parts, templates, rng)
    slots = {"referent": referent}
    if (attribute := attribute_of(change.type)) and change.afterwards:
        slots["value"] = rng.choice(templates.words(attribute, change.afterwards.value(attribute)))
    if change.type == "replace" and change.afterwards:
        slots["result"] = _noun_phrase(change.afterwards, choose(_WITH_SHAPE), templates, rng)
    return _fill_random_template(change.type, slots, templates, rng)


def _noun_phrase(item: CaptionObject, selection: int, templates: Templates, rng: Random) -> str:
    """Returns a noun phrase for the object that states the attributes in `selection`."""
    slots = dict.fromkeys(ATTRIBUTES, "")
    for bit, name in enumerate(ATTRIBUTES):
        if selection >> bit & 1:
            slots[name] = rng.choice(templates.words(name, item.attributes[bit]))
    slots["shape"] = slots["shape"] or rng.choice(templates.words("shape", None))
    return _fill_random_template("phrase", slots, templates, rng)


def _fill_random_template(
    role: str, slots: Mapping[str, str], templates: Templates, rng: Random
) -> str:
    """Returns a random template of that role, with its slots filled."""
    return rng.choice(templates.written.patterns[role]).fill(slots)
