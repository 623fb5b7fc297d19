"""`caption`: new captions for a dataset, with no rendering."""

from functools import partial

from clevr_change.config.settings import templates_folder
from clevr_change.errors import UsageError
from clevr_change.plumbing.processes.pool import map_samples
from clevr_change.plumbing.reading import PathLike
from clevr_change.storage import atomic, locks
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.contexts import find_context, renew_contexts, write_context
from clevr_change.storage.derived import SampleLabels, write_derived
from clevr_change.storage.folder import Folder, note_stale_report
from clevr_change.storage.holdings import CAPTIONS
from clevr_change.storage.manifest import Manifest, read_manifest
from clevr_change.storage.records import read_record, write_record
from clevr_change.storage.staleness import watching_exports


def caption_dataset(
    folder: PathLike, *, templates: PathLike | None = None, context: PathLike | None = None
) -> int:
    """Captions every sample again, and returns how many captions that makes.

    With no `templates`, the folder's own copy is used. With a `context`, a name or a file, its
    captions are written beside the dataset's own. If anything fails, nothing is changed.
    """
    dataset = Folder.existing(folder)
    read_manifest(dataset)
    if templates is not None and context is not None:
        raise UsageError(
            "A context uses the dataset's templates. Change those first, on their own."
        )
    with locks.exclusive(dataset):
        manifest = read_manifest(dataset)
        wanted = None if context is None else find_context(dataset, context)
        captioner = (
            Captioner.of(dataset, manifest.settings, wanted)
            if templates is None
            else Captioner(templates_folder(templates), manifest.settings)
        )
        with (
            watching_exports(dataset, CAPTIONS),
            atomic.transaction(dataset.root, dataset.work) as root,
        ):
            draft = Folder(root)
            if wanted:
                return write_context(dataset, draft, manifest, captioner)
            captioner.store_templates(draft)
            work = partial(_recaption, dataset, draft, manifest, captioner)
            samples = map_samples(work, range(manifest.count), "Captioning")
            write_derived(draft, samples, manifest.settings)
            renew_contexts(dataset, draft, manifest, draft.templates)
    note_stale_report(dataset)
    return sum(len(s.captions["change"]) + len(s.captions["distractor"]) for s in samples)


def _recaption(
    folder: Folder, draft: Folder, manifest: Manifest, captioner: Captioner, index: int
) -> SampleLabels:
    record = captioner.captioned(read_record(folder, manifest, index))
    write_record(draft, record)
    return SampleLabels.of(record)
