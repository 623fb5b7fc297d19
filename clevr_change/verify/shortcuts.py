"""Trains classifiers that see too little to know a pair's label, and checks that they only guess.

Each sees one scene, or the cameras, of a benchmark's tier. It is a logistic regression, and is
compared with always answering the most frequent label. The samples are cut into folds, and each is
predicted from the earlier ones alone. In cross-validation the folds would predict each other, which
makes the accuracy vary more than a binomial interval allows.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from scipy import optimize, special, stats

from clevr_change.geometry.camera import Floats
from clevr_change.geometry.meshes import Ints
from clevr_change.verify.benchmark import holds_benchmark
from clevr_change.verify.chance import FALSE_ALARM_RATE
from clevr_change.verify.evidence import Evidence
from clevr_change.verify.samples import SampleSummary

SHORTCUTS = "shortcuts.classifiers"
FEWEST_SAMPLES = 30
"""The number of samples that a tier needs for its classifiers to be trained."""
_FOLDS = 5
_RIDGE = 3.0


@dataclass(frozen=True)
class ShortcutScore:
    """How well one classifier did on one tier."""

    tier: str
    sees: str
    """`before`, `after` or `cameras`. For a distractor pair, `after` is its second scene."""
    tells: str
    """`type` of a change pair, or `change`: whether a pair has a change at all."""
    pairs: int
    accuracy: float
    interval: tuple[float, float]
    """The 95% interval of the accuracy."""
    chance: float
    """The share of the most frequent label."""
    p: float
    """The probability of so many right answers, or more, from a guess that is right by `chance`."""


def check_shortcuts(evidence: Evidence) -> None:
    """Scores the classifiers on each tier of a benchmark, and warns of any that beats chance."""
    if not holds_benchmark(evidence):
        return
    tiers: dict[str, list[SampleSummary]] = {}
    for summary in evidence.summaries.values():
        tiers.setdefault(summary.labels.part, []).append(summary)
    large = {name: own for name, own in tiers.items() if len(own) >= FEWEST_SAMPLES}
    scores = [score for name, own in large.items() for score in tier_scores(name, own)]
    if not scores:
        evidence.skip([SHORTCUTS], f"too few samples: a tier needs {FEWEST_SAMPLES}")
    elif len(large) < len(tiers):
        evidence.note(SHORTCUTS, f"in part: a tier needs {FEWEST_SAMPLES} samples")
    evidence.shortcuts = [asdict(score) for score in scores]
    for score in scores:
        if score.p < FALSE_ALARM_RATE / len(scores):
            cause = (
                f"in the tier {score.tier}, a classifier that sees only `{score.sees}` tells the "
                f"{score.tells} of {score.accuracy:.1%} of pairs, and chance is {score.chance:.1%}"
            )
            evidence.fault("learnable_shortcut", "scenes", cause)


def tier_scores(
    tier: str, tested: Sequence[SampleSummary], trained_on: Sequence[SampleSummary] = ()
) -> Iterator[ShortcutScore]:
    """Yields the score of each classifier on a tier's samples.

    With `trained_on`, the classifiers learn from those samples, and are scored on all of `tested`.
    Both pairs of a sample have the same before scene, so that cannot tell which has the change.
    """
    summaries = [*trained_on, *tested]
    _, types = np.unique([summary.labels.type for summary in summaries], return_inverse=True)
    # Each fold gets every type in its share, and both pairs of a sample.
    folds = np.argsort(np.argsort(types, kind="stable")) % _FOLDS
    if trained_on:
        folds = np.repeat([0, 1], [len(trained_on), len(tested)])

    def seen(*names: str) -> Floats:
        """Returns the features under each of these names in turn, with a row for each sample."""
        return np.array([summary.features[name] for name in names for summary in summaries])

    for sees in ("before", "after", "cameras"):
        yield _score(tier, sees, "type", *_predict(seen(sees), types, folds))
    changed, both_pairs = np.repeat([1, 0], len(summaries)), np.tile(folds, 2)
    for sees, without in (("after", "distractor"), ("cameras", "distractor cameras")):
        yield _score(tier, sees, "change", *_predict(seen(sees, without), changed, both_pairs))


def _predict(features: Floats, labels: Ints, folds: Ints) -> tuple[Ints, Ints]:
    """Returns the labels of all folds but the first, and what the earlier folds predict for them.

    `features` is (n, d), and `labels` and `folds` are (n,) numbers from 0.
    """
    varied = features[:, features.std(axis=0) > 1e-9]
    rows = np.column_stack([np.ones(len(labels)), stats.zscore(varied)])
    targets, guesses = np.eye(labels.max() + 1)[labels], np.zeros_like(labels)
    for fold in range(1, folds.max() + 1):
        weights = _fit(rows[folds < fold], targets[folds < fold])
        guesses[folds == fold] = (rows[folds == fold] @ weights).argmax(axis=1)
    return labels[folds > 0], guesses[folds > 0]


def _fit(rows: Floats, targets: Floats) -> Floats:
    """Returns the (d, classes) weights of a logistic regression with a ridge penalty."""
    shape = rows.shape[1], targets.shape[1]

    def loss(flat: Floats) -> tuple[float, Floats]:
        """Returns the penalised cross-entropy of some weights, and its gradient."""
        weights = flat.reshape(shape)
        logs = special.log_softmax(rows @ weights, axis=1)
        gradient = rows.T @ (np.exp(logs) - targets) + _RIDGE * weights
        return float(_RIDGE / 2 * flat @ flat - (logs * targets).sum()), gradient.ravel()

    best = optimize.minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", tol=1e-6)
    return np.asarray(best.x).reshape(shape)


def _score(tier: str, sees: str, tells: str, labels: Ints, guesses: Ints) -> ShortcutScore:
    """Returns the score of a classifier's guesses."""
    right, pairs = int((guesses == labels).sum()), len(labels)
    chance = max(Counter(labels.tolist()).values()) / pairs
    low, high = stats.binomtest(right, pairs).proportion_ci(method="wilson")
    p = float(stats.binom.sf(right - 1, pairs, chance))
    return ShortcutScore(tier, sees, tells, pairs, right / pairs, (low, high), chance, p)
