"""Judges a caption against any number of changes, clause by clause and in any order."""

import itertools
from collections.abc import Sequence

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.claims import NO_CLAIM, Claim, Verdict
from clevr_change.captions.judge import fitting_objects, halves, judge, named_objects

_NOTHING_CHANGED = ObservedChange("no_change")
_SAY_NOTHING = ("no_change", "unread")
_NEAREST_MISS_FIRST = (
    "right",
    "incomplete",
    "wrong_value",
    "ambiguous_object",
    "wrong_object",
    "no_such_object",
)


def clauses_of(claim: Claim) -> tuple[Claim, ...]:
    """Returns one claim for each change that a caption tells, and none if it tells none.

    An unread caption counts as telling one change.
    """
    return () if claim.type in ("no_change", NO_CLAIM) else claim.clauses or (claim,)


def told(claim: Claim, changes: Sequence[ObservedChange], margin: float) -> set[int]:
    """Returns the indices of the `changes` that some clause of the claim tells truly."""
    clauses = clauses_of(claim)
    return {k for k, change in enumerate(changes) if any(judge(c, change, margin) for c in clauses)}


def mentions(clause: Claim, change: ObservedChange) -> bool:
    """Tells whether a clause can be about this change, even if vague or with a value wrong."""
    if not clause.allows(change.type):
        return False
    return not change.objects or any(
        side.target in fitting_objects(named, change.objects, change.views)
        for named, side in itertools.product(named_objects(clause), change.sides)
    )


def spare_clauses(claim: Claim, changes: Sequence[ObservedChange]) -> list[Claim]:
    """Returns the clauses of the claim that can be about none of the `changes`."""
    return [c for c in clauses_of(claim) if not any(mentions(c, change) for change in changes)]


def judge_all(
    claim: Claim,
    changes: Sequence[ObservedChange],
    margin: float,
    ignored: Sequence[ObservedChange] = (),
) -> Verdict:
    """Judges a whole caption, which has to tell each of `changes` once, and nothing else.

    `ignored` are the changes that a context wants left out. A relation has to hold by more than
    `margin`, in scene units. A swap of two shapes may also be told as two replacements.
    """
    verdict = _judge_clauses(claim, changes, margin, ignored)
    if not verdict and sum(clause.type == "replace" for clause in claim.clauses) > 1:
        for told_as in itertools.product(*map(_ways_to_tell, changes)):
            if other := _judge_clauses(claim, list(itertools.chain(*told_as)), margin, ignored):
                return other
    return verdict


def _ways_to_tell(change: ObservedChange) -> list[list[ObservedChange]]:
    """Returns each list of changes that says all there is to say of this one."""
    parts = halves(change) if change.partner is not None else []
    replacements = [part for part in parts if part.type == "replace"]
    return [[change], replacements] if replacements else [[change]]


def _judge_clauses(
    claim: Claim,
    changes: Sequence[ObservedChange],
    margin: float,
    ignored: Sequence[ObservedChange],
) -> Verdict:
    """Judges a caption that has to have one clause for each of `changes`."""
    if ignored:
        for clause, change in itertools.product(spare_clauses(claim, changes), ignored):
            if mentions(clause, change):
                explanation = f"The context ignores the {change}."
                return Verdict(reason="ignored", explanation=explanation, claim=claim)
    if not changes or (not claim.clauses and (len(changes) == 1 or claim.type in _SAY_NOTHING)):
        return judge(claim, changes[0] if changes else _NOTHING_CHANGED, margin)
    clauses = clauses_of(claim)
    for number, clause in enumerate(clauses, start=1):
        best = min((judge(clause, change, margin) for change in changes), key=_severity)
        if not best:
            explanation = f"Clause {number}: {best.explanation}"
            return Verdict(reason=best.reason, explanation=explanation, claim=claim)
    covered = told(claim, changes, margin)
    if len(covered) < len(clauses):
        return Verdict(reason="repeated", explanation="Two clauses tell one change.", claim=claim)
    if untold := [change for k, change in enumerate(changes) if k not in covered]:
        explanation = f"It leaves out the {untold[0]}."
        return Verdict(reason="incomplete", explanation=explanation, claim=claim)
    return Verdict(reason="right", explanation=best.explanation, claim=claim)


def _severity(verdict: Verdict) -> int:
    """Ranks a verdict by how far it is from right: 0 is right, and a wrong type comes last."""
    return (*_NEAREST_MISS_FIRST, verdict.reason).index(verdict.reason)
