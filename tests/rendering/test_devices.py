"""Device choice, against stand-in device lists. `test_gpu.py` has the tests for a real card."""

import os

import pytest

from clevr_change.errors import ClevrChangeError
from clevr_change.rendering import system
from clevr_change.rendering.devices import (
    Hardware,
    ProbeFailed,
    assign_worker_slots,
    choose_hardware,
    kernel_cache_env,
)
from tests.support.running import cli, python

TWO = [("id-a", "A100"), ("id-b", "A100")]


def machine(**backends):
    def probe(backend):
        probe.asked.append(backend)
        if backends.get(backend) == "crash":
            raise ProbeFailed(f"{backend} crashed.")
        return "4.5.0", backends.get(backend, [])

    probe.asked = []
    return probe


@pytest.mark.parametrize(
    ("device", "backends", "chosen"),
    [
        ("auto", {"OPTIX": TWO, "CUDA": TWO}, "OPTIX"),
        ("auto", {"CUDA": TWO}, "CUDA"),
        ("auto", {"OPTIX": "crash", "CUDA": TWO}, "CUDA"),
        ("auto", {}, "CPU"),
        ("gpu", {"HIP": TWO}, "HIP"),
        ("cuda", {"OPTIX": TWO, "CUDA": TWO}, "CUDA"),
        ("metal", {"METAL": TWO}, "METAL"),
        ("oneapi", {"ONEAPI": TWO}, "ONEAPI"),
        ("cpu", {"OPTIX": "crash"}, "CPU"),
    ],
)
def test_choice(device, backends, chosen):
    probe = machine(**backends)
    assert choose_hardware(device, probe).backend == chosen == probe.asked[-1]


@pytest.mark.parametrize(
    ("device", "backends", "message"),
    [
        ("gpu", {}, "no GPU"),
        ("optix", {"CUDA": TWO}, "NVIDIA_DRIVER_CAPABILITIES"),
        ("auto", {"CUDA": "crash"}, "CUDA crashed.*--device cpu"),
    ],
)
def test_a_gpu_that_is_absent_or_broken_is_never_replaced_by_the_cpu(device, backends, message):
    with pytest.raises(ClevrChangeError, match=message):
        choose_hardware(device, machine(**backends))


@pytest.mark.parametrize("names", [["2", "5"], ["GPU-8f6a", "GPU-03bc"]])
def test_workers_get_the_schedulers_own_cards(names):
    environ = {"CUDA_VISIBLE_DEVICES": ",".join(names)}
    slots = assign_worker_slots(Hardware("OPTIX", TWO, ""), 4, 99, range(8, 18), environ)
    assert [slot.env["CUDA_VISIBLE_DEVICES"] for slot in slots] == names * 2
    assert [len(slot.cores) for slot in slots] == [3, 3, 2, 2]
    assert sorted(core for slot in slots for core in slot.cores) == list(range(8, 18))


def test_by_default_each_gpu_gets_one_worker():
    slots = assign_worker_slots(Hardware("HIP", TWO, ""), None, 99, range(4), {})
    assert [(slot.gpu_id, slot.env) for slot in slots] == [("id-a", {}), ("id-b", {})]


@pytest.mark.parametrize(
    ("workers", "images", "cores", "threads"),
    [(None, 99, 2, [1, 1]), (None, 99, 64, [8] * 8), (None, 1, 4, [4]), (3, 99, 2, [1, 1, 1])],
)
def test_cpu_threads_are_shared_out(workers, images, cores, threads):
    slots = assign_worker_slots(Hardware("CPU", (), ""), workers, images, range(cores), {})
    assert [len(slot.cores) for slot in slots] == threads


def test_the_kernel_cache_is_local_unless_the_user_placed_it(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("CUDA_CACHE_PATH", "mine")
    monkeypatch.delenv("OPTIX_CACHE_PATH", raising=False)
    env = kernel_cache_env()
    assert "CUDA_CACHE_PATH" not in env
    assert env["OPTIX_CACHE_PATH"].startswith(str(tmp_path))


@pytest.mark.render
def test_real_blender_with_no_card_fails_before_any_file(tmp_path):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "-1"}
    assert "no GPU" in cli("render", tmp_path / "d", "--device=cuda", status=1, env=hidden).stderr
    assert list(tmp_path.iterdir()) == []


ON_A_LISTED_GPU = """
import bpy, _cycles
from clevr_change.rendering.blender import devices
cards = [(f"Card {n}", "CUDA", n, False, False, True, False, True, True, True) for n in "ab"]
cpu = ("Processor", "CPU", "cpu", *cards[0][3:])
_cycles.available_devices = lambda backend: [*cards, cpu] if backend == "CUDA" else [cpu]
_cycles.get_device_types = lambda: (True, False, False, False, False, False)
scene = bpy.context.scene
print(devices.list_gpus("CUDA"), devices.list_gpus("METAL"))
print(devices.use_gpu(scene, "CUDA", "b"), scene.cycles.device, scene.cycles.denoising_use_gpu)
print([d.id for d in bpy.context.preferences.addons["cycles"].preferences.devices if d.use])
"""


@pytest.mark.render
def test_blenders_own_preferences_end_up_with_one_card_and_its_denoiser():
    lines = python(ON_A_LISTED_GPU).splitlines()
    assert lines[:3] == ["[('a', 'Card a'), ('b', 'Card b')] []", "CUDA Card b GPU True", "['b']"]


def test_one_message_lists_every_missing_library_and_one_command(monkeypatch):
    assert system.library_problem() is None
    monkeypatch.setitem(system._LIBRARIES, "libabsent.so.1", ("libabsent1", "libabsent"))
    monkeypatch.setitem(system._LIBRARIES, "libgone.so.2", ("libgone2", "libgone"))
    words, command = system.library_problem().splitlines()
    assert "libabsent.so.1, libgone.so.2" in words
    assert command.startswith("  sudo ")
    assert "install -y libabsent" in command
