"""Judges a claim against the scenes. It uses no generated text, and no code of the writer."""

import itertools
from collections.abc import Sequence

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.claims import Claim, Description, Reason, Verdict
from clevr_change.captions.scenes import CaptionObject, Viewpoint
from clevr_change.core.changes import attribute_of
from clevr_change.core.scene import RELATION_MARGIN, offset
from clevr_change.errors import CaptionError

_LEAST_VISIBILITY = 0.5
_PICTURE_SIGNS = {"left": -1, "right": 1}

Fault = tuple[Reason, str]
"""Why a claim is wrong: a verdict's reason and its explanation."""


def judge(claim: Claim, change: ObservedChange, margin: float) -> Verdict:
    """Judges one clause against one change: its type, then its object, then the new value.

    A relation has to hold by more than `margin`, in scene units.
    """
    reason, explanation = (
        _type_fault(claim, change)
        or object_fault(claim, change, margin)
        or value_fault(claim, change, margin)
        or ("right", "The caption is true and unambiguous.")
    )
    return Verdict(reason=reason, explanation=explanation, claim=claim)


def _type_fault(claim: Claim, change: ObservedChange) -> Fault | None:
    """Returns the reason and explanation if the claim is unread or of another type, else None."""
    if claim.type == "unread":
        return "unread", "The sentence fits no template, or fits several with different meanings."
    if not claim.allows(change.type):
        return "wrong_type", f"The caption says {claim.type}, but the pair shows {change.type}."
    return None


def _described_objects(description: Description, objects: Sequence[CaptionObject]) -> list[int]:
    """Returns the indices of the objects that have every attribute which the description states."""
    size, color = description.size, description.color
    material, shape = description.material, description.shape
    return [
        index
        for index, ((its_size, its_color, its_material, its_shape), *_) in enumerate(objects)
        if (color is None or color == its_color)
        and (shape is None or shape == its_shape)
        and (size is None or size == its_size)
        and (material is None or material == its_material)
    ]


def _relation_offsets(
    claim: Claim,
    index: int,
    landmarks: Sequence[int],
    objects: Sequence[CaptionObject],
    views: Sequence[Viewpoint],
) -> list[float]:
    """Returns by how much the claim's relation holds for the object at `index`, in scene units.

    There is a value for each of the `landmarks` and views, on the floor and, where that counts,
    in the picture. A negative one means that the relation is false there.
    """
    assert claim.relation
    if not views:
        raise CaptionError(
            "The caption uses a relation, but a scene has neither 'directions' nor a 'camera'."
        )
    offsets = []
    for landmark, view in itertools.product(landmarks, views):
        direction = view.directions[claim.relation]
        offsets.append(offset(objects[index].position, objects[landmark].position, direction))
        if view.columns and (sign := _PICTURE_SIGNS.get(claim.relation)):
            offsets.append(sign * (view.columns[index] - view.columns[landmark]))
    return offsets


def fitting_objects(
    claim: Claim, objects: Sequence[CaptionObject], views: Sequence[Viewpoint]
) -> list[int]:
    """Returns the indices of all the objects that the claim's referent could mean."""
    candidates = _described_objects(claim.referent, objects) if claim.referent else []
    if claim.relation is None or not candidates:
        return candidates
    assert claim.landmark
    landmarks = _described_objects(claim.landmark, objects)
    return [
        k
        for k in candidates
        if max(_relation_offsets(claim, k, landmarks, objects, views), default=0) > 0
    ]


def object_fault(claim: Claim, change: ObservedChange, margin: float) -> Fault | None:
    """Returns a reason and explanation unless the claim names the changed object alone.

    It returns None if it does, or if the claim names no object.
    """
    if claim.referent is None:
        return None
    objects, views = change.objects, change.views
    if (candidates := fitting_objects(claim, objects, views)) != [change.target]:
        return _referent_fault(claim, change, candidates)
    if not claim.landmark:
        return None
    if len(landmarks := _described_objects(claim.landmark, objects)) > 1:
        return "ambiguous_object", f"'{claim.landmark}' fits {len(landmarks)} objects."
    if min(_relation_offsets(claim, change.target, landmarks, objects, views)) <= margin:
        doubt = f"The relation {claim.relation} does not hold clearly from every camera."
        return "ambiguous_object", doubt
    return None


def _referent_fault(claim: Claim, change: ObservedChange, candidates: Sequence[int]) -> Fault:
    """Returns the fault of a referent that fits the `candidates`, and not just the changed one."""
    name = f"'{claim.referent}'"
    if claim.landmark:
        name += f" with the relation {claim.relation} to '{claim.landmark}'"
    if not candidates:
        return "no_such_object", f"The scene has no {name}."
    if change.target not in candidates:
        return "wrong_object", f"What changed is the {change.objects[change.target]}, not {name}."
    return "ambiguous_object", f"{name} fits {len(candidates)} objects."


def hides_landmark(claim: Claim, change: ObservedChange) -> bool:
    """Tells whether a picture shows less than half of the claim's landmark.

    That is a fault in a label. A model that recognises such a landmark is still right.
    """
    if not claim.landmark:
        return False
    landmarks = _described_objects(claim.landmark, change.objects)
    shares = (view.visibility[k] for view in change.views if view.visibility for k in landmarks)
    return min(shares, default=1) < _LEAST_VISIBILITY


def value_fault(claim: Claim, change: ObservedChange, margin: float = 0.0) -> Fault | None:
    """Returns a reason and explanation if the claim has the outcome wrong, and else None.

    The outcome is the object's new attributes, or the direction in which the camera moved.
    """
    if change.shift and not claim.value and max(change.shift.values()) > RELATION_MARGIN:
        return "incomplete", "It does not say which way the camera moved."
    if change.shift and claim.value and change.shift[claim.value] <= margin:
        return "wrong_value", f"The camera did not move that way: {claim.value}."
    if change.afterwards is None:
        return None
    stated = claim.result.stated() if claim.result else {}
    if claim.value and (attribute := attribute_of(claim.type)):
        stated[attribute] = claim.value
    for name, value in stated.items():
        if (actual := change.afterwards.value(name)) != value:
            return "wrong_value", f"Afterwards the {name} is {actual}, not {value}."
    return None
