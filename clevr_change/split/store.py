"""`split`: works out a dataset's split, guards one that a user chose, and stores it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from clevr_change.config.settings import Settings
from clevr_change.errors import ClevrChangeError, UsageError, with_remedy
from clevr_change.planning.schedule import planned_split
from clevr_change.plumbing.reading import PathLike
from clevr_change.plumbing.terminal import notice
from clevr_change.split import SPLIT_NAMES, Assignment, files
from clevr_change.split.choice import COPIED, FOREIGN, SplitChoice, SplitRequest
from clevr_change.split.counts import sizes_of
from clevr_change.split.methods import draw_folds, draw_splits
from clevr_change.split.ratios import Ratios, as_fractions, as_text, parse_ratios
from clevr_change.storage import atomic, locks
from clevr_change.storage.derived import read_ious, read_types
from clevr_change.storage.folder import FOLDS, IOU, SPLITS, Folder, note_stale_report
from clevr_change.storage.holdings import SPLIT
from clevr_change.storage.manifest import Manifest, find_manifest
from clevr_change.storage.origins import read_origins
from clevr_change.storage.sample_parts import read_sample_parts
from clevr_change.storage.splits import Splits
from clevr_change.storage.staleness import watching_exports

_NO_OPTIONS = SplitRequest()


def split_dataset(
    folder: PathLike,
    *,
    ratios: str | Sequence[float] | None = None,
    counts: str | Sequence[int | str | None] | None = None,
    folds: int | None = None,
    fold: int | None = None,
    by: str | None = None,
    seed: int | None = None,
    fresh: bool = False,
    dry_run: bool = False,
) -> Splits:
    """Divides a dataset into train, val and test, evenly by change type and by difficulty.

    It writes `splits.json`. Samples that have a split keep it, unless other options replace the
    default split. A replaced file is kept beside the new one. A file that was edited by hand counts
    as a split that the user chose. Each split of a sweep has its levels evenly.

    Args:
        folder: The dataset, planned or rendered, or one in the released layout.
        ratios: The shares of train, val and test, such as `"85/5/10"` or `(0.85, 0.05, 0.1)`. Two
            numbers are train and test. With no `ratios`, `counts` or `folds`, the stored sizes are
            kept, at first 85/5/10.
        counts: The numbers of samples in train, val and test, such as `"800/100/100"` or
            `("rest", 500, 1000)`. Two numbers are train and test.
        folds: The number of folds for cross-validation. They are written to `folds.json`.
        fold: The fold that is the test split, from 1, which is the default. The next one is val,
            unless there are only two. Going to another fold needs no `fresh`.
        by: `difficulty` gives test the samples of the lowest IoU, and train those of the highest.
            `chance`, the default, makes the splits equally hard.
        seed: The seed of the draw. None keeps the stored one, at first 0.
        fresh: Splits anew, even if the present split was chosen by a user. That can move test
            samples into training.
        dry_run: Whether only to return the split and say what it would change. Nothing is written.

    Returns:
        The sorted sample indices under `train`, `val` and `test`.

    Raises:
        UsageError: An argument is not valid, or would replace a chosen split without `fresh`.
        ClevrChangeError: The dataset is unfinished or damaged, or another run is working on it.

    Example:
        >>> from clevr_change import split_dataset
        >>> splits = split_dataset("data")
        >>> list(splits), sum(map(len, splits.values()))
        (['train', 'val', 'test'], 10)
        >>> len(split_dataset("data", counts="rest/0/5", by="difficulty", dry_run=True)["test"])
        5
    """
    request = SplitRequest.parse(ratios, counts, folds, fold, by, seed)
    dataset = Folder.existing(folder)
    with locks.untouched(dataset) if dry_run else locks.exclusive(dataset):
        manifest = find_manifest(dataset)
        types = read_types(dataset, manifest)
        ious = read_ious(dataset) if dataset.has(IOU) else {}
        if not dataset.has(IOU):
            notice(f"Skipped evening out the difficulty: {dataset.root} has no {IOU}.")
        elif lacking := types.keys() - ious.keys():
            raise ClevrChangeError(f"{dataset.root / IOU} has no value for sample {min(lacking)}.")
        update = _work_out(dataset, manifest, types, ious, request, fresh)
        if dry_run:
            notice(update.preview())
        elif update.needs_fresh:
            raise UsageError(
                f"{dataset.root / SPLITS} was chosen before ({update.old}), and a new split would "
                "move test samples into training. Add --fresh to replace it."
            )
        elif request or update.changes_files:
            with watching_exports(dataset, [SPLIT]):
                _store(dataset, update)
    return files.as_splits(update.assigned)


def update_split(
    folder: Folder, manifest: Manifest, types: Mapping[int, str], ious: Mapping[int, float]
) -> None:
    """Gives a split to each sample that has none, and moves no other.

    `types` and `ious` have each sample's change type and IoU. The caller must hold the dataset's
    lock.
    """
    if (update := _work_out(folder, manifest, types, ious)).changes_files:
        _store(folder, update)


def first_choice(settings: Settings, ratios: str | Sequence[float]) -> SplitChoice:
    """Returns the choice that the setting `ratios` makes for a dataset with no split yet.

    Raises `UsageError` if they are no ratios, or differ from those of a held-out set.
    """
    shares = parse_ratios(ratios)
    if settings.plans_split and shares != _held_out_shares(settings):
        _refuse_benchmark(settings)
        raise UsageError("With held_out, the split is part of the plan. Set held_out_split.")
    return SplitChoice(shares, chosen_by_user=True)


@dataclass(frozen=True)
class _Update:
    """A dataset's split as it is, and as it is to be."""

    old: SplitChoice
    present: Assignment
    choice: SplitChoice
    assigned: Assignment
    folds: Assignment = field(default_factory=dict)
    replacing: bool = False
    """Whether the present file gives way to another split, and so is kept under another name."""
    needs_fresh: bool = False

    @property
    def changes_files(self) -> bool:
        """Whether there is anything to write."""
        return self.replacing or self.assigned != self.present

    def preview(self) -> str:
        """Returns the sentences that tell a user what storing this split would do."""
        new = self.assigned
        moves = Counter((was, new[k]) for k, was in self.present.items() if was != new[k])
        steps = [
            f"move {count:,} from {SPLIT_NAMES[was]} to {SPLIT_NAMES[now]}"
            for (was, now), count in sorted(moves.items())
        ]
        if added := len(new) - len(self.present):
            steps.append(f"give a split to {added:,} with none")
        effect = f"Of the samples, it would {', '.join(steps)}." if steps else "No sample moves."
        fresh = f" It needs --fresh: the present split was chosen ({self.old})."
        return f"Dry run ({self.choice}): nothing is written. {effect}{fresh * self.needs_fresh}"


def _work_out(
    folder: Folder,
    manifest: Manifest | None,
    types: Mapping[int, str],
    ious: Mapping[int, float],
    request: SplitRequest = _NO_OPTIONS,
    fresh: bool = False,
) -> _Update:
    """Returns the split that a request leads to, and writes nothing."""
    stored, old, present = _read_present(folder, types, ious, fresh)
    exists, parts = folder.has(SPLITS), read_sample_parts(folder, manifest)
    if manifest and (planned := _planned_splits(folder, manifest)):
        _require_as_planned(folder, manifest, request, {} if fresh else present, planned)
        choice = SplitChoice(_held_out_shares(manifest.settings), 0, old.chosen_by_user)
        assigned = draw_splits(old, types, ious, ({} if fresh else present) | planned, parts)
        if manifest.plans:
            choice = replace(choice, counts=sizes_of(list(assigned.values())), given=COPIED)
        return _Update(old, present, choice, assigned, replacing=exists and fresh)

    wanted = request.applied_to(stored or SplitChoice(), len(types))
    other_fold = bool(old.folds) and replace(wanted, fold=old.fold) == old
    redraw = fresh or (bool(request) and wanted != old and not other_fold)
    choice = wanted if redraw or request or not present else old
    if stored and not (exists or redraw or choice.folds):
        notice(
            f"{folder.root / SPLITS} is missing and is drawn again. If the dataset has grown since "
            "it was first split, samples can change sides: restore the file to avoid that."
        )
    folds: Assignment = {}
    if choice.folds:
        kept = {} if redraw else _kept_folds(folder, old, types)
        folds = draw_folds(choice, types, ious, kept, parts)
        assigned = {index: choice.split_of_fold(number) for index, number in folds.items()}
    else:
        assigned = draw_splits(choice, types, ious, {} if redraw else present, parts)
    needs_fresh = redraw and bool(present) and old.chosen_by_user and not fresh
    return _Update(old, present, choice, assigned, folds, exists and redraw, needs_fresh)


def _read_present(
    folder: Folder, types: Mapping[int, str], ious: Mapping[int, float], fresh: bool
) -> tuple[SplitChoice | None, SplitChoice, Assignment]:
    """Returns the stored choice, the choice behind `splits.json` as it is, and each sample's split.

    A damaged file raises, unless the split is to be made `fresh`.
    """
    stored = old = None
    present: Assignment = {}
    try:
        present = files.read_assignment(folder, types) if folder.has(SPLITS) else {}
    except ClevrChangeError:
        if not fresh:
            raise
    try:
        stored = files.read_choice(folder)
        old = stored and files.present_choice(folder, stored, present, types, ious)
    except ClevrChangeError as cause:
        if not fresh:
            raise with_remedy(cause, f"Run {folder.command('split', '--fresh')}.") from None
    if old is None and folder.has(SPLITS):  # it came from elsewhere, as the release's does
        old = replace(files.edited_choice(SplitChoice(), present), given=FOREIGN)
    return stored, old or SplitChoice(), present


def _kept_folds(folder: Folder, choice: SplitChoice, types: Mapping[int, str]) -> Assignment:
    """Reads each sample's fold. If that fails, the error has the remedy."""
    try:
        return files.read_folds(folder, choice, types)
    except ClevrChangeError as cause:
        remedy = folder.command("split", "--fresh")
        raise with_remedy(cause, f"Restore it, or split anew with {remedy}.") from None


def _planned_splits(folder: Folder, manifest: Manifest) -> Assignment:
    """Returns the split of each sample whose plan fixes it: a benchmark's, or a held-out set's."""
    if not any(plan.settings.plans_split for plan in manifest.plans or [manifest]):
        return {}
    splits = (
        planned_split(manifest.settings_of(origin), origin.index)
        for origin in read_origins(folder, manifest)
    )
    return {index: split for index, split in enumerate(splits) if split is not None}


def _held_out_shares(settings: Settings) -> Ratios:
    """Returns the shares of train, val and test in a dataset with a held-out set."""
    weights = settings.held_out_split
    return as_fractions([weight / sum(weights) for weight in weights])


def _refuse_benchmark(settings: Settings) -> None:
    """Raises `UsageError` if these are the settings of a benchmark, which has no other split."""
    if settings.benchmark:
        raise UsageError(
            f"{settings.benchmark} is for testing alone, so all its samples stay in test. "
            "To train, make a dataset with the preset of one of its tiers."
        )


def _require_as_planned(
    folder: Folder, manifest: Manifest, request: SplitRequest, kept: Assignment, planned: Assignment
) -> None:
    """Raises if a request, or the split that is to be `kept`, departs from the `planned` one."""
    shares = _held_out_shares(manifest.settings)
    if request and (manifest.plans or request != SplitRequest(shares)):
        for plan in manifest.plans or [manifest]:
            _refuse_benchmark(plan.settings)
        raise UsageError(
            f"{folder.root} has a held-out set, so its split ({as_text(shares)}) is part "
            "of its plan. For other ratios, set held_out_split and plan a new folder."
        )
    if moved := [index for index in kept if kept[index] != planned.get(index, kept[index])]:
        raise ClevrChangeError(
            f"{folder.root / SPLITS} has sample {moved[0]} in another split than the plan's. "
            f"Run {folder.command('split', '--fresh')} to write it again."
        )


def _store(folder: Folder, update: _Update) -> None:
    """Writes a split into the dataset, keeps the files that it replaces, and tells the user."""
    old, present = update.old, update.present
    replaced = [SPLITS] if update.replacing else []
    if folder.has(FOLDS) and (update.replacing or not update.folds):
        replaced.append(FOLDS)
    backups = {name: files.backup_name(folder, name) for name in replaced}
    with atomic.transaction(folder.root, folder.work) as draft:
        for name, backup in backups.items():
            atomic.write_bytes(draft / backup, (folder.root / name).read_bytes())
        files.write_split(Folder(draft), update.choice, update.assigned, update.folds)
    if FOLDS in backups and not update.folds:
        with atomic.storage_errors(folder.root / FOLDS):
            (folder.root / FOLDS).unlink()
    if update.replacing:
        which = "earlier" if old.chosen_by_user else "default"
        notice(
            f"Replaced the {which} split ({update.choice} now). "
            f"The old one is {folder.root / backups[SPLITS]}."
        )
    elif old.given and present and (added := len(update.assigned) - len(present)):
        notice(
            f"{folder.root / SPLITS} ({old}) had no split for {added:,} of the samples. They were "
            "added in its shares. To leave samples out, use `clevr-change subset`."
        )
    if update.replacing or any(update.assigned[k] != split for k, split in present.items()):
        note_stale_report(folder)
