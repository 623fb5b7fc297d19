"""An upper bound on a magnitude can be given alone."""

import pytest

from clevr_change import UsageError, plan_dataset, verify_dataset
from clevr_change.config.resolving import resolve
from tests.support.files import records


@pytest.mark.parametrize(
    ("values", "name", "expected"),
    [
        ({"max_move": 0.5}, "min_move", 0.25),
        ({"max_move": 2}, "min_move", 1),
        ({"max_turn": 16, "changes": ["rotation"]}, "min_turn", 8),
        ({"preset": "subtle", "max_move": 0.12}, "min_move", 0.1),
        ({"preset": "subtle", "max_size_ratio": 1.08}, "min_size_ratio", 1.05),
    ],
)
def test_the_lower_bound_makes_way(values, name, expected):
    assert getattr(resolve(values), name) == expected


def test_two_given_bounds_may_not_cross():
    with pytest.raises(UsageError, match=r"min_move \(1\) is above max_move \(0.5\)"):
        resolve({"min_move": 1, "max_move": 0.5})


def test_an_upper_bound_within_the_noise_is_the_one_blamed():
    with pytest.raises(UsageError, match=r"max_move \(0.05\) has to be at least"):
        resolve({"max_move": 0.05})


@pytest.mark.usefixtures("unprobed")
def test_such_a_folder_is_extended_with_and_without_the_bound(tmp_path):
    options = {"max_move": 0.5, "changes": ["move"]}
    for count, given in enumerate((options, options, {}), start=1):
        plan_dataset(tmp_path, scenes=count, **given)
    distances = [record["changes"][0]["magnitude"]["distance"] for record in records(tmp_path)]
    assert len(distances) == 3
    assert all(0.25 <= distance <= 0.5 for distance in distances)
    assert verify_dataset(tmp_path).ok
