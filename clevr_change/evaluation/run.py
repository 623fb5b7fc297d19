"""`evaluate`: from predictions to scores with intervals, and the files that show them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from clevr_change import schemas
from clevr_change._version import __version__
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.evaluation import bootstrap, formats
from clevr_change.evaluation.measures import TITLE, TITLES, NotRun
from clevr_change.evaluation.metrics import TextMetrics, package
from clevr_change.evaluation.predictions import Given, read_models, shared_ids
from clevr_change.evaluation.results import Difference, Evaluation, ModelResult, Score
from clevr_change.evaluation.scoring import ModelStatistics, Scorer
from clevr_change.evaluation.subsets import subsets_of
from clevr_change.evaluation.truth import GroundTruth, ScoredPair
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.plumbing.terminal import Progress
from clevr_change.reader.pair import picture_size
from clevr_change.storage import atomic
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import digest

_SUFFIXES = {"markdown": (".md",), "latex": (".tex",), "html": (".html", ".htm")}


def evaluate_predictions(
    folder: PathLike | None,
    *predictions: Given,
    references: PathLike | None = None,
    split: str | None = None,
    context: PathLike | None = None,
    partial: bool = False,
    reversed: Given | Sequence[Given] = (),
    attention: PathLike | Sequence[PathLike | None] = (),
    metrics: str | Sequence[str] | None = None,
    markdown: PathLike | None = None,
    latex: PathLike | None = None,
    html: PathLike | None = None,
) -> Evaluation:
    """Scores each model's predictions, a file or a dict from id to caption, on `split` (test).

    With `folder` None they are scored against the COCO-style file `references`. `reversed` and
    `attention` take one entry for each model; one with no maps has `none`. `metrics` picks
    among the field's metrics, or is `none`; the exact scores are always given. In a `context`, the
    right answer tells only the changes that it detects.
    """
    wanted = _text_metrics(metrics)
    outputs = _outputs(markdown=markdown, latex=latex, html=html)
    if not predictions:
        raise UsageError("Name at least one file of predictions.")
    truth = _truth(folder, references, split, context)
    models = read_models(predictions, truth)
    backward = read_models(_listed(reversed), truth, reverse=True)
    maps = [None if path in (None, "none") else user_path(path) for path in _listed(attention)]
    for option, entries in (("--reversed", backward), ("--attention", maps)):
        if entries and len(entries) != len(models):
            raise UsageError(f"Give {option} once for each of the {len(models)} models, in order.")
    cases = list(truth.cases(shared_ids([*models, *backward], truth, partial)))

    scorer = Scorer(cases, truth.language)
    all_statistics = [
        scorer.statistics(model, backward[k] if backward else None, maps[k] if maps else None)
        for k, model in enumerate(models)
    ]
    subsets = subsets_of(cases)
    not_run: dict[str, str] = {}
    with TextMetrics({case.id: case.references for case in cases}) as text:
        for statistics in all_statistics:
            measures, reasons = text.measures(statistics.captions, wanted - not_run.keys())
            statistics.measures |= measures
            not_run |= reasons
        try:
            results = _resampled(cases, subsets, all_statistics, set(not_run))
        except NotRun as cause:
            raise ClevrChangeError(str(cause)) from None
    evaluation = Evaluation(
        signature=_signature(truth, cases, wanted - not_run.keys()),
        subsets={name: _summary(cases, members) for name, members in subsets.items()},
        models=results,
        not_run=not_run | scorer.not_run,
        notes=_notes(
            truth, cases, any("pointing" in statistics.measures for statistics in all_statistics)
        ),
    )
    for kind, path in outputs.items():
        if kind == "html":
            from clevr_change.evaluation.page import page_text

            content = page_text(evaluation, truth)
        else:
            content = getattr(formats, kind)(evaluation)
        atomic.write_bytes(path, content.encode(errors="replace"))
    return evaluation


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return [given] if isinstance(given, str | os.PathLike | Mapping) else list(given)


def _text_metrics(metrics: str | Sequence[str] | None) -> set[str]:
    if metrics is None:
        return set(TITLES["text"])
    groups = {name: {name} for name in TITLES["text"]} | {"none": set(), "rouge": {"rouge_l"}}
    groups["bleu"] = {name for name in groups if name.startswith("bleu")}
    wanted: set[str] = set()
    for given in metrics.replace(",", " ").split() if isinstance(metrics, str) else metrics:
        if (name := str(given).strip().lower().replace("-", "_")) not in groups:
            raise UsageError(f"--metrics: {schemas.unknown('metric', name, groups)}")
        wanted |= groups[name]
    return wanted


def _outputs(**given: PathLike | None) -> dict[str, Path]:
    """The suffix keeps a slip on the command line from overwriting predictions."""
    paths = {kind: user_path(path) for kind, path in given.items() if path is not None}
    for kind, path in paths.items():
        if path.suffix.lower() not in _SUFFIXES[kind] or path.is_dir():
            raise UsageError(f"--{kind}: {path} has to be the name of a {_SUFFIXES[kind][0]} file.")
    return paths


def _truth(
    folder: PathLike | None,
    references: PathLike | None,
    split: str | None,
    context: PathLike | None,
) -> GroundTruth:
    if folder is not None and references is None:
        return GroundTruth.of_dataset(Folder.existing(folder), split, context)
    if folder is not None or references is None:
        raise UsageError("Give either a dataset folder or --references.")
    if context is not None:
        raise UsageError("--context needs a dataset folder, not --references.")
    if split is not None:
        raise UsageError("--references has no splits. Use --partial to score a part of it.")
    return GroundTruth.of_references(user_path(references))


def _resampled(
    cases: Sequence[ScoredPair],
    subsets: Mapping[str, list[int]],
    all_statistics: Sequence[ModelStatistics],
    skipped: set[str],
) -> tuple[ModelResult, ...]:
    scores: list[dict[str, dict[str, Score]]] = [
        {name: {} for name in subsets} for _ in all_statistics
    ]
    differences: list[dict[str, dict[str, Difference]]] = [{} for _ in all_statistics]
    with Progress("Scoring", len(subsets), "subsets") as progress:
        for subset, members in subsets.items():
            resampler = bootstrap.Resampler(cases, members)
            for name in (name for name in TITLE if name not in skipped):
                measures = (statistics.measures.get(name) for statistics in all_statistics)
                drawn = [resampler.scores(measure) if measure else None for measure in measures]
                for k, values in enumerate(drawn):
                    if values is not None:
                        scores[k][subset][name] = bootstrap.interval(values)
                    if k and values is not None and drawn[0] is not None:
                        gap = bootstrap.difference(values, drawn[0])
                        differences[k].setdefault(subset, {})[name] = gap
            progress.advance()
    return tuple(
        ModelResult(
            name=statistics.name,
            scores=scores[k],
            differences=differences[k],
            confusion=statistics.confusion,
            reasons=statistics.reasons,
            failures=statistics.failures,
        )
        for k, statistics in enumerate(all_statistics)
    )


def _summary(cases: Sequence[ScoredPair], members: Sequence[int]) -> Json:
    ious = [iou for k in members if (iou := cases[k].iou) is not None]
    known = len(ious) == len(members)
    return {"pairs": len(members), "iou": [min(ious), max(ious)] if known else None}


def _signature(truth: GroundTruth, cases: Sequence[ScoredPair], text_metrics: set[str]) -> str:
    parts = {
        "references": digest([(case.id, case.type, case.references) for case in cases])[:10],
        "split": truth.split,
        "pairs": f"{len(cases)}/{len(truth.ids)}",
        "templates": digest(truth.language.templates.data)[:10],
        "bootstrap": str(bootstrap.RESAMPLES),
        "clevr-change": __version__,
    }
    if context := truth.language.context:
        parts["context"] = f"{context.name}-{digest(context.data)[:10]}"
    if text_metrics:
        parts["pycocoevalcap"] = package.version()
    return "|".join(f"{key}:{value}" for key, value in parts.items())


def _notes(truth: GroundTruth, cases: Sequence[ScoredPair], pointing: bool) -> tuple[str, ...]:
    notes = []
    if len(cases) < len(truth.ids):
        notes.append(f"Partial: {len(cases):,} of the {len(truth.ids):,} pairs were scored.")
    if context := truth.language.context:
        notes.append(
            f"In the context {context.name!r}, distractors are all pairs with nothing to tell. "
            "Whether an ignored change is told is counted only where the caption can be read."
        )
    if cases[0].pair and any(case.iou is None for case in cases):
        notes.append("Pairs with no IoU, such as the release's distractors, have no quartiles.")
    if pointing and (pair := cases[0].pair):
        width, height = picture_size(pair)
        notes.append(
            f"Pointing is at the pictures' true size, {width}x{height}. DUDA's scripts assume 360 "
            "rows for pictures of 320, so their figures differ."
        )
    if (samples := len({case.sample for case in cases})) < bootstrap.FEW:
        notes.append(f"With so few samples ({samples}), intervals and p-values are too confident.")
    return tuple(notes)
