"""What users rely on stays: the public interface only grows, and a seed keeps its samples."""

from itertools import product

import pytest

from clevr_change.config.presets import PRESETS
from clevr_change.core.rules import RULES
from tests.support import interface
from tests.support.files import load
from tests.support.running import ROOT
from tests.support.samples import sample_hashes

SNAPSHOTS = ROOT / "tests" / "snapshots"
REFUSED = [(1, "dense"), (1, "bench-1")]
SAMPLES = load(SNAPSHOTS / "samples.json")


@pytest.mark.parametrize("with_torch", [False, pytest.param(True, marks=pytest.mark.torch)])
def test_the_interface_has_all_that_it_had(with_torch):
    prefixes = tuple(f"clevr_change.{name}" for name in interface.NEED_TORCH)
    lines = (SNAPSHOTS / "interface.txt").read_text(encoding="utf-8").splitlines()
    stored = {line for line in lines if line.startswith(prefixes) == with_torch}
    today = interface.lines_with_torch() if with_torch else interface.lines_without_torch()
    assert stored
    assert sorted(stored.difference(today)) == []


@pytest.mark.usefixtures("unprobed")
@pytest.mark.parametrize(
    ("rules", "preset"), [pair for pair in product(RULES, PRESETS) if pair not in REFUSED]
)
def test_a_seed_gives_the_samples_that_it_gave(tmp_path, rules, preset):
    stored = SAMPLES.get(str(rules), {}).get(preset)
    assert stored, f"Store the hashes of rules {rules}, {preset}: see tests/support/samples.py."
    assert sample_hashes(tmp_path, rules, preset) == stored


def test_no_rules_and_no_preset_were_taken_away():
    assert SAMPLES.keys() <= set(map(str, RULES))
    assert {preset for hashes in SAMPLES.values() for preset in hashes} <= PRESETS.keys()
