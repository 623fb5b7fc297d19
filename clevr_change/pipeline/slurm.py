"""The command `submit`: renders as a Slurm array of shards, with a last job that verifies."""

import math
import os
import re
import shlex
import shutil
import subprocess
import time as clock
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import submitit

from clevr_change.config.settings import QUALITY_SETTINGS
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.pipeline import opening
from clevr_change.pipeline.dry_run import sbatch_script
from clevr_change.pipeline.meshes import read_request_with_meshes
from clevr_change.pipeline.run import render_dataset
from clevr_change.plumbing.reading import PathLike
from clevr_change.plumbing.terminal import notice
from clevr_change.rendering import devices
from clevr_change.rendering.slots import WORKERS_PER_GPU
from clevr_change.storage.folder import Folder
from clevr_change.storage.locks import Locks
from clevr_change.storage.shards import MAX_SHARDS

_MAX_REQUEUES = 100
_SCONTROL_TIMEOUT_S = 60
_JOB_VARIABLES = ("SLURM_", "SLURMD_", "SRUN_", "SUBMITIT_", "CUDA_VISIBLE_DEVICES")
_SITE_VARIABLES = ("SLURM_CONF", "SLURM_CLUSTERS", "SLURM_JWT")


@dataclass(frozen=True, kw_only=True)
class Submission:
    """What `submit_dataset` returns: the Slurm jobs that it submitted."""

    shard_jobs: tuple[str, ...]
    """The id of each shard's job in the array, such as `1234_0`."""
    final_job: str
    """The id of the job that runs after the shards, and finishes and verifies the dataset."""
    logs: Path
    """The folder with the jobs' output."""
    script: str = ""
    """After a dry run, the batch scripts of the array and the last job. There are then no ids."""


class _RenderTask:
    """What each Slurm job runs: one call of `render_dataset`, which submitit can requeue."""

    def __call__(self, folder: Path, **options: Any) -> None:
        """Calls `render_dataset` with these arguments."""
        render_dataset(folder, **options)

    def checkpoint(self, folder: Path, **options: Any) -> submitit.helpers.DelayedSubmission:
        """Returns the same call for submitit to requeue, since the folder holds all progress."""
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
    objects: PathLike | None = None,
    templates: PathLike | None = None,
    config: PathLike | None = None,
    passes: str | Sequence[str] | None = None,
    partition: str | None = None,
    account: str | None = None,
    gpus: int = 1,
    cpus: int | None = 4,
    memory_gb: int | None = None,
    time: str | int = "4:00:00",
    device: str | None = None,
    workers: int | None = None,
    wait: bool = False,
    dry_run: bool = False,
    **settings: Any,
) -> Submission:
    """Submits the rendering of a dataset to a Slurm cluster.

    It creates the folder, which all nodes have to see, and submits an array of `jobs` jobs. Each
    renders one shard: its share of the samples. A last job then finishes and verifies the dataset.

    A setting that is left as None comes from `config`, then from the folder if that holds a dataset
    already, and then from the preset and the defaults, which are in brackets below.

    Args:
        folder: A new or empty folder, or a dataset to continue.
        jobs: The number of shards, and so of jobs in the array.
        scenes: The number of samples in the whole dataset (10 in a new folder, or all of a
            benchmark). A larger number extends the dataset, and a smaller one deletes nothing.
        seed: The seed of all random choices (0).
        rules: The version of the generator (2 in a new folder). 1 makes older datasets again.
        preset: A named group of settings: `clevr-change` (the default), `multi-change`,
            `extreme-view`, `lighting`, `cogent`, `dense`, `subtle`, `realistic` or `bench-1`.
        camera: How the camera moves between pictures: `jitter` (the default), `still` or `orbit`.
        iou: The difficulty to aim at, as the overlap of the objects' boxes in a pair's pictures:
            a range such as `"0.1-0.3"`, `uniform` or `release`. Lower is harder.
        quality: `draft`, `fast`, `standard` (the default), `high` or `classic`. It can change until
            the first picture exists.
        width: The pictures' width in pixels (480). Given alone, it keeps the 3:2 frame.
        height: The pictures' height in pixels (320). Given alone, it keeps the 3:2 frame.
        objects: A folder of glTF, GLB and OBJ models to take the place of CLEVR's shapes. Importing
            them takes Blender.
        templates: A folder of caption templates that replace the default ones.
        config: A TOML or JSON file of settings.
        passes: More ground truth for each pixel: any of `depth`, `normal` and `flow`, as a list or
            as `"depth,flow"`. They can also be added to a finished dataset.
        partition: The Slurm partition. None means the cluster's default.
        account: The Slurm account. None means your default.
        gpus: The GPUs for each job. With 0, the jobs render on the CPU.
        cpus: The CPU cores for each job. None means four for each GPU, as on the command line.
        memory_gb: The memory for each job. None means the cluster's default.
        time: Each job's time limit, in Slurm's format or in minutes. A job that reaches it is
            requeued, and continues.
        device: As for `render_dataset`. None means `gpu`, so that no job renders on its CPUs by
            accident, or `cpu` if `gpus` is 0.
        workers: The number of render processes. None means up to four for each GPU, as cores
            and memory allow, or one for each CPU core up to 8. It counts for each job.
        wait: Whether to return only when the dataset is verified.
        dry_run: Whether only to return the batch scripts. Nothing is then submitted or written, and
            Slurm need not be installed.
        **settings: Any other setting, as in a settings file: `max_objects=5`, `ratios="0/0/100"`,
            `changes=["add", "drop"]` or `render={"samples": 8}`. A table is merged with that of
            `config` key by key, and a path is relative to the working folder.

    Returns:
        The ids of the jobs, and the folder of their logs.

    Raises:
        UsageError: An argument or a setting is wrong, or differs from the folder's own, or `jobs`
            is more than the cluster allows in an array.
        ClevrChangeError: Slurm is missing or refuses a job, or with `wait` the last job fails.

    Example:
        >>> from clevr_change import submit_dataset
        >>> submission = submit_dataset("big", scenes=39803, jobs=16)  # doctest: +SKIP
        >>> len(submission.shard_jobs)  # doctest: +SKIP
        16
    """
    settings |= {"scenes": scenes, "seed": seed, "rules": rules, "preset": preset}
    settings |= {"objects": objects}
    settings |= {"camera": camera, "iou": iou, "quality": quality, "width": width, "height": height}
    request = read_request_with_meshes(
        config, folder, templates=templates, passes=passes, **settings
    )
    device = devices.check_options(device or ("gpu" if gpus else "cpu"), workers)
    devices.check_count("--jobs", jobs, 1, MAX_SHARDS)
    parameters = _sbatch_parameters(partition, account, gpus, cpus, memory_gb, time)
    parameters |= {"job_name": "clevr-change", "array_parallelism": jobs}
    root = Folder.at(folder).root.absolute()
    dataset = Folder(root)
    if re.search(r"""[%\\"'\x00-\x1f]""", str(root)):
        raise UsageError(f"Slurm cannot write logs under a path with %, \\ or quotes: {root}")
    if not dry_run and not (shutil.which("sbatch") and shutil.which("srun")):
        raise ClevrChangeError(
            "Slurm's sbatch and srun are not on PATH. Run this on a login node, or start "
            "`clevr-change render --shard I/N` from another scheduler."
        )
    _check_array_size(jobs)
    if opening.is_new(dataset):
        opening.check_new(request)
    logs = dataset.logs / "slurm"
    if dry_run:
        script = _scripts(root, logs, jobs, parameters)
        return Submission(shard_jobs=(), final_job="", logs=logs, script=script)
    with Locks(dataset) as locks, locks.entering() as alone:
        opening.open_dataset(dataset, request, alone)
        manifest = opening.settle_recipe(dataset, request, gpu=gpus > 0 and device != "cpu")

    executor = submitit.SlurmExecutor(logs, max_num_timeout=_MAX_REQUEUES)
    executor.update_parameters(**parameters)
    # Queued jobs hold no lock, so they carry the settings that could change meanwhile.
    options: dict[str, Any] = {"scenes": manifest.count, "device": device, "workers": workers}
    stored = manifest.settings.to_json()
    options |= {name: stored[name] for name in QUALITY_SETTINGS}
    shards: list[submitit.Job[None]] = []
    try:
        with _outside_any_job(), executor.batch():
            names = [f"{number}/{jobs}" for number in range(1, jobs + 1)]
            batch = [executor.submit(_RenderTask(), root, shard=name, **options) for name in names]
        shards, array = batch, batch[0].job_id.partition("_")[0]
        executor.update_parameters(**_last_job_parameters(array))
        with _outside_any_job():
            final = executor.submit(_RenderTask(), root, **options)
    except submitit.core.utils.FailedJobError as cause:
        for job in shards:
            job.cancel(check=False)
        raise ClevrChangeError(f"Slurm refused the job: {str(cause).strip()}") from None
    if wait:
        notice(f"Waiting for jobs {array} and {final.job_id}. Ctrl-C leaves them running.")
        _wait_for(final, logs)
    return Submission(shard_jobs=tuple(j.job_id for j in shards), final_job=final.job_id, logs=logs)


def _last_job_parameters(array: str) -> dict[str, Any]:
    """Returns the parameters in which the last job differs from the array with that id."""
    # afterany: what a failed shard left undone, the last job does.
    return {"job_name": "clevr-change-finish", "dependency": f"afterany:{array}"}


def _scripts(root: Path, logs: Path, jobs: int, parameters: dict[str, Any]) -> str:
    """Returns the batch scripts of the array and of the last job, each with what it does."""
    render = f"clevr-change render {shlex.quote(str(root))}"
    array = sbatch_script(logs, parameters, jobs)
    last = sbatch_script(logs, parameters | _last_job_parameters("ARRAY_ID"), 1)
    return (
        f"{array}# Each job above does the work of: {render} --shard I/{jobs}\n\n"
        f"{last}# The job above does the work of: {render}\n"
    )


def _check_array_size(jobs: int) -> None:
    """Raises `UsageError` if the cluster says that it takes no array of that many jobs."""
    config = ""
    with suppress(OSError, subprocess.SubprocessError):  # then sbatch has the last word
        config = subprocess.check_output(
            ["scontrol", "show", "config"],
            text=True,
            stderr=subprocess.DEVNULL,
            timeout=_SCONTROL_TIMEOUT_S,
        )
    limits = re.findall(r"\b(MaxArraySize|max_array_tasks) *= *(\d+)", config)
    for name, limit in sorted(limits, key=lambda found: int(found[1])):
        if jobs > (most := max(int(limit), 1)):  # a single job is no array
            raise UsageError(
                f"--jobs {jobs} is more than this cluster allows in one array ({name} is {limit}). "
                f"Pass --jobs {most} or fewer: each job then renders more samples, and is requeued "
                "if its time runs out."
            )


@contextmanager
def _outside_any_job() -> Iterator[None]:
    """Hides the environment variables of the Slurm job that this process runs in, if any.

    Jobs that are submitted meanwhile then do not inherit its cores, memory and GPUs.
    """
    in_job = "SLURM_JOB_ID" in os.environ
    hidden = {
        name: os.environ.pop(name)
        for name in list(os.environ)
        if in_job and name.startswith(_JOB_VARIABLES) and not name.startswith(_SITE_VARIABLES)
    }
    try:
        yield
    finally:
        os.environ.update(hidden)


def _wait_for(job: submitit.Job[None], logs: Path) -> None:
    """Waits until the job has left the queue, and raises `ClevrChangeError` unless it succeeded.

    It asks squeue, because submitit's own waiting needs Slurm's accounting, which not all sites
    run.
    """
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
        failure = f"The last job, {job.job_id}, failed. {reason[1] if reason else ''}".strip()
        raise ClevrChangeError(f"{failure}\nLogs: {logs}") from None


def _sbatch_parameters(
    partition: str | None,
    account: str | None,
    gpus: int,
    cpus: int | None,
    memory_gb: int | None,
    time: str | int,
) -> dict[str, Any]:
    """Checks the resources for one job, and returns them as parameters of a `SlurmExecutor`."""
    devices.check_count("--gpus", gpus, 0, 64)
    cpus = WORKERS_PER_GPU * max(gpus, 1) if cpus is None else cpus
    devices.check_count("--cpus", cpus, 1, 1024)
    if gpus > 1 and cpus < 2 * gpus:
        notice(f"{gpus} GPUs will wait for {cpus} cores. Ask for {WORKERS_PER_GPU * gpus} cpus.")
    if memory_gb is not None:
        devices.check_count("--memory-gb", memory_gb, 1, 100_000)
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
    """Returns a Slurm time limit in minutes, rounded up, and refuses one under two minutes.

    The forms are M, M:S, H:M:S, D-H, D-H:M and D-H:M:S.
    """
    match = re.fullmatch(r"(?:(\d{1,3})-)?(\d{1,6}(?::\d{1,2}){0,2})", str(time).strip())
    seconds = 0
    if match:
        fields = [int(part) for part in match[2].split(":")]
        units = (3600, 60, 1) if match[1] or len(fields) == 3 else (60, 1)
        seconds = sum(field * unit for field, unit in zip(fields, units, strict=False))
        seconds += int(match[1] or 0) * 86400
    if seconds < 120:
        raise UsageError(
            f"--time takes at least 2 minutes, as 90, 4:00:00 or 1-12:00:00. It was {time!r}."
        )
    return math.ceil(seconds / 60)
