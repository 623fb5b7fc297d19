"""The process that `benchmarks.realistic` times: it plans, renders and writes on one core."""

import time
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path

from clevr_change.config.settings import Settings
from clevr_change.core.scene import VIEWS
from clevr_change.pipeline.stages import make_record
from clevr_change.rendering.worker import RenderJob
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.manifest import Manifest
from clevr_change.storage.pictures import read_png

_WARM_UP = 999  # the sample that loads the denoiser and the templates, and is not timed


def view_of(index: int) -> str:
    """Returns the one view of a sample that is rendered."""
    return VIEWS[index % len(VIEWS)]


def measure(connection: Connection, settings: Settings, samples: Sequence[int], root: Path) -> None:
    """Sends the CPU seconds and the pixels of one picture of each sample.

    The seconds include a third of the sample's planning. Each picture has a new floor and map,
    where in a dataset three pictures share them.
    """
    from clevr_change.rendering.blender.renderer import Renderer

    manifest, captioner = Manifest.new(settings, _WARM_UP + 1), Captioner(None, settings)
    renderer = Renderer(settings.render, (settings.width, settings.height), 1, root)
    results = []
    for index in (_WARM_UP, *samples):
        start = time.process_time()
        scene = make_record(manifest, captioner, index).scenes[view_of(index)]
        planned = time.process_time()
        job = RenderJob(scene, root / "image.png", root / "mask.png")
        job.render(renderer)()
        seconds = (planned - start) / len(VIEWS) + time.process_time() - planned
        results.append((seconds, read_png(job.image)[0]))
    connection.send(("done", results[1:]))
