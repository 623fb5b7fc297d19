"""A classifier that answers multiple choice from the text of all the options, with no pictures."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
from scipy import optimize, sparse, special

_TYPE_WORDS = re.compile(
    r"changed to|has appeared|has disappeared|moved|was replaced|no change"
    r"|became \w+|was rotated|traded places"
)


def _features(options, position):
    """The option's words and letter, and how it stands among the others."""
    words = [option.split() for option in options]
    own, others = words[position], words[:position] + words[position + 1 :]
    kinds = ["+".join(_TYPE_WORDS.findall(option)) for option in options]
    overlaps = [sum(len(set(a) & set(b)) for b in words if b is not a) for a in words]
    aligned = [sum(sum(map(str.__eq__, a, b)) for b in words if b is not a) for a in words]
    found = [f"letter {position}", f"kind {kinds[position]} among {sorted(kinds)}"]
    for name, values in {
        "overlap": overlaps,
        "aligned": aligned,
        "words": list(map(len, words)),
        "characters": list(map(len, options)),
        "same kind": list(map(kinds.count, kinds)),
        "alphabet": options,
    }.items():
        mine = values[position]
        found.append(f"{name} over {sum(v < mine for v in values)}, ties {values.count(mine)}")
    for word in {*own, *map(" ".join, pairwise(own))}:
        shared = sum(f" {word} " in f" {' '.join(other)} " for other in others)
        found += [word, f"{word} shared by {shared}", f"shared by {shared}"]
        found += [f"{word} in {kinds[position]}"] * (" " not in word)
    found += [f"{kinds[position]} {feature}" for feature in found[2:8]]
    return Counter(found)


def _matrix(questions, columns, grow):
    cells = [
        (4 * row + position, columns.setdefault(name, len(columns)), count)
        for row, (options, _) in enumerate(questions)
        for position in range(4)
        for name, count in _features(options, position).items()
        if grow or name in columns
    ]
    rows, numbers, counts = zip(*cells, strict=True)
    return sparse.csr_array((counts, (rows, numbers)), (4 * len(questions), len(columns)), float)


def blind_accuracy(train, test):
    """Trains a softmax over the options, and returns its best accuracy under three penalties.

    A question is a list of four options, and the position of the true one.
    """
    columns = {}
    seen, unseen = _matrix(train, columns, True), _matrix(test, columns, False)
    wanted = np.eye(4)[[answer for _, answer in train]]

    def loss(weights, penalty):
        logs = special.log_softmax((seen @ weights).reshape(-1, 4), axis=1)
        slope = seen.T @ (np.exp(logs) - wanted).ravel() + penalty * weights
        return penalty * weights @ weights / 2 - (logs * wanted).sum(), slope

    accuracies = []
    for penalty in (1, 30, 1000):
        start, limits = np.zeros(len(columns)), {"maxiter": 100}
        fit = optimize.minimize(loss, start, penalty, "L-BFGS-B", jac=True, options=limits)
        guesses = (unseen @ fit.x).reshape(-1, 4).argmax(axis=1)
        accuracies.append(float(np.mean(guesses == [answer for _, answer in test])))
    return max(accuracies)
