"""Looks for shortcuts in `bench-1` with classifiers that are trained on a large private twin.

    python -m benchmarks.shortcuts [SAMPLES OF THE TWIN]

`verify` can only train them on the benchmark's own few samples. An `add` always leaves one object
more, so the count of objects has to hint at the type. The status is 1 if any classifier's interval
lies above what that hint explains.
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from clevr_change import plan_dataset
from clevr_change.config.parts import parts
from clevr_change.config.resolving import resolve
from clevr_change.config.settings import Settings
from clevr_change.planning.schedule import object_counts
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


def best_by_count(settings: Settings, summaries: Sequence[SampleSummary], sees: str) -> float:
    """Returns the accuracy of the best guess of a type from the count of objects in one scene.

    It is exact for samples with these changes, since each count that they allow is equally likely.
    """
    chances: defaultdict[int, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for summary in summaries:
        types, counts = summary.change_types, object_counts(settings, summary.change_types)
        gain = types.count("add") - types.count("drop") if sees == "after" else 0
        for count in counts:
            chances[count + gain][summary.labels.type] += 1 / len(counts) / len(summaries)
    return sum(max(by_type.values()) for by_type in chances.values())


def main(twin_samples: int = TWIN_SAMPLES) -> None:
    """Prints the score of each classifier on each tier."""
    with tempfile.TemporaryDirectory() as root:
        public = verified_summaries(Path(root, "public"), 0, None)
        twin = verified_summaries(Path(root, "twin"), 1, twin_samples)
    scores, unexplained = [], []
    for tier, settings in parts(resolve({"preset": NAME})):
        tested, trained_on = ([s for s in own if s.labels.part == tier] for own in (public, twin))
        hints = {sees: best_by_count(settings, tested, sees) for sees in ("before", "after")}
        print(f"{tier}: the count allows {hints['before']:.1%} before, {hints['after']:.1%} after")
        for score in tier_scores(tier, tested, trained_on):
            scores.append(asdict(score))
            hint = hints.get(score.sees, 0) if score.tells == "type" else 0
            if score.interval[0] > max(score.chance, hint):
                unexplained.append(score)
    print(shortcuts_text(scores))
    if unexplained:
        sys.exit(f"Above chance, and not explained by the count: {unexplained}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
