"""The tables of a sweep's levels and of a benchmark's tiers."""

from collections.abc import Iterator, Sequence

from clevr_change.evaluation.cells import Table, difference_cell, with_interval
from clevr_change.evaluation.results import BenchmarkResult, Curve, ModelResult

_NO_CROSSING = {
    "above": "above 50 at every level",
    "below": "below 50 at every level",
    "unclear": "no steady fall through 50",
}


def part_tables(models: Sequence[ModelResult]) -> Iterator[Table]:
    """Yields the table of each swept factor, and that of the tiers. Other datasets have neither."""
    for factor in models[0].curves:
        yield _level_table(factor, models)
    if results := [model.benchmark for model in models if model.benchmark]:
        yield _tier_table([model.name for model in models], results)


def tier_details(name: str, result: BenchmarkResult) -> Table:
    """Returns what the score of each tier is made of, for the model of that name."""
    rows = [["", "Samples", "Pairs answered", "Both right", "Change right", "Distractor right"]]
    for title, tier in result.tiers.items():
        scores = map(with_interval, (tier.score, tier.changes, tier.distractors))
        rows.append([title, f"{tier.samples:,}", f"{tier.answered:,}", *scores])
    return Table(f"{name}: tiers", rows)


def _level_table(factor: str, models: Sequence[ModelResult]) -> Table:
    """Returns each model's accuracy at the levels of a factor, and its half level."""
    curves = [model.curves[factor] for model in models]
    rows = [[factor, "Pairs", *(model.name for model in models)]]
    for k, (level, pairs) in enumerate(zip(curves[0].levels, curves[0].pairs, strict=True)):
        rows.append([f"{level:g}", f"{pairs:,}", *(with_interval(c.accuracy[k]) for c in curves)])
    rows.append(["Half level", "", *map(_half_cell, curves)])
    return Table(f"Accuracy on change pairs, by {factor}", rows)


def _half_cell(curve: Curve) -> str:
    """Formats a half level as "17.2 [14.1, 22]", or as "33 [25.4, >40]" if an end is open."""
    half = curve.half
    if half.value is None:
        return _NO_CROSSING[half.outcome]
    low = f"<{curve.levels[0]:g}" if half.low is None else _number(half.low)
    high = f">{curve.levels[-1]:g}" if half.high is None else _number(half.high)
    return f"{_number(half.value)} [{low}, {high}]"


def _number(level: float) -> str:
    """Formats a level with three significant digits, and never with an exponent."""
    return f"{level:.0f}" if level >= 100 else f"{level:#.3g}".rstrip(".")


def _tier_table(names: Sequence[str], results: Sequence[BenchmarkResult]) -> Table:
    """Returns the headline score of each of the named models, and its score on each tier."""
    first = results[0]
    samples = sum(tier.samples for tier in first.tiers.values())
    rows = [["", "Samples", *names]]
    rows.append(["Headline score", f"{samples:,}", *(with_interval(r.score) for r in results)])
    for title, tier in first.tiers.items():
        scores = (with_interval(result.tiers[title].score) for result in results)
        rows.append([title, f"{tier.samples:,}", *scores])
    if len(results) > 1:
        gaps = (difference_cell(result.difference) for result in results)
        rows.append(["Headline minus the first", "", *gaps])
    return Table(f"Benchmark {first.label}", rows)
