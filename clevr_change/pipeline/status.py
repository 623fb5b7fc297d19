"""The command `status`: tells how far a run is, from the files alone, so any machine can ask."""

import time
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
    """The progress of one shard, which is the part of a dataset that one process or job renders."""

    shard: str
    """Which shard it is, such as `2/8`."""
    samples: int
    """The number of samples that belong to the shard."""
    rendered: int
    """How many of those are completely rendered."""
    state: str
    """One of `finished`, `running`, `silent`, `stopped`, `failed` and `not started`.

    A shard is `silent` if it was running, but has not reported for two minutes.
    """
    host: str | None = None
    """The machine that last ran it, or None if it has not started."""
    devices: tuple[str, ...] = ()
    """The devices that have rendered for it."""
    seconds_left: float | None = None
    """The estimated time to its end, or None unless it is running and its pace is known."""
    failed_samples: tuple[int, ...] = ()
    """The indices of the samples that could not be rendered, and are still missing."""


@dataclass(frozen=True, kw_only=True)
class DatasetStatus:
    """What `dataset_status` returns: the progress of a dataset and of its shards."""

    samples: int
    """The number of samples that the dataset is to have."""
    planned: int
    """How many of them have a record."""
    rendered: int
    """How many have all three images and masks, and any passes that were asked for."""
    shards: tuple[ShardStatus, ...]
    """The shards of the latest run. A run without shards is `1/1`, and before any there are none.
    """


def dataset_status(folder: PathLike) -> DatasetStatus:
    """Returns how far a dataset is planned and rendered, in all and for each shard.

    It only reads, so it can be called during a run, from any machine that sees the folder.

    Args:
        folder: A dataset, finished or not.

    Returns:
        The numbers of samples in all, planned and rendered, and the state of each shard.

    Raises:
        UsageError: The folder is no dataset.
        ClevrChangeError: Its `dataset.json` is damaged.

    Example:
        >>> from clevr_change import dataset_status
        >>> status = dataset_status("data")
        >>> status.rendered, status.samples
        (10, 10)
    """
    dataset = Folder.existing(folder)
    manifest = read_manifest(dataset)
    everything = set(range(manifest.count))
    done = everything.intersection(*(s.present() for s in dataset.picture_series(manifest.passes)))
    statuses = sorted(read_statuses(dataset, manifest.plan_id), key=lambda status: status.updated)
    reported = {status.shard: status for status in statuses}
    shard_count = statuses[-1].shard.of if statuses else 0
    shards = []
    for number in range(1, shard_count + 1):
        shard = Shard(number, shard_count)
        samples = set(shard.samples(manifest.count, round_length(manifest.settings)))
        shards.append(_shard_status(shard, samples, done, reported.get(shard)))
    planned = len(dataset.records.present() & everything)
    return DatasetStatus(
        samples=manifest.count, planned=planned, rendered=len(done), shards=tuple(shards)
    )


def _shard_status(
    shard: Shard, own: set[int], done: set[int], status: Status | None
) -> ShardStatus:
    """Returns the progress of a shard, from its `own` sample indices and those that are `done`.

    `status` is what the shard last reported, or None if it has not started.
    """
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
