"""Each model's captions, by the ids of the pairs that are scored."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clevr_change.errors import UsageError
from clevr_change.evaluation.caption_files import read_info, read_rows, rows_of
from clevr_change.evaluation.ids import some
from clevr_change.evaluation.truth import GroundTruth
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.plumbing.terminal import notice, printable
from clevr_change.storage.manifest import digest

Given = PathLike | Mapping[Any, str]

_HALVES = ("sc_results", "nsc_results")
"""DUDA and its successors write changes and distractors apart."""


@dataclass(frozen=True)
class Predictions:
    name: str
    source: str
    captions: dict[str, str]


def read_models(
    given: Sequence[Given], truth: GroundTruth, reverse: bool = False
) -> list[Predictions]:
    models = _grouped(given)
    for path in (path for model in models if isinstance(model, list) for path in model):
        _require_fit(path, truth, reverse)
    return [_read(name, model, truth) for name, model in zip(_names(models), models, strict=True)]


def _require_fit(path: Path, truth: GroundTruth, reverse: bool) -> None:
    """Captions for the other order, or another context, would score low with no sign of why."""
    info = read_info(path) if path.is_file() else {}  # a pipe can be read only once
    if info.get("reversed") is (not reverse):
        order, place = ("their own", "not") if reverse else ("reversed", "only")
        raise UsageError(f"{path} is for pairs in {order} order. It goes {place} with --reversed.")
    if "criteria" not in info or not (context := truth.stated_context):
        return
    if (asked := info.get("context")) is None:
        raise UsageError(f"{path} answers a list in C3-Bench's form, whose ids mean other pairs.")
    if info["criteria"] != digest(context.data):
        scored = "another of that name" if asked == context.name else repr(context.name)
        notice(f"Warning: {path} answers the context {asked!r}, but is scored in {scored}.")


def _grouped(given: Sequence[Given]) -> list[list[Path] | Mapping[Any, str]]:
    """The files of each model."""
    models: list[list[Path] | Mapping[Any, str]] = []
    halves: dict[Path, list[Path]] = {}
    for item in given:
        if isinstance(item, Mapping):
            models.append(item)
            continue
        if not isinstance(item, str | os.PathLike):
            raise UsageError(
                f"Predictions are a file or a dict from id to caption, not {type(item).__name__}."
            )
        paths = [path := user_path(item)]
        if path.is_dir() and not (paths := sorted(filter(_is_half, path.iterdir()))):
            raise UsageError(f"{path} is a folder with no sc_results.json or nsc_results.json.")
        for path in paths:
            if not _is_half(path):
                models.append([path])
            elif (home := path.absolute().parent) in halves:
                halves[home].append(path)
            else:
                models.append(halves.setdefault(home, [path]))
    return models


def _is_half(path: Path) -> bool:
    return path.stem.lower() in _HALVES


def _names(models: Sequence[list[Path] | Mapping[Any, str]]) -> list[str]:
    """As short as tells the models apart."""
    paths = [
        Path("predictions")
        if isinstance(model, Mapping)
        else (
            model[0].absolute().parent
            if _is_half(model[0])
            else model[0].absolute().with_suffix("")
        )
        for model in models
    ]
    for depth in range(1, 5):
        if len(set(names := ["/".join(path.parts[-depth:]) for path in paths])) == len(paths):
            break
    else:
        names = [f"{path.name} {number}" for number, path in enumerate(paths, start=1)]
    return list(map(printable, names))


def _read(name: str, model: list[Path] | Mapping[Any, str], truth: GroundTruth) -> Predictions:
    if isinstance(model, Mapping):
        source, files = name, [(rows_of(model, name), False)]
    else:
        source = " and ".join(map(str, model))
        files = [(read_rows(path), path.stem.lower() == _HALVES[1]) for path in model]
    captions: dict[str, str] = {}
    faults: dict[str, list[str]] = {}
    for rows, distractors in files:
        for row in rows:
            if (pair := truth.register.find(row.id, distractors)) is None:
                faults.setdefault("unknown", []).append(row.id)
            elif pair in truth.elsewhere:
                fault = f"not in {truth.split} but in {truth.elsewhere[pair]} (see --split)"
                faults.setdefault(fault, []).append(row.id)
            elif pair in captions:
                faults.setdefault("given more than once", []).append(row.id)
            else:
                captions[pair] = row.caption
    if faults:
        lines = [f"\n  {len(ids):,} {fault}: {some(ids)}" for fault, ids in faults.items()]
        raise UsageError(f"{source} has ids that cannot be scored:{''.join(lines)}")
    return Predictions(name, source, captions)


def shared_ids(models: Sequence[Predictions], truth: GroundTruth, partial: bool) -> list[str]:
    """The pairs to score. All models get the same ones, or they could not be compared."""
    for model in models:
        if not partial and (missing := [k for k in truth.ids if k not in model.captions]):
            raise UsageError(
                f"{model.source} has no caption for {len(missing):,} of the {len(truth.ids):,} "
                f"pairs: {some(missing)}. Add --partial to score the others alone."
            )
    if not (ids := [k for k in truth.ids if all(k in model.captions for model in models)]):
        raise UsageError("The predictions have no pair in common.")
    return ids
