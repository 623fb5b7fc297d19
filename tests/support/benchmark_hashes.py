"""Writes the published hashes of a new benchmark, from a dataset that was planned with its preset.

    clevr-change plan suite --preset bench-2
    python -m tests.support.benchmark_hashes suite

The hashes of a released benchmark never change.
"""

import json
import sys

from clevr_change.storage.benchmark import sample_hash
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import read_manifest
from clevr_change.storage.records import read_record
from tests.support.running import ROOT

if __name__ == "__main__":
    manifest = read_manifest(folder := Folder.existing(sys.argv[1]))
    hashes = [sample_hash(read_record(folder, manifest, k)) for k in range(manifest.count)]
    rows = (", ".join(map(json.dumps, hashes[k : k + 6])) for k in range(0, len(hashes), 6))
    name = f"{manifest.settings.benchmark}.hashes.json"
    path = ROOT / "clevr_change" / "config" / "benchmarks" / name
    path.write_text("[\n  " + ",\n  ".join(rows) + "\n]\n", encoding="utf-8")
