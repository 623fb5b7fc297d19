"""`evaluate` on a test split of the paper's size, beside pycocoevalcap run once for each subset."""

import argparse
import importlib
import json
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random

from benchmarks.common import SEED, machine, run_command, target
from clevr_change import Dataset, plan_dataset
from clevr_change.evaluation.subsets import subsets_of
from clevr_change.evaluation.truth import GroundTruth, ScoredPair
from clevr_change.storage.folder import Folder

_SCORERS = {"bleu": "Bleu", "meteor": "Meteor", "rouge": "Rouge", "cider": "Cider"}


def _pycocoevalcap_scores(
    cases: Sequence[ScoredPair], predictions: dict[str, str]
) -> dict[str, float]:
    """Returns the scores as `COCOEvalCap.evaluate` computes them, but with no SPICE."""
    tokenizer = importlib.import_module("pycocoevalcap.tokenizer.ptbtokenizer").PTBTokenizer()
    truth = tokenizer.tokenize({c.id: [{"caption": text} for text in c.references] for c in cases})
    guess = tokenizer.tokenize({c.id: [{"caption": predictions[c.id]}] for c in cases})
    scores = {}
    for name, kind in _SCORERS.items():
        scorer = getattr(importlib.import_module(f"pycocoevalcap.{name}.{name}"), kind)()
        scores[name] = scorer.compute_score(truth, guess)[0]
    return {"meteor": scores["meteor"], "rouge_l": scores["rouge"], "cider": scores["cider"]}


def main() -> bool:
    """Prints the measurements, and returns whether they meet every target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=3985)
    with tempfile.TemporaryDirectory() as scratch:
        folder = plan_dataset(
            Path(scratch, "d"), scenes=parser.parse_args().scenes, seed=SEED
        ).folder
        rng, rows = Random(SEED), [(pair.id, pair.captions) for pair in Dataset(folder)]
        # A model that says something true seven times in ten, and else describes another pair.
        predictions = {
            k: rng.choice(own if rng.random() < 0.7 else rng.choice(rows)[1]) for k, own in rows
        }
        (file := Path(scratch, "model.json")).write_text(json.dumps(predictions))
        command = "evaluate", str(folder), str(file), "--split=all", "--json"
        exact_s, _, _ = run_command(*command, "--metrics=none")
        whole_s, _, output = run_command(*command, "--metrics=bleu,meteor,rouge,cider")
        truth = GroundTruth.of_dataset(Folder(folder), "all")
        cases = list(truth.cases(truth.ids))
    ours, start, gap = json.loads(output)["models"][0]["scores"], time.perf_counter(), 0.0
    for subset, members in subsets_of(cases).items():
        for name, value in _pycocoevalcap_scores([cases[k] for k in members], predictions).items():
            gap = max(gap, abs(value - ours[subset][name]["value"]))
    plain_s = time.perf_counter() - start
    print(f"{machine()}, {len(cases):,} pairs: {whole_s:.0f} s against {plain_s:.0f} s")
    return all(
        [
            target("seconds for the exact scores", exact_s, most=10),
            target("time of the whole table over pycocoevalcap's", whole_s / plain_s, most=1),
            target("largest difference from pycocoevalcap", gap, most=1e-6),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
