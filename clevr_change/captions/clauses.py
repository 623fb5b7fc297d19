"""Judges a caption against any number of changes, clause by clause and in any order."""

from collections.abc import Sequence

from clevr_change.captions.claims import Claim, Verdict
from clevr_change.captions.judge import judge
from clevr_change.captions.pairs import Pair

_NEAREST_MISS_FIRST = ("right", "wrong_value", "ambiguous_object", "wrong_object", "no_such_object")


def clauses_of(claim: Claim) -> tuple[Claim, ...]:
    """What the caption says changed. An unread one says something, and it is wrong."""
    return () if claim.type == "no_change" else claim.clauses or (claim,)


def told(claim: Claim, pairs: Sequence[Pair], margin: float) -> set[int]:
    """The positions of the changes that some clause tells truly. One clause tells one at most."""
    clauses = clauses_of(claim)
    return {k for k, pair in enumerate(pairs) if any(judge(c, pair, margin) for c in clauses)}


def judge_all(claim: Claim, pairs: Sequence[Pair], margin: float) -> Verdict:
    if (
        not pairs
        or (not claim.referent and not claim.clauses)
        or (len(pairs) == 1 and not claim.clauses)
    ):
        return judge(claim, pairs[0] if pairs else Pair("no_change"), margin)
    clauses = clauses_of(claim)
    for number, clause in enumerate(clauses, start=1):
        best = min((judge(clause, pair, margin) for pair in pairs), key=_distance)
        if not best:
            explanation = f"Clause {number}: {best.explanation}"
            return Verdict(reason=best.reason, explanation=explanation, claim=claim)
    covered = told(claim, pairs, margin)
    if len(covered) < len(clauses):
        return Verdict(reason="repeated", explanation="Two clauses tell one change.", claim=claim)
    for pair in (pair for k, pair in enumerate(pairs) if k not in covered):
        explanation = f"It leaves out the {pair.type} of the {pair.things[pair.target]}."
        return Verdict(reason="incomplete", explanation=explanation, claim=claim)
    return Verdict(reason="right", explanation=best.explanation, claim=claim)


def _distance(verdict: Verdict) -> int:
    return (*_NEAREST_MISS_FIRST, verdict.reason).index(verdict.reason)
