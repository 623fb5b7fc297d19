"""Compares the time that `plan` takes for dense scenes with its time for the default ones.

A number on the command line replaces the 1,000 samples.
"""

import resource
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import SEED, machine, run_command, target
from clevr_change.plumbing.terminal import table_text
from clevr_change.storage.folder import Folder

_SAMPLES = 1000
_RUNS = {
    "default": (),
    "dense": ("--preset=dense",),
    "dense, 60 objects": ("--preset=dense", "--set=min_objects=60", "--set=max_objects=60"),
}


class Plan(NamedTuple):
    """What one whole `plan` command took and gave."""

    seconds: float
    cpu_seconds: float
    records: int


def _cpu_seconds() -> float:
    """Returns the CPU time of all the child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _plan(count: int, options: tuple[str, ...]) -> Plan:
    """Plans and captions `count` samples in a new folder."""
    with tempfile.TemporaryDirectory() as scratch:
        root, start = Path(scratch, "data"), _cpu_seconds()
        seconds, _, _ = run_command(
            "plan", str(root), f"--scenes={count}", f"--seed={SEED}", *options
        )
        return Plan(seconds, _cpu_seconds() - start, len(Folder(root).records.present()))


def main(count: int = _SAMPLES) -> bool:
    """Prints the measurements, and returns whether they meet every target."""
    print(machine())
    plans = {name: _plan(count, options) for name, options in _RUNS.items()}
    default, dense = plans["default"], plans["dense"]
    rows = [
        [name, *(f"{x:.1f}" for x in (*plan[:2], plan.cpu_seconds / default.cpu_seconds))]
        for name, plan in plans.items()
    ]
    print(table_text([[f"{count:,} samples", "s", "CPU s", "CPU against default"], *rows]))
    return all(
        [
            target("time of dense against the default", dense.seconds / default.seconds, most=20),
            target("samples dropped", sum(count - p.records for p in plans.values()), most=0),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
