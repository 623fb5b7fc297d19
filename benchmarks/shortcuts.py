"""Looks for shortcuts in `bench-1` with classifiers that are trained on a large private twin.

    python -m benchmarks.shortcuts [SAMPLES OF THE TWIN]

`verify` can only train them on the benchmark's own few samples. The status is 1 if any classifier's
interval lies above the share of the most frequent label.
"""

import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from clevr_change import plan_dataset
from clevr_change.config.benchmarks import benchmark
from clevr_change.storage.folder import Folder
from clevr_change.verify.run import examine
from clevr_change.verify.samples import SampleSummary
from clevr_change.verify.shortcuts import tier_scores
from clevr_change.verify.text import shortcuts_text

NAME = "bench-1"
TWIN_SAMPLES = 6000


def verified_summaries(folder: Path, seed: int, scenes: int | None) -> list[SampleSummary]:
    """Plans and verifies the benchmark with that seed, and returns a summary of each sample."""
    plan_dataset(folder, preset=NAME, seed=seed, scenes=scenes)
    verification, evidence = examine(Folder(folder))
    if not verification.ok:
        sys.exit(f"{NAME} with seed {seed} fails verification: {verification.findings[0].cause}")
    return list(evidence.summaries.values())


def main(twin_samples: int = TWIN_SAMPLES) -> None:
    """Prints the score of each classifier on each tier."""
    with tempfile.TemporaryDirectory() as root:
        public = verified_summaries(Path(root, "public"), 0, None)
        twin = verified_summaries(Path(root, "twin"), 1, twin_samples)
    scores = [
        score
        for tier in benchmark(NAME).tiers
        for score in tier_scores(
            tier, *([each for each in own if each.labels.part == tier] for own in (public, twin))
        )
    ]
    print(shortcuts_text([asdict(score) for score in scores]))
    sys.exit(any(score.interval[0] > score.chance for score in scores))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
