"""`export`: writes a format into a folder that appears whole."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from clevr_change import schemas
from clevr_change.errors import UsageError
from clevr_change.exports import c3, chat, clevr, coco, duda, parquet, webdataset
from clevr_change.exports.job import ExportJob
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.storage import atomic, listings, locks
from clevr_change.storage.contexts import find_context
from clevr_change.storage.folder import Folder

FORMATS: dict[str, Callable[[ExportJob, Path], None]] = {
    "duda": duda.write,
    "parquet": parquet.write,
    "webdataset": webdataset.write,
    "coco": coco.write,
    "chat": chat.write,
    "clevr": clevr.write,
    "c3": c3.write,
}
_TAKE_A_CONTEXT = ("chat", "c3")


def export_dataset(
    folder: PathLike, format: str, *, to: PathLike | None = None, context: PathLike | None = None
) -> Path:
    """Writes a finished dataset in another format, and returns the folder that holds it.

    That is `to`, by default `exports/FORMAT` in the dataset. `duda` adds to the dataset itself.
    `chat` and `c3` take a `context`, and then go to `exports/FORMAT-CONTEXT`.
    """
    name = str(format).strip().lower()
    if name not in FORMATS:
        raise UsageError(f"--format: {schemas.unknown('format', name, FORMATS)}")
    dataset = Folder.existing(folder)
    if context is not None and name not in _TAKE_A_CONTEXT:
        raise UsageError(f"--context works with the formats {' and '.join(_TAKE_A_CONTEXT)}.")
    if name == "duda":
        if to is not None:
            raise UsageError("--format duda adds its files to the dataset folder. Leave --to out.")
        with locks.exclusive(dataset), atomic.transaction(dataset.root, dataset.work) as draft:
            duda.write(ExportJob(dataset), draft)
        return dataset.root

    context_name = None if context is None else find_context(dataset, context).name
    usual = listings.usual_place(dataset, name, context_name)
    target = usual if to is None else user_path(to)
    place = target.resolve()
    own = [series.folder for series in (dataset.records, *dataset.picture_series())]
    own.append(dataset.exported_to)
    if any(place.is_relative_to(path.resolve()) for path in own):
        raise UsageError(f"--to: {target} is among the dataset's own files. Name another folder.")
    _require_replaceable(place, name)
    with locks.reading(dataset, f"export-{usual.name}"):
        _write(ExportJob(dataset, context), name, place)
        if to is not None:
            listings.remember(dataset, place)
    return target


def _write(job: ExportJob, name: str, place: Path) -> None:
    draft, old = (place.with_name(f".tmp-{place.name}-{uuid.uuid4().hex}") for _ in range(2))
    try:
        with atomic.storage_errors(place):
            draft.mkdir(parents=True)
            FORMATS[name](job, draft)
            listings.write_listing(draft, name, job.folder, job.source.context)
            _require_replaceable(place, name)
            if place.exists():
                place.rename(old)
            draft.rename(place)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(old, ignore_errors=True)


def _require_replaceable(place: Path, name: str) -> None:
    """An empty folder, or one that holds an untouched export of this format and nothing else."""
    if not place.exists():
        return
    if not place.is_dir():
        raise UsageError(f"--to: {place} is a file. An export needs a folder.")
    if place == Path.cwd():
        raise UsageError("--to: an export replaces its folder, so it cannot be the current one.")
    foreign: Iterator[str] = (path.name for path in place.iterdir())
    if (place / listings.LISTING).exists():
        listing = listings.read_listing(place)
        known = listing["files"] if listing["format"] == name else {}
        foreign = listings.foreign_files(place, known)
    if example := next(foreign, None):
        raise UsageError(
            f"{place} holds {example}, which is edited or not from a {name} export. "
            "Name a new or empty folder."
        )
