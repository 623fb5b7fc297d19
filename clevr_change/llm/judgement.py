"""What `judge` returns: marks summed up over pairs and runs, and set against the exact scores."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean, stdev

from clevr_change.core.scene import Json
from clevr_change.llm.batch import Tokens
from clevr_change.llm.rubric import NO_ANSWER, Mark
from clevr_change.plumbing.terminal import printable, table_text
from clevr_change.storage.folder import FORMAT_VERSION

Runs = Sequence[Mapping[str, Mark | None]]
"""For each run, each pair's mark. None where the reply could not be read."""


@dataclass(frozen=True, kw_only=True)
class Spread:
    mean: float
    sd: float | None
    """Between the runs' means. None if only one run has a score."""
    replies: int


@dataclass(frozen=True, kw_only=True)
class Agreement:
    replies: int
    """Those that were read, about captions that the exact scoring could read too."""
    share: float | None = None
    kappa: float | None = None
    auc: float | None = None


@dataclass(frozen=True, kw_only=True)
class Judgement:
    judge: str
    runs: int
    pairs: dict[str, int]
    """In each group: `all`, then by type, or by domain and topic."""
    scores: dict[str, dict[str, Spread]]
    """By group, then by dimension. One that no readable reply gave is absent."""
    errors: dict[str, dict[str, dict[str, int]]]
    """Replies by question (`quality`, `reversibility`), by group, and by kind or `unread`."""
    agreement: dict[str, Agreement]
    tokens: Tokens
    tokens_now: Tokens

    def to_json(self) -> Json:
        return {"format_version": FORMAT_VERSION} | asdict(self)


def spreads(runs: Runs, members: Sequence[str]) -> dict[str, Spread]:
    """Empty captions keep their share of the pairs, however many of the replies are unread."""
    means: dict[str, list[float]] = {}
    replies = 0
    for run in runs:
        marks = [mark for name in members if (mark := run[name])]
        empty = [mark for mark in marks if mark.error == NO_ANSWER]
        read = [mark for mark in marks if mark.error != NO_ANSWER]
        if not read and len(empty) < len(members):
            continue
        replies += len(read)
        weights = [1.0] * len(empty) + [(len(members) - len(empty)) / len(read) for _ in read]
        for name in marks[0].scores:
            scores = [mark.scores[name] for mark in (*empty, *read)]
            means.setdefault(name, []).append(fmean(scores, weights))
    return {
        name: Spread(mean=fmean(each), sd=stdev(each) if len(each) > 1 else None, replies=replies)
        for name, each in means.items()
    }


def error_counts(runs: Runs, members: Sequence[str], kinds: Iterable[str]) -> dict[str, int]:
    counts = Counter(m.error if (m := run[name]) else "unread" for run in runs for name in members)
    return {kind: counts[kind] for kind in ("none", *kinds, "unnamed", NO_ANSWER, "unread")}


def agreement(runs: Runs, exact: Mapping[str, bool], dimension: str, least: float) -> Agreement:
    """The judge counts as saying "right" from the score `least` up."""
    rows = [(m.scores[dimension], exact[k]) for run in runs for k in exact if (m := run[k])]
    if not rows:
        return Agreement(replies=0)
    share = fmean((score >= least) == right for score, right in rows)
    passed, true = fmean(score >= least for score, _ in rows), fmean(right for _, right in rows)
    chance = passed * true + (1 - passed) * (1 - true)
    good, bad = (Counter(s for s, right in rows if right is side) for side in (True, False))
    wins = sum(m * n * ((a > b) + (a == b) / 2) for a, m in good.items() for b, n in bad.items())
    return Agreement(
        replies=len(rows),
        share=share,
        kappa=(share - chance) / (1 - chance) if chance < 1 else None,
        auc=wins / (good.total() * bad.total()) if good and bad else None,
    )


def judgement_text(result: Judgement) -> str:
    def number(value: float | None) -> str:
        return "-" if value is None else f"{value:.2f}"

    def cell(spread: Spread | None) -> str:
        return f"{spread.mean:.2f} ± {number(spread.sd)}".removesuffix(" ± -") if spread else "-"

    blocks, names = [], list(result.scores["all"])
    if names:
        rows: list[Sequence[object]] = [["", "pairs", *names]]
        for group, scores in result.scores.items():
            cells = (cell(scores.get(name)) for name in names)
            rows.append([printable(group), result.pairs[group], *cells])
        title = f"Judged by {printable(result.judge)}: mean ± sd over {result.runs} runs"
        blocks.append(f"{title}\n{table_text(rows)}")
    for question, groups in result.errors.items():
        rows = [["", *groups["all"]]]
        rows += [[printable(group), *counts.values()] for group, counts in groups.items()]
        unread, total = groups["all"]["unread"], sum(groups["all"].values())
        blocks.append(
            f"Replies on {question}, by the error that they name\n{table_text(rows)}\n"
            f"{unread:,} of the {total:,} could not be read, and have no score."
            + " An empty caption (no_answer) gets the lowest."
            * bool(groups["all"][NO_ANSWER])
        )
    if result.agreement:
        rows = [["", "replies", "same verdict", "kappa", "AUC"]]
        for name, each in result.agreement.items():
            rows.append([name, each.replies, *map(number, (each.share, each.kappa, each.auc))])
        blocks.append(f"Agreement with the exact scores, on readable captions\n{table_text(rows)}")
    return "\n\n".join([*blocks, f"Tokens: {result.tokens}. Of those now: {result.tokens_now}."])
