"""A render worker: takes jobs from the parent, and writes each while it renders the next.

Its messages: `("ready", renderer)`, `("rendered", key)`, `("written", key)`, `("error", error)`.
"""

import os
import shutil
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from clevr_change.config.qualities import RenderParams
from clevr_change.core.scene import Scene
from clevr_change.errors import ClevrChangeError, StorageError
from clevr_change.plumbing.processes.child import portable
from clevr_change.rendering.devices import WorkerSlot
from clevr_change.storage import atomic
from clevr_change.storage.manifest import RenderedBy
from clevr_change.storage.pictures import Pixels, Stamp, encode_png, to_srgb

if TYPE_CHECKING:
    from clevr_change.rendering.blender.renderer import Renderer

_RESULT_BYTES_PER_PIXEL = 48

Writing = Callable[[], None]


class WorkerJob(Protocol):
    def render(self, renderer: "Renderer") -> Writing:
        """Does the part that needs Blender, and returns the rest for another thread."""


@dataclass(frozen=True)
class RenderJob:
    """One picture to make, and where its files go."""

    scene: Scene
    image: Path
    mask: Path | None = None
    blend: Path | None = None
    staging: Path | None = None

    def render(self, renderer: "Renderer") -> Writing:
        color, ids = renderer.render(self.scene)
        if self.blend:
            with atomic.replacing(self.blend) as temporary:
                renderer.save_blend(temporary.absolute())
        return partial(write_picture, self, renderer.params, color, ids)


def serve(
    connection: Connection,
    slot: WorkerSlot,
    params: RenderParams,
    size: tuple[int, int],
    scratch: Path,
) -> None:
    keep_to(slot.cores)
    from clevr_change.rendering.blender import devices
    from clevr_change.rendering.blender.renderer import Renderer

    renderer = Renderer(params, size, len(slot.cores), scratch)
    device = slot.backend
    if device != "CPU":
        device = renderer.use_gpu(slot.backend, slot.gpu_id)
    sending = threading.Lock()

    def send(*message: Any) -> None:
        with sending:
            connection.send(message)

    def write(key: Hashable, rest: Writing) -> None:
        try:
            rest()
            send("written", key)
        except Exception as error:
            send("error", portable(error))

    send("ready", RenderedBy(devices.version(), device))
    writer = ThreadPoolExecutor(1)
    writing: Future[None] | None = None
    while True:
        key, job = connection.recv()
        try:
            rest = job.render(renderer)
        except StorageError:
            raise
        except (RuntimeError, ClevrChangeError):
            _require_room(scratch, size)
            raise
        finally:
            if writing:
                writing.result()  # one picture at most waits in memory for a slow disk
        send("rendered", key)
        writing = writer.submit(write, key, rest)


def keep_to(cores: tuple[int, ...]) -> None:
    """Call it before importing bpy, whose thread pools otherwise spin on other workers' cores."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, cores)


def write_picture(
    job: RenderJob, params: RenderParams, color: NDArray[np.float32], ids: Pixels
) -> None:
    if not np.isfinite(color).all() or not color.any():
        raise ClevrChangeError("Cycles returned a black or invalid picture")
    # The image goes last: a resumed run takes it as proof that the mask is there too.
    for path, pixels in ((job.mask, ids), (job.image, to_srgb(color))):
        if path:
            content = encode_png(pixels, Stamp.of(job.scene, params, pixels))
            atomic.write_bytes(path, content, job.staging)


def _require_room(scratch: Path, size: tuple[int, int]) -> None:
    if shutil.disk_usage(scratch).free < size[0] * size[1] * _RESULT_BYTES_PER_PIXEL:
        raise StorageError(
            f"{scratch.parent.parent} has no space left for Blender's temporary picture. "
            "Free some, or set TMPDIR to another place, and run the same command again."
        )
