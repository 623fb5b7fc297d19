"""Simulated models, whose chance of a right answer at each level of a sweep is known.

To draw the picture of docs/how-to/sweeps.md again from a planned sweep over objects, run:

    python -m tests.support.simulated FOLDER docs/sweep.svg
"""

import math
import random
import sys

from clevr_change import Dataset, evaluate_predictions
from clevr_change.evaluation.formats import terminal
from tests.support.answers import in_own_words
from tests.support.files import load


def logistic(half, width):
    """The chance of a right answer by level. It falls with the level, or rises if `width` < 0."""
    return lambda level: 1 / (1 + math.exp((level - half) / width))


def parts_of(folder):
    """The part of each sample, as its record has it."""
    return [load(path)["part"] for path in sorted((folder / "scenes").glob("*.json"))]


def simulate(folder, chance, seed):
    """A model's answers in its own words, and for each level whether each change was told right.

    It is right on every distractor. Where it is wrong, it misses the change or invents another.
    """
    rng, parts, answers, outcomes = random.Random(seed), parts_of(folder), {}, {}
    for pair in Dataset(folder):
        answers[pair.id] = in_own_words(pair.captions[0])
        if pair.changes:
            level = float(parts[pair.sample].partition("=")[2])
            outcomes.setdefault(level, []).append(right := rng.random() < chance(level))
            if not right:
                invented = f"{answers[pair.id]} Also, a tiny pink pyramid was removed."
                answers[pair.id] = rng.choice(["The pictures are the same.", invented])
    return answers, outcomes


if __name__ == "__main__":
    import json
    import tempfile
    from pathlib import Path

    sweep, curves = Path(sys.argv[1]), {"weak": logistic(14, 5), "strong": logistic(30, 8)}
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, f"simulated-{name}.json") for name in curves]
        for seed, (file, chance) in enumerate(zip(files, curves.values(), strict=True)):
            file.write_text(json.dumps(simulate(sweep, chance, seed)[0]))
        result = evaluate_predictions(sweep, *files, split="all", metrics="none", plot=sys.argv[2])
    print(terminal(result))
