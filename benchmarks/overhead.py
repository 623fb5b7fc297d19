"""Measures the CPU time that an image costs besides sampling and denoising: a GPU's pace."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

from benchmarks.common import SEED, machine, run_in_child, target
from clevr_change.config.settings import Settings
from clevr_change.core.scene import VIEWS
from clevr_change.geometry.visibility import find_visibility
from clevr_change.pipeline.render_stage import render_job
from clevr_change.pipeline.stages import make_record
from clevr_change.plumbing.processes.parent import usable_cores
from clevr_change.plumbing.terminal import table_text
from clevr_change.rendering.regions import RunningMean, focus
from clevr_change.rendering.worker import pin_to_cores, write_picture
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import Manifest
from clevr_change.storage.records import write_record

_SAMPLES = 10


def measure(connection: Connection, root: Path) -> None:
    """Runs in a child process on one core, and sends each step's CPU seconds for one image."""
    pin_to_cores(tuple(usable_cores()[:1]))
    import bpy

    from clevr_change.rendering.blender import cycles, readback
    from clevr_change.rendering.blender.renderer import Renderer

    spent: Counter[str] = Counter()

    @contextmanager
    def step(name: str, weight: int = 1) -> Iterator[None]:
        """Adds the CPU time of the block, times `weight`, to the step of this name."""
        start = time.process_time_ns()
        yield
        spent[name] += weight * (time.process_time_ns() - start)

    settings, folder, captioner = Settings(seed=SEED), Folder(root), Captioner(None, Settings())
    manifest, size = Manifest.new(settings, _SAMPLES), (settings.width, settings.height)
    write_record(folder, make_record(manifest, captioner, 0))
    first = render_job(folder, manifest, (0, "before")).scene
    # Real pixels, since how long a PNG takes depends on what it shows.
    renderer = Renderer(settings.render, size, 1, root)
    color, ids = renderer.render(first)
    assert renderer.denoiser
    # Rays that hit nothing make a sample cheap, so taking its cost off adds little noise.
    renderer.blender_scene.scene.camera.data.clip_end = 0.2
    renderer.render(first)
    for index in range(_SAMPLES):
        with step("planning, captions and the record"):
            write_record(folder, make_record(manifest, captioner, index))
        for view in VIEWS:
            with step("reading the record"):
                job = render_job(folder, manifest, (index, view))
            with step("scene update"):
                renderer.blender_scene.show(job.scene)
            planned_ids = find_visibility(job.scene.objects, job.scene.camera, size).ids
            with step("finding the regions and averaging them in"):
                further = list(focus(planned_ids, job.scene, settings.render))
            for region, taken in [(None, range(1)), *further]:
                # The call with no sample at all costs twice that with one, less that with two.
                for samples, weight in ((1, 2), (2, -1)):
                    if region is None:
                        renderer.blender_scene.show(job.scene)
                    cycles.limit_to(renderer.blender_scene.scene, region, range(samples))
                    with step("render calls: sync, BVH, mask pass, result file", weight):
                        bpy.ops.render.render(write_still=True)
                with step("reading pixels back"):
                    result = readback.RenderResult(root / "result.exr")
                    more = result.layers()
                    if region is None:
                        result.ids()
                with step("finding the regions and averaging them in"):
                    if region is None:
                        average = RunningMean(more, taken)
                    else:
                        average.add(region, more, taken)
            with step("copying to and from the denoiser, and smoothing"):
                renderer.denoiser.write_inputs(average.layers)  # a GPU runs the network itself
                renderer.denoiser.read_output()
            with step("sRGB, two PNGs and their files"):
                write_picture(job, settings.render, color, ids)
    connection.send(
        ("done", {name: ns / 1e9 / _SAMPLES / len(VIEWS) for name, ns in spent.items()})
    )


def main() -> bool:
    """Prints the measurements, and returns whether they meet every target."""
    from benchmarks.overhead import measure as importable  # a child cannot import `__main__`

    seconds = run_in_child(importable)
    print(machine())
    print(table_text([["step", "ms"], *([name, f"{s * 1000:.1f}"] for name, s in seconds.items())]))
    return target("seconds of one core an image", sum(seconds.values()), most=0.1)


if __name__ == "__main__":
    sys.exit(not main())
