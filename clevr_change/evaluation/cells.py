"""A table of text, and scores as the text of its cells."""

from typing import NamedTuple

from clevr_change.evaluation.results import Score, ScoreDifference


class Table(NamedTuple):
    """A titled table of text cells."""

    title: str
    rows: list[list[str]]
    """The rows, of which the first is the header."""


def alone(score: Score | None) -> str:
    """Formats the score of one pair, which has no interval, times 100 as "52.1"; None as "-"."""
    return f"{100 * score.value:.1f}" if score else "-"


def with_interval(score: Score | None) -> str:
    """Formats a score times 100 as "52.1 [50.0, 54.2]", and None as "-"."""
    if score is None:
        return "-"
    return f"{100 * score.value:.1f} [{100 * score.low:.1f}, {100 * score.high:.1f}]"


def with_margin(score: Score | None) -> str:
    """Formats a score times 100 as "52.1 ±2.1", and None as "-"."""
    return f"{100 * score.value:.1f} ±{50 * (score.high - score.low):.1f}" if score else "-"


def difference_cell(gap: ScoreDifference | None) -> str:
    """Formats a difference times 100 as "+2.1 [0.3, 4.0] p=0.020", and None as "-"."""
    return f"{'+' * (gap.value > 0)}{with_interval(gap)} p={gap.p:.3f}" if gap else "-"
