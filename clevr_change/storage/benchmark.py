"""The hash that shows two copies of a benchmark to be the same, and the label made from it."""

from collections.abc import Sequence
from functools import partial

from clevr_change.config.benchmarks import PUBLIC_SEED, benchmark, published_hashes
from clevr_change.config.presets import PRESETS
from clevr_change.config.settings import Settings
from clevr_change.core.record import Record
from clevr_change.plumbing.processes.pool import map_samples
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import Manifest, digest
from clevr_change.storage.records import read_record

_FULL_QUALITIES = ("standard", "high", "classic")


def sample_hash(record: Record) -> str:
    """Returns a hash of a sample's tier, scenes, changes and captions.

    Boxes and IoU are left out, so that a small preview has the same hash. They follow from the
    scenes, which `verify` checks.
    """
    scenes = {view: scene.to_json() for view, scene in record.scenes.items()}
    changes = [change.to_json() for change in record.changes]
    return digest([record.part, scenes, changes, dict(record.captions)])[:12]


def benchmark_label(folder: Folder, manifest: Manifest) -> str:
    """Returns `label_of` the dataset's records, or an empty text if it is no benchmark."""
    if not is_benchmark(manifest):
        return ""
    read = partial(_read_hash, folder, manifest)
    return label_of(manifest.settings, map_samples(read, range(manifest.count), "Hashing"))


def is_benchmark(manifest: Manifest) -> bool:
    """Tells whether all of a dataset's samples were planned for a benchmark."""
    return all(plan.settings.benchmark for plan in manifest.plans or [manifest])


def label_of(settings: Settings, hashes: Sequence[str]) -> str:
    """Returns the benchmark's name and the hash of all its samples, as in `bench-1:0123abcd4567`.

    Whatever makes a score on it differ from one on the public benchmark is added to the name, as in
    `bench-1/twin/60-samples/96x64/draft`. A twin's label does not tell its seed.
    """
    name = settings.benchmark
    marks = [name]
    if settings.seed != PUBLIC_SEED:
        marks.append("twin")
    if len(hashes) != benchmark(name).samples:
        marks.append(f"{len(hashes)}-samples")
    elif settings.seed == PUBLIC_SEED and list(hashes) != published_hashes(name):
        marks.append("altered")
    if settings.width != PRESETS[name]["width"]:
        marks.append(f"{settings.width}x{settings.height}")
    if settings.quality not in _FULL_QUALITIES:
        marks.append(settings.quality)
    return f"{'/'.join(marks)}:{digest(list(hashes))[:12]}"


def _read_hash(folder: Folder, manifest: Manifest, index: int) -> str:
    """Reads a sample's record, and returns its hash."""
    return sample_hash(read_record(folder, manifest, index))
