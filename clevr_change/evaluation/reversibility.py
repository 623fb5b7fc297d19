"""Whether the captions of a pair and of its reverse tell the same change, true or not."""

from clevr_change.captions import Claim
from clevr_change.captions.claims import NO_CLAIM
from clevr_change.captions.clauses import clauses_of
from clevr_change.captions.conditions import OPPOSITES
from clevr_change.captions.judge import fitting_objects
from clevr_change.captions.scenes import read_scene
from clevr_change.core.changes import CONDITIONS, NO_CHANGE, attribute_of, reverse_of
from clevr_change.core.record import AnnotatedScene
from clevr_change.evaluation.matching import most_matches

OUTCOMES = ("reversible", "inconsistent", "collapsed")

_Attributes = dict[str, str]
_Scenes = tuple[AnnotatedScene, AnnotatedScene] | None
"""A pair's before and after scenes, or None where there are no records."""


def compare(forward: Claim, backward: Claim, scenes: _Scenes) -> str:
    """Returns which of the `OUTCOMES` the claims about a pair and about its reverse make.

    They are `reversible` if each undoes the other, `collapsed` if only one tells of a change, and
    otherwise `inconsistent`.
    """
    types = forward.type, backward.type
    if "unread" in types or NO_CLAIM in types:
        return "inconsistent"
    if NO_CHANGE in types:
        return "reversible" if forward.type == backward.type else "collapsed"
    first, second = clauses_of(forward), clauses_of(backward)
    matched = most_matches(first, second, lambda a, b: _are_inverse(a, b, scenes))
    return "reversible" if matched == len(first) == len(second) else "inconsistent"


def _are_inverse(forward: Claim, backward: Claim, scenes: _Scenes) -> bool:
    """Tells whether two single clauses tell the same change in opposite directions."""
    if forward.type in CONDITIONS:
        directions = {forward.value, backward.value}
        opposite = None in directions or any(directions == {*two} for two in OPPOSITES.items())
        return forward.type == backward.type and opposite
    ways = (forward.comparative, backward.comparative), (forward.direction, backward.direction)
    if any(one and one == other for one, other in ways):
        return False  # "grew", or "moved left", both ways
    if forward.partner and backward.partner:
        return any(
            _undoes(forward, one, "swap", scenes)
            and _undoes(forward.partner, other, "swap", scenes)
            for one, other in ((backward, backward.partner), (backward.partner, backward))
        )
    types = forward.type.split("_or_")
    return any(_undoes(forward, backward, change_type, scenes) for change_type in types)


def _undoes(forward: Claim, backward: Claim, change_type: str, scenes: _Scenes) -> bool:
    """Tells whether `backward` undoes `forward`, if that is read as a change of the given type."""
    old, new = _stated_attributes(forward, change_type)
    new_again, old_again = _stated_attributes(backward, change_type)
    contradictory = _contradict(old, old_again) or _contradict(new, new_again)
    if contradictory or not backward.allows(reverse_of(change_type)):
        return False
    attribute = attribute_of(change_type)
    if attribute in new and new[attribute] == old_again.get(attribute):
        return False  # "turned blue", both ways
    same_words = _reference(forward, change_type) == _reference(backward, change_type)
    if same_words or change_type == "replace":
        return True
    return _same_object(forward, backward, change_type, scenes)


def _stated_attributes(claim: Claim, change_type: str) -> tuple[_Attributes, _Attributes]:
    """Returns the attributes that a clause gives its object before the change, and after it."""
    old, attribute = claim.referent.stated() if claim.referent else {}, attribute_of(change_type)
    new = {} if change_type == "replace" else {k: v for k, v in old.items() if k != attribute}
    new |= claim.result.stated() if claim.result else {}
    return old, new | ({attribute: claim.value} if attribute and claim.value else {})


def _contradict(first: _Attributes, second: _Attributes) -> bool:
    """Tells whether two descriptions give different values for some attribute."""
    return any(first[name] != second[name] for name in first.keys() & second)


def _reference(claim: Claim, change_type: str) -> tuple[_Attributes, object, object]:
    """Returns how a clause picks out its object: unchanged attributes, relation and landmark."""
    old, _ = _stated_attributes(claim, change_type)
    unchanged = {name: value for name, value in old.items() if name != attribute_of(change_type)}
    return unchanged, claim.relation, claim.landmark


def _same_object(forward: Claim, backward: Claim, change_type: str, scenes: _Scenes) -> bool:
    """Tells whether two clauses that describe their object differently can mean the same one."""
    if scenes:
        ids, ids_back = _fitting_ids(forward, *scenes), _fitting_ids(backward, *scenes[::-1])
        if ids and ids_back:
            return not ids.isdisjoint(ids_back)
        # Where the object is made up, one description has to say all that the other does.
        first, second = (_reference(claim, change_type)[0].keys() for claim in (forward, backward))
        if not (first <= second or second <= first):
            return False
    opposite = {forward.relation, backward.relation} in ({"left", "right"}, {"front", "behind"})
    return change_type in ("move", "swap") or not (
        opposite and forward.landmark == backward.landmark
    )


def _fitting_ids(claim: Claim, before: AnnotatedScene, after: AnnotatedScene) -> set[int]:
    """Returns the ids of the scene's objects that fit the clause's description."""
    scene = after if claim.type == "add" else before
    view = read_scene(scene, "scene")
    views = (view.viewpoint,) if view.viewpoint else ()
    return {scene.scene.objects[k].id for k in fitting_objects(claim, view.objects, views)}
