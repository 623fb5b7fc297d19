"""BLEU, ROUGE-L and CIDEr, on tokenized text."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from clevr_change.evaluation.measures import Measure
from clevr_change.evaluation.metrics import package
from clevr_change.geometry.camera import Floats

References = Sequence[list[str]]

_ORDERS = 4
_TINY, _SMALL = 1e-15, 1e-9  # pycocoevalcap's guards against a division by zero


def bleu(references: References, said: Sequence[str]) -> dict[str, Measure]:
    scorer, rows = package.module("bleu.bleu_scorer"), []
    for texts, caption in zip(references, said, strict=True):
        counts = scorer.cook_test(caption, scorer.cook_refs(texts), eff="closest")
        rows.append([counts["testlen"], counts["reflen"], *counts["correct"], *counts["guess"]])
    table = np.array(rows, dtype=float)
    return {f"bleu_{n}": Measure.of(table, partial(_bleu, n)) for n in range(1, _ORDERS + 1)}


def _bleu(order: int, sums: Floats) -> Floats:
    correct, guessed = sums[:, 2:][:, :order], sums[:, 2 + _ORDERS :][:, :order]
    precision = np.prod((correct + _TINY) / (guessed + _SMALL), axis=1) ** (1 / order)
    length_ratio = np.minimum((sums[:, 0] + _TINY) / (sums[:, 1] + _SMALL), 1)
    return np.asarray(precision * np.exp(1 - 1 / length_ratio))


def rouge_l(references: References, said: Sequence[str]) -> Measure:
    score = package.module("rouge.rouge").Rouge().calc_score
    return Measure.mean(score([c], texts) for texts, c in zip(references, said, strict=True))


def cider(references: References, said: Sequence[str]) -> Measure:
    """Each subset gives its own document frequencies, as in the paper's code."""
    scorer = package.module("cider.cider").Cider()

    def statistics(members: Sequence[int]) -> Floats:
        scores = np.zeros(len(members))
        if any(text for k in members for text in references[k]):  # it fails on no words at all
            _, scores = scorer.compute_score(
                {k: references[k] for k in members}, {k: [said[k]] for k in members}
            )
        return np.column_stack([scores, np.ones(len(members))])

    return Measure(statistics)
