"""The command `subset`: copies a selection of a dataset's samples into a new dataset."""

import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path

from clevr_change import schemas
from clevr_change.assembly.building import Selection, assemble
from clevr_change.assembly.source import Source
from clevr_change.assembly.target import require_free
from clevr_change.core.changes import CONDITIONS, NO_CHANGE, parse_pair_type
from clevr_change.core.scene import Json
from clevr_change.errors import UsageError
from clevr_change.plumbing.reading import PathLike
from clevr_change.split import SPLIT_NAMES, parse_split_name
from clevr_change.split.by_part import assign_by_part
from clevr_change.split.choice import whole_number
from clevr_change.storage.folder import MAX_SAMPLES, Folder


def subset_dataset(
    folder: PathLike,
    to: PathLike,
    *,
    split: str | Iterable[str] | None = None,
    types: str | Iterable[str] | None = None,
    iou: str | Sequence[float] | None = None,
    count: int | None = None,
    seed: int | None = None,
    parts: str | Iterable[str | float] | None = None,
) -> Path:
    """Copies some of a dataset's samples into a new, verified dataset. Nothing is rendered.

    A sample has to pass every filter that is given. The samples keep their order, their split and
    their captions, and are numbered from 0. `origins.json` says which sample each one was. The
    source is never changed.

    Args:
        folder: The dataset to copy from, planned or rendered.
        to: A new or empty folder for the subset.
        split: Keeps the samples of these splits, given as a list or as `"val,test"`.
        types: Keeps the samples with a change of one of these types, as a list or with commas.
        iou: Keeps the samples whose change pair has an IoU within a range, ends included, such as
            `(0, 0.3)` or `"0-0.3"`. Lower is harder.
        count: Keeps this many of the samples that pass the filters, with their mix of types,
            splits and difficulty, and of a sweep's levels or a benchmark's tiers.
        seed: The seed with which `count` samples are drawn (0).
        parts: Keeps the samples of these levels of a sweep or tiers of a benchmark, as a list or
            with commas, such as `"dense,subtle"`, `"objects=5"` or `[5, 10]`.

    Returns:
        The new dataset's folder.

    Raises:
        UsageError: An argument is not valid, too few samples pass the filters, or `to` is in use.
        ClevrChangeError: The source is unfinished, damaged or being rewritten, or `to` cannot be
            written. No folder is left behind.

    Example:
        >>> from clevr_change import Dataset, subset_dataset
        >>> folder = subset_dataset("data", "small", types="add,drop")
        >>> [pair.type for pair in Dataset(folder)][:4]
        ['add', 'no_change', 'drop', 'no_change']
    """
    options = _checked_options(split, types, iou, count, seed)
    if parts is not None:
        options["parts"] = _part_names(parts)
    target = Folder.at(to)
    require_free(target, [Folder.existing(folder)])
    with ExitStack() as held:
        source = Source.open(folder, held)
        samples = _filtered(source, options)
        if "count" in options:
            samples = _drawn(source, samples, options["count"], options.get("seed", 0))
        assemble([Selection(source, samples, options)], target)
    return target.root


def _checked_options(
    split: str | Iterable[str] | None,
    types: str | Iterable[str] | None,
    iou: str | Sequence[float] | None,
    count: int | None,
    seed: int | None,
) -> Json:
    """Returns the options that were given, each in its standard form, or raises `UsageError`."""
    options: Json = {}
    if split is not None:
        options["split"] = sorted(set(map(parse_split_name, _names(split))), key=SPLIT_NAMES.index)
    if types is not None:
        options["types"] = sorted(set(map(parse_pair_type, _names(types))))
        if unchanged := {NO_CHANGE, *CONDITIONS}.intersection(options["types"]):
            raise UsageError(
                f"--types: {min(unchanged)} is not the type of a sample's change. A sample is "
                "copied whole, with its distractor."
            )
    if iou is not None:
        options["iou"] = _iou_range(iou)
    if count is not None:
        options["count"] = whole_number("--count", count, 1, MAX_SAMPLES)
    if seed is not None:
        schemas.require({"seed": seed}, "settings", "Option")
        if count is None:
            raise UsageError("--seed decides which samples --count draws. Give both, or neither.")
        options["seed"] = int(seed)
    return options


def _names(given: str | Iterable[str]) -> list[str]:
    """Returns the names in a list, or in a text that has commas between them."""
    return (
        [name for name in given.split(",") if name.strip()] if isinstance(given, str) else [*given]
    )


def _part_names(given: str | Iterable[str | float]) -> list[str]:
    """Returns the tiers or levels that a user names, each once and in lower case."""
    names = _names(given if isinstance(given, str) else map(str, given))
    return sorted({name.strip().lower() for name in names})


def _iou_range(given: str | Sequence[float]) -> list[float]:
    """Returns the lowest and the highest IoU, from a pair of numbers or a text like `0-0.3`."""
    with suppress(TypeError, ValueError):
        low, high = map(float, re.split("[-\u2013,:]", given) if isinstance(given, str) else given)
        if 0 <= low <= high <= 1:
            return [low, high]
    raise UsageError(f"--iou takes a range within 0 to 1, such as 0-0.3. It was {given!r}.")


def _filtered(source: Source, options: Json) -> list[int]:
    """Returns the samples that pass the filters, and names the filter that leaves none."""
    labels, root = source.labels, source.folder.root
    samples = list(source.types)
    if "split" in options:
        samples = [k for k in samples if labels.split_of.get(k) in options["split"]]
        if not samples:
            raise UsageError(f"--split: {root} has no sample in {' or '.join(options['split'])}.")
    else:
        labels.require_split()
    if "parts" in options:
        samples = _of_parts(source, samples, options["parts"])
    if "types" in options:
        wanted, present = set(options["types"]), sorted({source.types[k] for k in samples})
        samples = [k for k in samples if wanted & {source.types[k], *labels.change_types[k]}]
        if not samples:
            raise UsageError(
                f"--types leaves no sample. Those to choose from: {', '.join(present)}."
            )
    if "iou" in options:
        (low, high), ious = options["iou"], [source.ious[k] for k in samples]
        samples = [k for k in samples if low <= source.ious[k] <= high]
        if not samples:
            raise UsageError(
                f"--iou leaves no sample. Those to choose from have {min(ious):g} to {max(ious):g}."
            )
    return samples


def _of_parts(source: Source, samples: Sequence[int], names: Sequence[str]) -> list[int]:
    """Returns the samples of the named levels or tiers, each of which has to have some."""
    if not (part_of := source.labels.part_of):
        raise UsageError(f"--parts: {source.folder.root} is neither a sweep nor a benchmark.")
    present = [name for name in dict.fromkeys(part_of[k] for k in samples) if name]
    spellings = {name: (name, name.rpartition("=")[2]) for name in present}  # objects=5, or 5
    for name in names or [""]:
        if not any(name in each for each in spellings.values()):
            raise UsageError(
                f"--parts: no sample has {name!r}. Those to choose from: {', '.join(present)}."
            )
    return [k for k in samples if set(names).intersection(spellings.get(part_of[k], ()))]


def _drawn(source: Source, samples: Sequence[int], count: int, seed: int) -> list[int]:
    """Returns `count` of the samples, with the same mix of parts, types, splits and difficulty."""
    if count > len(samples):
        raise UsageError(
            f"--count {count} is more than the {len(samples):,} samples to choose from."
        )
    types = {index: source.types[index] for index in samples}
    # The draw is even along this order: split by split, and in each from hard to easy.
    order = {index: 2 * source.assigned[index] + source.ious[index] for index in samples}
    share = Fraction(count, len(samples))
    parts = source.labels.part_of
    sides = assign_by_part(parts, types, order, (share, 1 - share), seed, {}, exact=True)
    return [index for index in samples if sides[index] == 0]
