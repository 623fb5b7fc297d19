"""Whether the captions of a pair and of its reverse tell the same change, true or not."""

from clevr_change.captions import Claim
from clevr_change.captions.clauses import clauses_of
from clevr_change.captions.conditions import OPPOSITES
from clevr_change.captions.judge import fitting_objects
from clevr_change.captions.scenes import read_scene
from clevr_change.core.changes import CONDITIONS, NO_CHANGE, attribute_of, reverse_of
from clevr_change.core.record import AnnotatedScene
from clevr_change.evaluation.matching import most_matches

OUTCOMES = ("reversible", "inconsistent", "collapsed")

Look = dict[str, str]


def compare(
    forward: Claim, backward: Claim, scenes: tuple[AnnotatedScene, AnnotatedScene] | None
) -> str:
    """One of `OUTCOMES`. A collapse is a change in one direction and none in the other."""
    kinds = forward.type, backward.type
    if "unread" in kinds:
        return "inconsistent"
    if NO_CHANGE in kinds:
        return "reversible" if forward.type == backward.type else "collapsed"
    one, other = clauses_of(forward), clauses_of(backward)
    matched = most_matches(one, other, lambda a, b: _inverse(a, b, scenes))
    return "reversible" if matched == len(one) == len(other) else "inconsistent"


def _inverse(
    forward: Claim, backward: Claim, scenes: tuple[AnnotatedScene, AnnotatedScene] | None
) -> bool:
    if forward.type in CONDITIONS:
        ways = {forward.value, backward.value}
        opposite = None in ways or any(ways == {*two} for two in OPPOSITES.items())
        return forward.type == backward.type and opposite
    for kind in forward.type.split("_or_"):
        if not backward.allows(reverse_of(kind)):
            continue
        (old, new), (new_again, old_again) = _looks(forward, kind), _looks(backward, kind)
        if _clash(old, old_again) or _clash(new, new_again):
            continue
        attribute = attribute_of(kind)
        if attribute in new and new[attribute] == old_again.get(
            attribute
        ):  # "turned blue", both ways
            continue
        mirrored = _identity(forward, kind) == _identity(backward, kind)
        if mirrored or kind == "replace" or _same_object(forward, backward, kind, scenes):
            return True
    return False


def _looks(claim: Claim, kind: str) -> tuple[Look, Look]:
    """What the sentence says of the object before the change, and after it."""
    old, attribute = claim.referent.stated() if claim.referent else {}, attribute_of(kind)
    new = {name: value for name, value in old.items() if kind != "replace" and name != attribute}
    new |= claim.result.stated() if claim.result else {}
    return old, new | ({attribute: claim.value} if attribute and claim.value else {})


def _clash(one: Look, other: Look) -> bool:
    return any(one[name] != other[name] for name in one.keys() & other)


def _identity(claim: Claim, kind: str) -> tuple[Look, object, object]:
    """How the sentence picks the object out, whichever way round it tells the change."""
    old, _ = _looks(claim, kind)
    return {k: v for k, v in old.items() if k != attribute_of(kind)}, claim.relation, claim.landmark


def _same_object(
    forward: Claim, backward: Claim, kind: str, scenes: tuple[AnnotatedScene, AnnotatedScene] | None
) -> bool:
    """For different words that could fit one object."""
    if scenes:
        first, second = _ids(forward, *scenes), _ids(backward, *scenes[::-1])
        if first and second:
            return not first.isdisjoint(second)
        # Where the object is made up, one description has to say all that the other does.
        one, other = (_identity(claim, kind)[0].keys() for claim in (forward, backward))
        if not (one <= other or other <= one):
            return False
    opposite = {forward.relation, backward.relation} in ({"left", "right"}, {"front", "behind"})
    return kind == "move" or not (opposite and forward.landmark == backward.landmark)


def _ids(claim: Claim, before: AnnotatedScene, after: AnnotatedScene) -> set[int]:
    scene = after if claim.type == "add" else before
    view = read_scene(scene, "scene")
    views = (view.viewpoint,) if view.viewpoint else ()
    return {scene.scene.objects[k].id for k in fitting_objects(claim, view.objects, views)}
