"""Sizes, turns, swaps, shades and directions, in a chat model's own words and as JSON."""

import math
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clevr_change.captions import CaptionEngine
from tests.support.answers import (
    BIG_BALL,
    CUBE,
    CYLINDER,
    OBJECTS,
    SMALL_BALL,
    SMALL_CUBE,
    changed,
    view,
)
from tests.support.further import PAIRS, swapped
from tests.support.running import ROOT
from tests.support.scenes import thing

ANSWERS = tomllib.loads((ROOT / "tests" / "captions" / "further_types.toml").read_text("utf-8"))


@pytest.fixture(scope="module")
def engine():
    return CaptionEngine(several=True)


@pytest.mark.parametrize(
    ("part", "pair"), [(part, pair) for part, pairs in ANSWERS.items() for pair in pairs]
)
def test_true_answers_are_right_and_near_misses_are_not(engine, part, pair):
    for label, answers in ANSWERS[part][pair].items():
        for answer in answers:
            verdict = engine.check(answer, *PAIRS[pair])
            assert verdict.ok == (label == "right"), (answer, verdict.explanation, verdict.claims)


@pytest.mark.parametrize(
    ("pair", "answer", "reason"),
    [
        ("shrunk", "The gray sphere changed size.", "incomplete"),
        ("shrunk", "The gray sphere grew a little.", "wrong_value"),
        ("shrunk", "The gray sphere became large", "wrong_value"),
        ("shrunk", "The gray ball shrank. Nothing was rotated or resized.", "contradictory"),
        ("shrunk", "The gray ball got either bigger or smaller.", "hedged"),
        ("darker", "The red cube changed colour.", "incomplete"),
        ("darker", "The red cube turned dark blue.", "wrong_type"),
        ("darker", "The second image is darker.", "no_claim"),
        ("swap", "The blue ball moved to the right.", "incomplete"),
        ("swap", "The blue ball swapped places with the red cube", "wrong_object"),
        ("swap", "The blue ball was swapped for a gray ball.", "wrong_type"),
        ("swap", "Two objects traded places.", "ambiguous_object"),
        ("rotation", "The red cube turned red.", "wrong_type"),
        ("move", "the green cube moved to the right", "wrong_value"),
    ],
)
def test_the_reason_names_the_fault(engine, pair, answer, reason):
    assert engine.check(answer, *PAIRS[pair]).reason == reason


def test_parse_gives_the_comparative_the_direction_and_the_partner(engine):
    assert engine.parse("Someone scaled the cube down, so it shrank.").comparative == "smaller"
    assert engine.parse("I think the cube slid leftward.").direction == "left"
    swap = engine.parse("I think the cube and the ball have exchanged spots.")
    assert (swap.type, swap.referent.shape, swap.partner.referent.shape) == (
        "swap",
        "cube",
        "sphere",
    )


def test_where_no_shade_can_change_darker_is_the_lights_doing():
    answer = "The yellow cylinder is gone. The red cube is darker now."
    assert CaptionEngine().check(answer, *PAIRS["drop"]).ok
    assert CaptionEngine(several=True).check(answer, *PAIRS["drop"]).reason == "wrong_type"


@pytest.mark.parametrize(
    ("shape", "made", "said", "ok"),
    [
        ("cube", -20, "clockwise", True),
        ("cube", -20, "anticlockwise", False),
        ("cube", -20, "70 degrees anticlockwise", True),
        ("cube", -20, "by 110 degrees", True),
        ("cube", 10, "by 90 degrees", False),
        ("cube", 44, "clockwise", True),
        ("chair", 100, "a quarter turn anticlockwise", True),
        ("chair", 100, "90 degrees clockwise", False),
        ("chair", 100, "by ten degrees", False),
        ("chair", -179, "180° anticlockwise", True),
    ],
)
def test_a_turn_is_checked_up_to_the_symmetry(engine, shape, made, said, ok):
    old = CUBE | {"shape": shape, "rotation": 6.0}
    new = old | {"rotation": (6.0 + math.radians(made)) % math.tau}
    assert engine.check(f"The red {shape} was rotated {said}.", view(old), view(new)).ok == ok


def test_two_swaps_need_the_right_partners(engine):
    later = swapped(CUBE, CYLINDER, swapped(SMALL_BALL, BIG_BALL))
    pair = view(*OBJECTS), view(*later)
    form = "The red cube and the {} swapped places, and the gray ball and the {} traded spots."
    assert engine.check(form.format("cylinder", "blue ball"), *pair).ok
    assert engine.check(form.format("blue ball", "cylinder"), *pair).reason == "wrong_object"


def test_two_replacements_tell_a_swap_of_two_shapes(engine):
    pair = view(*OBJECTS), view(*swapped(CUBE, CYLINDER))
    one = "The red cube was replaced by a yellow cylinder."
    assert engine.check(one, *pair).reason == "incomplete"
    assert engine.check(f"{one} The yellow cylinder was replaced by a red cube.", *pair).ok
    assert not engine.check(f"{one} The yellow cylinder was replaced by a blue cube.", *pair).ok


@pytest.mark.parametrize("frame", ["the green cube moved {}", "I think the green cube slid {}."])
def test_a_short_move_has_only_the_direction_that_it_went(engine, frame):
    """The cube ends on the right and at the front, and the camera's shift outweighs its move."""
    pair = changed(SMALL_CUBE, thing("small green rubber cube", 2.6, -2.5))
    ways = ("to the left", "to the right", "toward the front", "toward the back")
    assert [engine.check(frame.format(way), *pair).ok for way in ways] == [True, *[False] * 3]


WORDS = """the red cube blue ball it is was now turned a little darker not as big as swapped places
with and where 's old spot vice versa 30 degrees clockwise grew than before angle of deeper shade
from to , . : ( ) ↔ or replaced by larger one took place rotation its brightness increased"""


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=25), st.sampled_from(sorted(PAIRS)))
def test_no_run_of_the_words_raises(engine, words, pair):
    verdict = engine.check(" ".join(words), *PAIRS[pair])
    assert not verdict.ok or verdict.claims or pair == "none"
