"""The ten lines with which `evaluate` opens, and its warnings about answers with no claim read."""

from clevr_change.evaluation.cells import Table
from clevr_change.evaluation.measures import TITLE
from clevr_change.evaluation.part_tables import part_tables
from clevr_change.evaluation.results import Evaluation, ModelResult
from clevr_change.evaluation.truth import ALL

_ROWS = 8  # with the title and the header, ten lines
_MOST_UNSCORED = 0.1

# Each row is a score of a subset, or the count of an outcome. The first that there are get shown.
_CANDIDATES = {
    "All right": (ALL, "all_right"),
    "All right, on changes": ("changes", "all_right"),
    "False alarms, on distractors": ("distractors", "false_alarm"),
    "Hits": ("outcomes", "hit"),
    "Wrong details": ("outcomes", "wrong_detail"),
    "Missed changes": ("outcomes", "missed"),
    "Invented changes": ("outcomes", "invented"),
    TITLE["unread"]: (ALL, "unread"),
    **{TITLE[name]: (ALL, name) for name in ("no_claim", "detected", "type_right", "object_right")},
    **{
        TITLE[name]: (ALL, name) for name in ("value_right", "cider", "bleu_4", "meteor", "rouge_l")
    },
}


def opening_tables(evaluation: Evaluation) -> list[Table]:
    """Returns the tables that come first: those of a sweep or a benchmark, and the summary."""
    return [*part_tables(evaluation.models), summary(evaluation)]


def summary(evaluation: Evaluation) -> Table:
    """Returns the scores and counts that matter most, with a column for each model."""
    rows = [
        [title, *cells]
        for title, keys in _CANDIDATES.items()
        if any(cells := [_cell(model, *keys) for model in evaluation.models])
    ]
    header = ["", *(model.name for model in evaluation.models)]
    return Table(f"Summary of {evaluation.subsets[ALL]['pairs']:,} pairs", [header, *rows[:_ROWS]])


def _cell(model: ModelResult, subset: str, name: str) -> str:
    """Returns one score or count as text, or nothing if the model has none."""
    if subset == "outcomes":
        return f"{model.outcomes[name]:,}" if model.outcomes else ""
    if (score := model.scores.get(subset, {}).get(name)) is None:
        return ""
    is_share = name not in ("cider", "bleu_4", "meteor", "rouge_l")
    return f"{100 * score.value:.1f}{'%' * is_share}"


def reading_warnings(models: tuple[ModelResult, ...], strict: bool) -> tuple[str, ...]:
    """Returns a warning wherever over a tenth of a model's answers are unread or claim nothing."""
    remedy = (
        "Leave out --reading strict to read free English."
        if strict
        else "--verdicts FILE shows the words, and --reader-endpoint can have them restated."
    )
    causes = {
        "unread": "could not be read. They count as wrong, so its exact scores may be too low. "
        + remedy,
        "no_claim": "are empty or only describe. They count as wrong, but not as false alarms.",
    }
    return tuple(
        f"Warning: {score.value:.0%} of the answers of {model.name} {cause}"
        for model in models
        for name, cause in causes.items()
        if (score := model.scores[ALL].get(name)) and score.value > _MOST_UNSCORED
    )
