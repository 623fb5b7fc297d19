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
    """Tells the change of an object that is named by `selection`, and by `anchor` if there is one.

    `choose` picks the attributes of the other phrases: the landmark, and a replacement.
    """
    referent = _phrase(change.objects[change.target], selection, templates, rng)
    if anchor:
        names = choose(anchor.landmark_selections)
        parts = {
            "phrase": referent,
            "relation": rng.choice(templates.words("relation", anchor.relation)),
            "landmark": _phrase(anchor.landmark, names, templates, rng),
        }
        referent = _fill("relational", parts, templates, rng)
    slots = {"referent": referent}
    if (attribute := attribute_of(change.type)) and change.afterwards:
        slots["value"] = rng.choice(templates.words(attribute, change.afterwards.value(attribute)))
    if change.type == "replace" and change.afterwards:
        slots["result"] = _phrase(change.afterwards, choose(_WITH_SHAPE), templates, rng)
    return _fill(change.type, slots, templates, rng)


def _phrase(item: CaptionObject, selection: int, templates: Templates, rng: Random) -> str:
    slots = {
        name: rng.choice(templates.words(name, item.attributes[bit]))
        if selection >> bit & 1
        else ""
        for bit, name in enumerate(ATTRIBUTES)
    }
    slots["shape"] = slots["shape"] or rng.choice(templates.words("shape", None))
    return _fill("phrase", slots, templates, rng)


def _fill(role: str, slots: Mapping[str, str], templates: Templates, rng: Random) -> str:
    return rng.choice(templates.written.patterns[role]).fill(slots)
