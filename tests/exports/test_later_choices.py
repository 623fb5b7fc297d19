"""Multiple choice with sizes, turns, swaps, shades and directions, and in a benchmark's tiers."""

import math
import re
from collections import Counter
from dataclasses import replace
from functools import cache

import pytest

from clevr_change import Dataset
from clevr_change.config.jitter import shade_difference, shade_differences, shade_ranges
from clevr_change.core.changes import CHANGE_TYPES
from clevr_change.core.scene import directions
from clevr_change.core.world import CLEVR
from clevr_change.exports import clevr_metadata
from clevr_change.exports.choice_prompt import LETTERS
from clevr_change.exports.provenance import scenes_digest
from clevr_change.reader.pair import make_pair
from clevr_change.reader.source import LabelSource
from tests.conftest import plan_once
from tests.exports.test_choices import questions_of
from tests.support.blind import blind_accuracy

SETTINGS = {
    "subtle": {"preset": "subtle"},
    "all": {"changes": ",".join(CHANGE_TYPES)},
    "bench-1": {"preset": "bench-1"},
}
NAME = r"the (\w+ \w+ \w+ \w+)(?: (?:left of|right of|in front of|behind) the(?: \w+){4})?"
WAYS = {"left": "left", "right": "right", "front": "front", "back": "behind"}


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    return cache(
        lambda name, n: plan_once(tmp_path_factory, f"{name}-{n}", scenes=n, **SETTINGS[name])
    )


def name_of(item):
    return " ".join(item[key] for key in ("size", "color", "material", "shape"))


def could_be_true(option, pair):
    """Whether any object of that name did what the option says, by the two scenes alone."""
    name, rest = re.fullmatch(f"{NAME} (.*)", option).groups()
    old, new = ({o["id"]: o for o in view.scene["objects"]} for view in (pair.before, pair.after))
    for key in (key for key in old.keys() & new.keys() if name_of(old[key]) == name):
        (x, y, z), (to_x, to_y, to_z) = old[key]["3d_coords"], new[key]["3d_coords"]
        shade = new[key].get("shade", 1) - old[key].get("shade", 1)
        axes = directions(pair.before.scene["camera"]["position"])
        facts = {"became larger": to_z > z, "became smaller": to_z < z}
        facts |= {"became lighter": shade > 0, "became darker": shade < 0}
        facts["was rotated"] = old[key]["rotation"] != new[key]["rotation"]
        for word, way in WAYS.items():
            gain = (to_x - x) * axes[way][0] + (to_y - y) * axes[way][1]
            facts |= {f"moved to the {word}": gain > 0, f"moved toward the {word}": gain > 0}
        if partner := re.fullmatch(f"traded places with {NAME}", rest):
            spots = [o["3d_coords"][:2] for o in old.values() if name_of(o) == partner[1]]
            facts[rest] = (x, y) != (to_x, to_y) and [to_x, to_y] in spots
        if facts[rest]:
            return True
    return False


@pytest.mark.parametrize(("name", "count"), [("subtle", 40), ("all", 20)])
def test_one_option_is_true_and_each_could_have_happened(plan, name, count):
    questions, seen = questions_of(plan(name, count)), Counter()
    settings = LabelSource(plan(name, count)).manifest.settings
    ranges = shade_ranges(settings)
    assert len(questions) == count + math.ceil(count / 3)
    for pair, options, answer in questions:
        for letter, option in options.items():
            if not (found := re.search("became|rotated|traded|moved to", option)):
                continue
            seen[found[0], letter == answer] += 1
            assert " cube " in option or found[0] != "rotated"
            assert option.split()[3] == "rubber" or not option.endswith(("darker", "lighter"))
            if option.endswith(("darker", "lighter")):
                rgb, ends = (table[option.split()[2]] for table in (CLEVR.colors, ranges))
                assert shade_difference(rgb, *ends) > shade_differences(settings).low
            if letter == answer or option.count(" the ") <= (
                "traded" in option or "to" in found[0]
            ):
                assert could_be_true(option, pair) == (letter == answer), option
        if name == "subtle":  # a move with no direction would stand out
            assert not any(option.endswith("moved") for option in options.values())
    verbs = ("became", "rotated", "moved to" if name == "subtle" else "traded")
    assert all(seen[verb, true] for verb in verbs for true in (False, True))


def test_a_tier_is_asked_only_about_its_own_types(plan):
    questions = questions_of(plan("bench-1", 18))
    assert len(questions) == 24
    for pair, options, _ in questions:
        for option in set(options.values()) - {"no change was made"}:
            assert bool(re.search("became|rotated|moved to", option)) == (pair.part == "subtle")


@pytest.mark.acceptance
@pytest.mark.parametrize(("name", "count"), [("subtle", 2000), ("all", 2000), ("bench-1", 1020)])
def test_the_text_alone_gives_no_more_than_chance(plan, name, count):
    train, test = (
        [
            (list(question.options.values()), LETTERS.index(question.answer))
            for question in questions_of(plan(name, count), None, part)
        ]
        for part in (slice(count // 2), slice(count // 2, None))
    )
    accuracy = blind_accuracy(train, test)
    print(f"{name}, text only: {accuracy:.1%} of {len(test):,} questions, after {len(train):,}")
    assert accuracy < 0.25 + 3 * math.sqrt(0.25 * 0.75 / len(test))


def test_a_still_camera_leaves_each_order_and_the_distractor_a_hash_of_its_own(plan):
    source = LabelSource(plan("subtle", 40))
    for sample in range(4):
        orders = [(False, False), (False, True), (True, False)]
        assert len({scenes_digest(source, make_pair(source, sample, *o)) for o in orders}) == 3


def test_magnitudes_are_measured_where_no_record_stores_them(five, plan):
    forward, backward = (Dataset(five, types="move", reverse=r)[0] for r in (False, True))
    ends = [
        {tuple(item["3d_coords"][:2]) for item in view.scene["objects"]}
        for view in (forward.before, forward.after)
    ]
    (magnitude,) = forward.magnitudes
    assert magnitude["distance"] == pytest.approx(math.dist(*ends[0] ^ ends[1]), abs=1e-4)
    assert (magnitude["pixels"] > 0, backward.magnitudes) == (True, [magnitude])
    assert (forward.part, Dataset(five)[1].magnitudes) == (None, [])
    assert Dataset(five, context="everything")[1].magnitudes[0] is None  # the camera's
    assert [pair.part for pair in Dataset(plan("bench-1", 18))[:4]][1:3] == ["classic", "viewpoint"]


def test_clevrs_generator_is_told_of_models_that_have_no_colour():
    world = replace(CLEVR, shapes={"fox": CLEVR.shapes["cube"]._replace(painted=False)})
    types = clevr_metadata.metadata(world)["types"]
    assert types["Color"] == types["Material"] == ["", None]
    (warning,) = clevr_metadata.limits_broken(world, 5)
    assert "keeps its own materials" in warning
