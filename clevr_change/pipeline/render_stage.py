"""The render stage: every image and pass that a shard still lacks."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from clevr_change.config.qualities import RenderParams
from clevr_change.core.scene import VIEWS
from clevr_change.errors import ClevrChangeError, StorageError
from clevr_change.plumbing.processes.parent import usable_cores
from clevr_change.plumbing.terminal import Progress, notice
from clevr_change.rendering.devices import Hardware, share_out
from clevr_change.rendering.passes import ONE_RAY, missing_passes, pass_job
from clevr_change.rendering.supervisor import Supervisor, ViewKey
from clevr_change.rendering.worker import RenderJob, WorkerJob
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import Manifest
from clevr_change.storage.records import read_record
from clevr_change.storage.shards import Shard, Status, read_statuses

_STATUS_EVERY_S = 10.0


def missing_images(folder: Folder, samples: Sequence[int]) -> list[ViewKey]:
    done = folder.rendered()
    return [(index, view) for index in samples for view in VIEWS if index not in done[view]]


def render_job(folder: Folder, manifest: Manifest, key: ViewKey) -> RenderJob:
    index, view = key
    scene = read_record(folder, manifest, index).views[view].scene
    return RenderJob(
        scene, folder.images(view)[index], folder.masks(view)[index], staging=folder.work
    )


class RenderStage(NamedTuple):
    """Work for the render workers."""

    what: str
    params: RenderParams
    keys: Sequence[ViewKey]
    job_of: Callable[[ViewKey], WorkerJob]


def missing_work(
    folder: Folder, manifest: Manifest, samples: Sequence[int]
) -> tuple[RenderStage, RenderStage]:
    """The pictures, then the passes."""
    settings = manifest.settings
    return (
        RenderStage(
            f"{settings.quality} images",
            settings.render,
            missing_images(folder, samples),
            partial(render_job, folder, manifest),
        ),
        RenderStage(
            f"views' {', '.join(manifest.passes)}",
            ONE_RAY,
            missing_passes(folder, manifest, samples),
            partial(pass_job, folder, manifest),
        ),
    )


def render_stage(
    folder: Folder,
    manifest: Manifest,
    shard: Shard,
    stage: RenderStage,
    hardware: Hardware,
    workers: int | None,
) -> None:
    size = manifest.settings.width, manifest.settings.height
    slots = share_out(hardware, workers, len(stage.keys), usable_cores(), os.environ)
    notice(
        f"Rendering {len(stage.keys):,} {stage.what} of seed {manifest.settings.seed} at "
        f"{size[0]}x{size[1]} on {hardware} with Blender {hardware.blender}, {len(slots)} at a "
        f"time. Logs: {folder.logs}"
    )
    supervisor = Supervisor(slots, stage.params, size, folder.logs)
    status = Status(shard, manifest.plan_id)
    failed_before: set[int] = set()
    for earlier in read_statuses(folder, manifest.plan_id):
        if earlier.shard == shard:
            status.rendered_by = earlier.rendered_by
        failed_before.update(earlier.failed)
    keys = sorted(stage.keys, key=lambda key: key[0] in failed_before)
    events = supervisor.run(keys, stage.job_of)
    progress, ending = Progress("Rendering", len(keys), "images"), "stopped"

    def report(state: str) -> None:
        status.state, status.failed = state, sorted(supervisor.failures)
        status.seconds_per_image = progress.seconds_each
        status.write(folder)

    try:
        with progress, closing(events):
            for event in events:
                if event and event.written:
                    progress.advance()
                # Noted before its first image, so that no kill leaves a picture of unknown origin.
                if event and event.by not in status.rendered_by:
                    status.rendered_by |= {event.by}
                    report("running")
                elif time.time() - status.updated > _STATUS_EVERY_S:
                    report("running")
        if failures := supervisor.failures:
            raise ClevrChangeError(
                f"{len(failures):,} of the samples could not be rendered; the others are done. "
                "Run the same command again to retry."
                + "".join(f"\n  {failures[index]}" for index in sorted(failures)[:20])
            )
        ending = "finished"
    except ClevrChangeError:
        ending = "failed"
        raise
    finally:
        with suppress(StorageError):  # on a full disk, the first error is the one to show
            report(ending)
