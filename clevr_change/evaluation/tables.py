"""An evaluation as tables of plain text, for every output format to lay out."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from clevr_change.evaluation.measures import TITLE, TITLES
from clevr_change.evaluation.results import Difference, Evaluation, ModelResult, Score
from clevr_change.evaluation.truth import ALL

LEGEND = (
    "Scores are times 100. Brackets hold the 95% interval, and ± is half of its width. "
    "An unread caption counts as wrong, and on a distractor as a false alarm."
)

_FAMILIES = {
    "exact scores": [*TITLES["exact"]],
    "the field's metrics": [*TITLES["text"]],
    "pointing and reversibility": [*TITLES["pointing"], *TITLES["reversed"]],
}


class Table(NamedTuple):
    title: str
    rows: list[list[str]]
    """The first is the header."""


def overview(evaluation: Evaluation) -> list[Table]:
    first, *others = models = evaluation.models
    rows = [["", *(model.name for model in models)]]
    for name, title in TITLE.items():
        if name in evaluation.not_run:
            rows.append([title, *["not run"] * len(models)])
        elif any(name in model.scores[ALL] for model in models):
            rows.append([title, *(_full(model.scores[ALL].get(name)) for model in models)])
    tables = [Table(f"All {evaluation.subsets[ALL]['pairs']:,} pairs", rows)]
    if others:
        rows = [["", *(model.name for model in others)]]
        for name in first.scores[ALL]:
            gaps = (model.differences.get(ALL, {}).get(name) for model in others)
            rows.append([TITLE[name], *map(_gap, gaps)])
        tables.append(Table(f"Paired difference from {first.name}", rows))
    return tables


def breakdowns(evaluation: Evaluation, model: ModelResult) -> Iterator[Table]:
    for family, members in _FAMILIES.items() if len(evaluation.subsets) > 1 else ():
        if names := [name for name in members if name in model.scores[ALL]]:
            rows = [["", "Pairs", *(TITLE[name] for name in names)]]
            for subset, scores in model.scores.items():
                count = f"{evaluation.subsets[subset]['pairs']:,}"
                cells = [_short(scores.get(name)) for name in names]
                rows.append([subset_title(evaluation, subset), count, *cells])
            yield Table(f"{model.name}: {family}", rows)


def confusion_table(model: ModelResult) -> Table:
    rows = [["", *next(iter(model.confusion.values()))]]
    rows += [[kind, *(f"{n:,}" for n in row.values())] for kind, row in model.confusion.items()]
    return Table(f"{model.name}: true types (rows) by predicted types", rows)


def all_tables(evaluation: Evaluation) -> Iterator[Table]:
    yield from overview(evaluation)
    for model in evaluation.models:
        yield from breakdowns(evaluation, model)
        if model.confusion:
            yield confusion_table(model)


def remarks(evaluation: Evaluation) -> list[str]:
    reasons: dict[str, list[str]] = {}
    for name, reason in evaluation.not_run.items():
        reasons.setdefault(reason, []).append(TITLE[name])
    absent = [f"Not run: {', '.join(titles)}. {reason}" for reason, titles in reasons.items()]
    return [LEGEND, *evaluation.notes, *absent, f"Signature: {evaluation.signature}"]


def subset_title(evaluation: Evaluation, subset: str) -> str:
    group, _, quartile = subset.partition("_q")
    summary: Mapping[str, list[float]] = evaluation.subsets[subset]
    return "{}, IoU {:.2f}-{:.2f}".format(group, *summary["iou"]) if quartile else subset


def _full(score: Score | None) -> str:
    if score is None:
        return "-"
    return f"{100 * score.value:.1f} [{100 * score.low:.1f}, {100 * score.high:.1f}]"


def _short(score: Score | None) -> str:
    return f"{100 * score.value:.1f} ±{50 * (score.high - score.low):.1f}" if score else "-"


def _gap(gap: Difference | None) -> str:
    return f"{'+' * (gap.value > 0)}{_full(gap)} p={gap.p:.3f}" if gap else "-"
