"""Scores that say whether a caption is true, from its meaning and the scenes."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clevr_change.captions import Claim, Verdict
from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.claims import NO_CLAIM
from clevr_change.captions.clauses import clauses_of, judge_all, mentions, spare_clauses, told
from clevr_change.captions.judge import named_objects, object_fault, value_fault
from clevr_change.core.changes import NO_CHANGE, attribute_of, table_types
from clevr_change.evaluation.matching import most_matches
from clevr_change.evaluation.measures import Measure
from clevr_change.evaluation.truth import ScoredPair

NEED_SCENES = ("all_right", "object_right", "value_right", "ambiguous")
NEED_TYPES = ("type_right",)
NEED_DISTRACTORS = ("detected", "false_alarm", "unread")

_UNREAD = "unread"


Marks = dict[str, float | tuple[float, int]]
"""One caption's result for each measure that applies: true or false, or (count, out of)."""


class TrueChanges(NamedTuple):
    """The real changes of a pair: those that a caption has to tell, and those a context ignores."""

    to_tell: Sequence[ObservedChange]
    ignored: Sequence[ObservedChange]


class Assessment(NamedTuple):
    """One caption's parsed meaning, the verdict on it (None without scenes), and its marks."""

    claim: Claim
    verdict: Verdict | None
    marks: Marks
    restated: str | None = None
    """The JSON in which a language model restated the caption, if that is what was judged."""


def assess(claim: Claim, case: ScoredPair, true_changes: TrueChanges | None) -> Assessment:
    """Marks a parsed caption on each exact measure that the pair's labels allow.

    `true_changes` is None where there are no scene records. Each measure asks its own question, so
    that one mistake is counted once.
    """
    marks: Marks = {}
    clauses, commits = clauses_of(claim), claim.type not in (_UNREAD, NO_CLAIM)
    if case.changed is not None:
        marks["unread"] = claim.type == _UNREAD
        marks["detected"] = commits and bool(clauses) == case.changed
        if not case.changed:
            marks["false_alarm"] = bool(clauses)
    if case.pair:
        types = case.pair.changes
        matched = most_matches(clauses, types, Claim.allows)
        marks["type_right"] = commits and len(clauses) == len(types) == matched
    if true_changes is None:
        return Assessment(claim, None, marks)
    verdict = judge_all(claim, true_changes.to_tell, 0.0, true_changes.ignored)
    marks["all_right"] = verdict.ok
    if changes := [change for change in true_changes.to_tell if change.objects]:
        faults = [[_object_reason(clause, change) for change in changes] for clause in clauses]
        named = most_matches(faults, range(len(changes)), lambda row, k: row[k] == "right")
        marks["object_right"] = named, len(changes)
        marks["ambiguous"] = any("ambiguous_object" in row for row in faults)
    if attribute_changes := [change for change in changes if attribute_of(change.type)]:
        right = most_matches(clauses, attribute_changes, _same_value)
        marks["value_right"] = right, len(attribute_changes)
    return Assessment(claim, verdict, marks)


def coverage(claim: Claim, changes: Sequence[ObservedChange]) -> Marks:
    """Returns marks for precision (true clauses of all clauses) and recall (of all changes)."""
    count = len(told(claim, changes, 0.0))
    return {"precision": (count, len(clauses_of(claim))), "recall": (count, len(changes))}


def ignored_told(claim: Claim, changes: TrueChanges) -> Marks:
    """Returns marks for how many ignored changes a caption tells: of objects, and of conditions.

    Conditions are the camera and the lights. An unread clause may tell any ignored change, so
    beside one the untold ones are not counted either way.
    """
    spare, marks = spare_clauses(claim, changes.to_tell), {}
    for name, of_objects in (("ignored_told", True), ("conditions_told", False)):
        if ignored := [c for c in changes.ignored if bool(c.objects) == of_objects]:
            count = most_matches(spare, ignored, mentions)
            marks[name] = count, count if any(c.type == _UNREAD for c in spare) else len(ignored)
    return dict(marks)


def _object_reason(clause: Claim, change: ObservedChange) -> str:
    """Returns "right" if the clause picks out the changed object, or else the reason why not.

    For a swap it has to pick out both, in either order.
    """
    named, reasons = named_objects(clause), []
    for sides in itertools.permutations(change.sides):
        faults = (object_fault(each, side, 0.0) for each, side in zip(named, sides, strict=False))
        reasons.append({fault[0] for fault in faults if fault})
    if faulty := min(reasons, key=lambda found: (bool(found - {"ambiguous_object"}), len(found))):
        return max(faulty)  # a false phrase goes before a vague one
    if len(named) < len(change.sides):
        return "incomplete"
    return "right" if clause.referent else _UNREAD


def _same_value(clause: Claim, change: ObservedChange) -> bool:
    """Tells whether the clause fits the change's type and gets no new value (a color) wrong."""
    return clause.allows(change.type) and not value_fault(clause, change)


def measures_of(marks: Sequence[Marks]) -> dict[str, Measure]:
    """Returns a `Measure` for each name in the pairs' marks, over the pairs that it applies to."""
    measures = {}
    for name in {name for pair_marks in marks for name in pair_marks}:
        column = (pair_marks.get(name, (0, 0)) for pair_marks in marks)
        table = [mark if isinstance(mark, tuple) else (mark, 1) for mark in column]
        measures[name] = Measure.of(np.array(table, dtype=float))
    return measures


def confusion(cases: Sequence[ScoredPair], claims: Sequence[Claim]) -> dict[str, dict[str, int]]:
    """Returns the confusion matrix: counts of pairs by true change type, then by predicted type."""
    cells = Counter((case.type, claim.type) for case, claim in zip(cases, claims, strict=True))
    types = (*table_types(case.type for case in cases), NO_CHANGE)
    columns = dict.fromkeys([*types, *sorted({c.type for c in claims} - {_UNREAD}), _UNREAD])
    present = {case.type for case in cases}
    return {row: {col: cells[row, col] for col in columns} for row in types if row in present}
