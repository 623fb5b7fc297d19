"""The contexts that a folder has been captioned for: a copy of each, and its caption files."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from clevr_change.captions.contexts import Context, load_context
from clevr_change.errors import UsageError
from clevr_change.plumbing.processes.pool import map_samples
from clevr_change.plumbing.reading import PathLike
from clevr_change.storage import folder as names
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.folder import FORMAT_VERSION, Folder, read_stored
from clevr_change.storage.manifest import Manifest
from clevr_change.storage.records import read_record

_COPY = "context.json"


def stored_contexts(folder: Folder) -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(folder.contexts.glob(f"*/{_COPY}"))}


def find_context(folder: Folder, given: PathLike) -> Context:
    """A name means the folder's own copy, if it has one."""
    if not folder.has(names.MANIFEST):
        raise UsageError(f"A context needs scene records, and {folder.root} has none.")
    stored = stored_contexts(folder)
    if path := stored.get(str(given).strip().lower()):
        read_stored(path, "folder#versioned")
    return load_context(given, stored)


def write_context(folder: Folder, draft: Folder, manifest: Manifest, captioner: Captioner) -> int:
    """Captions the records of `folder`, writes to `draft`, and counts the forward captions."""
    context = captioner.context
    assert context
    work = partial(_captions, folder, manifest, captioner)
    samples = map_samples(work, range(manifest.count), f"Captioning for {context.name}")
    home = draft.contexts / context.name
    for kind, name in names.CAPTION_FILES.items():
        table = {names.image_name(index): captions[kind] for index, captions in enumerate(samples)}
        draft.write(home / name, table)
    draft.write(home / _COPY, {"format_version": FORMAT_VERSION} | context.data, indent=2)
    return sum(len(captions["change"]) + len(captions["distractor"]) for captions in samples)


def renew_contexts(folder: Folder, draft: Folder, manifest: Manifest, templates: Path) -> None:
    """After new samples or new templates, so that no context's files go stale."""
    for name in stored_contexts(folder):
        captioner = Captioner(templates, manifest.settings, find_context(folder, name))
        write_context(folder, draft, manifest, captioner)


def _captions(
    folder: Folder, manifest: Manifest, captioner: Captioner, index: int
) -> Mapping[str, tuple[str, ...]]:
    return captioner.captioned(read_record(folder, manifest, index)).captions
