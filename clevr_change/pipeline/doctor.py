"""The command `doctor`: tells whether this machine can render, and what a dataset would cost."""

import os
import shutil
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from clevr_change.config.request import read_request
from clevr_change.config.resolving import resolve
from clevr_change.config.settings import Settings
from clevr_change.core.changes import CLASSIC_TYPES
from clevr_change.core.scene import VIEWS, Json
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
_MAX_FRAMES = 100_000


@dataclass(frozen=True)
class Diagnosis:
    """The result of one check of `diagnose`."""

    subject: str
    """What was checked, such as `Python`, `Devices` or `Disk`."""
    ok: bool
    """Whether the check found no problem."""
    detail: str
    """What the check found. For a problem, it also gives the remedy."""


def diagnose(
    folder: PathLike = ".",
    *,
    scenes: int = PAPER_SCENES,
    quality: str | None = None,
    width: int | None = None,
    height: int | None = None,
    render: Json | None = None,
    device: str = "auto",
    workers: int | None = None,
) -> list[Diagnosis]:
    """Checks whether this machine can render, and estimates a dataset's time and disk space.

    The estimate comes from a few test pictures, which are rendered in a temporary folder.

    Args:
        folder: Where the dataset would go. Its disk is checked, and nothing is written there.
        scenes: The number of samples to estimate for. The default is the paper's size.
        quality: `draft`, `standard`, `high` or `classic`. None means `standard`.
        width: The pictures' width in pixels. None means 480, or 3/2 of a given height.
        height: The pictures' height in pixels. None means 2/3 of the width.
        render: Render parameters that go over the quality's, such as `{"samples": 8}`.
        device: `auto` (a GPU if there is one), `cpu`, `gpu`, or one of Cycles' backends: `optix`,
            `cuda`, `hip`, `oneapi` or `metal`.
        workers: The number of render processes. None means one for each GPU, or one for each
            CPU core up to 8.

    Returns:
        One diagnosis for each check. A problem of the machine is reported there, and not raised.

    Raises:
        UsageError: An argument is out of range, or names no quality or device.

    Example:
        >>> from clevr_change import diagnose
        >>> [check.detail for check in diagnose(scenes=2000) if not check.ok]  # doctest: +SKIP
        []
    """
    given = read_request(scenes=scenes, quality=quality, width=width, height=height, render=render)
    settings, device = resolve(given.values), devices.check_options(device, workers)
    python, bpy, libraries = system.python_version(), system.bpy_problem(), system.library_problem()
    supported = python in system.BPY_FOR_PYTHON or not bpy
    diagnoses = [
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
            diagnoses.append(Diagnosis(subject, True, cores))
            subject = "Test frame"
            seconds, sample_bytes = _measure_rendering(settings, hardware, workers)
        except ClevrChangeError as problem:
            diagnoses.append(Diagnosis(subject, False, str(problem)))
        else:
            needed_bytes, images = sample_bytes * scenes, scenes * len(VIEWS)
            picture = f"{settings.width}x{settings.height}, {settings.quality}"
            diagnoses.append(Diagnosis(subject, True, f"{seconds:.2f} s an image ({picture})"))
            cost = f"about {duration(seconds * images)} and {_size_text(needed_bytes)}"
            diagnoses.append(Diagnosis("Estimate", True, f"{scenes:,} samples: {cost}"))
    return [*diagnoses, _diagnose_disk(user_path(folder).absolute(), needed_bytes)]


def _measure_rendering(
    settings: Settings, hardware: devices.Hardware, workers: int | None
) -> tuple[float, int]:
    """Renders test pictures, and returns the seconds per image and the bytes per sample.

    The seconds are for all workers together. Each worker's first picture, with its start-up, is not
    counted.
    """
    slots = devices.assign_worker_slots(hardware, workers, devices.MAX_WORKERS)
    manifest, captioner = Manifest.new(settings, 1), Captioner(None, settings)
    records = [make_record(manifest, captioner, index) for index in range(len(CLASSIC_TYPES))]
    root = Path(tempfile.mkdtemp(prefix="clevr-change-doctor-"))  # kept, for its logs, on a failure

    def render_job(key: ViewKey) -> RenderJob:
        """Returns the job for a test picture. The test scenes take turns."""
        index = key[0] % len(records)
        scene = records[index].scenes["before"]
        return RenderJob(scene, root / f"image-{index}.png", root / f"mask-{index}.png")

    supervisor = Supervisor(slots, settings.render, (settings.width, settings.height), root)
    finished: dict[int, list[float]] = defaultdict(list)
    keys = [(number, "before") for number in range(_MAX_FRAMES)]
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
    texts = [[r.to_json() for r in records], *(build(labels) for build in DERIVED.values())]
    text_bytes = sum(len(encode_json(text)) for text in texts) / len(records)
    view_bytes = fmean(path.stat().st_size for path in root.glob("image-*"))
    view_bytes += fmean(path.stat().st_size for path in root.glob("mask-*"))
    shutil.rmtree(root)
    return 1 / rate, round(view_bytes * len(VIEWS) + text_bytes)


def _diagnose_disk(folder: Path, needed_bytes: int | None) -> Diagnosis:
    """Checks that the folder can be written, and that its disk has `needed_bytes`, if known."""
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        return Diagnosis("Disk", False, f"{existing} is not a writable folder. Name another.")
    free = shutil.disk_usage(existing).free
    if needed_bytes and needed_bytes > free:
        remedy = "Free some space, name a folder on another disk, or ask for fewer samples."
        return Diagnosis("Disk", False, f"only {_size_text(free)} free in {existing}. {remedy}")
    return Diagnosis("Disk", True, f"{_size_text(free)} free in {existing}")


def _size_text(count: int) -> str:
    """Returns a number of bytes as text in MB or GB."""
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.1f} MB"
