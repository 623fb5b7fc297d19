"""`splits.json`, the choice that it was made with, and when it may be replaced."""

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
from clevr_change.split.ratios import DEFAULT_RATIOS, Ratios, exact, parse_ratios, show
from clevr_change.storage import atomic, locks
from clevr_change.storage.derived import read_ious, read_types
from clevr_change.storage.folder import (
    FORMAT_VERSION,
    IOU,
    MANIFEST,
    SPLIT_CHOICE,
    SPLITS,
    Folder,
    note_stale_report,
)
from clevr_change.storage.holdings import SPLIT
from clevr_change.storage.manifest import Manifest, read_manifest
from clevr_change.storage.staleness import watching_exports

Splits = dict[str, list[int]]


@dataclass(frozen=True)
class SplitChoice:
    ratios: Ratios = DEFAULT_RATIOS
    seed: int = 0
    chosen_by_user: bool = False

    def __str__(self) -> str:
        return f"ratios {show(self.ratios)}, seed {self.seed}"


def split_dataset(
    folder: PathLike,
    *,
    ratios: str | Sequence[float] | None = None,
    seed: int | None = None,
    fresh: bool = False,
) -> Splits:
    """Writes `splits.json` and returns its content. Samples that have a split keep it.

    Other `ratios` or another `seed` replace the default split; replacing one that was chosen takes
    `fresh`. A replaced file is kept beside the new one.
    """
    shares = None if ratios is None else parse_ratios(ratios)
    if seed is not None:
        schemas.require({"seed": seed}, "settings", "Option")
    dataset = Folder.existing(folder)
    with locks.exclusive(dataset):
        manifest = read_manifest(dataset) if dataset.has(MANIFEST) else None
        types = read_types(dataset, manifest)
        if not dataset.has(IOU):
            notice(f"Skipped evening out the difficulty: {dataset.root} has no {IOU}.")
        ious = read_ious(dataset) if dataset.has(IOU) else {}
        if dataset.has(IOU) and (lacking := types.keys() - ious.keys()):
            raise ClevrChangeError(f"{dataset.root / IOU} has no value for sample {min(lacking)}.")
        with watching_exports(dataset, [SPLIT]):
            return update_split(dataset, manifest, types, ious, shares, seed, fresh)


def read_choice(folder: Folder) -> SplitChoice | None:
    if not folder.has(SPLIT_CHOICE):
        return None
    data = folder.read(SPLIT_CHOICE)
    if abs(sum(data["ratios"]) - 1) > 1e-6:
        raise ClevrChangeError(f"{folder.root / SPLIT_CHOICE}: the ratios do not add up to 1.")
    return SplitChoice(exact(data["ratios"]), int(data["seed"]), data["chosen_by_user"])


def update_split(
    folder: Folder,
    manifest: Manifest | None,
    types: Mapping[int, str],
    ious: Mapping[int, float],
    ratios: Ratios | None = None,
    seed: int | None = None,
    fresh: bool = False,
) -> Splits:
    """For a caller that holds the folder's lock."""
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
    planned = _planned(folder, manifest, ratios, seed)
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
        remembered = {
            "format_version": FORMAT_VERSION,
            "ratios": [float(share) for share in choice.ratios],
            "seed": choice.seed,
            "chosen_by_user": choice.chosen_by_user or asked,
        }
        atomic.write_bytes(draft / SPLIT_CHOICE, atomic.encode_json(remembered, indent=2))
    if replacing:
        which = "earlier" if old.chosen_by_user else "default"
        notice(f"Replaced the {which} split ({choice} now). The old one is {folder.root / backup}.")
        note_stale_report(folder)
    return splits


def _planned(
    folder: Folder, manifest: Manifest | None, ratios: Ratios | None, seed: int | None
) -> tuple[SplitChoice, dict[int, int]] | None:
    """With held-out looks, each sample was drawn for its split."""
    if not manifest or not (settings := manifest.settings).held_out:
        return None
    shares = exact([weight / sum(settings.held_out_split) for weight in settings.held_out_split])
    if seed is not None or ratios not in (None, shares):
        raise UsageError(
            f"{folder.root} holds looks out of training, so its split ({show(shares)}) is part of "
            "its plan. For other ratios, set held_out_split and plan a new folder."
        )
    return SplitChoice(shares), {k: planned_split(settings, k) or 0 for k in range(manifest.count)}


def read_assignment(folder: Folder, samples: Container[int]) -> dict[int, int]:
    """Each listed sample's split, as a position in `SPLIT_NAMES`."""
    kept: dict[int, int] = {}
    try:
        stored = folder.read(SPLITS)
        for number, name in enumerate(SPLIT_NAMES):
            for index in map(int, stored[name]):
                if index in kept or index not in samples:
                    fault = "twice" if index in kept else "though the dataset has no such sample"
                    raise ClevrChangeError(f"{folder.root / SPLITS} lists {index} {fault}.")
                kept[index] = number
    except ClevrChangeError as cause:
        remedy = folder.command("split", "--fresh")
        raise ClevrChangeError(f"{cause} Mend it, or split anew with {remedy}.") from None
    return kept
