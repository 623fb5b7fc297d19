"""Finds the pictures and passes that a shard still lacks, and has the workers render them."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from clevr_change.config.qualities import RenderParams
from clevr_change.config.settings import Settings
from clevr_change.core.scene import VIEWS
from clevr_change.errors import ClevrChangeError, StorageError
from clevr_change.plumbing.terminal import Progress, notice
from clevr_change.rendering.devices import Hardware
from clevr_change.rendering.passes import ONE_RAY, missing_passes, pass_job
from clevr_change.rendering.slots import assign_worker_slots
from clevr_change.rendering.supervisor import Supervisor, ViewKey
from clevr_change.rendering.worker import RenderJob, WorkerJob
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import Manifest
from clevr_change.storage.origins import read_origins
from clevr_change.storage.records import read_record
from clevr_change.storage.shards import Shard, Status, read_statuses

_STATUS_EVERY_S = 10.0


def render_job(folder: Folder, manifest: Manifest, key: ViewKey) -> RenderJob:
    """Returns the job that renders one view of one sample into the dataset, with its mask."""
    index, view = key
    scene = read_record(folder, manifest, index).views[view].scene
    image, mask = folder.images(view)[index], folder.masks(view)[index]
    return RenderJob(scene, image, mask, staging=folder.work)


class RenderStage(NamedTuple):
    """Views that are still to be rendered with the same parameters: pictures, or passes."""

    description: str
    """What is rendered, in words that follow a number in a notice."""
    params: RenderParams
    keys: Sequence[ViewKey]
    job_of: Callable[[ViewKey], WorkerJob]
    """Returns a worker's job for one of the `keys`."""


def missing_work(folder: Folder, manifest: Manifest, samples: Sequence[int]) -> list[RenderStage]:
    """Returns the stages that these samples still need: their pictures, and last their passes.

    The pictures are one stage for each quality, of which only a merge can have several.
    """
    origins, done = read_origins(folder, manifest), folder.rendered()
    images: dict[tuple[str, RenderParams], list[ViewKey]] = {}
    for index in samples:
        settings = manifest.settings_of(origins[index])
        keys = images.setdefault((f"{settings.quality} images", settings.render), [])
        keys += [(index, view) for view in VIEWS if index not in done[view]]
    passes = missing_passes(folder, manifest, samples)
    image_job_of = partial(render_job, folder, manifest)
    pass_job_of = partial(pass_job, folder, manifest)
    return [
        *(RenderStage(*quality, keys, image_job_of) for quality, keys in images.items()),
        RenderStage(f"views' {', '.join(manifest.passes)}", ONE_RAY, passes, pass_job_of),
    ]


def note_other_recipe(settings: Settings, hardware: Hardware) -> None:
    """Tells the user if the folder's recipe is the slower one for this hardware."""
    suited, other = ("gpu", "cpu") if hardware.gpus else ("cpu", "gpu")
    quicker = settings.quality_params(suited)
    if quicker != settings.render == settings.quality_params(other):
        notice(
            f"The folder has the recipe {other}, which is slower on {hardware}. It keeps "
            "that, so that all its pictures have one kind of noise. Until its first picture, "
            f"--set recipe={suited} changes it."
        )


def run_stage(
    folder: Folder,
    manifest: Manifest,
    shard: Shard,
    stage: RenderStage,
    hardware: Hardware,
    workers: int | None,
) -> None:
    """Renders a stage's views, shows the progress, and keeps the shard's status file current.

    Samples that failed in an earlier run go last. If any fail now, it raises `ClevrChangeError`
    once the others are done.
    """
    size = manifest.settings.width, manifest.settings.height
    slots = assign_worker_slots(hardware, workers, len(stage.keys), size=size)
    seeds = " and ".join(map(str, manifest.seeds))
    notice(
        f"Rendering {len(stage.keys):,} {stage.description} of seed {seeds} at "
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
    progress, final_state = Progress("Rendering", len(keys), "images"), "stopped"

    def write_status(state: str) -> None:
        """Writes the shard's status file with this state, the failed samples and the pace."""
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
                    write_status("running")
                elif time.time() - status.updated > _STATUS_EVERY_S:
                    write_status("running")
        if failures := supervisor.failures:
            raise ClevrChangeError(
                f"{len(failures):,} of the samples could not be rendered; the others are done. "
                "Run the same command again to retry."
                + "".join(f"\n  {failures[index]}" for index in sorted(failures)[:20])
            )
        final_state = "finished"
    except ClevrChangeError:
        final_state = "failed"
        raise
    finally:
        with suppress(StorageError):  # on a full disk, the first error is the one to show
            write_status(final_state)
