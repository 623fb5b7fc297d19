"""Plans, splits and verifies the paper's number of samples and a tenth of it, then resumes it."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import COMMAND, machine, run_command, target
from clevr_change.pipeline.doctor import PAPER_SCENES
from clevr_change.plumbing.terminal import table_text
from clevr_change.storage.folder import Folder


def _whole_job(root: Path, count: int) -> tuple[float, int, str]:
    """Plans, splits and verifies `count` samples. Returns seconds, peak bytes and verify's JSON."""
    steps = {
        "plan": run_command("plan", str(root), f"--scenes={count}"),
        "split": run_command("split", str(root), "--seed=1"),
        "verify": run_command("verify", str(root), "--json"),
    }
    print(
        f"{count:,} samples:",
        *(f"{n} {s:.0f} s, {b / 1e9:.2f} GB;" for n, (s, b, _) in steps.items()),
    )
    seconds, peaks, outputs = zip(*steps.values(), strict=True)
    return sum(seconds), max(peaks), outputs[-1]


def _seconds_to_resume(root: Path) -> float:
    """Returns the seconds until a nearly finished run, resumed, has written its first new picture.

    Resuming reads only names, so empty files stand in for the pictures that exist.
    """
    folder = Folder(root)
    for series in folder.picture_series():
        series.folder.mkdir(parents=True)
        for index in range(PAPER_SCENES - 5):
            series[index].touch()
    start = time.perf_counter()
    with subprocess.Popen([*COMMAND, "render", str(root)], stdout=subprocess.DEVNULL) as process:
        while not folder.images("before")[PAPER_SCENES - 5].exists():
            if process.poll() is not None:
                sys.exit("The resumed run ended before its first picture.")
            time.sleep(0.05)
        seconds = time.perf_counter() - start
        process.terminate()
    return seconds


def main() -> bool:
    """Prints the measurements, and returns whether they meet every target."""
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        tenth, _, _ = _whole_job(Path(scratch, "tenth"), PAPER_SCENES // 10)
        seconds, peak, output = _whole_job(Path(scratch, "whole"), PAPER_SCENES)
        resume = _seconds_to_resume(Path(scratch, "whole"))
    figures = json.loads(output)["statistics"]
    table, iou = figures["table"], figures["iou"]
    rows = [
        [name, *(row[name] for row in table.values())] for name in ("pairs", "captions", "boxes")
    ]
    print(table_text([["", *table], *rows]))
    print("IoU mean {mean}, sd {sd};".format(**iou["groups"]["all"]), end=" ")
    print(f"KS to the release {iou['ks_to_release']}, between splits {iou['ks_between_splits']}")
    return all(
        [
            target("minutes in all", seconds / 60, most=20),
            target("peak GB, all processes", peak / 1e9, most=2),
            target("time against a tenth of the size (10 is linear)", seconds / tenth, most=12),
            target("seconds from resuming to the first finished picture", resume, most=15),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
