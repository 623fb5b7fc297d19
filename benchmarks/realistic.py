"""Measures the preset `realistic`: its time beside the default's, and how near converged it is."""

import argparse
import itertools
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean

from benchmarks import image_time
from benchmarks.common import CACHE, SEED, machine, psnr, run_in_child, target
from clevr_change.config.qualities import RenderParams
from clevr_change.config.resolving import resolve
from clevr_change.config.settings import Settings
from clevr_change.core.scene import Scene
from clevr_change.errors import ClevrChangeError
from clevr_change.planning.sampler import plan_sample
from clevr_change.planning.surroundings import draw_floor
from clevr_change.plumbing.processes.parent import usable_cores
from clevr_change.plumbing.terminal import notice, table_text
from clevr_change.rendering.devices import find_hardware
from clevr_change.rendering.slots import assign_worker_slots
from clevr_change.rendering.supervisor import Supervisor
from clevr_change.rendering.worker import RenderJob
from clevr_change.storage.pictures import Pixels, Stamp, read_png
from clevr_change.storage.scratch import scratch_folder

_ROUNDS = 2


def on_each_floor(settings: Settings, count: int) -> list[int]:
    """Returns the indices of the first `count` samples that have the floors in turn."""
    floors = ((index, draw_floor(settings, index)) for index in itertools.count())
    return [
        next(index for index, floor in floors if floor and floor.name == name)
        for name in itertools.islice(itertools.cycle(settings.floors), count)
    ]


def converged(scenes: Sequence[Scene], settings: Settings, samples: int) -> list[Pixels]:
    """Returns a converged picture of each scene, and first renders those not in the cache."""
    params = RenderParams(samples, "high", "accurate")
    jobs = [
        RenderJob(replace(scene, noise_seed=scene.noise_seed ^ 1), CACHE / f"realistic-{k}.png")
        for k, scene in enumerate(scenes)
    ]
    if missing := [job for job in jobs if not _is_cached(job, params)]:
        notice(f"Rendering {len(missing)} converged pictures into {CACHE}, once.")
        slots = assign_worker_slots(find_hardware("cpu"), 1, len(missing), usable_cores())
        with scratch_folder() as logs:
            supervisor = Supervisor(slots, params, (settings.width, settings.height), logs)
            keys = [(number, "view") for number in range(len(missing))]
            list(supervisor.run(keys, lambda key: missing[key[0]]))
    return [read_png(job.image)[0] for job in jobs]


def _is_cached(job: RenderJob, params: RenderParams) -> bool:
    """Tells whether the job's image exists already as a render of its scene with `params`."""
    with suppress(ClevrChangeError):
        pixels, stamp = read_png(job.image)
        return stamp == Stamp.of(job.scene, params, pixels)
    return False


def main() -> bool:
    """Prints the measurements, and returns whether they meet every target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--views", type=int, default=5)
    parser.add_argument("--samples", type=int, default=256, help="for a converged picture")
    options = parser.parse_args()
    default, realistic = resolve({"seed": SEED}), resolve({"seed": SEED, "preset": "realistic"})
    views = on_each_floor(realistic, options.views)
    scenes = [plan_sample(realistic, k).scenes[image_time.view_of(k)] for k in views]
    references = converged(scenes, realistic, options.samples)

    # The two take turns, so that a machine whose speed drifts treats them alike.
    usual: dict[int, tuple[float, Pixels]] = {}
    ours: dict[int, tuple[float, Pixels]] = {}
    for turn in (views[start::_ROUNDS] for start in range(min(_ROUNDS, options.views))):
        for settings, results in ((default, usual), (realistic, ours)):
            results |= zip(turn, run_in_child(image_time.measure, settings, turn), strict=True)

    scores = [psnr(ours[k][1], reference) for k, reference in zip(views, references, strict=True)]
    table = [["floor", "map", "CPU s", "default's CPU s", "PSNR"]]
    for k, scene, score in zip(views, scenes, scores, strict=True):
        names = (part.name if part else "-" for part in (scene.floor_texture, scene.environment))
        table.append([*names, f"{ours[k][0]:.2f}", f"{usual[k][0]:.2f}", f"{score:.2f}"])
    print(f"{machine()}, against {options.samples} samples, denoised\n{table_text(table)}")
    ratio = fmean(ours[k][0] for k in views) / fmean(usual[k][0] for k in views)
    return all(
        [
            target("time an image, as a multiple of the default's", ratio, most=3),
            target("mean PSNR", fmean(scores), least=38),
            target("lowest PSNR", min(scores), least=38),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
