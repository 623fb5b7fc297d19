"""Each model's captions, by the ids of the pairs that are scored."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clevr_change.errors import UsageError
from clevr_change.evaluation.caption_files import CaptionFile, rows_of
from clevr_change.evaluation.ids import list_first_few
from clevr_change.evaluation.truth import GroundTruth
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.plumbing.terminal import notice, printable
from clevr_change.storage.manifest import digest

GivenPredictions = PathLike | Mapping[Any, str]
"""Predictions as a user gives them: a file, a folder, or a dict from id to caption."""
_ModelSource = list[Path] | Mapping[Any, str]
"""One model's predictions: its files, or its dict."""

_DUDA_FILES = ("sc_results", "nsc_results")
"""The two files in which DUDA and its successors write changes and distractors."""


@dataclass(frozen=True)
class Predictions:
    """One model's captions by pair id, with its `name` for tables and its `source` for errors."""

    name: str
    source: str
    captions: dict[str, str]


def read_models(
    given: Sequence[GivenPredictions], truth: GroundTruth, reverse: bool = False
) -> list[Predictions]:
    """Reads each model's predictions, and matches their ids to the pairs of `truth`.

    `reverse` says that they are meant for pairs with before and after swapped.
    """
    models = _group_by_model(given)
    named = zip(_model_names(models), models, strict=True)
    return [_read_model(name, model, truth, reverse) for name, model in named]


def _require_same_task(
    path: Path, info: Mapping[str, Any], truth: GroundTruth, reverse: bool
) -> None:
    """Raises UsageError if a file's `info` shows the other picture order, or other pairs.

    Another context gets a warning. Such captions would score low with no sign of why.
    """
    if info.get("reversed") is (not reverse):
        order, usage = ("their own", "not") if reverse else ("reversed", "only")
        raise UsageError(f"{path} is for pairs in {order} order. It goes {usage} with --reversed.")
    if "criteria" not in info or not (context := truth.stated_context):
        return
    if (asked := info.get("context")) is None:
        raise UsageError(f"{path} answers a list in C3-Bench's form, whose ids mean other pairs.")
    if info["criteria"] != digest(context.data):
        scored = "another of that name" if asked == context.name else repr(context.name)
        notice(f"Warning: {path} answers the context {asked!r}, but is scored in {scored}.")


def _group_by_model(given: Sequence[GivenPredictions]) -> list[_ModelSource]:
    """Returns one entry per model: its dict, its file, or DUDA's two files from one folder."""
    models: list[_ModelSource] = []
    duda_files: dict[Path, list[Path]] = {}
    for item in given:
        if isinstance(item, Mapping):
            models.append(item)
            continue
        if not isinstance(item, str | os.PathLike):
            found = type(item).__name__
            raise UsageError(f"Predictions are a file or a dict from id to caption, not {found}.")
        paths = [path := user_path(item)]
        if path.is_dir() and not (paths := sorted(filter(_is_duda_file, path.iterdir()))):
            raise UsageError(f"{path} is a folder with no sc_results.json or nsc_results.json.")
        for path in paths:
            if not _is_duda_file(path):
                models.append([path])
            elif (folder := path.absolute().parent) in duda_files:
                duda_files[folder].append(path)
            else:
                models.append(duda_files.setdefault(folder, [path]))
    return models


def _is_duda_file(path: Path) -> bool:
    """Tells whether the file is named `sc_results` or `nsc_results`, as DUDA's are."""
    return path.stem.lower() in _DUDA_FILES


def _naming_path(model: _ModelSource) -> Path:
    """Returns the path whose last parts name a model: its file without suffix, or its folder."""
    if isinstance(model, Mapping):
        return Path("predictions")
    path = model[0].absolute()
    return path.parent if _is_duda_file(path) else path.with_suffix("")


def _model_names(models: Sequence[_ModelSource]) -> list[str]:
    """Returns a name for each model, from as few parts of its path as tell the models apart."""
    paths = [_naming_path(model) for model in models]
    for depth in range(1, 5):
        if len(set(names := ["/".join(path.parts[-depth:]) for path in paths])) == len(paths):
            break
    else:
        names = [f"{path.name} {number}" for number, path in enumerate(paths, start=1)]
    return list(map(printable, names))


def _read_model(name: str, model: _ModelSource, truth: GroundTruth, reverse: bool) -> Predictions:
    """Reads one model's captions. Raises UsageError for unknown, repeated or other splits' ids."""
    if isinstance(model, Mapping):
        source, files = name, [(rows_of(model, name), False)]
    else:
        source, files = " and ".join(map(str, model)), []
        for path in model:
            file = CaptionFile(path)
            _require_same_task(path, file.info, truth, reverse)
            files.append((file.rows(), path.stem.lower() == _DUDA_FILES[1]))
    captions: dict[str, str] = {}
    faults: dict[str, list[str]] = {}
    for rows, distractors in files:
        for row in rows:
            if (pair_id := truth.id_lookup.find(row.id, distractors)) is None:
                faults.setdefault("unknown", []).append(row.id)
            elif pair_id in truth.elsewhere:
                fault = f"not in {truth.split} but in {truth.elsewhere[pair_id]} (see --split)"
                faults.setdefault(fault, []).append(row.id)
            elif pair_id in captions:
                faults.setdefault("given more than once", []).append(row.id)
            else:
                captions[pair_id] = row.caption
    if faults:
        lines = [
            f"\n  {len(ids):,} {fault}: {list_first_few(ids)}" for fault, ids in faults.items()
        ]
        raise UsageError(f"{source} has ids that cannot be scored:{''.join(lines)}")
    return Predictions(name, source, captions)


def shared_ids(models: Sequence[Predictions], truth: GroundTruth, partial: bool) -> list[str]:
    """Returns the ids of the pairs to score, which are the same for all models.

    Without `partial`, a model that lacks a pair is a UsageError. With it, that pair is left out.
    """
    for model in models:
        if not partial and (missing := [k for k in truth.ids if k not in model.captions]):
            raise UsageError(
                f"{model.source} has no caption for {len(missing):,} of the {len(truth.ids):,} "
                f"pairs: {list_first_few(missing)}. Add --partial to score the others alone."
            )
    if not (ids := [k for k in truth.ids if all(k in model.captions for model in models)]):
        raise UsageError("The predictions have no pair in common.")
    return ids
