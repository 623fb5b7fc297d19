"""Judges a claim against the scenes. It uses no generated text, and no code of the writer."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.claims import Claim, Description, Reason, Verdict
from clevr_change.captions.scenes import CaptionObject, Viewpoint, name_words, picture_columns
from clevr_change.core.changes import attribute_of
from clevr_change.core.scene import RELATION_MARGIN, offset
from clevr_change.core.world import UNNAMED
from clevr_change.errors import CaptionError

_LEAST_VISIBILITY = 0.5
_PICTURE_SIGNS = {"left": -1, "right": 1}
_LEAST_SHARE = 0.25
"""In a label, the least share of a move's length that has to lie along its stated direction."""

Fault = tuple[Reason, str]
"""Why a claim is wrong: a verdict's reason and its explanation."""


def judge(claim: Claim, change: ObservedChange, margin: float) -> Verdict:
    """Judges one clause against one change: its type, then its object, then the new value.

    A relation has to hold by more than `margin`, in scene units.
    """
    reason, explanation = (
        _type_fault(claim, change)
        or (_swap_fault if claim.partner else object_fault)(claim, change, margin)
        or value_fault(claim, change, margin)
        or ("right", "The caption is true and unambiguous.")
    )
    return Verdict(reason=reason, explanation=explanation, claim=claim)


def _type_fault(claim: Claim, change: ObservedChange) -> Fault | None:
    """Returns the reason and explanation if the claim is unread or of another type, else None."""
    if claim.type == "unread":
        return "unread", "The sentence fits no template, or fits several with different meanings."
    if claim.allows(change.type):
        return None
    if change.partner is not None and any(judge(claim, half, 0.0) for half in halves(change)):
        return "incomplete", f"It tells only a part of the {change}."
    return "wrong_type", f"The caption says {claim.type}, but the pair shows {change.type}."


def halves(swap: ObservedChange) -> list[ObservedChange]:
    """Returns the changes of one object that are true of a swap too.

    Each object moves. If their shapes differ, each is also replaced by the other.
    """
    moves = [replace(s, type="move", partner=None, partner_afterwards=None) for s in swap.sides]
    one, other = (swap.objects[move.target] for move in moves)
    if one.value("shape") == other.value("shape"):
        return moves
    others = zip(moves, reversed(moves), strict=True)
    return moves + [replace(a, type="replace", afterwards=b.afterwards) for a, b in others]


def _swap_fault(claim: Claim, change: ObservedChange, margin: float) -> Fault | None:
    """Returns the fault unless the claim names each object of a swap alone, in either order."""
    assert claim.partner
    one, other = change.sides
    found = []
    for first, second in ((one, other), (other, one)):
        both = object_fault(claim, first, margin), object_fault(claim.partner, second, margin)
        if not (faults := [fault for fault in both if fault]):
            return None
        # A false phrase goes before a vague one. The order with the fewest false ones is meant.
        false = [fault for fault in faults if fault[0] != "ambiguous_object"]
        found.append((len(false), len(faults), (false or faults)[0]))
    return min(found)[-1]


def named_objects(claim: Claim) -> tuple[Claim, ...]:
    """Returns a claim for each object that a clause names as changed, which is two for a swap."""
    return (claim, claim.partner) if claim.partner else (claim,)


def _described_objects(description: Description, objects: Sequence[CaptionObject]) -> list[int]:
    """Returns the indices of the objects that have every attribute which the description states.

    A model's own colour and material may be any, and it is also what the end of its noun says.
    """
    size, color = description.size, description.color
    material, shape = description.material, description.shape
    return [
        index
        for index, ((its_size, its_color, its_material, its_shape), _, _, _, _) in enumerate(
            objects
        )
        if (color is None or its_color in (color, UNNAMED))
        and (size is None or its_size in (size, UNNAMED))
        and (material is None or its_material in (material, UNNAMED))
        and (shape in (None, its_shape) or (its_color == UNNAMED and _is_kind_of(its_shape, shape)))
    ]


def _is_kind_of(shape: str, general: str | None) -> bool:
    """Tells whether a shape's name ends in another's, as `milk_truck` does in `truck`."""
    ending = name_words(general or "")
    return name_words(shape)[-len(ending) :] == ending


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
    # A margin holds the claim to the standard of a label, which is stricter in a dense scene.
    clearance = max(view.clearance for view in views) if margin else 0
    offsets = _relation_offsets(claim, change.target, landmarks, objects, views)
    if min(offsets) <= max(margin, clearance):
        doubt = f"The relation {claim.relation} does not hold clearly from every camera."
        return "ambiguous_object", doubt
    if clearance:
        for k in set(_described_objects(claim.referent, objects)) - {change.target, *landmarks}:
            if max(_relation_offsets(claim, k, landmarks, objects, views)) > -clearance:
                doubt = f"Another '{claim.referent}' is nearly in line with '{claim.landmark}'."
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
    phrases = [each.landmark for each in named_objects(claim) if each.landmark]
    if not phrases:
        return False
    landmarks = [k for phrase in phrases for k in _described_objects(phrase, change.objects)]
    shares = (view.visibility[k] for view in change.views if view.visibility for k in landmarks)
    return min(shares, default=1) < _LEAST_VISIBILITY


def states_unnamed(claim: Claim, change: ObservedChange) -> bool:
    """Tells whether a true claim gives a colour or material to an object that keeps a model's own.

    That is a fault in a label, since nothing here knows what the picture shows. A model may say it.
    """
    objects = change.objects
    stated = [(claim.result, change.afterwards)] if claim.result and change.afterwards else []
    for each in named_objects(claim):
        if each.referent:
            stated += [
                (each.referent, objects[k]) for k in fitting_objects(each, objects, change.views)
            ]
        if each.landmark:
            stated += [
                (each.landmark, objects[k]) for k in _described_objects(each.landmark, objects)
            ]
    return any(item.value(name) == UNNAMED for phrase, item in stated for name in phrase.stated())


def value_fault(claim: Claim, change: ObservedChange, margin: float = 0.0) -> Fault | None:
    """Returns a reason and explanation if the claim has the outcome wrong, and else None.

    The outcome is the object's new attributes, or the way that it or the camera changed.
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
        actual = change.afterwards.value(name)
        if actual not in (value, UNNAMED):
            return "wrong_value", f"Afterwards the {name} is {actual}, not {value}."
    old, new = change.objects[change.target], change.afterwards
    if claim.type == "size" and claim.value == old.value("size"):
        return "wrong_value", f"It was {claim.value} before too."
    if claim.comparative and claim.comparative != (actual := _comparative(change, old, new)):
        return "wrong_value", f"It became {actual}, not {claim.comparative}."
    if claim.direction and not _went(claim.direction, change, old, new, clearly=margin > 0):
        return "wrong_value", f"It did not clearly go that way: {claim.direction}."
    return None


def _comparative(change: ObservedChange, old: CaptionObject, new: CaptionObject) -> str:
    """Returns the word for how an object's shade or size changed.

    What stands on the floor and grows has its centre higher up. Only a scene that does not show
    this is judged by the names of the sizes.
    """
    if change.type == "shade":
        return "darker" if new.shade < old.shade else "lighter"
    if not math.isclose(new.position[2], old.position[2], abs_tol=1e-4):
        return "larger" if new.position[2] > old.position[2] else "smaller"
    if not change.comparative:
        raise CaptionError(
            f"The scenes do not tell whether {old.value('size')} or {new.value('size')} is larger. "
            "Give the height of the object's centre in '3d_coords'."
        )
    return change.comparative


def _went(
    way: str, change: ObservedChange, old: CaptionObject, new: CaptionObject, clearly: bool
) -> bool:
    """Tells whether every camera sees a move go that way, on the floor and in its picture."""
    if not change.views:
        raise CaptionError(
            "The caption gives a direction, but a scene has neither 'directions' nor a 'camera'."
        )
    gains = []
    for view in (*change.views, *change.other_views):
        gains.append(offset(new.position, old.position, view.directions[way]))
        if view.camera and (sign := _PICTURE_SIGNS.get(way)):
            start, end = picture_columns((old, new), view.camera)
            gains.append(sign * (end - start))
    return min(gains) > clearly * _LEAST_SHARE * math.dist(old.position, new.position)
