"""The command's exit status, and what it needs installed."""

import pytest

from tests.support.running import ROOT, cli, python

WITHOUT_BPY = """
import sys
sys.modules["bpy"] = None
from tests.support.running import cli
folder = sys.argv[1]
assert "render-scene" in cli("--help").stdout
cli("plan", folder, "--scenes=3")
for command in ("caption", "split", "verify", "report", "status"):
    cli(command, folder)
print(cli("render", folder, status=1).stderr, cli("doctor", status=1).stdout)
"""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["render", "d", "--scenes=0"], "scenes"),
        (["render", "d", "--scenes=2000000"], "maximum of 1000000"),
        (["render", "d", "--device=cude"], "Did you mean 'cuda'"),
        (["render", "d", "--workers=0"], "--workers"),
        (["render", "d", "--shard=0/8"], "I from 1 to N"),
        (["render", "d", "--config=absent.toml"], "absent.toml cannot be read"),
        (["submit", "d", "--jobs=2", "--partition=a\nb"], "not a Slurm name"),
        (["plan", "~nobody-by-this-name/d"], "home folder"),
        (["render", "d", "--passes=depth,normals"], "Did you mean 'normal'"),
        (["export", "d", "--format=parket"], "Did you mean 'parquet'"),
        (["verify", "d"], "not a folder"),
        (["split", "."], "not a dataset"),
    ],
)
def test_a_wrong_call_exits_with_2_and_makes_nothing(tmp_path, arguments, message):
    assert message in cli(*arguments, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_everything_but_rendering_works_with_bpy_absent(tmp_path):
    printed = python(WITHOUT_BPY, tmp_path / "data", cwd=ROOT)
    assert "pip install 'bpy==" in printed
    assert "PROBLEM  bpy" in printed
