"""`submit`: a run as a Slurm array of shards, and a last job that finishes and verifies."""

import os
import re
import shutil
import subprocess
import time as clock
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import submitit

from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.pipeline import opening
from clevr_change.pipeline.meshes import full_request
from clevr_change.pipeline.run import render_dataset
from clevr_change.plumbing.reading import PathLike
from clevr_change.plumbing.terminal import notice
from clevr_change.rendering import devices
from clevr_change.storage.folder import Folder
from clevr_change.storage.locks import Locks
from clevr_change.storage.shards import MAX_SHARDS

_MAX_REQUEUES = 100


@dataclass(frozen=True, kw_only=True)
class Submission:
    shard_jobs: tuple[str, ...]
    final_job: str
    logs: Path


class _Job:
    """Requeued with the same arguments: the folder itself is the checkpoint."""

    def __call__(self, folder: Path, **options: Any) -> None:
        render_dataset(folder, **options)

    def checkpoint(self, folder: Path, **options: Any) -> submitit.helpers.DelayedSubmission:
        return submitit.helpers.DelayedSubmission(self, folder, **options)


def submit_dataset(
    folder: PathLike,
    *,
    jobs: int,
    scenes: int | None = None,
    seed: int | None = None,
    rules: int | None = None,
    preset: str | None = None,
    camera: str | None = None,
    iou: str | None = None,
    quality: str | None = None,
    width: int | None = None,
    height: int | None = None,
    templates: PathLike | None = None,
    config: PathLike | None = None,
    passes: str | Sequence[str] | None = None,
    partition: str | None = None,
    account: str | None = None,
    gpus: int = 1,
    cpus: int = 4,
    memory_gb: int | None = None,
    time: str | int = "4:00:00",
    device: str | None = None,
    workers: int | None = None,
    wait: bool = False,
) -> Submission:
    """Submits `jobs` shards with `gpus` GPUs and `cpus` cores each. `time` is in Slurm's format.

    With GPUs the device defaults to `gpu`, so that a job never renders on its CPUs by accident.
    With `wait`, it returns when the dataset is verified, and raises if that fails.
    """
    request = full_request(
        config,
        scenes=scenes,
        seed=seed,
        rules=rules,
        preset=preset,
        camera=camera,
        iou=iou,
        quality=quality,
        width=width,
        height=height,
        templates=templates,
        passes=passes,
    )
    device = devices.check_options(device or ("gpu" if gpus else "cpu"), workers)
    _check_range("--jobs", jobs, 1, MAX_SHARDS)
    parameters = _parameters(partition, account, gpus, cpus, memory_gb, time)
    dataset = Folder(Folder.at(folder).root.absolute())
    if re.search(r"""[%\\"'\x00-\x1f]""", str(dataset.root)):
        raise UsageError(
            f"Slurm cannot write logs under a path with %, \\ or quotes: {dataset.root}"
        )
    if not (shutil.which("sbatch") and shutil.which("srun")):
        raise ClevrChangeError(
            "Slurm's sbatch and srun are not on PATH. Run this on a login node, or start "
            "`clevr-change render --shard I/N` from another scheduler."
        )
    if opening.is_new(dataset):
        opening.check_new(request)
    with Locks(dataset) as locks, locks.entering() as alone:
        manifest = opening.open_dataset(dataset, request, alone)

    logs = dataset.logs / "slurm"
    executor = submitit.SlurmExecutor(logs, max_num_timeout=_MAX_REQUEUES)
    executor.update_parameters(job_name="clevr-change", array_parallelism=jobs, **parameters)
    # Queued jobs hold no lock, so they carry the two settings that could change meanwhile.
    options = {
        "scenes": manifest.count,
        "quality": manifest.settings.quality,
        "device": device,
        "workers": workers,
    }
    shards: list[submitit.Job[None]] = []
    try:
        with _outside_any_job(), executor.batch():
            batch = [
                executor.submit(_Job(), dataset.root, shard=f"{number}/{jobs}", **options)
                for number in range(1, jobs + 1)
            ]
        shards, array = batch, batch[0].job_id.partition("_")[0]
        # afterany: what a failed shard left undone, the last job does.
        executor.update_parameters(job_name="clevr-change-finish", dependency=f"afterany:{array}")
        with _outside_any_job():
            final = executor.submit(_Job(), dataset.root, **options)
    except submitit.core.utils.FailedJobError as cause:
        for job in shards:
            job.cancel(check=False)
        raise ClevrChangeError(f"Slurm refused the job: {str(cause).strip()}") from None
    if wait:
        notice(f"Waiting for jobs {array} and {final.job_id}. Ctrl-C leaves them running.")
        _wait(final, logs)
    return Submission(shard_jobs=tuple(j.job_id for j in shards), final_job=final.job_id, logs=logs)


@contextmanager
def _outside_any_job() -> Iterator[None]:
    """Submitted from inside an allocation, jobs would inherit its cores, memory and cards."""
    inherited = [
        name
        for name in (os.environ if "SLURM_JOB_ID" in os.environ else ())
        if name.startswith(("SLURM_", "SLURMD_", "SRUN_", "SUBMITIT_", "CUDA_VISIBLE_DEVICES"))
        and not name.startswith(("SLURM_CONF", "SLURM_CLUSTERS", "SLURM_JWT"))
    ]
    hidden = {name: os.environ.pop(name) for name in inherited}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _wait(job: submitit.Job[None], logs: Path) -> None:
    """Asks squeue: submitit's own waiting needs Slurm's accounting, which not all sites run."""
    pause_s = 1.0
    while True:
        command = ["squeue", "--noheader", "--format=%i", f"--jobs={job.job_id}"]
        queue = subprocess.run(command, capture_output=True, text=True, check=False)
        if not queue.stdout.strip() and (not queue.returncode or "Invalid job id" in queue.stderr):
            break
        clock.sleep(pause_s := min(pause_s * 1.1, 30))
    for _ in range(20):  # a shared file system can show the result late
        if job.paths.result_pickle.exists():
            break
        clock.sleep(1)
    else:
        raise ClevrChangeError(f"The last job, {job.job_id}, was cancelled or killed. Logs: {logs}")
    try:
        job.result()
    except submitit.core.utils.UncompletedJobError as cause:
        reason = re.search(r"^clevr_change\.\S+: (.*?)^-{10}", str(cause), re.S | re.M)
        detail = f" {reason[1].strip()}" if reason else ""
        raise ClevrChangeError(
            f"The last job, {job.job_id}, failed.{detail}\nLogs: {logs}"
        ) from None


def _check_range(option: str, value: int, low: int, high: int) -> None:
    if not isinstance(value, int) or not low <= value <= high:
        raise UsageError(f"{option} takes a whole number from {low} to {high:,}, not {value!r}.")


def _parameters(
    partition: str | None,
    account: str | None,
    gpus: int,
    cpus: int,
    memory_gb: int | None,
    time: str | int,
) -> dict[str, Any]:
    _check_range("--gpus", gpus, 0, 64)
    _check_range("--cpus", cpus, 1, 1024)
    if memory_gb is not None:
        _check_range("--memory-gb", memory_gb, 1, 100_000)
    for option, name in (("--partition", partition), ("--account", account)):
        if name is not None and not re.fullmatch(r"[\w.,@:+-]+", name):
            raise UsageError(f"{option}: {name!r} is not a Slurm name.")
    minutes = parse_minutes(time)
    return {
        "partition": partition,
        "account": account,
        "gres": f"gpu:{gpus}" if gpus else None,
        "cpus_per_task": cpus,
        "ntasks_per_node": 1,
        "mem": f"{memory_gb}G" if memory_gb else None,
        "time": minutes,
        "signal_delay_s": 90 if minutes >= 10 else 30,
        "wckey": None,
        "stderr_to_stdout": True,
        "srun_args": [f"--cpus-per-task={cpus}"],  # Slurm 22.05's srun does not inherit it
        "additional_parameters": {"requeue": True},
    }


def parse_minutes(time: str | int) -> int:
    """Slurm's forms: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S."""
    match = re.fullmatch(r"(?:(\d{1,3})-)?(\d{1,6}(?::\d{1,2}){0,2})", str(time).strip())
    seconds = 0
    if match:
        fields = [int(part) for part in match[2].split(":")]
        units = (3600, 60, 1) if match[1] or len(fields) == 3 else (60, 1)
        seconds = int(match[1] or 0) * 86400 + sum(
            f * u for f, u in zip(fields, units, strict=False)
        )
    if seconds < 120:
        raise UsageError(
            f"--time takes at least 2 minutes, as 90, 4:00:00 or 1-12:00:00. It was {time!r}."
        )
    return -(-seconds // 60)
