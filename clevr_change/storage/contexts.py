"""Finds and writes the contexts stored in a dataset: a copy of each, and its caption files."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from clevr_change.captions.contexts import Context, load_context
from clevr_change.captions.misleading import warn_of_english_tone
from clevr_change.captions.prose import Prose
from clevr_change.errors import UsageError
from clevr_change.plumbing.processes.pool import map_samples
from clevr_change.plumbing.reading import PathLike
from clevr_change.storage import folder as names
from clevr_change.storage.captioning import Captioner, plan_settings
from clevr_change.storage.folder import FORMAT_VERSION, Folder, read_stored
from clevr_change.storage.manifest import Manifest, find_manifest
from clevr_change.storage.records import read_record

_CONTEXT_FILE = "context.json"


def stored_contexts(folder: Folder) -> dict[str, Path]:
    """Returns the file of each context that the dataset has been captioned for, by name."""
    return {path.parent.name: path for path in sorted(folder.contexts.glob(f"*/{_CONTEXT_FILE}"))}


def find_context(folder: Folder, given: PathLike) -> Context:
    """Loads the context that a user gave as a name or a file.

    A name means the dataset's own copy if it has one, and otherwise a shipped context.
    """
    if not folder.has(names.MANIFEST):
        raise UsageError(f"A context needs scene records, and {folder.root} has none.")
    stored = stored_contexts(folder)
    if path := stored.get(str(given).strip().lower()):
        read_stored(path, "folder#versioned")
    return _fitted(load_context(given, stored), folder)


def default_context(folder: Folder) -> Context:
    """Returns the context that a dataset's own captions follow, which is the shipped `objects`."""
    return _fitted(load_context("objects"), folder)


def _fitted(context: Context, folder: Folder) -> Context:
    """Returns a context with a dataset's own tones, and with the types of change that it has."""
    manifest = find_manifest(folder)
    types = manifest.settings.changes if manifest else ()
    return context.with_prose(Prose.stored_in(folder.templates)).with_types(types)


def write_context(folder: Folder, draft: Folder, manifest: Manifest, captioner: Captioner) -> int:
    """Captions every record of `folder` in the captioner's context, and writes that to `draft`.

    Returns the number of captions, not counting those of reversed pairs.
    """
    context = captioner.context
    assert context
    warn_of_english_tone(captioner.templates, context)
    caption_sample = partial(_captions, folder, manifest, captioner)
    samples = map_samples(caption_sample, range(manifest.count), f"Captioning for {context.name}")
    target = draft.contexts / context.name
    for kind, name in names.CAPTION_FILES.items():
        table = {names.image_name(index): captions[kind] for index, captions in enumerate(samples)}
        draft.write(target / name, table)
    content = {"format_version": FORMAT_VERSION} | context.stored
    draft.write(target / _CONTEXT_FILE, content, indent=2)
    return sum(len(captions["change"]) + len(captions["distractor"]) for captions in samples)


def renew_contexts(folder: Folder, draft: Folder, manifest: Manifest, templates: Path) -> None:
    """Writes the caption files of every stored context of `folder` anew, to `draft`.

    Call it after samples were added or the templates have changed.
    """
    for name in stored_contexts(folder):
        context = find_context(folder, name)
        captioner = Captioner(templates, manifest.settings, context, plan_settings(manifest))
        write_context(folder, draft, manifest, captioner)


def _captions(
    folder: Folder, manifest: Manifest, captioner: Captioner, index: int
) -> Mapping[str, tuple[str, ...]]:
    """Reads a sample's record, and returns new captions for each of its pairs."""
    return captioner.captioned(read_record(folder, manifest, index)).captions
