"""`split`: writes `splits.json` and the choice that it was made with, and guards both."""

import itertools
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace

from clevr_change import schemas
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.planning.schedule import planned_split
from clevr_change.plumbing.reading import PathLike
from clevr_change.plumbing.terminal import notice
from clevr_change.split import SPLIT_NAMES
from clevr_change.split.assign import assign
from clevr_change.split.ratios import DEFAULT_RATIOS, Ratios, as_fractions, as_text, parse_ratios
from clevr_change.storage import atomic, locks
from clevr_change.storage import folder as names
from clevr_change.storage.derived import read_ious, read_types
from clevr_change.storage.folder import FORMAT_VERSION, IOU, SPLIT_CHOICE, SPLITS, Folder
from clevr_change.storage.holdings import SPLIT
from clevr_change.storage.manifest import Manifest, find_manifest
from clevr_change.storage.staleness import watching_exports

Splits = dict[str, list[int]]


@dataclass(frozen=True)
class SplitChoice:
    """The ratios and seed that a split was made with, and whether a user asked for them."""

    ratios: Ratios = DEFAULT_RATIOS
    seed: int = 0
    chosen_by_user: bool = False

    def __str__(self) -> str:
        return f"ratios {as_text(self.ratios)}, seed {self.seed}"


def split_dataset(
    folder: PathLike,
    *,
    ratios: str | Sequence[float] | None = None,
    seed: int | None = None,
    fresh: bool = False,
) -> Splits:
    """Divides a dataset into train, val and test, evenly by change type and by difficulty.

    It writes `splits.json`. Samples that have a split keep it, unless other `ratios` or another
    `seed` replace the default split. A replaced file is kept beside the new one.

    Args:
        folder: The dataset, planned or rendered, or one in the released layout.
        ratios: The shares of train, val and test, such as `"85/5/10"` or `(0.85, 0.05, 0.1)`. Two
            numbers are train and test. None keeps the stored ones, at first 85/5/10.
        seed: The seed of the draw. None keeps the stored one, at first 0.
        fresh: Splits anew, even if the present split was chosen by a user. That can move test
            samples into training.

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
    """
    shares = None if ratios is None else parse_ratios(ratios)
    if seed is not None:
        schemas.require({"seed": seed}, "settings", "Option")
    dataset = Folder.existing(folder)
    with locks.exclusive(dataset):
        manifest = find_manifest(dataset)
        types = read_types(dataset, manifest)
        ious = read_ious(dataset) if dataset.has(IOU) else {}
        if not dataset.has(IOU):
            notice(f"Skipped evening out the difficulty: {dataset.root} has no {IOU}.")
        elif lacking := types.keys() - ious.keys():
            raise ClevrChangeError(f"{dataset.root / IOU} has no value for sample {min(lacking)}.")
        with watching_exports(dataset, [SPLIT]):
            return update_split(dataset, manifest, types, ious, shares, seed, fresh)


def read_choice(folder: Folder) -> SplitChoice | None:
    """Reads what a dataset's split was made with, or returns None if that is not stored."""
    if not folder.has(SPLIT_CHOICE):
        return None
    data = folder.read(SPLIT_CHOICE)
    if abs(sum(data["ratios"]) - 1) > 1e-6:
        raise ClevrChangeError(f"{folder.root / SPLIT_CHOICE}: the ratios do not add up to 1.")
    return SplitChoice(as_fractions(data["ratios"]), int(data["seed"]), data["chosen_by_user"])


def update_split(
    folder: Folder,
    manifest: Manifest | None,
    types: Mapping[int, str],
    ious: Mapping[int, float],
    ratios: Ratios | None = None,
    seed: int | None = None,
    fresh: bool = False,
) -> Splits:
    """Gives every sample a split, updates `splits.json`, and returns its content.

    `types` and `ious` have each sample's change type and IoU, and the last three arguments are
    those of `split_dataset`. The caller must hold the dataset's lock.
    """
    try:
        stored = read_choice(folder)
    except ClevrChangeError as cause:
        if not fresh:
            raise ClevrChangeError(f"{cause} Run {folder.command('split', '--fresh')}.") from None
        stored = None
    exists, asked = folder.has(SPLITS), ratios is not None or seed is not None
    # A split that came from elsewhere, such as the release's, counts as chosen.
    old = stored or SplitChoice(chosen_by_user=exists)
    choice = replace(old, ratios=ratios or old.ratios, seed=old.seed if seed is None else int(seed))
    differs = asked and choice != stored
    planned = _held_out_split(folder, manifest, ratios, seed)
    if planned:
        choice, differs = planned[0], False
    if exists and differs and old.chosen_by_user and not fresh:
        raise UsageError(
            f"{folder.root / SPLITS} was chosen before ({stored or 'not by this tool'}), and a new "
            "split would move test samples into training. Add --fresh to replace it."
        )
    if stored and not (exists or fresh or planned):
        notice(
            f"{folder.root / SPLITS} is missing and is drawn again. If the dataset has grown since "
            "it was first split, samples can change sides: restore the file to avoid that."
        )
    replacing = exists and (fresh or differs)
    kept = read_assignment(folder, types) if exists and not replacing else {}
    assigned = planned[1] if planned else assign(types, ious, choice.ratios, choice.seed, kept)
    if moved := [index for index in kept if kept[index] != assigned[index]]:
        raise ClevrChangeError(
            f"{folder.root / SPLITS} has sample {moved[0]} in another split than the plan's. "
            f"Run {folder.command('split', '--fresh')} to write it again."
        )
    splits = {
        name: sorted(index for index in assigned if assigned[index] == number)
        for number, name in enumerate(SPLIT_NAMES)
    }
    if assigned == kept and not asked:
        return splits

    backups = (f"splits.old-{number}.json" for number in itertools.count(1))
    backup = next(name for name in backups if not folder.has(name))
    with atomic.transaction(folder.root, folder.work) as draft:
        if replacing:
            atomic.write_bytes(draft / backup, (folder.root / SPLITS).read_bytes())
        atomic.write_bytes(draft / SPLITS, atomic.encode_json(splits))
        content = {
            "format_version": FORMAT_VERSION,
            "ratios": [float(share) for share in choice.ratios],
            "seed": choice.seed,
            "chosen_by_user": choice.chosen_by_user or asked,
        }
        atomic.write_bytes(draft / SPLIT_CHOICE, atomic.encode_json(content, indent=2))
    if replacing:
        which = "earlier" if old.chosen_by_user else "default"
        notice(f"Replaced the {which} split ({choice} now). The old one is {folder.root / backup}.")
        names.note_stale_report(folder)
    return splits


def _held_out_split(
    folder: Folder, manifest: Manifest | None, ratios: Ratios | None, seed: int | None
) -> tuple[SplitChoice, dict[int, int]] | None:
    """Returns the ratios and each sample's split that the plan fixes, or None if it does not.

    It does where attribute combinations are held out of training. Other `ratios`, or any `seed`,
    then raise `UsageError`.
    """
    if not manifest or not (settings := manifest.settings).held_out:
        return None
    weights = settings.held_out_split
    shares = as_fractions([weight / sum(weights) for weight in weights])
    if seed is not None or ratios not in (None, shares):
        raise UsageError(
            f"{folder.root} has a held-out set, so its split ({as_text(shares)}) is part "
            "of its plan. For other ratios, set held_out_split and plan a new folder."
        )
    return SplitChoice(shares), {k: planned_split(settings, k) or 0 for k in range(manifest.count)}


def read_assignment(folder: Folder, samples: Container[int]) -> dict[int, int]:
    """Reads each sample's split from `splits.json`, as a position in `SPLIT_NAMES`.

    Raises if the file lists a sample twice, or one that is not in `samples`.
    """
    found: dict[int, int] = {}
    try:
        stored = folder.read(SPLITS)
        for number, name in enumerate(SPLIT_NAMES):
            for index in map(int, stored[name]):
                if index in found or index not in samples:
                    fault = "twice" if index in found else "though the dataset has no such sample"
                    raise ClevrChangeError(f"{folder.root / SPLITS} lists {index} {fault}.")
                found[index] = number
    except ClevrChangeError as cause:
        remedy = folder.command("split", "--fresh")
        raise ClevrChangeError(f"{cause} Mend it, or split anew with {remedy}.") from None
    return found
