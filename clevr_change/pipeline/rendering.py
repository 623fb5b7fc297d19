"""The render stage: every image and pass that a shard still lacks."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from clevr_change.dataset.derived import own_record
from clevr_change.dataset.folder import Folder
from clevr_change.dataset.manifest import Manifest
from clevr_change.dataset.shards import Shard, Status, read_statuses
from clevr_change.errors import ClevrChangeError, StorageError
from clevr_change.pipeline.devices import Hardware, share_out
from clevr_change.pipeline.passes import ONE_RAY, missing_surveys, survey_of
from clevr_change.pipeline.supervisor import Key, Supervisor
from clevr_change.pipeline.worker import Job, Shot
from clevr_change.processes.parent import usable_cores
from clevr_change.qualities import RenderParams
from clevr_change.scene import VIEWS, Scene
from clevr_change.terminal import Progress, notice

_STATUS_EVERY_S = 10.0


def missing_images(folder: Folder, samples: Sequence[int]) -> list[Key]:
    done = folder.rendered()
    return [(index, view) for index in samples for view in VIEWS if index not in done[view]]


def shot_of(folder: Folder, manifest: Manifest, key: Key) -> Shot:
    index, view = key
    scene = Scene.from_json(
        own_record(folder, manifest.plan_id, index)[view], manifest.settings.world
    )
    return Shot(scene, folder.images(view)[index], folder.masks(view)[index], staging=folder.work)


class Stage(NamedTuple):
    """Work for the render workers."""

    what: str
    params: RenderParams
    keys: Sequence[Key]
    job_of: Callable[[Key], Job]


def missing_work(folder: Folder, manifest: Manifest, samples: Sequence[int]) -> tuple[Stage, Stage]:
    """The pictures, then the passes."""
    settings = manifest.settings
    return (
        Stage(
            f"{settings.quality} images",
            settings.render,
            missing_images(folder, samples),
            partial(shot_of, folder, manifest),
        ),
        Stage(
            f"views' {', '.join(manifest.passes)}",
            ONE_RAY,
            missing_surveys(folder, manifest, samples),
            partial(survey_of, folder, manifest),
        ),
    )


def render_stage(
    folder: Folder,
    manifest: Manifest,
    shard: Shard,
    stage: Stage,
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
