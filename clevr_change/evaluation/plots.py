"""The curves of a sweep as a figure for a paper, and their numbers as CSV."""

import csv
import io
import itertools
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from clevr_change.config.factors import FACTORS
from clevr_change.evaluation.curves import HALF
from clevr_change.evaluation.results import Curve, ModelResult
from clevr_change.report.charts import svg

_MARKERS = "osD^vPX"  # so that the models can be told apart in print without colour
_LOGARITHMIC_FROM = 12  # times the lowest level: beyond that, the low levels would crowd together
_GREY = "#646d79"


def curve_plot(models: Sequence[ModelResult], file_format: str = "svg") -> bytes:
    """Returns the plot of the models' accuracy at each level, as `svg`, `pdf` or `png`.

    Each factor has a panel. The models have to have curves.
    """
    factors = list(models[0].curves)
    figure = Figure(figsize=(5.5 * len(factors), 3.6 + 0.1 * len(models)), layout="constrained")
    panels = figure.subplots(1, len(factors), squeeze=False)[0]
    for axes, factor in zip(panels, factors, strict=True):
        _draw_axes(axes, factor, models[0].curves[factor].levels)
        for number, model in enumerate(models):
            _draw_curve(axes, model.curves[factor], number)
    lines = [Line2D([], [], marker=_marker(k), color=f"C{k}") for k in range(len(models))]
    columns = 2 if max(len(model.name) for model in models) <= 28 else 1
    legend = figure.legend(
        lines, ["-"] * len(lines), loc="outside upper center", ncols=columns, frameon=False
    )
    for label, model in zip(legend.get_texts(), models, strict=True):
        label.set(text=model.name, parse_math=False)
    if file_format == "svg":
        return svg(figure)
    buffer = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # many publishers refuse Type 3 fonts
        figure.savefig(buffer, format=file_format, dpi=200)
    return buffer.getvalue()


def _marker(number: int) -> str:
    """Returns the marker of the model at that position."""
    return _MARKERS[number % len(_MARKERS)]


def _draw_axes(axes: Axes, factor: str, levels: Sequence[float]) -> None:
    """Gives a panel its scales, its labels and the line at half."""
    if levels[-1] >= _LOGARITHMIC_FROM * levels[0] and levels[len(levels) // 2] < np.mean(levels):
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    labels = [f"{level:g}" for level in levels]
    axes.set_xticks(levels, labels, rotation=90 * (len("".join(labels)) > 36))
    axes.set(xlabel=FACTORS[factor].title, ylabel="Accuracy on change pairs (%)", ylim=(-3, 103))
    axes.axhline(100 * HALF, color=_GREY, linestyle=":", linewidth=1)
    axes.spines[["top", "right"]].set_visible(False)


def _draw_curve(axes: Axes, curve: Curve, number: int) -> None:
    """Draws one model's accuracies with their band, and its half level with its interval."""
    colour, levels = f"C{number}", curve.levels
    value, low, high = 100 * np.array([(s.value, s.low, s.high) for s in curve.accuracy]).T
    # The half level is interpolated in the factor's own units, and so are these, on any scale.
    steps = np.hstack([levels[0], *(np.linspace(*two, 12) for two in itertools.pairwise(levels))])
    line, bottom, top = (np.interp(steps, levels, row) for row in (value, low, high))
    axes.fill_between(steps, bottom, top, color=colour, alpha=0.15, linewidth=0)
    axes.plot(steps, line, color=colour)
    axes.vlines(levels, low, high, color=colour, linewidth=1)
    axes.plot(levels, value, _marker(number), color=colour, markersize=5)
    if (half := curve.half).value is not None:
        ends = half.low or levels[0], half.high or levels[-1]
        axes.hlines(100 * HALF, *ends, color=colour, linewidth=3, alpha=0.6)
        axes.plot(half.value, 100 * HALF, _marker(number), color=colour, markerfacecolor="white")


def curve_csv(models: Sequence[ModelResult]) -> bytes:
    """Returns the plot's numbers: a row for each model and level, with shares as fractions."""
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    halves = ["half_outcome", "half", "half_low", "half_high"]
    table.writerow(["model", "factor", "level", "pairs", "accuracy", "low", "high", *halves])
    for model in models:
        for factor, curve in model.curves.items():
            half = [curve.half.value, curve.half.low, curve.half.high]
            for level, pairs, score in zip(curve.levels, curve.pairs, curve.accuracy, strict=True):
                row = [model.name, factor, level, pairs, score.value, score.low, score.high]
                cells = [*row, curve.half.outcome, *half]
                table.writerow(f"{cell:g}" if isinstance(cell, float) else cell for cell in cells)
    return text.getvalue().encode(errors="replace")
