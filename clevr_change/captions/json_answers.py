"""The JSON answer: how it is asked for, and what the true one is."""

import json
from typing import TYPE_CHECKING

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.referents import anchors, plain_selections
from clevr_change.captions.scenes import SceneLike
from clevr_change.core.changes import CLASSIC_TYPES, CONDITIONS, attribute_of
from clevr_change.errors import CaptionError

if TYPE_CHECKING:
    from clevr_change.captions.language import CaptionLanguage

_RELATIONS = {"left": "left of", "right": "right of", "front": "in front of", "behind": "behind"}
_FURTHER_LINES = {
    "size": 'For size, "to" may also be larger or smaller, and has to be if the change is slight.',
    "rotation": 'rotation is a turn on the spot. It has no "to".',
    "swap": 'swap is two objects trading places, in one entry. "with" describes the second object.',
    "shade": 'For shade, the color keeps its name, and "to" is darker or lighter.',
}


def json_request(language: "CaptionLanguage") -> str:
    """Returns the paragraph of a prompt that asks for the JSON answer. It gives no answer away."""
    templates = language.templates
    types = [*CLASSIC_TYPES, *templates.extra_types, *(CONDITIONS if language.context else ())]
    valued = " or ".join(name for name in types if attribute_of(name))
    lines = [
        'Answer in JSON, in the form {"changes": [{"type": "...", "object": "...", "to": "..."}]}, '
        'with one entry for each change. If there is none, answer {"changes": []}.',
        f'"type" is one of: {", ".join(types)}.',
        '"object" is the size, color, material and shape of the object as it was before, unless it '
        'is new. If another looks the same, add where it is, as in "... left of the ...".',
        f'"to" is the new value, for a change of {valued}. Leave it out for add, drop and move.',
    ]
    if "replace" in types:
        lines.append('For replace, "to" describes the new object.')
    lines += [line for name, line in _FURTHER_LINES.items() if name in types]
    if templates.written.unpainted:
        lines.append("Leave out the color and material of an object that has no plain ones.")
    if language.context:
        lines.append(
            'camera and lighting have no "object". For camera, "to" is the way that it mainly '
            "went: left, right, up, down, closer or away."
        )
    for name in ATTRIBUTES:
        values = (value for kind, value in templates.written.words if kind == name and value)
        lines.append(f"A {name} is one of: {', '.join(values)}.")
    return "\n".join(lines)


def json_answer(language: "CaptionLanguage", before: SceneLike, after: SceneLike) -> str:
    """Returns the true JSON answer for a pair of scenes.

    It raises `CaptionError` if no phrase singles a changed object out.
    """
    changes, _ = language.changes(before, after)
    return json.dumps({"changes": list(map(_entry, changes))}, ensure_ascii=False)


def _entry(change: ObservedChange) -> dict[str, str]:
    """Returns the entry of one change."""
    entry = {"type": change.type}
    if change.shift:
        entry["to"] = max(change.shift, key=change.shift.__getitem__)
    if change.objects:
        entry["object"] = _object_words(change)
    if change.partner is not None:
        entry["with"] = _object_words(change.sides[1])
    attribute = attribute_of(change.type)
    new = change.afterwards.value(attribute) if change.afterwards and attribute else None
    if new and attribute and new != change.objects[change.target].value(attribute):
        entry["to"] = new
    elif change.comparative:
        entry["to"] = change.comparative
    elif change.type == "replace":
        entry["to"] = str(change.afterwards)
    return entry


def _object_words(change: ObservedChange) -> str:
    """Returns all the changed object's attributes, and a relation if it has a twin."""
    target = change.objects[change.target]
    if plain_selections(change):
        return str(target)
    if anchor := next(anchors(change), None):
        return f"{target} {_RELATIONS[anchor.relation]} the {anchor.landmark}"
    raise CaptionError(f"No phrase singles out the {target} ({change.type}).")
