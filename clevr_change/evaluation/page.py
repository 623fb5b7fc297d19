"""An evaluation as one HTML file."""

import base64
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from clevr_change.errors import ClevrChangeError
from clevr_change.evaluation import tables
from clevr_change.evaluation.measures import TITLE
from clevr_change.evaluation.plots import curve_csv, curve_plot
from clevr_change.evaluation.results import Evaluation
from clevr_change.evaluation.subsets import GROUPS, QUARTILES, quartile_name
from clevr_change.evaluation.summary import opening_tables
from clevr_change.evaluation.truth import GroundTruth
from clevr_change.reader.pair import Pair, changed_boxes
from clevr_change.reader.source import LabelSource
from clevr_change.report.charts import svg
from clevr_change.report.templating import render_page
from clevr_change.report.thumbnails import Picture, data_uri, photo, sketch

_CURVES = {"changes": ("cider", "pointing", "all_right"), "distractors": ("cider", "all_right")}


def page_text(evaluation: Evaluation, truth: GroundTruth) -> str:
    """Returns a self-contained HTML page with an evaluation's tables, chart and worst failures."""
    failed = {failure.id for model in evaluation.models for failure in model.failures}
    return render_page(
        Path(__file__).with_name("evaluation.html"),
        name=truth.name,
        split=truth.split,
        evaluation=evaluation,
        opening=opening_tables(evaluation),
        sweep=_sweep_files(evaluation),
        warnings=tables.warnings(evaluation),
        overview=tables.overview(evaluation),
        breakdowns=[list(tables.breakdowns(evaluation, model)) for model in evaluation.models],
        remarks=tables.remarks(evaluation),
        curves=_quartile_chart(evaluation),
        pictures={name: _pictures(truth.source, truth.pairs.get(name)) for name in failed},
    )


def _sweep_files(evaluation: Evaluation) -> dict[str, str] | None:
    """Returns a sweep's plot under `svg` and its numbers under `csv`, as data URIs, or None."""
    if not evaluation.models[0].curves:
        return None
    numbers = base64.b64encode(curve_csv(evaluation.models)).decode()
    plot = data_uri(curve_plot(evaluation.models), "svg+xml")
    return {"svg": plot, "csv": f"data:text/csv;base64,{numbers}"}


def _quartile_chart(evaluation: Evaluation) -> str | None:
    """Returns a chart of scores by IoU quartile (the paper's Figure 5) as an SVG data URI.

    Returns None if no model has scores for all quartiles.
    """
    panels = []
    for group in GROUPS:
        subsets = [quartile_name(group, number + 1) for number in range(QUARTILES)]
        for name in _CURVES[group]:
            if name == "all_right" and name in evaluation.not_run:
                name = "type_right"
            curves = {
                number: [model.scores[subset][name] for subset in subsets]
                for number, model in enumerate(evaluation.models)
                if all(name in model.scores.get(subset, ()) for subset in subsets)
            }
            if curves:
                panels.append((group, subsets, name, curves))
    if not panels:
        return None
    figure = Figure(figsize=(12, 3.4), layout="constrained")
    all_axes = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (group, subsets, name, curves) in zip(all_axes, panels, strict=True):
        steps = range(QUARTILES)
        for number, scores in curves.items():
            axes.plot(steps, [100 * score.value for score in scores], "o-", color=f"C{number}")
            low, high = [100 * s.low for s in scores], [100 * s.high for s in scores]
            axes.fill_between(steps, low, high, color=f"C{number}", alpha=0.15, lw=0)
        ranges = ["{:.2f}-\n{:.2f}".format(*evaluation.subsets[s]["iou"]) for s in subsets]
        axes.set_xticks(steps, ranges, fontsize=8)
        axes.set_title(f"{TITLE[name]}, {group}", fontsize=10)
        axes.set_xlabel("IoU (low is hard)", fontsize=9)
        axes.spines[["top", "right"]].set_visible(False)
    lines = [Line2D([], [], marker="o", color=f"C{k}") for k in range(len(evaluation.models))]
    legend = figure.legend(lines, ["-"] * len(lines), loc="outside upper center", ncols=4)
    for label, model in zip(legend.get_texts(), evaluation.models, strict=True):
        label.set(text=model.name, parse_math=False)
    return data_uri(svg(figure), "svg+xml")


def _pictures(source: LabelSource | None, pair: Pair | None) -> list[Picture]:
    """Returns thumbnails of a pair's before and after pictures, with their boxes.

    A pair that is not rendered yet gets sketches, and one without a record an empty list.
    """
    if not (source and pair):
        return []
    pictures = []
    for view in (pair.before, pair.after):
        try:
            pixels = view.image
            size = pixels.shape[1], pixels.shape[0]
        except ClevrChangeError:
            if not (manifest := source.manifest) or not (record := source.record(pair.sample)):
                return []
            size = manifest.settings.width, manifest.settings.height
            pixels, _ = sketch(record.views[view.name].scene, manifest.settings)
        pictures.append(Picture(view.name, size, photo(pixels), None, changed_boxes(view)))
    return pictures
