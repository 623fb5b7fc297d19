"""A test that uses what it is not marked for fails, so that `make check` stays quick and true."""

import os
import subprocess
import sys

from tests.support.running import ROOT

TESTS = """
import subprocess, sys, pytest

@pytest.fixture(scope="session")
def blender():
    subprocess.run([sys.executable, "-P", "-c", "import bpy"])

def test_blender(blender): pass
def test_torch(): import torch
def test_java(): subprocess.run(["java", "-version"])
def test_nothing(): pass

@pytest.mark.java
def test_marked(): raise SystemExit
def test_marked_by_its_fixture(rendered): pass
"""


def test_a_missing_mark_fails_and_a_marked_test_is_left_out(tmp_path):
    (tmp_path / "test_it.py").write_text(TESTS)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "tests.support.needs", "--quick", "-rE"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    for mark in ("render", "torch", "java"):
        assert f"This test needs the mark {mark}." in done.stdout
    assert "2 deselected" in done.stdout
    assert "3 errors" in done.stdout
