"""The pairs to ask about, from one of our datasets or from C3-Bench's data."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from clevr_change.captions.contexts import Criteria
from clevr_change.errors import UsageError
from clevr_change.evaluation.truth import ALL, GroundTruth, default_language
from clevr_change.llm import c3
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.reader.pair import Pair
from clevr_change.reader.source import LabelSource
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import digest
from clevr_change.storage.photos import read_photo

MAX_SIDE = 512


@dataclass(frozen=True)
class Question:
    id: str
    groups: tuple[str, ...]
    """The rows of a report that it counts in."""
    criteria: Criteria | str
    paths: tuple[Path, Path]
    pictures: Callable[[], Sequence[Image.Image]]

    def pngs(self) -> list[bytes]:
        """Before and after, scaled down to fit `MAX_SIDE`."""
        files = []
        for picture in self.pictures():
            picture.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
            picture.save(buffer := io.BytesIO(), "PNG", icc_profile=None)
            files.append(buffer.getvalue())
        return files


@dataclass(frozen=True)
class Questions:
    truth: GroundTruth
    by_id: dict[str, Question]
    context: str | None
    """None for C3-Bench's data."""
    criteria: str
    """A hash, since a file can be edited under its name."""


def read_questions(
    source: PathLike, split: str | None, context: PathLike | None, criteria: PathLike | None
) -> Questions:
    if not (path := user_path(source)).is_file():
        folder = Folder.existing(source)
        if criteria is not None:
            raise UsageError("--criteria goes with C3-Bench's data. A dataset takes --context.")
        return _ours(GroundTruth.of_dataset(folder, split, context))
    if criteria is None or split is not None or context is not None:
        raise UsageError(
            f"{path} is a file, so it is read as C3-Bench's data. That takes --criteria FILE, "
            "and no --split or --context."
        )
    rows = c3.read_pairs(path, user_path(criteria))
    by_id = {
        name: Question(
            name,
            (row.domain, f"{row.domain} / {row.topic}"),
            row.criteria,
            row.paths,
            partial(_photos, row.paths),
        )
        for name, row in rows.items()
    }
    references = {name: row.captions for name, row in rows.items()}
    truth = GroundTruth(path.name, ALL, list(rows), default_language(), references=references)
    return Questions(truth, by_id, None, digest([row.criteria for row in rows.values()]))


def _ours(truth: GroundTruth) -> Questions:
    context = truth.stated_context
    assert context
    assert truth.source
    by_id = {
        name: Question(
            name,
            (pair.type,),
            context.criteria,
            (pair.before.path, pair.after.path),
            partial(_renders, truth.source, pair),
        )
        for name, pair in truth.pairs.items()
    }
    return Questions(truth, by_id, context.name, digest(context.data))


def _renders(source: LabelSource, pair: Pair) -> list[Image.Image]:
    """Checked against the record, and not kept: a whole split would not fit in memory."""
    pixels = (
        source.pixels(pair.sample, view.name, view.path) for view in (pair.before, pair.after)
    )
    return [Image.fromarray(np.asarray(each)).convert("RGB") for each in pixels]


def _photos(paths: Sequence[Path]) -> list[Image.Image]:
    return [read_photo(path) for path in paths]
