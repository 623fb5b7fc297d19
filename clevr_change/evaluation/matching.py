"""Pairs clauses up with changes, in whatever order they come."""

from collections.abc import Callable, Sequence
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


def most_matches(first: Sequence[A], second: Sequence[B], fit: Callable[[A, B], object]) -> int:
    """Returns the size of the largest one-to-one matching between `first` and `second`.

    Two items can be matched if `fit(a, b)` is true.
    """
    fits = [[bool(fit(a, b)) for b in second] for a in first]
    if min(len(first), len(second)) <= 1:
        return int(any(map(any, fits)))
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(fits, maximize=True)
    return sum(fits[row][column] for row, column in zip(rows, columns, strict=True))
