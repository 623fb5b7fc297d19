"""Judges a caption against any number of changes, clause by clause and in any order."""

from collections.abc import Sequence

from clevr_change.captions.claims import Claim, Verdict
from clevr_change.captions.judge import fitting_objects, judge
from clevr_change.captions.pairs import Pair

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


def told(claim: Claim, pairs: Sequence[Pair], margin: float) -> set[int]:
    """The positions of the changes that some clause tells truly. One clause tells one at most."""
    clauses = clauses_of(claim)
    return {k for k, pair in enumerate(pairs) if any(judge(c, pair, margin) for c in clauses)}


def mentions(clause: Claim, pair: Pair) -> bool:
    """Whether the clause can be about this change, even if it is vague or has a value wrong."""
    return clause.allows(pair.type) and (
        not pair.things or pair.target in fitting_objects(clause, pair.things, pair.views)
    )


def spare_clauses(claim: Claim, pairs: Sequence[Pair]) -> list[Claim]:
    """Those that can be about none of the changes."""
    return [c for c in clauses_of(claim) if not any(mentions(c, pair) for pair in pairs)]


def judge_all(
    claim: Claim, pairs: Sequence[Pair], margin: float, ignored: Sequence[Pair] = ()
) -> Verdict:
    """`pairs` are the changes to tell, and `ignored` those that a context leaves out."""
    for clause in spare_clauses(claim, pairs) if ignored else ():
        for pair in (pair for pair in ignored if mentions(clause, pair)):
            explanation = f"The context ignores the {pair}."
            return Verdict(reason="ignored", explanation=explanation, claim=claim)
    if not pairs or (not claim.clauses and (len(pairs) == 1 or claim.type in _SAY_NOTHING)):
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
        explanation = f"It leaves out the {pair}."
        return Verdict(reason="incomplete", explanation=explanation, claim=claim)
    return Verdict(reason="right", explanation=best.explanation, claim=claim)


def _distance(verdict: Verdict) -> int:
    return (*_NEAREST_MISS_FIRST, verdict.reason).index(verdict.reason)
