"""`export`: the table of formats, and writing one of them into its folder atomically."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from clevr_change import schemas
from clevr_change.errors import UsageError
from clevr_change.exports import (
    c3,
    chat,
    choices,
    clevr,
    coco,
    duda,
    lmms_eval,
    parquet,
    trainers,
    vlmevalkit,
    webdataset,
)
from clevr_change.exports.credits import credits_section
from clevr_change.exports.job import ExportJob
from clevr_change.exports.options import read_options
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.plumbing.terminal import notice
from clevr_change.storage import atomic, listings, locks, permissions, scratch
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
    "trl": trainers.write_trl,
    "llama-factory": trainers.write_llama_factory,
    "verl": trainers.write_verl,
    "easyr1": trainers.write_easyr1,
    "choices": choices.write,
    "lmms-eval": lmms_eval.write,
    "vlmevalkit": vlmevalkit.write,
}
"""For each format, the function that writes it into an empty folder."""


def export_dataset(
    folder: PathLike,
    format: str,
    *,
    to: PathLike | None = None,
    context: PathLike | None = None,
    split: str | Iterable[str] | None = None,
    order: str | None = None,
    distractors: bool = True,
    question: str | None = None,
    questions: PathLike | None = None,
    caption: str | None = None,
    answer_format: str | None = None,
) -> Path:
    """Writes a finished dataset in another format.

    A format refuses an option that means nothing for it, and names the formats that take it.

    Args:
        folder: The dataset: one that is fully rendered and split, or one in the released layout.
        format: `duda`, `parquet`, `webdataset`, `coco`, `chat`, `clevr` or `c3`; or a trainer:
            `trl`, `llama-factory`, `verl` or `easyr1`; or for testing a model: `choices`,
            `lmms-eval` or `vlmevalkit`.
        to: The folder to write. It must be new, empty, or an unedited export of the same format.
            The default is `exports/FORMAT` in the dataset, or `exports/FORMAT-CONTEXT`. `duda`
            takes none, since it adds its files to the dataset itself.
        context: The name or file of a context. Captions then describe the changes that it asks
            for, and a question ends with its criteria.
        split: The splits to write, as a list or with commas. The default is `all`.
        order: Which way round each pair is shown: `forward`, which is the default, `reversed`, or
            `both`. A reversed pair has the labels of the reverse change.
        distractors: Whether to write the distractor pairs too.
        question: The question to ask about each pair, in place of the default one.
        questions: A file of questions, from which each example draws one. It has a question on
            each line, or is a `.json` file with a list of them.
        caption: Which of a pair's captions is the answer: the `first`, which is the default, a
            `random` one, or `all`, each in an example of its own.
        answer_format: `text`, which is the default, or `json`. With `json`, each question asks for
            the JSON answer, and each answer has that form.

    Returns:
        The folder that holds the export.

    Raises:
        UsageError: The format is unknown or does not take an option, or `to` holds other files.
        ClevrChangeError: The dataset is unfinished or damaged, the export cannot be written, or
            the format needs a package that is not installed.

    Example:
        >>> from clevr_change import export_dataset
        >>> export_dataset("data", "chat").name
        'chat'
    """
    name = str(format).strip().lower()
    if name not in FORMATS:
        raise UsageError(f"--format: {schemas.unknown('format', name, FORMATS)}")
    dataset = Folder.existing(folder)
    options = read_options(
        name,
        FORMATS,
        context=context,
        split=split,
        order=order,
        distractors=None if distractors else False,
        question=question,
        questions=questions,
        caption=caption,
        answer_format=answer_format,
    )
    if name == "duda":
        if to is not None:
            raise UsageError("--format duda adds its files to the dataset folder. Leave --to out.")
        with locks.exclusive(dataset), atomic.transaction(dataset.root, dataset.work) as draft:
            duda.write(ExportJob(dataset), draft)
        return dataset.root

    chosen = None if context is None else find_context(dataset, context)
    default = listings.default_export_dir(dataset, name, chosen.name if chosen else None)
    target = default if to is None else user_path(to)
    path = target.resolve()
    reserved = [series.folder for series in (dataset.records, *dataset.picture_series())]
    reserved.append(dataset.exported_to)
    if any(path.is_relative_to(each.resolve()) for each in reserved):
        raise UsageError(f"--to: {target} is among the dataset's own files. Name another folder.")
    for needed in (path.parent, path):
        permissions.require_writable(needed, "Give --to a new folder where you can write.")
    _require_replaceable(path, name)
    earlier = listings.options_in(path)
    with locks.reading(dataset, f"export-{default.name}"):
        _write_atomically(ExportJob(dataset, chosen, options), name, path)
        if earlier not in (None, options):
            notice("This replaced an export with other options. To keep several, give --to.")
        if to is not None:
            listings.note_export(dataset, path)
    return target


def _write_atomically(job: ExportJob, format: str, path: Path) -> None:
    """Writes an export with its listing beside `path`, and then renames it to `path`."""
    with atomic.storage_errors(path):
        permissions.make_shared_folder(path.parent, job.folder.root)
        scratch.remove_abandoned(path.parent, unmarked=re.escape(path.name))
        with scratch.scratch_folder(path.parent) as work:
            permissions.share(work, job.folder.root)  # so that a colleague can clear it away
            draft, old = work / "new", work / "old"
            permissions.make_shared_folder(draft, job.folder.root)
            FORMATS[format](job, draft)
            _add_credits(job, draft)
            listings.write_listing(draft, format, job.folder, job.source.context, job.options)
            permissions.share(draft, job.folder.root)
            _require_replaceable(path, format)
            try:
                if path.exists():
                    path.rename(old)
                draft.rename(path)
            finally:
                if old.exists() and not path.exists():
                    old.rename(path)


def _add_credits(job: ExportJob, draft: Path) -> None:
    """Writes `CREDITS.md` if the pictures show a user's files, and no dataset card credits them."""
    if not (draft / "README.md").exists() and (text := credits_section(*job.source.plan_settings)):
        (draft / "CREDITS.md").write_text(text.lstrip(), encoding="utf-8")


def _require_replaceable(path: Path, format: str) -> None:
    """Raises `UsageError` unless an export in this format may replace the folder at `path`.

    It may if that is absent, empty, or holds an unedited export of the same format and nothing
    else.
    """
    if not path.exists():
        return
    if not path.is_dir():
        raise UsageError(f"--to: {path} is a file. An export needs a folder.")
    if path == Path.cwd():
        raise UsageError("--to: an export replaces its folder, so it cannot be the current one.")
    foreign: Iterator[str] = (entry.name for entry in path.iterdir())
    if (path / listings.LISTING).exists():
        listing = listings.read_listing(path)
        hashes = listing["files"] if listing["format"] == format else {}
        foreign = listings.added_or_edited_files(path, hashes)
    if example := next(foreign, None):
        raise UsageError(
            f"{path} holds {example}, which is edited or not from a {format} export. "
            "Name a new or empty folder."
        )
