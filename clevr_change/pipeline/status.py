"""`status`: how far a run is. Counts come from the files, so any machine can ask."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from clevr_change.core.scene import VIEWS
from clevr_change.planning.schedule import round_length
from clevr_change.plumbing.reading import PathLike
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import read_manifest
from clevr_change.storage.shards import Shard, Status, read_statuses

_SILENT_AFTER_S = 120  # a running shard reports every ten seconds; clocks differ between nodes


@dataclass(frozen=True, kw_only=True)
class ShardStatus:
    shard: str
    samples: int
    rendered: int
    state: str
    """`finished`, `running`, `silent`, `stopped`, `failed` or `not started`."""
    host: str | None = None
    devices: tuple[str, ...] = ()
    seconds_left: float | None = None
    failed_samples: tuple[int, ...] = ()


@dataclass(frozen=True, kw_only=True)
class DatasetStatus:
    samples: int
    planned: int
    rendered: int
    """Samples that have all three images and masks, and any passes asked for."""
    shards: tuple[ShardStatus, ...]


def dataset_status(folder: PathLike) -> DatasetStatus:
    """The whole dataset's progress, and that of each shard of the latest division into shards."""
    dataset = Folder.existing(folder)
    manifest = read_manifest(dataset)
    everything = set(range(manifest.count))
    done = everything.intersection(*(s.present() for s in dataset.picture_series(manifest.passes)))
    statuses = sorted(read_statuses(dataset, manifest.plan_id), key=lambda status: status.updated)
    reported = {status.shard: status for status in statuses}
    of = statuses[-1].shard.of if statuses else 0
    shards = (Shard(number, of) for number in range(1, of + 1))
    run = round_length(manifest.settings)
    return DatasetStatus(
        samples=manifest.count,
        planned=len(dataset.records.present() & everything),
        rendered=len(done),
        shards=tuple(
            _shard(s, s.samples(manifest.count, run), done, reported.get(s)) for s in shards
        ),
    )


def _shard(
    shard: Shard, samples: Iterable[int], done: set[int], status: Status | None
) -> ShardStatus:
    own = set(samples)
    left = own - done
    state = status.state if status else "not started"
    if not left:
        state = "finished"
    elif state == "finished":  # the dataset has grown, or lost files, since
        state = "stopped"
    elif status and state == "running" and time.time() - status.updated > _SILENT_AFTER_S:
        state = "silent"
    pace = status.seconds_per_image if status and state == "running" else None
    return ShardStatus(
        shard=str(shard),
        samples=len(own),
        rendered=len(own) - len(left),
        state=state,
        host=status.host if status else None,
        devices=tuple(sorted({by.device for by in status.rendered_by})) if status else (),
        seconds_left=pace * len(left) * len(VIEWS) if pace else None,
        failed_samples=tuple(sorted(left.intersection(status.failed))) if status else (),
    )
