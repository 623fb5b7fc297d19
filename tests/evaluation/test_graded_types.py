"""The tables of `evaluate` for changes of size, rotation and shade, swaps, and directed moves."""

import pytest

from clevr_change import Dataset, evaluate_predictions
from tests.conftest import plan_once

TYPES = ("size", "rotation", "swap", "shade", "move")


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    options = {"changes": TYPES, "move_directions": True, "min_objects": 4, "max_objects": 5}
    return plan_once(tmp_path_factory, "graded-10", scenes=10, **options)


def captions(folder, number, reverse=False):
    pairs = Dataset(folder, reverse=reverse)
    return {pair.id: pair.captions[number % len(pair.captions)] for pair in pairs}


def test_true_captions_are_right_on_every_score_of_every_type(graded, reading):
    forward = [captions(graded, number) for number in range(3)]
    backward = [captions(graded, number + 1, reverse=True) for number in range(3)]
    options = {"split": "all", "metrics": "none", "reading": reading}
    for model in evaluate_predictions(graded, *forward, reversed=backward, **options).models:
        for name in TYPES:
            scores = model.scores[name]
            wanted = ("all_right", "type_right", "object_right", "reversed_all_right", "reversible")
            assert [each for each in wanted if scores[each].value < 1] == [], name
            assert model.confusion[name][name] == 2
        assert model.scores["size"]["value_right"].value == 1


@pytest.mark.parametrize(
    ("forward", "backward", "reversible"),
    [
        ("The cube grew.", "The cube shrank.", 1),
        ("The cube grew.", "The cube got bigger.", 0),
        ("The cube became darker.", "The cube became lighter.", 1),
        ("The cube became darker.", "The cube became darker.", 0),
        ("The cube moved to the left.", "The cube moved to the right.", 1),
        ("The cube moved to the left.", "The cube moved to the left.", 0),
        ("The cube was rotated.", "The cube was rotated.", 1),
        ("The cube and the ball swapped places.", "The ball and the cube swapped places.", 1),
        ("The cube and the ball swapped places.", "The cube and the cylinder swapped places.", 0),
    ],
)
def test_a_reversed_answer_has_to_undo_the_first(graded, forward, backward, reversible):
    options = {"split": "all", "metrics": "none", "partial": True}
    result = evaluate_predictions(graded, {"0": forward}, reversed={"0": backward}, **options)
    scores = result.models[0].scores["all"]
    assert (scores["unread"].value, scores["reversible"].value) == (0, reversible)
