"""`evaluate`: from predictions to scores with intervals, and the files that show them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from clevr_change import schemas
from clevr_change._version import __version__
from clevr_change.captions.claims import is_strict
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.evaluation import bootstrap, curves, formats, verdict_file
from clevr_change.evaluation.caveats import cider_notes, general_notes
from clevr_change.evaluation.choices import (
    ChoiceReader,
    Quiz,
    answered_ids,
    choice_notes,
    open_questions,
    quiz_of,
)
from clevr_change.evaluation.exported import asked_context
from clevr_change.evaluation.field_choice import NamedFields
from clevr_change.evaluation.measures import TITLE, TITLES, NotRun
from clevr_change.evaluation.metrics import TextMetrics, package
from clevr_change.evaluation.part_scores import with_part_scores
from clevr_change.evaluation.predictions import (
    GivenPredictions,
    OpenedModel,
    match_model,
    open_models,
    read_models,
    require_named_fields,
    shared_ids,
)
from clevr_change.evaluation.readers import AnswerReader, choose_reader
from clevr_change.evaluation.results import Evaluation
from clevr_change.evaluation.scoring import ModelStatistics, Scorer
from clevr_change.evaluation.subsets import subsets_of
from clevr_change.evaluation.summary import reading_warnings
from clevr_change.evaluation.truth import GroundTruth, ScoredPair
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.plumbing.terminal import Progress
from clevr_change.storage import atomic
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import digest

_SUFFIXES = {
    "markdown": (".md",),
    "latex": (".tex",),
    "html": (".html", ".htm"),
    "verdicts": (".jsonl",),
    "plot": (".svg", ".pdf", ".png"),
}


def evaluate_predictions(
    folder: PathLike | None,
    *predictions: GivenPredictions,
    references: PathLike | None = None,
    split: str | None = None,
    context: PathLike | None = None,
    partial: bool = False,
    reversed: GivenPredictions | Sequence[GivenPredictions] = (),
    attention: PathLike | Sequence[PathLike | None] = (),
    metrics: str | Sequence[str] | None = None,
    markdown: PathLike | None = None,
    latex: PathLike | None = None,
    html: PathLike | None = None,
    verdicts: PathLike | None = None,
    plot: PathLike | None = None,
    reading: str = "free",
    reader_endpoint: str | None = None,
    reader_model: str | None = None,
    reader_key_variable: str | None = None,
    choices: PathLike | None = None,
    id_field: str | None = None,
    caption_field: str | None = None,
    reference_id_field: str | None = None,
    reference_caption_field: str | None = None,
) -> Evaluation:
    """Scores the captions of one or more models, with 95% intervals and paired comparisons.

    The exact scores read each caption and check it against the scenes. The field's metrics (BLEU,
    METEOR, ROUGE-L, CIDEr, SPICE) compare it with the references, and need pycocoevalcap. One that
    cannot run here is listed in `not_run`, with the remedy.

    Args:
        folder: The dataset, or None to score against `references`.
        *predictions: One entry per model: a JSON, JSON Lines, CSV or Excel file, a folder with
            DUDA's `sc_results.json` and `nsc_results.json`, or a dict from pair id to caption. The
            results of lmms-eval, VLMEvalKit, LLaVA, C3-Bench and OpenAI's batch API are such files.
            Special tokens such as `<end>` are removed, and `notes` says so.
        references: A file of reference captions, in place of `folder`: COCO-style, in Karpathy's
            form, or in any form that predictions can have.
        split: The split to score, or `all`. The default is `test` for a dataset and for
            references in Karpathy's form, and `all` for other references.
        context: The name or file of a context. A right caption then tells only the changes
            that the context detects. Answers to an export are by default scored in its context.
        partial: Whether to score only the pairs that every model has a caption for. Otherwise
            a missing pair is an error.
        reversed: For each model, its predictions with before and after swapped. They add the
            reversibility scores.
        attention: For each model, a folder of attention maps for the pointing game, named like
            `000017_before.npy` and `000017_after.npy`, or `none`.
        metrics: Any of `bleu`, `meteor`, `rouge`, `cider` and `spice`, or `none`, as a list or
            joined by commas. The default is all. The exact scores are always given.
        markdown: A `.md` file to write the tables to.
        latex: A `.tex` file to write the tables to.
        html: A `.html` file to write a page to, with the tables, a chart and the worst failures.
        verdicts: A `.jsonl` file for each pair's verdict, with its claims as they were read.
        plot: For a sweep, a `.svg`, `.pdf` or `.png` file for the plot of accuracy by level.
        reading: `free` reads any English, and the JSON answer. `strict` reads only the sentences
            of the templates.
        reader_endpoint: The URL of an OpenAI-compatible API. Its model restates as JSON the
            captions that are left unread. It sees no picture, and decides nothing about what is
            true. Its replies are kept beside each file of predictions, in `NAME.restated.jsonl`.
        reader_model: That model's name at the endpoint.
        reader_key_variable: The environment variable that holds its API key. The default is
            `OPENAI_API_KEY`.
        choices: The `choices` export whose questions the predictions answer. Files that have the
            options beside each answer need none. Multiple choice gets no text metrics.
        id_field: The path of the field that holds the id, such as `meta.pair`, in each file of
            predictions that has it. It also serves for references of no known shape.
        caption_field: The same for the caption, such as `choices.0.text`.
        reference_id_field: The path of the field that holds the id in `references`.
        reference_caption_field: The same for the reference captions.

    Returns:
        An `Evaluation`, whose `models` hold each model's scores by subset and measure. They also
        have `curves` for a sweep, and `benchmark` for a named benchmark.

    Raises:
        UsageError: An argument or a file is wrong, or ids are unknown, repeated or missing.
        ClevrChangeError: The dataset is damaged, a file comes from a later release, or a
            metric's program stopped half-way.

    Example:
        >>> from clevr_change import Dataset, evaluate_predictions
        >>> captions = {pair.id: pair.captions[0] for pair in Dataset("data")}
        >>> result = evaluate_predictions("data", captions, split="all", metrics="none")
        >>> result.models[0].scores["all"]["all_right"].value
        1.0
    """
    wanted = _text_metrics(metrics)
    outputs = _output_paths(markdown=markdown, latex=latex, html=html, verdicts=verdicts, plot=plot)
    if "verdicts" in outputs:
        verdict_file.require_replaceable(outputs["verdicts"])
    if not predictions:
        raise UsageError("Name at least one file of predictions, after a dataset or --references.")
    named = NamedFields.of(id_field, caption_field)
    in_references = NamedFields.of(
        reference_id_field, reference_caption_field, "--reference-", spare=named
    )
    dataset = _dataset(folder, references, context, in_references)
    opened = open_models(predictions, named)
    questions = None if choices is None else open_questions(choices)
    if dataset is None:
        assert references is not None
        truth = _reference_truth(user_path(references), split, in_references, opened)
    else:
        truth = _dataset_truth(dataset, split, context, [*opened, *filter(None, [questions])])
    require_named_fields(named.without(truth.named - in_references.paths.keys()), opened)
    reader = choose_reader(
        truth.language, reading, reader_endpoint, reader_model, reader_key_variable
    )
    models = [match_model(model, truth) for model in opened]
    backward = read_models(_as_list(reversed), truth, reverse=True, named=named)
    maps = [None if path in (None, "none") else user_path(path) for path in _as_list(attention)]
    for option, entries in (("--reversed", backward), ("--attention", maps)):
        if entries and len(entries) != len(models):
            raise UsageError(f"Give {option} once for each of the {len(models)} models, in order.")
    if quiz := quiz_of(models, questions, truth):
        if backward or reader_endpoint or (wanted and metrics is not None):
            raise UsageError("Multiple choice takes no --reversed, --reader-endpoint or --metrics.")
        reader, wanted = ChoiceReader(truth.language, quiz), set()
        ids, total = answered_ids(models, quiz, truth, partial), quiz.size
    else:
        ids, total = shared_ids([*models, *backward], truth, partial), len(truth.ids)
    cases = list(truth.cases(ids))
    if "plot" in outputs and not any(map(curves.place_of, cases)):
        raise UsageError("--plot draws the change pairs of a sweep, and none is being scored.")

    scorer = Scorer(cases, truth.language, reader)
    all_statistics = [
        scorer.statistics(
            model,
            backward[k] if backward else None,
            maps[k] if maps else None,
            opened[k].files[0].path,
        )
        for k, model in enumerate(models)
    ]
    subsets = subsets_of(cases)
    not_run: dict[str, str] = {}
    said = {each.result.name: each.captions for each in all_statistics}
    with TextMetrics({case.id: case.references for case in cases}, said) as text:
        for statistics in all_statistics:
            measures, reasons = text.measures(statistics.captions, wanted - not_run.keys())
            statistics.measures.update(measures)
            not_run |= reasons
        names = [name for name in TITLE if name not in not_run]
        try:
            _add_scores(cases, subsets, all_statistics, names)
        except NotRun as cause:
            raise ClevrChangeError(str(cause)) from None
    results, on_parts = with_part_scores(truth, cases, all_statistics, None if quiz else reader)
    pointing = any("pointing" in model.measures for model in all_statistics)
    on_reading = choice_notes(results) if quiz else reading_warnings(results, is_strict(reading))
    on_files = [*truth.notes, *(note for model in (*models, *backward) for note in model.notes)]
    computed = wanted - not_run.keys()
    on_text = [*text.notes(), *cider_notes(results[0], subsets)] if computed else []
    general = general_notes(truth, cases, total, pointing)
    evaluation = Evaluation(
        signature=_signature(truth, cases, total, text if computed else None, reader, quiz),
        subsets={name: _subset_summary(cases, members) for name, members in subsets.items()},
        models=results,
        not_run=not_run | scorer.not_run,
        notes=(*on_reading, *on_parts, *on_files, *on_text, *general),
    )
    if path := outputs.pop("verdicts", None):
        atomic.write_bytes(path, verdict_file.verdict_lines(cases, all_statistics))
    if path := outputs.pop("plot", None):
        from clevr_change.evaluation.plots import curve_plot

        atomic.write_bytes(path, curve_plot(results, path.suffix[1:].lower()))
    for file_format, path in outputs.items():
        if file_format == "html":
            from clevr_change.evaluation.page import page_text

            content = page_text(evaluation, truth)
        else:
            content = getattr(formats, file_format)(evaluation)
        atomic.write_bytes(path, content.encode(errors="replace"))
    return evaluation


def _as_list(given: Any) -> list[Any]:
    """Returns an argument that is None, one path or dict, or a sequence of them, as a list."""
    if given is None:
        return []
    return [given] if isinstance(given, str | os.PathLike | Mapping) else list(given)


def _text_metrics(metrics: str | Sequence[str] | None) -> set[str]:
    """Returns the names of the text measures that the `metrics` argument asks for; all for None."""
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


def _output_paths(**given: PathLike | None) -> dict[str, Path]:
    """Returns the path of each requested output by format, after checking its suffix.

    The suffix keeps a slip on the command line from overwriting predictions.
    """
    paths = {option: user_path(path) for option, path in given.items() if path is not None}
    for option, path in paths.items():
        suffixes = _SUFFIXES[option]
        if path.suffix.lower() not in suffixes or path.is_dir():
            raise UsageError(f"--{option}: {path} has to be the name of a {suffixes[0]} file.")
    return paths


def _dataset(
    folder: PathLike | None,
    references: PathLike | None,
    context: PathLike | None,
    in_references: NamedFields,
) -> Folder | None:
    """Returns the dataset, or None for references, and refuses arguments that do not go with it."""
    if folder is not None and references is None:
        if role := next(iter(in_references.paths), None):
            raise UsageError(f"{in_references.option(role)} needs --references, not a dataset.")
        return Folder.existing(folder)
    if folder is not None or references is None:
        raise UsageError("Give either a dataset folder or --references.")
    if context is not None:
        raise UsageError("--context needs a dataset folder, not --references.")
    return None


def _reference_truth(
    path: Path, split: str | None, named: NamedFields, answers: Sequence[OpenedModel]
) -> GroundTruth:
    """Loads the references, and refuses to take a model's own `answers` for them."""
    truth = GroundTruth.of_references(path, split, named)
    if "caption" in truth.named and "caption" not in named.paths:
        texts = {text for each in truth.references.values() for text in each}
        for entries in (model.entries() for model in answers):
            if all("caption" in entry.named and entry.caption in texts for entry in entries):
                raise UsageError(
                    f"--caption-field gives the same captions in {path} as in the predictions. "
                    f"Name the field with the references as {named.option('caption')}."
                )
    return truth


def _dataset_truth(
    dataset: Folder, split: str | None, context: PathLike | None, answers: Sequence[OpenedModel]
) -> GroundTruth:
    """Loads the dataset. Its context is by default that of the `answers`."""
    if context is None:
        context = asked_context((entry for model in answers for entry in model.entries()), dataset)
    return GroundTruth.of_dataset(dataset, split, context)


def _add_scores(
    cases: Sequence[ScoredPair],
    subsets: Mapping[str, list[int]],
    all_statistics: Sequence[ModelStatistics],
    names: Sequence[str],
) -> None:
    """Fills in each model's result with the measures in `names` on each subset, with intervals.

    Every model but the first also gets its paired differences from the first.
    """
    results = tuple(model.result for model in all_statistics)
    with Progress("Scoring", len(subsets), "subsets") as progress:
        for subset, members in subsets.items():
            resampler = bootstrap.Resampler(cases, members)
            is_one_sample = len({cases[k].sample for k in members}) == 1
            for result in results:
                result.scores[subset] = {}
            for name in names:
                measures = (statistics.measures.get(name) for statistics in all_statistics)
                drawn = [resampler.scores(measure) if measure else None for measure in measures]
                for k, values in enumerate(drawn):
                    if values is not None:
                        results[k].scores[subset][name] = bootstrap.interval(values)
                    if k and values is not None and drawn[0] is not None:
                        gap = bootstrap.difference(values, drawn[0])
                        gap = replace(gap, p=1.0) if is_one_sample else gap
                        results[k].differences.setdefault(subset, {})[name] = gap
            progress.advance()


def _subset_summary(cases: Sequence[ScoredPair], members: Sequence[int]) -> Json:
    """Returns the number of pairs at the positions `members`, and their IoU range, if known."""
    ious = [iou for k in members if (iou := cases[k].iou) is not None]
    known = len(ious) == len(members)
    return {"pairs": len(members), "iou": [min(ious), max(ious)] if known else None}


def _signature(
    truth: GroundTruth,
    cases: Sequence[ScoredPair],
    total: int,
    text_metrics: TextMetrics | None,
    reader: AnswerReader,
    quiz: Quiz | None,
) -> str:
    """Returns the line that identifies the references, split, reader and versions of a score."""
    parts = {
        "references": digest([(case.id, case.type, case.references) for case in cases])[:10],
        "split": truth.split,
        "pairs": f"{len(cases)}/{total}",
        "templates": digest(truth.language.templates.data)[:10],
        "reader": reader.name,
        "bootstrap": str(bootstrap.RESAMPLES),
        "clevr-change": __version__,
    }
    if truth.benchmark:
        parts = {"benchmark": truth.benchmark} | parts
    if context := truth.language.context:
        parts["context"] = f"{context.name}-{digest(context.data)[:10]}"
    if quiz:
        parts["options"] = digest([quiz.options[case.id] for case in cases])[:10]
    if text_metrics is not None:
        parts["pycocoevalcap"] = package.version()
        if text_metrics.by_character:
            parts["tokens"] = "characters"
    return "|".join(f"{key}:{value}" for key, value in parts.items())
