"""Draws the report's charts, as SVG."""

import io
from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clevr_change.core.scene import Json
from clevr_change.verify.statistics import IOU_BINS

_BLUE, _ORANGE = "#3b6fb6", "#d9730d"
_EDGES = np.linspace(0, 1, IOU_BINS + 1)


def iou_against_release(groups: Json) -> bytes:
    """Draws the histogram of the dataset's IoUs over the release's, as the paper's Figure 10.

    `groups` has a `histogram` and a `count` under `all` and `release`. The release is scaled to
    this dataset's number of pairs. Returns SVG.
    """
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    axes, own, released = figure.subplots(), groups["all"], groups["release"]
    axes.stairs(own["histogram"], _EDGES, fill=True, color=_BLUE, label="this dataset")
    scaled = np.array(released["histogram"]) * own["count"] / released["count"]
    axes.stairs(scaled, _EDGES, color=_ORANGE, linewidth=2, label="CLEVR-Change, scaled")
    _label_iou_axes(axes, "change pairs")
    return svg(figure)


def iou_by_group(groups: Json, panels: Sequence[Sequence[str]]) -> bytes:
    """Draws the cumulative distribution of each group's IoUs, and returns SVG.

    `groups` has a `histogram` and a `count` for each name, and `panels` the names in each plot.
    """
    figure = Figure(figsize=(9, 3), layout="constrained")
    for axes, names in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for name in names:
            shares = np.cumsum([0, *groups[name]["histogram"]]) / groups[name]["count"]
            axes.plot(_EDGES, shares, label=name, linewidth=1.3)
        _label_iou_axes(axes, "share of pairs up to it")
    return svg(figure)


def attribute_bars(attributes: Mapping[str, Mapping[str, int]]) -> bytes:
    """Draws a bar chart for each attribute from the count of each value, and returns SVG."""
    figure = Figure(figsize=(9, 2.6), layout="constrained")
    widths = [len(counts) + 1 for counts in attributes.values()]
    panels = figure.subplots(1, len(attributes), width_ratios=widths)
    for axes, (name, counts) in zip(panels, attributes.items(), strict=True):
        axes.bar(list(counts), list(counts.values()), color=_BLUE)
        axes.set_title("objects in a scene" if name == "objects" else name, fontsize=10)
        axes.tick_params(axis="x", rotation=0 if name == "objects" else 90)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    return svg(figure)


def _label_iou_axes(axes: Axes, label: str) -> None:
    """Gives a plot over IoU its axis labels, range and legend. `label` is that of the y axis."""
    axes.set(xlabel="IoU (low is hard)", ylabel=label, xlim=(0, 1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, fontsize=9)


def svg(figure: Figure) -> bytes:
    """Returns a figure as SVG. The same figure always gives the same bytes."""
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "clevr-change"}):  # the same data, the same bytes
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
