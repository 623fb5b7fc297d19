"""Picks the failures that are worth a look."""

import itertools
from collections.abc import Sequence

from clevr_change.evaluation.exact import Outcome
from clevr_change.evaluation.results import Failure
from clevr_change.evaluation.truth import ScoredPair

_SHOWN = 18
_MAX_CHARACTERS = 800


def worst_failures(
    cases: Sequence[ScoredPair], captions: Sequence[str], outcomes: Sequence[Outcome]
) -> tuple[Failure, ...]:
    """Each kind of mistake in turn, on the easiest pairs first: those have the least excuse."""
    kinds: dict[tuple[str, bool | None], list[Failure]] = {}
    rows = zip(cases, captions, outcomes, strict=True)
    for case, caption, outcome in sorted(rows, key=lambda row: -(row[0].iou or 0)):
        reason, explanation = _fault(case, outcome)
        if reason != "right":
            failure = Failure(
                id=case.id,
                caption=caption[:_MAX_CHARACTERS],
                reference=min(case.references, key=len, default="")[:_MAX_CHARACTERS],
                reason=reason,
                explanation=explanation,
            )
            kinds.setdefault((reason, case.changed), []).append(failure)
    turns = itertools.chain.from_iterable(itertools.zip_longest(*kinds.values()))
    return tuple(itertools.islice(filter(None, turns), _SHOWN))


def _fault(case: ScoredPair, outcome: Outcome) -> tuple[str, str]:
    if outcome.verdict is not None:
        return outcome.verdict.reason, outcome.verdict.explanation
    if outcome.marks.get("unread"):
        return "unread", "The sentence fits no template."
    if not outcome.marks.get("type_right", outcome.marks.get("detected", True)):
        truth = case.type or ("a change" if case.changed else "no_change")
        return "wrong_type", f"The caption says {outcome.claim.type}, but the pair shows {truth}."
    return "right", ""
