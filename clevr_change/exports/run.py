"""`export`: writes a format into a folder that appears whole."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from clevr_change import schemas
from clevr_change.dataset import atomic, locks
from clevr_change.dataset.contexts import find_context
from clevr_change.dataset.dependents import file_hash
from clevr_change.dataset.folder import FORMAT_VERSION, Folder, read_stored
from clevr_change.errors import UsageError
from clevr_change.exports import c3, chat, clevr, coco, duda, parquet, webdataset
from clevr_change.exports.job import Job
from clevr_change.reading import user_path
from clevr_change.settings import PathLike

FORMATS: dict[str, Callable[[Job, Path], None]] = {
    "duda": duda.write,
    "parquet": parquet.write,
    "webdataset": webdataset.write,
    "coco": coco.write,
    "chat": chat.write,
    "clevr": clevr.write,
    "c3": c3.write,
}
_TAKE_A_CONTEXT = ("chat", "c3")

_LISTING = ".clevr-change-export.json"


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
            duda.write(Job(dataset), draft)
        return dataset.root

    usual = name if context is None else f"{name}-{find_context(dataset, context).name}"
    target = dataset.exports / usual if to is None else user_path(to)
    place = target.resolve()
    own = [series.folder for series in (dataset.records, *dataset.picture_series())]
    if any(place.is_relative_to(path.resolve()) for path in own):
        raise UsageError(f"--to: {target} is among the dataset's own files. Name another folder.")
    _require_replaceable(place, name)
    with locks.reading(dataset, f"export-{usual}"):
        _write(Job(dataset, context), name, place)
    return target


def _write(job: Job, name: str, place: Path) -> None:
    draft, old = (place.with_name(f".tmp-{place.name}-{uuid.uuid4().hex}") for _ in range(2))
    try:
        with atomic.storage_errors(place):
            draft.mkdir(parents=True)
            FORMATS[name](job, draft)
            files = {file: file_hash(draft / file) for file in _files(draft)}
            listing = {"format_version": FORMAT_VERSION, "format": name, "files": files}
            (draft / _LISTING).write_bytes(atomic.encode_json(listing, indent=2))
            _require_replaceable(place, name)
            if place.exists():
                place.rename(old)
            draft.rename(place)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(old, ignore_errors=True)


def _files(root: Path) -> Iterator[str]:
    for path in sorted(root.rglob("*")):
        if (path.is_symlink() or not path.is_dir()) and path.name != _LISTING:
            yield path.relative_to(root).as_posix()


def _require_replaceable(place: Path, name: str) -> None:
    """An empty folder, or one that holds an untouched export of this format and nothing else."""
    if not place.exists():
        return
    if not place.is_dir():
        raise UsageError(f"--to: {place} is a file. An export needs a folder.")
    if place == Path.cwd():
        raise UsageError("--to: an export replaces its folder, so it cannot be the current one.")
    foreign = (path.name for path in place.iterdir())
    if (place / _LISTING).exists():
        listing = read_stored(place / _LISTING, "folder#export")
        known = listing["files"] if listing["format"] == name else {}
        foreign = (f for f in _files(place) if f not in known or file_hash(place / f) != known[f])
    if example := next(foreign, None):
        raise UsageError(
            f"{place} holds {example}, which is edited or not from a {name} export. "
            "Name a new or empty folder."
        )
