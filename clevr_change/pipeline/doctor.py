"""`doctor`: whether this machine can render, and what a dataset would cost on it."""

import os
import shutil
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from clevr_change.config.settings import Settings, read_request, resolve
from clevr_change.core.changes import CLASSIC_TYPES
from clevr_change.core.scene import VIEWS
from clevr_change.errors import ClevrChangeError
from clevr_change.pipeline.stages import make_record
from clevr_change.plumbing.processes.parent import usable_cores
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.plumbing.terminal import duration
from clevr_change.rendering import devices, system
from clevr_change.rendering.supervisor import Supervisor, ViewKey
from clevr_change.rendering.worker import RenderJob
from clevr_change.storage.atomic import encode_json
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.derived import DERIVED, SampleLabels
from clevr_change.storage.manifest import Manifest

PAPER_SCENES = 39_803
_MOST_FRAMES = 100_000


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    ok: bool
    detail: str
    """What was found; for a problem, also its remedy."""


def diagnose(
    folder: PathLike = ".",
    *,
    scenes: int = PAPER_SCENES,
    quality: str | None = None,
    width: int | None = None,
    height: int | None = None,
    device: str = "auto",
    workers: int | None = None,
) -> list[Diagnosis]:
    """Checks this machine, renders real frames, and estimates `scenes` samples in `folder`."""
    request = read_request(scenes=scenes, quality=quality, width=width, height=height)
    settings, device = resolve(request.values), devices.check_options(device, workers)
    python, bpy, libraries = system.python_version(), system.bpy_problem(), system.library_problem()
    supported = python in system.BPY_FOR_PYTHON or not bpy
    found = [
        Diagnosis("Python", supported, python if supported else f"{python}; use 3.11 or 3.13."),
        Diagnosis("bpy", not bpy, bpy or "installed"),
        Diagnosis("System libraries", not libraries, libraries or "all present"),
    ]
    needed_bytes = None
    if not bpy and not libraries:
        subject = "Devices"
        try:
            hardware = devices.find_hardware(device)
            cores = f"Blender {hardware.blender} on {hardware}, {len(usable_cores())} usable cores"
            found.append(Diagnosis(subject, True, cores))
            subject = "Test frame"
            seconds, sample_bytes = _trial(settings, hardware, workers)
        except ClevrChangeError as problem:
            found.append(Diagnosis(subject, False, str(problem)))
        else:
            needed_bytes, images = sample_bytes * scenes, scenes * len(VIEWS)
            frame = (
                f"{seconds:.2f} s an image ({settings.width}x{settings.height}, {settings.quality})"
            )
            estimate = (
                f"{scenes:,} samples: about {duration(seconds * images)} and {_size(needed_bytes)}"
            )
            found += [Diagnosis(subject, True, frame), Diagnosis("Estimate", True, estimate)]
    return [*found, _disk(user_path(folder).absolute(), needed_bytes)]


def _trial(
    settings: Settings, hardware: devices.Hardware, workers: int | None
) -> tuple[float, int]:
    """Seconds an image and bytes a sample. Every worker has to draw a frame after its first."""
    slots = devices.share_out(hardware, workers, devices.MAX_WORKERS, usable_cores(), os.environ)
    manifest, captioner = Manifest.new(settings, 1), Captioner(None, settings)
    records = [make_record(manifest, captioner, index) for index in range(len(CLASSIC_TYPES))]
    root = Path(tempfile.mkdtemp(prefix="clevr-change-doctor-"))  # kept, for its logs, on a failure

    def render_job(key: ViewKey) -> RenderJob:
        index = key[0] % len(records)
        scene = records[index].scenes["before"]
        return RenderJob(scene, root / f"image-{index}.png", root / f"mask-{index}.png")

    supervisor = Supervisor(slots, settings.render, (settings.width, settings.height), root)
    finished: dict[int, list[float]] = defaultdict(list)
    keys = [(number, "before") for number in range(_MOST_FRAMES)]
    with closing(supervisor.run(keys, render_job)) as events:
        for event in events:
            if supervisor.incidents:
                raise ClevrChangeError(f"{supervisor.incidents[0]}. Try another --device.")
            if event and event.written:
                finished[event.worker].append(time.monotonic())
            if sum(len(times) > 1 for times in finished.values()) == len(slots):
                break
    rate = sum((len(t) - 1) / (t[-1] - t[0]) for t in finished.values() if len(t) > 1)
    labels = [SampleLabels.of(record) for record in records]
    texts = (
        [record.to_json() for record in records],
        *(build(labels) for build in DERIVED.values()),
    )
    pictures = fmean(path.stat().st_size for path in root.glob("image-*"))
    pictures += fmean(path.stat().st_size for path in root.glob("mask-*"))
    shutil.rmtree(root)
    return 1 / rate, round(
        pictures * len(VIEWS) + sum(map(len, map(encode_json, texts))) / len(records)
    )


def _disk(folder: Path, needed_bytes: int | None) -> Diagnosis:
    place = next(path for path in (folder, *folder.parents) if path.exists())
    if not place.is_dir() or not os.access(place, os.W_OK):
        return Diagnosis("Disk", False, f"{place} is not a writable folder. Name another.")
    free = shutil.disk_usage(place).free
    if needed_bytes and needed_bytes > free:
        remedy = "Free some space, name a folder on another disk, or ask for fewer samples."
        return Diagnosis("Disk", False, f"only {_size(free)} free in {place}. {remedy}")
    return Diagnosis("Disk", True, f"{_size(free)} free in {place}")


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.1f} MB"
