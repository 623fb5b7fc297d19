"""Resolves a claim against the scenes. It uses no generated text, and no code of the writer."""

import itertools
from collections.abc import Sequence

from clevr_change.captions.claims import Claim, Description, Reason, Verdict
from clevr_change.captions.pairs import Pair
from clevr_change.captions.views import Thing, Viewpoint
from clevr_change.errors import CaptionError
from clevr_change.scene import RELATION_MARGIN, offset

_LEAST_VISIBILITY = 0.5
_PICTURE_SIGNS = {"left": -1, "right": 1}


def judge(claim: Claim, pair: Pair, margin: float) -> Verdict:
    reason, explanation = (
        _type_fault(claim, pair)
        or object_fault(claim, pair, margin)
        or value_fault(claim, pair, margin)
        or ("right", "The caption is true and unambiguous.")
    )
    return Verdict(reason=reason, explanation=explanation, claim=claim)


def _type_fault(claim: Claim, pair: Pair) -> tuple[Reason, str] | None:
    if claim.type == "unread":
        return "unread", "The sentence fits no template, or fits several with different meanings."
    if not claim.allows(pair.type):
        return "wrong_type", f"The caption says {claim.type}, but the pair shows {pair.type}."
    return None


def _fitting(description: Description, things: Sequence[Thing]) -> list[int]:
    indices = list(range(len(things)))
    for name, value in description.stated().items():
        indices = [index for index in indices if things[index].value(name) == value]
    return indices


def _offsets(
    claim: Claim, index: int, things: Sequence[Thing], views: Sequence[Viewpoint]
) -> list[float]:
    """How far the relation holds for one object: for each landmark and view, on the floor and,
    where that counts, in the picture."""
    assert claim.relation
    assert claim.landmark
    if not views:
        raise CaptionError(
            "The caption uses a relation, but a scene has neither 'directions' nor a 'camera'."
        )
    offsets = []
    for landmark, view in itertools.product(_fitting(claim.landmark, things), views):
        direction = view.directions[claim.relation]
        offsets.append(offset(things[index].position, things[landmark].position, direction))
        if view.columns and (sign := _PICTURE_SIGNS.get(claim.relation)):
            offsets.append(sign * (view.columns[index] - view.columns[landmark]))
    return offsets


def fitting_objects(claim: Claim, things: Sequence[Thing], views: Sequence[Viewpoint]) -> list[int]:
    """The indices of all the objects that the claim's referent could mean."""
    candidates = _fitting(claim.referent, things) if claim.referent else []
    if claim.relation is None:
        return candidates
    return [k for k in candidates if max(_offsets(claim, k, things, views), default=0) > 0]


def object_fault(claim: Claim, pair: Pair, margin: float) -> tuple[Reason, str] | None:
    if claim.referent is None:
        return None
    candidates, name = fitting_objects(claim, pair.things, pair.views), f"'{claim.referent}'"
    if claim.landmark:
        name += f" with the relation {claim.relation} to '{claim.landmark}'"
    if not candidates:
        return "no_such_object", f"The scene has no {name}."
    target = pair.things[pair.target]
    if pair.target not in candidates:
        return "wrong_object", f"What changed is the {target}, not {name}."
    if len(candidates) > 1:
        return "ambiguous_object", f"{name} fits {len(candidates)} objects."
    if claim.landmark and (count := len(_fitting(claim.landmark, pair.things))) > 1:
        return "ambiguous_object", f"'{claim.landmark}' fits {count} objects."
    if claim.landmark and min(_offsets(claim, pair.target, pair.things, pair.views)) <= margin:
        doubt = f"The relation {claim.relation} does not hold clearly from every camera."
        return "ambiguous_object", doubt
    return None


def hides_landmark(claim: Claim, pair: Pair) -> bool:
    """Tells whether a picture shows less than half of the claim's landmark.

    That is a fault in a label. A model that recognises such a landmark is still right.
    """
    landmarks = _fitting(claim.landmark, pair.things) if claim.landmark else []
    shares = (view.visibility[k] for view in pair.views if view.visibility for k in landmarks)
    return min(shares, default=1) < _LEAST_VISIBILITY


def value_fault(claim: Claim, pair: Pair, margin: float = 0.0) -> tuple[Reason, str] | None:
    if not claim.value and max(pair.shift.values(), default=0) > RELATION_MARGIN:
        return "incomplete", "It does not say which way the camera moved."
    if pair.shift and claim.value and pair.shift[claim.value] <= margin:
        return "wrong_value", f"The camera did not move that way: {claim.value}."
    if pair.afterwards is None:
        return None
    stated = claim.result.stated() if claim.result else {}
    if claim.value:
        stated[claim.type] = claim.value
    for name, value in stated.items():
        if (actual := pair.afterwards.value(name)) != value:
            return "wrong_value", f"Afterwards the {name} is {actual}, not {value}."
    return None
