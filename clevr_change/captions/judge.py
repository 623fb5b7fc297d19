"""Resolves a claim against the scenes. It uses no generated text, and no code of the writer."""

from clevr_change.captions.claims import Claim, Description, Reason, Verdict
from clevr_change.captions.pairs import Pair
from clevr_change.errors import CaptionError
from clevr_change.scene import offset


def judge(claim: Claim, pair: Pair, margin: float) -> Verdict:
    reason, explanation = (
        _type_fault(claim, pair)
        or _object_fault(claim, pair, margin)
        or _value_fault(claim, pair)
        or ("right", "The caption is true and unambiguous.")
    )
    return Verdict(reason=reason, explanation=explanation, claim=claim)


def _type_fault(claim: Claim, pair: Pair) -> tuple[Reason, str] | None:
    if claim.type == "unread":
        return "unread", "The sentence fits no template, or fits several with different meanings."
    if not claim.allows(pair.type):
        return "wrong_type", f"The caption says {claim.type}, but the pair shows {pair.type}."
    return None


def _fitting(description: Description, pair: Pair) -> list[int]:
    indices = list(range(len(pair.things)))
    for name, value in description.stated().items():
        indices = [index for index in indices if pair.things[index].value(name) == value]
    return indices


def _object_fault(claim: Claim, pair: Pair, margin: float) -> tuple[Reason, str] | None:
    if claim.referent is None:
        return None
    candidates, name = _fitting(claim.referent, pair), f"'{claim.referent}'"
    doubt = None
    if claim.relation and claim.landmark and candidates:
        if not pair.views:
            raise CaptionError(
                "The caption uses a relation, but a scene has neither 'directions' nor a 'camera'."
            )
        landmarks, relation = _fitting(claim.landmark, pair), claim.relation
        name += f" with the relation {relation} to '{claim.landmark}'"
        offsets = {
            index: [
                offset(pair.things[index].position, pair.things[landmark].position, view[relation])
                for landmark in landmarks
                for view in pair.views
            ]
            for index in candidates
        }
        candidates = [index for index in candidates if max(offsets[index], default=0) > 0]
        if len(landmarks) > 1:
            doubt = f"'{claim.landmark}' fits {len(landmarks)} objects."
        elif pair.target in candidates and min(offsets[pair.target]) <= margin:
            doubt = f"The relation {relation} does not hold clearly from every camera."
    if not candidates:
        return "no_such_object", f"The scene has no {name}."
    if pair.target not in candidates:
        return "wrong_object", f"What changed is the {pair.things[pair.target]}, not {name}."
    if len(candidates) > 1:
        doubt = f"{name} fits {len(candidates)} objects."
    return ("ambiguous_object", doubt) if doubt else None


def _value_fault(claim: Claim, pair: Pair) -> tuple[Reason, str] | None:
    if pair.afterwards is None:
        return None
    stated = claim.result.stated() if claim.result else {}
    if claim.value:
        stated[claim.type] = claim.value
    for name, value in stated.items():
        if (actual := pair.afterwards.value(name)) != value:
            return "wrong_value", f"Afterwards the {name} is {actual}, not {value}."
    return None
