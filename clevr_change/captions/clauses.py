"""Judges a caption against any number of changes, clause by clause and in any order."""

from collections.abc import Sequence

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.claims import Claim, Verdict
from clevr_change.captions.judge import fitting_objects, judge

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
    """What the caption says changed. An unread one says something, and it is wrong."""
    return () if claim.type == "no_change" else claim.clauses or (claim,)


def told(claim: Claim, changes: Sequence[ObservedChange], margin: float) -> set[int]:
    """The positions of the changes that some clause tells truly. One clause tells one at most."""
    clauses = clauses_of(claim)
    return {k for k, change in enumerate(changes) if any(judge(c, change, margin) for c in clauses)}


def mentions(clause: Claim, change: ObservedChange) -> bool:
    """Whether the clause can be about this change, even if it is vague or has a value wrong."""
    return clause.allows(change.type) and (
        not change.objects or change.target in fitting_objects(clause, change.objects, change.views)
    )


def spare_clauses(claim: Claim, changes: Sequence[ObservedChange]) -> list[Claim]:
    """Those that can be about none of the changes."""
    return [c for c in clauses_of(claim) if not any(mentions(c, change) for change in changes)]


def judge_all(
    claim: Claim,
    changes: Sequence[ObservedChange],
    margin: float,
    ignored: Sequence[ObservedChange] = (),
) -> Verdict:
    """`pairs` are the changes to tell, and `ignored` those that a context leaves out."""
    for clause in spare_clauses(claim, changes) if ignored else ():
        for change in (change for change in ignored if mentions(clause, change)):
            explanation = f"The context ignores the {change}."
            return Verdict(reason="ignored", explanation=explanation, claim=claim)
    if not changes or (not claim.clauses and (len(changes) == 1 or claim.type in _SAY_NOTHING)):
        return judge(claim, changes[0] if changes else ObservedChange("no_change"), margin)
    clauses = clauses_of(claim)
    for number, clause in enumerate(clauses, start=1):
        best = min((judge(clause, change, margin) for change in changes), key=_distance)
        if not best:
            explanation = f"Clause {number}: {best.explanation}"
            return Verdict(reason=best.reason, explanation=explanation, claim=claim)
    covered = told(claim, changes, margin)
    if len(covered) < len(clauses):
        return Verdict(reason="repeated", explanation="Two clauses tell one change.", claim=claim)
    for change in (change for k, change in enumerate(changes) if k not in covered):
        explanation = f"It leaves out the {change}."
        return Verdict(reason="incomplete", explanation=explanation, claim=claim)
    return Verdict(reason="right", explanation=best.explanation, claim=claim)


def _distance(verdict: Verdict) -> int:
    return (*_NEAREST_MISS_FIRST, verdict.reason).index(verdict.reason)
