"""Scores that say whether a caption is true, from its meaning and the scenes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from clevr_change.captions import Claim, Verdict
from clevr_change.captions.judge import judge, object_fault, value_fault
from clevr_change.captions.pairs import Pair
from clevr_change.changes import CHANGE_TYPES, NO_CHANGE
from clevr_change.evaluation.measures import Measure
from clevr_change.evaluation.truth import Case

NEED_SCENES = ("all_right", "object_right", "value_right", "ambiguous")
NEED_TYPES = ("type_right",)
NEED_DISTRACTORS = ("detected", "false_alarm", "unread")

_UNREAD = "unread"


@dataclass(frozen=True)
class Outcome:
    claim: Claim
    verdict: Verdict | None
    marks: dict[str, float]
    """The measures that apply to this pair."""


def assess(claim: Claim, case: Case, pair: Pair | None) -> Outcome:
    """Each measure asks its own question, so that one mistake is counted once."""
    marks: dict[str, float] = {}
    if case.changed is not None:
        marks["unread"] = claim.type == _UNREAD
        marks["detected"] = not marks["unread"] and (claim.type != NO_CHANGE) == case.changed
        if not case.changed:
            marks["false_alarm"] = not marks["detected"]
    if case.type:
        marks["type_right"] = claim.allows(case.type)
    if pair is None:
        return Outcome(claim, None, marks)
    verdict = judge(claim, pair, 0.0)
    marks |= {"all_right": verdict.ok, "ambiguous": False}
    if case.changed:
        fault = object_fault(claim, pair, 0.0)
        marks["object_right"] = claim.referent is not None and fault is None
        marks["ambiguous"] = fault is not None and fault[0] == "ambiguous_object"
    if pair.type in ("color", "material"):
        marks["value_right"] = claim.allows(pair.type) and not value_fault(claim, pair)
    return Outcome(claim, verdict, marks)


def measures_of(marks: Sequence[dict[str, float]]) -> dict[str, Measure]:
    names = {name for each in marks for name in each}
    return {name: Measure.mean(each.get(name) for each in marks) for name in names}


def confusion(cases: Sequence[Case], outcomes: Sequence[Outcome]) -> dict[str, dict[str, int]]:
    cells = Counter((c.type, o.claim.type) for c, o in zip(cases, outcomes, strict=True))
    kinds = (*CHANGE_TYPES, NO_CHANGE)
    columns = dict.fromkeys([*kinds, *sorted({said for _, said in cells} - {_UNREAD}), _UNREAD])
    return {
        kind: {said: cells[kind, said] for said in columns}
        for kind in kinds
        if any(true == kind for true, _ in cells)
    }
