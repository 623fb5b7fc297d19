"""Rewards on planned datasets with sizes, turns, swaps and shades, in crowds and of own objects."""

import itertools
import json

import pytest

from clevr_change import Dataset, evaluate_predictions, plan_dataset
from clevr_change.captions import CaptionEngine
from clevr_change.captions.json_answers import json_answer, json_request
from clevr_change.reader.pair import language_of
from clevr_change.rewards import ground_truth, reward
from tests.rewards.test_blind import SHAPES, assert_none_pays, means, phrases
from tests.support.answers import as_json, in_own_words, scenes_of

TYPES = "size,rotation,swap,shade,move"
WORLDS = {
    "subtle": {"preset": "subtle"},
    "several": {
        "changes": f"{TYPES},color,replace",
        "max_changes": 3,
        "move_directions": True,
        "max_objects": 7,
    },
    "three sizes": {
        "changes": "size",
        "sizes": {"small": {}, "medium": {"scale": 0.5}, "large": {}},
    },
    "dense": {"preset": "dense", "changes": TYPES},
    "realistic": {"preset": "realistic"},
}
OPPOSITES = {"larger": "smaller", "darker": "lighter", "moved left": "moved right"}
OPPOSITES |= {other: one for one, other in OPPOSITES.items()}


@pytest.mark.parametrize("scenes", [4, pytest.param(100, marks=pytest.mark.acceptance)])
@pytest.mark.parametrize("world", WORLDS)
def test_true_answers_earn_1_and_a_reward_agrees_with_evaluate(tmp_path, world, scenes):
    folder = plan_dataset(tmp_path / "data", scenes=scenes, **WORLDS[world]).folder
    missed, total, predictions = [], 0, {}
    for number, pair in enumerate(Dataset(folder)):
        truth, true_json = ground_truth(pair), json_answer(language_of(pair), *scenes_of(pair))
        assert [a for a in (*pair.captions, true_json) if reward(a, truth) < 1] == []
        total += len(pair.captions)
        missed += [c for c in pair.captions if reward(in_own_words(c), truth) < 1]
        said = [true_json, *pair.captions, *map(in_own_words, pair.captions)]
        false = [a.replace(w, OPPOSITES[w], 1) for a in said for w in OPPOSITES if w in a]
        assert [a for a in false if reward(a, truth) == 1] == []
        answer = [said[-1], *false[:1], "The cube was rotated."][number % 2 :][0]
        predictions[pair.id] = answer, reward(answer, truth) == 1
    print(
        f"{world}: {len(missed)} of {total} captions are not right inside prose",
        *missed[:5],
        sep="\n",
    )
    assert len(missed) <= 0.02 * total
    path = tmp_path / "answers.json"
    path.write_text(
        json.dumps([{"image_id": k, "caption": a} for k, (a, _) in predictions.items()])
    )
    verdicts = tmp_path / "verdicts.jsonl"
    evaluate_predictions(folder, path, split="all", metrics="none", verdicts=verdicts)
    rows = map(json.loads, verdicts.read_text("utf-8").splitlines())
    assert {row["id"]: (row["answer"], row["reason"] == "right") for row in rows} == predictions


def test_the_json_request_names_only_the_types_that_a_dataset_has():
    plain = json_request(CaptionEngine()._language)
    full = json_request(CaptionEngine(several=True)._language)
    for word in ("swap", '"with"', "shade", "darker", "rotation", "larger"):
        assert word in full
        assert word not in plain


@pytest.mark.parametrize("scenes", [60, pytest.param(400, marks=pytest.mark.acceptance)])
@pytest.mark.parametrize(
    "settings", [{"preset": "subtle"}, {"changes": TYPES}], ids=["subtle", "plain"]
)
def test_no_blind_answer_pays(tmp_path, settings, scenes):
    folder = plan_dataset(tmp_path, scenes=scenes, **settings).folder
    truths = [ground_truth(pair) for pair in Dataset(folder) if pair.type != "no_change"]
    endings = ["grew", "shrank", "was rotated", "got darker", "got lighter", "moved"]
    endings += ["changed color", "changed size", "turned dark gold", "swapped places with the cube"]
    subjects = ["Something", "The cube"] + ["The large cube", "The ball", "The metal cube"] * (
        scenes > 60
    )
    answers = [*phrases(subjects, endings), "Two objects swapped places.", "Two objects moved."]
    swaps = [f"The {a} and the {b} swapped places" for a, b in itertools.combinations(SHAPES, 2)]
    answers += [". ".join(swaps), ". ".join(phrases(["The"], SHAPES, endings[:6]))]
    answers.append(as_json(*({"type": name, "object": "cube"} for name in TYPES.split(","))))
    assert_none_pays("Blind", means(answers, truths))
