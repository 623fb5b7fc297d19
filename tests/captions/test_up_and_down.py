"""In a free answer, a move up the picture goes to the back, and one down it to the front."""

import pytest

from clevr_change.captions import CaptionEngine
from tests.support.scenes import thing

AXES = {"left": [-1, 0, 0], "right": [1, 0, 0], "front": [0, -1, 0], "behind": [0, 1, 0]}


def verdict(answer):
    """Judges an answer about a cube that went a short way back, towards a ball."""
    ball = thing("large blue metal sphere", 0, 2)
    before, after = (
        {"objects": [thing("small red rubber cube", 0, y), ball], "directions": AXES}
        for y in (0, 0.3)
    )
    return CaptionEngine(several=True).check(answer, before, after)


@pytest.mark.parametrize(
    "answer",
    [
        "The red cube moved {}.",
        "The red cube has shifted slightly {}.",
        "The red cube was nudged {} a little.",
        "The red cube moved {} in the second image.",
        "The red cube moved {} in the frame.",
        "The red cube slid {}, and nothing else changed.",
    ],
)
def test_up_is_told_from_down(answer):
    assert verdict(answer.format("up")).ok
    assert verdict(answer.format("down")).reason == "wrong_value"


@pytest.mark.parametrize(
    "answer",
    ["The red cube moved down towards the ball.", "The camera moved down. The red cube moved."],
)
def test_other_uses_tell_no_direction(answer):
    assert verdict(answer).ok
