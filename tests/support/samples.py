"""Hashes the first samples of a preset.

For a new preset or `rules` number, copy its entries into tests/snapshots/samples.json from:

    python -m tests.support.samples 3 clevr-change multi-change ...

An entry that is there never changes, since people have published their seeds.
"""

import hashlib
import json
import sys
import tempfile
from pathlib import Path

from clevr_change import plan_dataset


def sample_hashes(folder, rules, preset):
    """Plans five samples with seed 0, and returns a hash of each record with its captions."""
    plan_dataset(folder, scenes=5, rules=rules, preset=preset)
    paths = sorted(Path(folder, "scenes").iterdir())
    return [hashlib.sha256(path.read_bytes()).hexdigest()[:16] for path in paths]


if __name__ == "__main__":
    rules, *presets = sys.argv[1:]
    with tempfile.TemporaryDirectory() as root:
        hashes = {name: sample_hashes(Path(root, name), int(rules), name) for name in presets}
    print(json.dumps({rules: hashes}, indent=2))
