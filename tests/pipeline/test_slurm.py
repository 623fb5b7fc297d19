import pytest

from clevr_change import ClevrChangeError, UsageError, plan_dataset, render_dataset, submit_dataset
from clevr_change.pipeline.slurm import parse_minutes
from tests.pipeline.conftest import output
from tests.support.files import fingerprint, image_count, image_path
from tests.support.running import TINY, cli, wait_until

SMALL = {"gpus": 0, "cpus": 1, "time": "30"}


@pytest.mark.render
def test_an_array_with_requeued_jobs_gives_the_same_dataset(slurm, tmp_path):
    folder = tmp_path / "a dataset"
    jobs = submit_dataset(folder, jobs=2, scenes=60, partition="main", **SMALL, **TINY)
    out_of_time, preempted = jobs.shard_jobs
    wait_until(image_path(folder, 0).exists)
    output("scancel", "--signal=USR2", out_of_time)  # what Slurm sends as the time limit nears
    wait_until(image_path(folder, 5).exists)
    output("scontrol", "requeue", preempted)  # what pre-emption does
    assert image_count(folder) < 180
    wait_until(lambda: not output("squeue", "--noheader"), 400)

    for job in jobs.shard_jobs:
        state = output("scontrol", "show", "job", job)
        assert "Restarts=1" in state
        assert "JobState=COMPLETED" in state
    assert "JobState=COMPLETED" in output("scontrol", "show", "job", jobs.final_job)
    assert "Rendering" not in (jobs.logs / f"{jobs.final_job}_0_log.out").read_text()
    assert "OK: 60 samples" in (folder / "report.html").read_text()
    assert fingerprint(folder) == fingerprint(
        render_dataset(tmp_path / "plain", scenes=60, **TINY).folder
    )


@pytest.mark.render
def test_waiting_reports_refusals_failure_and_success(slurm, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "4711")  # as in an interactive job with more resources
    monkeypatch.setenv("SLURM_GRES", "gpu:8")
    plan_dataset(tmp_path, scenes=1, width=48, quality="draft")
    with pytest.raises(ClevrChangeError, match=r"(?s)Slurm refused.*partition"):
        submit_dataset(tmp_path, jobs=2, partition="absent", **SMALL)
    with pytest.raises(ClevrChangeError, match=r"(?s)Slurm refused.*gres"):
        submit_dataset(tmp_path, jobs=2, cpus=1)  # this cluster has no GPU
    with pytest.raises(ClevrChangeError, match=r"last job.*failed.*no GPU"):
        submit_dataset(tmp_path, jobs=1, device="metal", wait=True, **SMALL)
    done = cli("submit", tmp_path, "--jobs=1", "--gpus=0", "--cpus=2", "--account=lab", "--wait")
    assert "rendered and verified" in done.stdout
    assert "Account=lab" in output("scontrol", "show", "job")


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        (90, 90),
        ("2:30", 3),
        ("4:00:00", 240),
        ("1-12", 2160),
        ("1-0:30", 1470),
        ("2-00:00:01", 2881),
    ],
)
def test_slurms_time_formats(text, minutes):
    assert parse_minutes(text) == minutes


@pytest.mark.parametrize("text", ["1", "4h", "", "1:2:3:4"])
def test_other_times_are_refused(text):
    with pytest.raises(UsageError, match="--time"):
        parse_minutes(text)
