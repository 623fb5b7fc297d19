"""Opening a paper-size dataset, and each export's peak memory at that size.

Rendering them all would take days, so the folder repeats five real samples under new numbers.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.common import machine, run_command, target
from clevr_change import render_dataset
from clevr_change.exports.run import FORMATS
from clevr_change.pipeline.doctor import PAPER_SCENES
from clevr_change.pipeline.stages import write_index
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import read_manifest, write_manifest

_REAL = 5
_OPEN = (
    "import sys, time; start = time.perf_counter(); import clevr_change; "
    "clevr_change.Dataset(sys.argv[1], 'train', iou=(0, 1))[0].before.image; "
    "print(time.perf_counter() - start)"
)


def _write_repeated_dataset(root: Path, count: int) -> None:
    """Writes a dataset of `count` samples that repeats five rendered ones under new numbers."""
    folder = Folder(render_dataset(root, scenes=_REAL, quality="draft").folder)
    texts = [folder.records[index].read_text() for index in range(_REAL)]
    for index in range(_REAL, count):
        source = index % _REAL
        folder.records[index].write_text(
            texts[source].replace(f'"index":{source},', f'"index":{index},')
        )
        for series in folder.picture_series():
            series[index].hardlink_to(series[source])
    write_manifest(folder, manifest := replace(read_manifest(folder), count=count))
    write_index(folder, manifest)


def main() -> bool:
    """Prints the measurements, and returns whether they meet every target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=PAPER_SCENES)
    parser.add_argument("formats", nargs="*", default=list(FORMATS))
    options = parser.parse_args()
    count = options.scenes
    with tempfile.TemporaryDirectory() as scratch:
        _write_repeated_dataset(Path(scratch), count)
        print(f"{machine()}, {count:,} samples")
        seconds = float(subprocess.check_output([sys.executable, "-c", _OPEN, scratch]))
        met = [target("seconds to import, open, filter and read an image", seconds, most=2)]
        for name in options.formats:
            seconds, peak, _ = run_command("export", scratch, f"--format={name}")
            met.append(target(f"{name} ({seconds:.0f} s), peak GB", peak / 1e9, most=1))
            shutil.rmtree(Path(scratch, "exports"), ignore_errors=True)
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
