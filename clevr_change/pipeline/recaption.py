"""The command `caption`: writes new captions for a dataset, with no rendering."""

from functools import partial

from clevr_change.captions.misleading import warn_of_misleading
from clevr_change.config.request import templates_folder
from clevr_change.errors import UsageError
from clevr_change.plumbing.processes.pool import map_samples
from clevr_change.plumbing.reading import PathLike
from clevr_change.plumbing.terminal import notice
from clevr_change.storage import atomic, locks
from clevr_change.storage.captioning import Captioner, plan_settings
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
    """Writes and checks the captions of every sample again. If anything fails, nothing is changed.

    Args:
        folder: A planned or rendered dataset.
        templates: A folder of caption templates to switch to, or `"default"` for the package's
            own. None means the dataset's own copy.
        context: A context, which says what changes to report and what to ignore: a name such as
            `"layout"`, or a file. Its captions go to `contexts/NAME` in the dataset, and the usual
            captions stay as they are. It cannot be given together with `templates`.

    Returns:
        The number of captions written.

    Raises:
        UsageError: The folder is no dataset, or the templates or the context are wrong.
        ClevrChangeError: A sample cannot be captioned, or the folder is damaged or in use.

    Example:
        >>> from clevr_change import caption_dataset
        >>> caption_dataset("data", context="layout") > 0
        True
    """
    dataset = Folder.existing(folder)
    read_manifest(dataset)
    if templates is not None and context is not None:
        raise UsageError(
            "A context uses the dataset's templates. Change those first, on their own."
        )
    with locks.exclusive(dataset):
        manifest = read_manifest(dataset)
        chosen_context = None if context is None else find_context(dataset, context)
        if templates is None:
            captioner = Captioner.of(dataset, manifest.settings, chosen_context)
        else:
            plans = plan_settings(manifest)
            captioner = Captioner(templates_folder(templates), manifest.settings, plans=plans)
            warn_of_misleading(captioner.templates)
        # A plan that its templates have stopped can only go on once it has other ones.
        present, every = dataset.records.present(), range(manifest.count)
        indices = every if templates is None else [index for index in every if index in present]
        with (
            watching_exports(dataset, CAPTIONS),
            atomic.transaction(dataset.root, dataset.work) as root,
        ):
            draft = Folder(root)
            if chosen_context:
                return write_context(dataset, draft, manifest, captioner)
            captioner.store_templates(draft, replacing=dataset)
            work = partial(_recaption, dataset, draft, manifest, captioner)
            samples = map_samples(work, indices, "Captioning")
            if not (unplanned := manifest.count - len(samples)):
                write_derived(draft, samples, manifest.settings)
                renew_contexts(dataset, draft, manifest, draft.templates)
    if unplanned:
        notice(
            f"{unplanned:,} of the {manifest.count:,} samples are not planned yet. Run "
            f"{dataset.command('plan')}, which adds them and renews the caption files."
        )
    note_stale_report(dataset)
    return sum(len(s.captions["change"]) + len(s.captions["distractor"]) for s in samples)


def _recaption(
    folder: Folder, draft: Folder, manifest: Manifest, captioner: Captioner, index: int
) -> SampleLabels:
    """Captions one sample again, writes its record to `draft`, and returns its labels."""
    record = captioner.captioned(read_record(folder, manifest, index))
    write_record(draft, record)
    return SampleLabels.of(record)
