"""Chooses the device, and shares GPUs and CPU threads out among the workers."""

import os
import stat
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

from clevr_change import schemas
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.plumbing.processes.parent import Child, usable_cores
from clevr_change.plumbing.terminal import notice
from clevr_change.rendering import system

BACKENDS = ("OPTIX", "CUDA", "HIP", "METAL", "ONEAPI")
"""Cycles' GPU backends, in the order in which the devices `auto` and `gpu` try them."""
DEVICES = ("auto", "cpu", "gpu", *(backend.lower() for backend in BACKENDS))
MAX_WORKERS = 256

_VISIBLE_GPUS_VARIABLE = {
    "OPTIX": "CUDA_VISIBLE_DEVICES",
    "CUDA": "CUDA_VISIBLE_DEVICES",
    "HIP": "HIP_VISIBLE_DEVICES",
}
_DEFAULT_CPU_WORKERS = 8  # each holds its own Blender, so memory bounds them before cores do
_PROBE_TIMEOUT_S = 600
_OPTIX_HINT = (
    " In a container, OptiX needs `graphics` in NVIDIA_DRIVER_CAPABILITIES; "
    "--device cuda works without."
)

Gpu = tuple[str, str]
"""One GPU, as Cycles' id for it and its name."""


@dataclass(frozen=True)
class Hardware:
    """What a run renders on: a backend of Cycles, its GPUs, and the version of Blender."""

    backend: str
    """`CPU`, or one of `BACKENDS`."""
    gpus: Sequence[Gpu]
    blender: str

    def __str__(self) -> str:
        """Returns words for a notice, such as `CUDA (A100)` or `the CPU`."""
        names = ", ".join(name for _, name in self.gpus)
        return f"{self.backend} ({names})" if names else "the CPU"


@dataclass(frozen=True)
class WorkerSlot:
    """The backend, the CPU cores and the GPU that one worker process may use."""

    backend: str
    cores: tuple[int, ...]
    gpu_id: str | None = None
    """Cycles' id of its GPU. It is None on the CPU, and if `env` leaves only one GPU visible."""
    env: Mapping[str, str] = field(default_factory=dict)
    """The environment variables to set for the worker."""


class ProbeFailed(ClevrChangeError):
    """Blender crashed or hung when it was asked for a backend's GPUs."""


Probe = Callable[[str], tuple[str, list[Gpu]]]
"""A function that takes a backend or `CPU`, and returns Blender's version and the backend's GPUs.
"""


def check_options(device: str, workers: int | None) -> str:
    """Checks `--device` and `--workers`, and returns the device's name in lower case."""
    name = str(device).strip().lower()
    if name not in DEVICES:
        raise UsageError(f"--device: {schemas.unknown('device', name, DEVICES)}")
    if workers is not None:
        check_count("--workers", workers, 1, MAX_WORKERS)
    return name


def check_count(option: str, value: int, low: int, high: int) -> None:
    """Raises a `UsageError` that names the option unless `value` is an int from `low` to `high`."""
    if not isinstance(value, int) or not low <= value <= high:
        raise UsageError(f"{option} takes a whole number from {low} to {high:,}, not {value!r}.")


def find_hardware(device: str) -> Hardware:
    """Asks Blender for this machine's GPUs, and returns the hardware that `device` chooses.

    Raises `ClevrChangeError` if Blender cannot run here, or the device is missing or broken.
    """
    if problems := [p for p in (system.bpy_problem(), system.library_problem()) if p]:
        raise ClevrChangeError("\n".join(problems))
    with closing(_Prober()) as prober:
        hardware = choose_hardware(device, prober)
    if device == "auto" and not hardware.gpus and any(Path("/dev").glob("nvidia[0-9]*")):
        notice(
            "This machine has an NVIDIA card that Cycles cannot use. Check the driver and "
            "CUDA_VISIBLE_DEVICES; --device gpu makes this an error."
        )
    return hardware


def choose_hardware(device: str, probe: Probe) -> Hardware:
    """Returns the first backend that `device` allows and in which `probe` finds GPUs, or the CPU.

    Only `cpu` and `auto` can give the CPU, and `auto` only if no probe failed. Otherwise it raises
    `ClevrChangeError`.
    """
    backends = {"auto": BACKENDS, "gpu": BACKENDS, "cpu": ()}.get(device, (device.upper(),))
    failures = []
    for backend in backends:
        try:
            blender, gpus = probe(backend)
        except ProbeFailed as failure:
            failures.append(str(failure))
            continue
        if gpus:
            for message in failures:
                notice(message)
            return Hardware(backend, gpus, blender)
    if failures:
        raise ClevrChangeError(f"{' '.join(failures)} Mend the driver, or pass --device cpu.")
    if device not in ("auto", "cpu"):
        hint = _OPTIX_HINT if device == "optix" else ""
        raise ClevrChangeError(
            f"--device {device}: Cycles finds no GPU (tried {', '.join(backends)}). Check the "
            f"driver and CUDA_VISIBLE_DEVICES, or pass --device cpu.{hint}"
        )
    return Hardware("CPU", (), probe("CPU")[0])


def assign_worker_slots(
    hardware: Hardware,
    workers: int | None,
    images: int,
    cores: Sequence[int] = (),
    environ: Mapping[str, str] = os.environ,
) -> list[WorkerSlot]:
    """Divides the GPUs and the CPU `cores` among the workers, and returns a slot for each worker.

    If `workers` is None, there is one for each GPU, or else one for each core up to 8. There are
    never more than `images`. The cores default to all usable ones, and `environ` tells which GPUs a
    scheduler has granted.
    """
    cores = cores or usable_cores()
    count = min(workers or len(hardware.gpus) or min(len(cores), _DEFAULT_CPU_WORKERS), images)
    variable = _VISIBLE_GPUS_VARIABLE.get(hardware.backend, "")
    inherited = [name.strip() for name in environ.get(variable, "").split(",") if name.strip()]
    slots = []
    for number in range(count):
        own_cores = tuple(cores[number % len(cores) :: count])
        if not hardware.gpus:
            slots.append(WorkerSlot("CPU", own_cores))
        elif len(inherited) == len(hardware.gpus):
            # The scheduler's own names (2,5 or UUIDs): 0,1 could be someone else's cards.
            env = {variable: inherited[number % len(inherited)]}
            slots.append(WorkerSlot(hardware.backend, own_cores, env=env))
        else:
            gpu_id, _ = hardware.gpus[number % len(hardware.gpus)]
            slots.append(WorkerSlot(hardware.backend, own_cores, gpu_id))
    return slots


def kernel_cache_env() -> dict[str, str]:
    """Returns environment variables that keep compiled GPU kernels in a folder on the local disk.

    It makes that folder. Variables that the user has set are left out, and the result is empty if
    the folder is someone else's.
    """
    cache = Path(tempfile.gettempdir()) / f"clevr-change-kernels-{os.getuid()}"
    cache.mkdir(mode=0o700, exist_ok=True)
    owner = cache.lstat()
    if owner.st_uid != os.getuid() or not stat.S_ISDIR(owner.st_mode):
        return {}
    defaults = {
        "CUDA_CACHE_PATH": str(cache / "cuda"),
        "OPTIX_CACHE_PATH": str(cache / "optix"),
        "CUDA_CACHE_MAXSIZE": str(2**32),
    }
    return {name: value for name, value in defaults.items() if name not in os.environ}


class _Prober:
    """A `Probe` that asks Blender in a child process, and starts another if a driver crashes it."""

    _child: Child | None = None

    def close(self) -> None:
        """Stops the child process, if there is one."""
        if self._child:
            self._child.stop()
        self._child = None

    def __call__(self, backend: str) -> tuple[str, list[Gpu]]:
        """Returns Blender's version and the backend's GPUs, or raises `ProbeFailed`."""
        child = self._child = self._child or Child(_answer_probes, log=Path(os.devnull))
        child.send(backend)
        answered = child.connection.poll(_PROBE_TIMEOUT_S)
        tag, content = child.receive() if answered else ("died", "did not answer")
        if tag == "found":
            version, gpus = content
            return version, gpus
        self.close()
        if isinstance(content, ClevrChangeError):
            raise content
        detail = content if tag == "died" else f"failed ({str(content).splitlines()[-1]})"
        raise ProbeFailed(f"When asked for {backend} devices, Blender {detail}.")


def _answer_probes(connection: Connection) -> None:
    """Runs in a child process, and answers each backend's name as a `Probe` does."""
    try:
        from clevr_change.rendering.blender import devices
    except ImportError as cause:
        raise ClevrChangeError(
            f"Blender's Python module does not load: {cause}. Run `clevr-change doctor`."
        ) from None
    while True:
        backend = connection.recv()
        gpus = [] if backend == "CPU" else devices.list_gpus(backend)
        connection.send(("found", (devices.version(), gpus)))
