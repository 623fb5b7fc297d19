"""Finds the scenes that a dataset shares with others.

Two scenes are shared if two or more objects stand on the very same spots in both. The planner
draws a spot from billions, so that happens when scenes come from one random stream and in practice
never by chance. Looks, heights and cameras are left out, since settings change them on one layout.
"""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from PIL import Image

from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.plumbing.processes.pool import map_samples
from clevr_change.plumbing.reading import PathLike
from clevr_change.storage import folder as names
from clevr_change.storage.derived import read_types
from clevr_change.storage.folder import Folder, NewerFormatError, NumberedFiles
from clevr_change.storage.manifest import read_manifest
from clevr_change.storage.pictures import read_png
from clevr_change.storage.records import read_record_file
from clevr_change.verify.balance import split_of
from clevr_change.verify.evidence import Evidence
from clevr_change.verify.findings import Fault

LEAKS = "balance.leaks"

Marks = Sequence[Hashable]
"""What a scene is known by."""


class Method(NamedTuple):
    """One way to tell that two scenes are the same."""

    series: Callable[[Folder], NumberedFiles]
    read: Callable[[NumberedFiles, int], Marks]
    least: int
    """The number of marks that two shared scenes have in common, at the least."""
    how: str


@dataclass(frozen=True)
class Other:
    """A dataset to compare with."""

    folder: Folder
    samples: Sequence[int]
    seed: int | None
    method: Method


def _spots(series: NumberedFiles, index: int) -> Marks:
    # A complex number is the smallest hashable pair of floats.
    objects = read_record_file(series[index]).scenes["before"].objects
    return [complex(*item.position[:2]) for item in objects]


def _picture(series: NumberedFiles, index: int) -> Marks:
    """Returns a hash of the pixels, and that of the scene if the file still has its stamp."""
    pixels, stamp = read_png(series[index])
    colors = Image.fromarray(pixels).convert("RGB").tobytes()
    return [hashlib.sha256(colors).digest(), *([stamp.scene] if stamp else [])]


_BY_RECORDS = Method(
    lambda folder: folder.records, _spots, 2, "{common} of its {own} objects on the same spots"
)
_BY_PICTURES = Method(lambda folder: folder.images("before"), _picture, 1, "the same picture")


def open_others(folder: Folder, against: PathLike | Iterable[PathLike] | None) -> list[Other]:
    """Returns each dataset once. One that cannot be compared is refused before any work."""
    paths = [against] if isinstance(against, str | os.PathLike) else against or []
    others = {other.root.resolve(): other for other in map(Folder.existing, paths)}
    return [_open(folder, other) for other in others.values()]


def _has_records(folder: Folder) -> bool:
    return folder.has(names.MANIFEST) or bool(folder.records.present())


def _open(folder: Folder, other: Folder) -> Other:
    if other.root.samefile(folder.root):
        raise UsageError(
            f"--against: {other.root} is the dataset itself. Name another one: "
            "the dataset's own splits are always compared."
        )
    bare = [each for each in (folder, other) if not _has_records(each)]
    unseen = [each for each in (folder, other) if not each.images("before").present()]
    if bare and unseen:
        raise UsageError(
            f"--against: {bare[0].root} has no scene records, so only pictures can be compared, "
            f"and {unseen[0].root} has no pictures."
        )
    method = _BY_PICTURES if bare else _BY_RECORDS
    if not other.has(names.MANIFEST):
        return Other(other, list(read_types(other)), None, method)
    manifest = read_manifest(other)
    return Other(other, range(manifest.count), manifest.settings.seed, method)


def shared_scenes(
    own: Mapping[int, Marks], theirs: Mapping[int, Marks], least: int
) -> Iterator[tuple[int, int, int]]:
    """Yields two samples and their number of common marks, wherever that is `least` or more."""
    holders: dict[Hashable, list[int]] = {}
    for index, marks in theirs.items():
        for mark in set(marks):
            holders.setdefault(mark, []).append(index)
    for index, marks in own.items():
        common = Counter(twin for mark in set(marks) for twin in holders.get(mark, ()))
        yield from ((index, twin, n) for twin, n in sorted(common.items()) if n >= least)


def check_leaks(evidence: Evidence, others: Sequence[Other]) -> None:
    read: dict[Method, dict[int, Marks]] = {}
    for other in others:
        if other.method not in read:
            read[other.method] = _read_all(
                evidence, evidence.folder, evidence.samples, other.method
            )
        _compare(evidence, read[other.method], other)


def _compare(evidence: Evidence, own: Mapping[int, Marks], other: Other) -> None:
    method, root = other.method, other.folder.root
    theirs = _read_all(evidence, other.folder, other.samples, method)
    here, there = split_of(evidence), _splits(other.folder)
    series, shared = method.series(evidence.folder), set()
    for index, twin, common in shared_scenes(own, theirs, method.least):
        cause = (
            f"sample {index} ({here.get(index, 'no split')}) is sample {twin} "
            f"({there.get(twin, 'no split')}) of {root}: "
            + method.how.format(common=common, own=len(own[index]))
        )
        evidence.faults.append(Fault("shared_scene", series[index], cause, index))
        shared.add(index)
    evidence.note(LEAKS, f"{len(shared):,} of {len(own):,} samples are in {root}")
    if shared:
        return
    if method is _BY_PICTURES:
        reason = "with no records, only copies of pictures could be looked for"
        evidence.faults.append(Fault("uncompared_scenes", root.absolute(), reason))
        evidence.skip([LEAKS], f"{root}: {reason}")
    elif evidence.manifest and evidence.manifest.settings.seed == other.seed:
        cause = f"has the same seed ({other.seed}) as {root}, so further samples can be shared"
        evidence.fault("shared_seed", names.MANIFEST, cause)


def _splits(folder: Folder) -> dict[int, str]:
    with suppress(ClevrChangeError):  # a scene is shared whatever its split
        return {int(k): name for name, ids in folder.read(names.SPLITS).items() for k in ids}
    return {}


def _read_all(
    evidence: Evidence, folder: Folder, samples: Sequence[int], method: Method
) -> dict[int, Marks]:
    """Returns the marks of each sample that can be read. Every other sample is a fault."""
    series, marks = method.series(folder), {}
    results = map_samples(partial(_read_one, method.read, series), samples, "Comparing")
    for index, result in zip(samples, results, strict=True):
        if isinstance(result, ClevrChangeError):
            fault = Fault.from_error("uncompared_sample", series[index], result, index)
            if folder != evidence.folder:
                fault = fault._replace(file=fault.file.absolute(), sample=None)
            evidence.faults.append(fault)
        else:
            marks[index] = result
    return marks


def _read_one(
    read: Callable[[NumberedFiles, int], Marks], series: NumberedFiles, index: int
) -> Marks | ClevrChangeError:
    try:
        return read(series, index)
    except NewerFormatError:
        raise
    except ClevrChangeError as error:
        return error
