"""Runs the product as users do, and watches its processes."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared" / "data"
COMMAND = [sys.executable, "-m", "clevr_change"]
TINY = {"width": 96, "height": 64, "quality": "draft", "device": "cpu"}
TINY_OPTIONS = [f"--{name}={value}" for name, value in TINY.items()]


def sizes(small, full):
    """A parameter's value in `make test`, and in `make acceptance`."""
    return [small, pytest.param(full, marks=pytest.mark.acceptance)]


def cli(*arguments, status=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr + done.stdout
    return done


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes, **options)


def python(code, *arguments, **options):
    """In a new interpreter, which keeps bpy out of pytest's."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wait_until(condition, seconds=180):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def children(pid):
    try:
        return [int(n) for n in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    except OSError:
        return []


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def program(name):
    """Its path. In CI a missing program fails the test; elsewhere it skips it."""
    if path := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"):
        return path
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
