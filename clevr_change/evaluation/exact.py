"""Scores that say whether a caption is true, from its meaning and the scenes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clevr_change.captions import Claim, Verdict
from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.clauses import clauses_of, judge_all, mentions, spare_clauses, told
from clevr_change.captions.judge import object_fault, value_fault
from clevr_change.core.changes import NO_CHANGE, attribute_of, table_types
from clevr_change.evaluation.matching import most_matches
from clevr_change.evaluation.measures import Measure
from clevr_change.evaluation.truth import ScoredPair

NEED_SCENES = ("all_right", "object_right", "value_right", "ambiguous")
NEED_TYPES = ("type_right",)
NEED_DISTRACTORS = ("detected", "false_alarm", "unread")

_UNREAD = "unread"


Marks = dict[str, float | tuple[int, int]]
"""The measures that apply to a pair: right or wrong, or so many out of so many."""


class Changes(NamedTuple):
    due: Sequence[ObservedChange]
    ignored: Sequence[ObservedChange]


@dataclass(frozen=True)
class Outcome:
    claim: Claim
    verdict: Verdict | None
    marks: Marks


def assess(claim: Claim, case: ScoredPair, known: Changes | None) -> Outcome:
    """Each measure asks its own question, so that one mistake is counted once."""
    marks: Marks = {}
    clauses = clauses_of(claim)
    if case.changed is not None:
        marks["unread"] = claim.type == _UNREAD
        marks["detected"] = not marks["unread"] and bool(clauses) == case.changed
        if not case.changed:
            marks["false_alarm"] = not marks["detected"]
    if case.pair:
        types = case.pair.changes
        marks["type_right"] = (
            len(clauses) == len(types) == most_matches(clauses, types, Claim.allows)
        )
    if known is None:
        return Outcome(claim, None, marks)
    verdict = judge_all(claim, known.due, 0.0, known.ignored)
    marks["all_right"] = verdict.ok
    if changes := [change for change in known.due if change.objects]:
        faults = [[_object_reason(clause, change) for change in changes] for clause in clauses]
        named = most_matches(faults, range(len(changes)), lambda row, k: row[k] == "right")
        marks["object_right"] = named, len(changes)
        marks["ambiguous"] = any("ambiguous_object" in row for row in faults)
    if repainted := [change for change in changes if attribute_of(change.type)]:
        marks["value_right"] = most_matches(clauses, repainted, _same_value), len(repainted)
    return Outcome(claim, verdict, marks)


def coverage(claim: Claim, changes: Sequence[ObservedChange]) -> Marks:
    count = len(told(claim, changes, 0.0))
    return {"precision": (count, len(clauses_of(claim))), "recall": (count, len(changes))}


def ignored_told(claim: Claim, changes: Changes) -> Marks:
    """Of the ignored changes, how many are told. An unread clause may tell any, so those that
    are left over beside one are not counted either way."""
    spare, marks = spare_clauses(claim, changes.due), {}
    for name, of_objects in (("ignored_told", True), ("conditions_told", False)):
        if ignored := [c for c in changes.ignored if bool(c.objects) == of_objects]:
            count = most_matches(spare, ignored, mentions)
            marks[name] = count, count if any(c.type == _UNREAD for c in spare) else len(ignored)
    return dict(marks)


def _object_reason(clause: Claim, change: ObservedChange) -> str:
    fault = object_fault(clause, change, 0.0)
    return fault[0] if fault else "right" if clause.referent else _UNREAD


def _same_value(clause: Claim, change: ObservedChange) -> bool:
    return clause.allows(change.type) and not value_fault(clause, change)


def measures_of(marks: Sequence[Marks]) -> dict[str, Measure]:
    measures = {}
    for name in {name for each in marks for name in each}:
        own = (each.get(name, (0, 0)) for each in marks)
        table = [mark if isinstance(mark, tuple) else (mark, 1) for mark in own]
        measures[name] = Measure.of(np.array(table, dtype=float))
    return measures


def confusion(
    cases: Sequence[ScoredPair], outcomes: Sequence[Outcome]
) -> dict[str, dict[str, int]]:
    cells = Counter((c.type, o.claim.type) for c, o in zip(cases, outcomes, strict=True))
    kinds = (*table_types(case.type for case in cases), NO_CHANGE)
    columns = dict.fromkeys([*kinds, *sorted({said for _, said in cells} - {_UNREAD}), _UNREAD])
    return {
        kind: {said: cells[kind, said] for said in columns}
        for kind in kinds
        if any(true == kind for true, _ in cells)
    }
