"""How often the free reader is right on sizes, turns, swaps, shades, everyday objects and models.

`later_answers/` has two model-labelled sets. An answer's `id` is a key of `truths.json`, which
stores the ground truth of its pair. The `world` of each dataset stands once, in `worlds.json`.
The reader is not tuned on `held-out.jsonl`.
"""

import json
from collections import Counter

import pytest

from clevr_change.captions import CaptionEngine
from clevr_change.rewards.truth import judge_answer
from tests.captions.test_accuracy import accepted, rows_of
from tests.support.files import load
from tests.support.further import PAIRS
from tests.support.running import ROOT

FOLDER = ROOT / "tests" / "captions" / "later_answers"
TRUTHS, WORLDS = load(FOLDER / "truths.json"), load(FOLDER / "worlds.json")


def verdict_on(pair, answer):
    return judge_answer(answer, TRUTHS[pair] | {"world": WORLDS[pair.partition("/")[0]]})


@pytest.fixture(scope="module")
def graded():
    return CaptionEngine(several=True)


@pytest.mark.parametrize(("name", "least", "most"), [("tuned", 1, 0), ("held-out", 0.85, 0.02)])
def test_answers_in_chat_models_words(name, least, most):
    rows = rows_of(FOLDER / f"{name}.jsonl")
    counts = Counter((row["verdict"], verdict_on(row["id"], row["answer"]).reason) for row in rows)
    true, false = accepted(name, counts)
    assert true >= least
    assert false <= most


def resized(to, **more):
    return json.dumps({"changes": [{"type": "size", "object": "green cube", "to": to} | more]})


@pytest.mark.parametrize(
    ("pair", "answer", "ok"),
    [
        ("grown", "The green cube is now about 2x larger. I'm 10% sure of more.", True),
        ("grown", "The green cube grew (roughly 8 times the volume).", True),
        ("grown", "The green cube was half as big in the first image.", True),
        ("grown", "The green cube grew to 200% of its size.", True),
        ("grown", "The green cube is now five times as large.", False),
        ("grown", "The green cube grew by 10 percent.", False),
        ("grown", resized("larger", amount="2x", confidence="10%"), True),
        ("grown", resized("larger", amount="10%"), False),
        ("grown", resized("10% larger"), False),
        ("shrunk", "The gray ball in the right half of the image shrank.", True),
        ("shrunk", "The gray ball shrank by 5-10%.", True),
        ("shrunk", "The gray ball shrank to about 0.9x.", True),
        ("shrunk", "The gray ball shrank to about 80%.", True),
        ("shrunk", "The gray ball shrank to about 20%.", False),
        ("shrunk", "The gray ball is 60% smaller.", False),
        ("shrunk", "The gray ball shrank (by about 50%).", False),
        ("shrunk", "The gray ball shrank. It is now about half as tall.", False),
    ],
)
def test_the_amount_of_a_change_of_size_is_checked(graded, pair, answer, ok):
    assert graded.check(answer, *PAIRS[pair]).reason == ("right" if ok else "wrong_value")


@pytest.mark.parametrize(
    "invented",
    [
        "Two objects swapped places.",
        "They also swapped places.",
        "Some of the objects have been rotated.",
        "The camera moved slightly, and the two spheres have shrunk.",
        "The red cube is tilted.",
        "It is now shiny.",
    ],
)
def test_an_invented_change_beside_a_true_one_is_not_right(graded, invented):
    assert graded.check("The green cube grew.", *PAIRS["grown"]).ok
    assert not graded.check(f"The green cube grew. {invented}", *PAIRS["grown"]).ok


@pytest.mark.parametrize(
    ("pair", "answer", "ok"),
    [
        ("color", "The red cube was rotated.", False),
        ("color", "They swapped places.", False),
        ("color", "The red cube became darker.", False),
        ("color", "The red cube turned blue and was rotated.", False),
        ("color", "The red cube turned blue. The two balls swapped places.", False),
        ("move", "The green cube and the blue ball swapped places.", False),
        ("move", "The green cube faces a different way.", False),
        ("none", "The blue ball was scaled down.", False),
        ("none", "The second image is dimmer and the cube looks darker. No object changed.", True),
        ("none", "The camera zoomed in, so the objects are 20% larger. Nothing changed.", True),
        (
            "color",
            "The red cube turned blue. The scene is brighter, so the blue ball looks lighter.",
            True,
        ),
    ],
)
def test_a_classic_pair_is_judged_alike_with_and_without_the_further_types(
    graded, pair, answer, ok
):
    """The tiers of a benchmark share the reader that has those types."""
    verdicts = [engine.check(answer, *PAIRS[pair]).ok for engine in (CaptionEngine(), graded)]
    assert verdicts == [ok, ok]
