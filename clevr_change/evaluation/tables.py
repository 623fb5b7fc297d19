"""An evaluation as tables of plain text, for every output format to lay out."""

from collections.abc import Iterator

from clevr_change.evaluation.cells import Table, alone, difference_cell, with_interval, with_margin
from clevr_change.evaluation.measures import TITLE, TITLES
from clevr_change.evaluation.part_tables import tier_details
from clevr_change.evaluation.results import Evaluation, ModelResult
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


def overview(evaluation: Evaluation) -> list[Table]:
    """Returns the table of all models' overall scores, and that of their differences if several."""
    first, *others = models = evaluation.models
    rows, pairs = [["", *(model.name for model in models)]], evaluation.subsets[ALL]["pairs"]
    for name, title in TITLE.items():
        if name in evaluation.not_run:
            rows.append([title, *["not run"] * len(models)])
        elif any(name in model.scores[ALL] for model in models):
            cell = with_interval if pairs > 1 else alone
            rows.append([title, *(cell(model.scores[ALL].get(name)) for model in models)])
    tables = [Table(f"All {pairs:,} pairs", rows)]
    if others:
        rows = [["", *(model.name for model in others)]]
        for name in first.scores[ALL]:
            gaps = (model.differences.get(ALL, {}).get(name) for model in others)
            rows.append([TITLE[name], *map(difference_cell if pairs > 1 else alone, gaps)])
        tables.append(Table(f"Paired difference from {first.name}", rows))
    return tables


def breakdowns(evaluation: Evaluation, model: ModelResult) -> Iterator[Table]:
    """Yields a model's scores by subset, one table for each family of measures.

    It yields nothing where the only subset is all pairs.
    """
    if len(evaluation.subsets) <= 1:
        return
    if model.benchmark:
        yield tier_details(model.name, model.benchmark)
    for family, members in _FAMILIES.items():
        if names := [name for name in members if name in model.scores[ALL]]:
            rows = [["", "Pairs", *(TITLE[name] for name in names)]]
            for subset, scores in model.scores.items():
                pairs = evaluation.subsets[subset]["pairs"]
                cells = map(with_margin if pairs > 1 else alone, map(scores.get, names))
                rows.append([subset_title(evaluation, subset), f"{pairs:,}", *cells])
            yield Table(f"{model.name}: {family}", rows)


def confusion_table(model: ModelResult) -> Table:
    """Returns a model's confusion matrix as a table: true change types by predicted ones."""
    rows = [["", *next(iter(model.confusion.values()))]]
    for true_type, counts in model.confusion.items():
        rows.append([true_type, *(f"{count:,}" for count in counts.values())])
    return Table(f"{model.name}: true types (rows) by predicted types", rows)


def all_tables(evaluation: Evaluation) -> Iterator[Table]:
    """Yields the overview, then each model's breakdowns and confusion matrix."""
    yield from overview(evaluation)
    for model in evaluation.models:
        yield from breakdowns(evaluation, model)
        if model.confusion:
            yield confusion_table(model)


def remarks(evaluation: Evaluation) -> list[str]:
    """Returns the lines below the tables: legend, notes, measures not run, and signature."""
    reasons: dict[str, list[str]] = {}
    for name, reason in evaluation.not_run.items():
        reasons.setdefault(reason, []).append(TITLE[name])
    absent = [f"Not run: {', '.join(titles)}. {reason}" for reason, titles in reasons.items()]
    notes = [note for note in evaluation.notes if note not in warnings(evaluation)]
    return [LEGEND, *notes, *absent, f"Signature: {evaluation.signature}"]


def warnings(evaluation: Evaluation) -> list[str]:
    """Returns the notes that are warnings. They stand right under the summary."""
    return [note for note in evaluation.notes if note.startswith("Warning:")]


def subset_title(evaluation: Evaluation, subset: str) -> str:
    """Returns a subset's row label: its name, or for a quartile its group and IoU range."""
    group, _, quartile = subset.partition("_q")
    summary = evaluation.subsets[subset]
    return "{}, IoU {:.2f}-{:.2f}".format(group, *summary["iou"]) if quartile else subset
