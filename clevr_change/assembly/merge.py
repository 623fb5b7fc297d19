"""The command `merge`: joins datasets of one world and picture size into a new dataset."""

import itertools
import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from clevr_change.assembly.building import Selection, assemble
from clevr_change.assembly.source import Source
from clevr_change.assembly.target import require_free
from clevr_change.config.request import templates_folder
from clevr_change.config.settings import Settings
from clevr_change.errors import UsageError
from clevr_change.plumbing.processes.pool import map_samples
from clevr_change.plumbing.reading import PathLike
from clevr_change.plumbing.terminal import notice
from clevr_change.storage.folder import MAX_SAMPLES, Folder
from clevr_change.verify.leaks import SHARED_SPOTS, position_marks, shared_scenes

_LONGEST_CONTRAST = 200


def merge_datasets(
    folders: Iterable[PathLike], to: PathLike, *, templates: PathLike | None = None
) -> Path:
    """Joins datasets into a new, verified dataset. Nothing is rendered.

    The datasets need the same world, picture size and rules, and may share no scene. Their other
    settings may differ. The samples keep their order, their split and their captions, and are
    numbered from 0. `origins.json` says which sample each one was. The sources are never changed.

    Args:
        folders: Two or more datasets, all rendered or all only planned.
        to: A new or empty folder for the merge.
        templates: A folder of caption templates, or `"default"`, with which to caption every sample
            anew. It is needed if the datasets have different templates.

    Returns:
        The new dataset's folder.

    Raises:
        UsageError: The datasets do not fit together or share a scene, or `to` is in use.
        ClevrChangeError: A source is unfinished, damaged or being rewritten, or `to` cannot be
            written. No folder is left behind.

    Example:
        >>> from clevr_change import Dataset, merge_datasets, plan_dataset
        >>> train = plan_dataset("train", scenes=5, ratios="100/0/0").folder
        >>> test = plan_dataset("test", scenes=2, seed=1, ratios="0/0/100").folder
        >>> [pair.id for pair in Dataset(merge_datasets([train, test], "both"), "test")][::2]
        ['000005.png', '000006.png']
    """
    paths = [folders] if isinstance(folders, str | os.PathLike) else list(folders)
    if len(paths) < 2:
        raise UsageError("merge joins two or more datasets. `clevr-change subset` copies one.")
    target = Folder.at(to)
    require_free(target, [Folder.existing(path) for path in paths])
    with ExitStack() as held:
        sources = [Source.open(path, held) for path in paths]
        if (total := sum(source.manifest.count for source in sources)) > MAX_SAMPLES:
            raise UsageError(
                f"These are {total:,} samples, and a dataset has up to {MAX_SAMPLES:,}."
            )
        for other in sources[1:]:
            _require_alike(sources[0], other, same_templates=templates is None)
        for source in sources:
            source.labels.require_split()
            source.require_whole(source.types, ())
        _refuse_shared_scenes(sources)
        _note_differences(sources)
        selections = [Selection(source, list(source.types), {}) for source in sources]
        assemble(selections, target, None if templates is None else templates_folder(templates))
    return target.root


def _must_agree(settings: Settings) -> dict[str, object]:
    """Returns what all samples of a dataset have in common. The rules decide a cube's size."""
    world = {name: table or "CLEVR's" for name, table in settings.tables.items()}
    return {"picture size": f"{settings.width}x{settings.height}", "rules": settings.rules, **world}


def _contrast(ours: object, theirs: object) -> str:
    """Returns two unequal values for a message. A long table is told by its entries' names."""
    if len(text := f"{ours} and {theirs}") <= _LONGEST_CONTRAST:
        return text
    if isinstance(ours, dict) and isinstance(theirs, dict) and list(ours) == list(theirs):
        return f"they define {', '.join(k for k in ours if ours[k] != theirs[k])} differently"
    names = (", ".join(each) if isinstance(each, dict) else each for each in (ours, theirs))
    return " and ".join(f"({each})" for each in names)


def _require_alike(first: Source, other: Source, same_templates: bool) -> None:
    """Raises `UsageError` unless the samples of two datasets can stand in one."""
    both = f"{first.folder.root} and {other.folder.root}"
    ours, theirs = (_must_agree(source.manifest.settings) for source in (first, other))
    for name in ours:
        if ours[name] != theirs[name]:
            raise UsageError(
                f"{both} differ in their {name}: {_contrast(ours[name], theirs[name])}. A dataset "
                "has one world, picture size and rules, so make one of them again with the other's."
            )
    if first.rendered != other.rendered:
        planned = (other if first.rendered else first).folder
        raise UsageError(
            f"Of {both}, {planned.root} has no pictures yet. Run {planned.command('render')}."
        )
    if same_templates and not first.labels.captioner.same_templates(other.labels.captioner):
        raise UsageError(
            f"{both} were captioned with different templates. Choose those of the merge with "
            f"--templates, such as `--templates {first.folder.templates}`."
        )


def _refuse_shared_scenes(sources: Sequence[Source]) -> None:
    """Raises `UsageError` if two of the datasets share a scene, as `verify --against` finds it."""
    marked = []
    for source in sources:
        read, samples = partial(position_marks, source.folder.records), list(source.types)
        marked.append((source, dict(enumerate(map_samples(read, samples, "Comparing")))))
    for (first, ours), (second, theirs) in itertools.combinations(marked, 2):
        if shared := list(shared_scenes(ours, theirs, SHARED_SPOTS)):
            index, twin, _ = shared[0]
            raise UsageError(
                f"{first.folder.root} and {second.folder.root} share {len(shared):,} of their "
                f"scenes: sample {index} of the first is sample {twin} of the second. The same "
                "seed gives the same scenes, at any number of samples. Make one of them again with "
                "a --seed that no other has, or merge subsets that do not overlap."
            )


def _note_differences(sources: Sequence[Source]) -> None:
    """Tells the user of differences that a merge allows, but that can bias an experiment."""
    every = [plan.settings for s in sources for plan in s.manifest.plans or [s.manifest]]
    if any(settings.render != every[0].render for settings in every):
        names = (f"{s.quality}{' in the recipe gpu' * (s.recipe == 'gpu')}" for s in every)
        qualities = ", ".join(dict.fromkeys(names))
        effect = "Each sample keeps its pictures, so a model may tell the sources by their noise."
        if not sources[0].rendered:
            effect = "The merge is to be rendered with those of the first."
        notice(f"The sources differ in their render parameters ({qualities}). {effect}")
    lines = {frozenset(by.release_line for by in s.manifest.rendered_by) for s in sources}
    if len(known := set(filter(None, lines))) > 1:
        notice(
            f"The sources were rendered with Blender {' and '.join(sorted(set().union(*known)))}, "
            "whose pixels differ slightly. A model may tell the sources by that."
        )
    if len({(s.held_out_floors, s.held_out_environments) for s in every}) > 1:
        notice(
            "Warning: the sources do not hold out the same floors and maps, so training can show "
            "some that one of them keeps for its test split."
        )
    if any(settings.held_out != every[0].held_out for settings in every):
        notice(
            "Warning: the sources do not hold out the same colours, so training can show "
            "combinations that one of them keeps for its test split."
        )
