"""Real workers, made to fail."""

import os
import signal
import time
from contextlib import closing

import pytest

from clevr_change.errors import ClevrChangeError
from clevr_change.pipeline import worker
from clevr_change.pipeline.devices import Hardware, share_out
from clevr_change.pipeline.supervisor import Policy, Supervisor
from clevr_change.pipeline.worker import Shot
from clevr_change.processes.parent import usable_cores
from clevr_change.scene import Scene
from clevr_change.settings import QUALITIES
from tests.support import standins
from tests.support.running import ROOT, children

pytestmark = pytest.mark.render

CPU = Hardware("CPU", (), "")
GPUS = Hardware("CUDA", [("a", "A"), ("b", "B")], "")


def run(folder, hardware, workers, images, policy=None, on_shot=lambda key: None):
    slots = share_out(hardware, workers, images, usable_cores(), {"CUDA_VISIBLE_DEVICES": "98,99"})
    supervisor = Supervisor(slots, QUALITIES["draft"], (48, 32), folder, policy)

    def shot_of(key):
        on_shot(key)
        return Shot(Scene.from_json({"objects": []}), folder / f"{key[0]}.png")

    with closing(supervisor.run([(n, "before") for n in range(images)], shot_of)) as events:
        return [event for event in events if event and event.written]


def workers_now(before):
    return set(children(os.getpid())) - before


@pytest.mark.parametrize("fault", [signal.SIGSTOP, signal.SIGSEGV])
def test_a_worker_that_hangs_or_crashes_is_replaced(tmp_path, capsys, fault):
    before, pending = set(children(os.getpid())), [fault]

    def strike(key):
        if key[0] == 2 and pending:
            os.kill(workers_now(before).pop(), pending.pop())

    written = run(tmp_path, CPU, 1, 4, Policy(least_timeout_s=5), strike)
    assert sorted(event.written[0] for event in written) == [0, 1, 2, 3]
    assert "on sample 2 (before). Replacing it." in capsys.readouterr().err
    assert workers_now(before) == set()


def test_workers_are_recycled(tmp_path):
    before, seen = set(children(os.getpid())), set()
    written = run(
        tmp_path,
        CPU,
        1,
        5,
        Policy(images_per_process=2),
        lambda _: seen.update(workers_now(before)),
    )
    assert (len(written), len(seen)) == (5, 3)


def test_one_gpu_worker_goes_first_and_each_sees_its_own_card(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(worker, "serve", standins.serve_as_gpu)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    before, counts = set(children(os.getpid())), []

    def count_workers(key):
        counts.append(len(workers_now(before)))
        time.sleep(0.05)  # leaves work for the second worker, however fast the first one is

    written = run(tmp_path, GPUS, None, 200, on_shot=count_workers)
    assert (counts[0], max(counts)) == (1, 2)
    assert {event.by.device for event in written} == {"CUDA stand-in 98", "CUDA stand-in 99"}
    assert "compiles Cycles' GPU kernels" in capsys.readouterr().err


def test_a_gpu_that_blender_cannot_turn_on_renders_nothing(tmp_path):
    with pytest.raises(ClevrChangeError, match="could not turn on the CUDA device"):
        run(tmp_path, GPUS, None, 2)
    assert list(tmp_path.glob("*.png")) == []


def test_a_gpu_that_keeps_failing_stops_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "serve", standins.serve_on_a_broken_gpu)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    with pytest.raises(ClevrChangeError, match="CUDA keeps failing"):
        run(tmp_path, GPUS, None, 50, Policy(strikes_per_worker=2))
    assert list(tmp_path.glob("*.png")) == []
    assert "out of memory" in next(tmp_path.glob("*.log")).read_text()
