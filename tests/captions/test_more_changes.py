"""Captions of sizes, rotations, swaps, shades and the directions of moves."""

import copy
import json
import math
import random
import shutil

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from clevr_change.captions import DEFAULT_TEMPLATES, CaptionEngine, CaptionError, TemplateError
from clevr_change.captions.changes import read_changes
from clevr_change.captions.contexts import load_context, shipped
from clevr_change.captions.misleading import misleading_entries
from clevr_change.captions.referents import can_single_out
from clevr_change.captions.templates import load_templates
from tests.support.files import load, save
from tests.support.scenes import pixel_coords, scene, thing

LATER = ("size", "rotation", "swap", "shade")
CUBE, BALL = thing("large red metal cube", 0, 0), thing("small blue rubber sphere", 2, 1)
CAN = thing("small green metal cylinder", -2, -1)
SCENE = scene(CUBE, BALL, CAN)
MORE = load(DEFAULT_TEMPLATES / "more_changes.json")
OPPOSITES = {"larger": "smaller", "darker": "lighter", "left": "right", "front": "behind"}
OPPOSITES |= {second: first for first, second in OPPOSITES.items()}


@pytest.fixture(scope="module")
def engine():
    return CaptionEngine(several=True, reading="strict", move_directions=True)


def at(item, other):
    return item | {"3d_coords": [*other["3d_coords"][:2], item["3d_coords"][2]]}


def scaled(item, factor, **changed):
    x, y, z = item["3d_coords"]
    return item | {"3d_coords": [x, y, z * factor]} | (changed or {"size_factor": factor})


def random_pair(rng, kind):
    """Returns two scenes with cameras. Objects 0 and, in a swap, 1 change; twins are common."""
    values = ("small", "large"), ("red", "blue", "gray"), ("metal", "rubber"), ("cube", "sphere")
    places = rng.sample([(x, y) for x in range(-3, 4) for y in range(-3, 4)], 6)
    old = [thing(" ".join(map(rng.choice, values)), x + rng.random() / 2, y) for x, y in places]
    new, turn = copy.deepcopy(old), rng.uniform(0, math.tau)
    first = old[0]
    if kind == "size" and rng.random() < 0.5:
        grows = first["size"] == "small"
        new[0] = scaled(first, 2 if grows else 0.5, size="large" if grows else "small")
    elif kind == "size":
        new[0] = scaled(first, rng.choice([0.9, 1.1]))
    elif kind == "shade":
        new[0]["shade"] = rng.choice([0.7, 1.3])
    elif kind == "rotation":
        old[0]["shape"] = "cube"
        new[0] = old[0] | {"rotation": rng.uniform(0.1, 1.4)}
    elif kind == "swap":
        new[:2] = at(old[0], old[1]), at(old[1], old[0])
    else:
        (x, y, z), length = first["3d_coords"], rng.uniform(0.1, 2)
        new[0]["3d_coords"] = [x + length * math.cos(turn), y + length * math.sin(turn), z]
    cameras = ([rng.uniform(-2, 2), -10, 6] for _ in range(2))
    views = zip((old, new), cameras, strict=True)
    return [{"objects": o, "camera": {"position": c}, "rules": 2} for o, c in views]


@pytest.mark.parametrize("kind", [*LATER, "move"])
@settings(max_examples=20, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6))
def test_captions_are_right_and_those_of_another_change_are_wrong(engine, kind, seed):
    before, after = random_pair(random.Random(seed), kind)
    try:
        both = [*read_changes(before, after, (), LATER), *read_changes(after, before, (), LATER)]
    except CaptionError:
        assert kind == "swap"
        assume(False)
    assume(both and all(map(can_single_out, both)))
    assert [change.type for change in both] == [kind, kind]
    others = [random_pair(random.Random(seed), k) for k in ("size", "shade", "move") if k != kind]
    bystander = copy.deepcopy(before)
    bystander["objects"][2]["shade"] = 0.7
    for first, second in ((before, after), (after, before)):
        for caption in engine.describe(first, second, seed):
            claim = engine.parse(caption)
            assert claim.type == kind
            assert len(caption.split()) <= 22
            assert engine.check(caption, first, second, margin=0.2).ok, caption
            assert not engine.check(caption, first, first).ok
            assert not any(engine.check(caption, *other).ok for other in others)
            if claim.comparative or claim.direction:
                assert not engine.check(caption, second, first).ok, caption
            if first is before:
                assert not engine.check(caption, before, bystander).ok


@settings(max_examples=40, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6))
def test_a_direction_shows_in_the_pixels_of_every_camera(engine, seed):
    before, after = random_pair(random.Random(seed), "move")
    assume(can_single_out(read_changes(before, after)[0]))
    axes = {"left": (0, -1), "right": (0, 1), "front": (1, 1), "behind": (1, -1)}
    for way in {engine.parse(c).direction for c in engine.describe(before, after)} - {None}:
        axis, sign = axes[way]
        for camera in (before["camera"]["position"], after["camera"]["position"]):
            ends = (view["objects"][0] for view in (before, after))
            start, end = (pixel_coords(item, camera, (4800, 3200))[axis] for item in ends)
            assert sign * (end - start) > 0


def test_a_direction_needs_the_option_and_cameras_that_agree(engine):
    after = scene(thing("large red metal cube", -1, 0), BALL, CAN)

    def ways(writer, *scenes, **options):
        return {engine.parse(each).direction for each in writer.describe(*scenes, **options)}

    assert ways(engine, SCENE, after) == {"left"}
    assert ways(engine, after, SCENE) == {"right"}
    assert ways(engine, SCENE, after, relations=False) == {None}
    assert ways(CaptionEngine(several=True), SCENE, after) == {None}
    sideways = scene(CUBE, BALL, CAN, angle=math.pi / 2)
    assert ways(engine, SCENE, after, also_from=[sideways]) == {None}
    assert ways(engine, after, SCENE, also_from=[sideways]) == {None}
    claim = engine.parse("the cube left of the ball moved right")
    assert (claim.relation, claim.direction) == ("left", "right")


GROWN = scene(scaled(CUBE, 1.1), BALL, CAN)
SHRUNK = scene(scaled(CUBE, 0.5, size="small"), BALL, CAN)
SWAPPED = scene(at(CUBE, BALL), at(BALL, CUBE), CAN)
SWAPPED_AND_GONE = scene(at(CUBE, BALL), at(BALL, CUBE))


@pytest.mark.parametrize(
    ("after", "caption", "reason"),
    [
        (GROWN, "the large cube grew", "right"),
        (GROWN, "the cube shrank", "wrong_value"),
        (GROWN, "the cube became large", "wrong_value"),
        (GROWN, "the ball grew", "wrong_object"),
        (SHRUNK, "the cube became small", "right"),
        (SHRUNK, "the cube became larger", "wrong_value"),
        (SHRUNK, "the small cube shrank", "no_such_object"),
        (SWAPPED, "the cube and the ball traded places", "right"),
        (SWAPPED, "the ball swapped places with the cube", "right"),
        (SWAPPED, "the cube and the cylinder traded places", "wrong_object"),
        (SWAPPED, "the cube and the cube traded places", "wrong_object"),
        (SWAPPED, "the small thing and the cube traded places", "ambiguous_object"),
        (SWAPPED, "the cube moved", "incomplete"),
        (SWAPPED, "the cylinder moved", "wrong_type"),
        (SWAPPED, "the cube was swapped for the ball", "incomplete"),
        (SWAPPED, "the cube was replaced by a ball and the ball was replaced by a cube", "right"),
        (SWAPPED_AND_GONE, "the cylinder is gone and the ball and the cube traded places", "right"),
        (SWAPPED_AND_GONE, "the ball and the cube traded places", "incomplete"),
    ],
)
def test_verdicts(engine, after, caption, reason):
    assert engine.check(caption, SCENE, after).reason == reason


def test_a_swap_beside_another_change_has_no_joiner_inside_it(engine):
    captions = engine.describe(SCENE, SWAPPED_AND_GONE)
    assert {caption.count(" and ") for caption in captions} == {1}
    assert any(" and " in caption for caption in engine.describe(SCENE, SWAPPED))


@pytest.mark.parametrize("look", ["large blue metal cube", "small red metal cube"])
def test_a_swap_that_looks_like_two_other_changes_is_refused(engine, look):
    other = thing(look, 2, 1)
    with pytest.raises(CaptionError, match="traded places, or each changed"):
        engine.describe(scene(CUBE, other), scene(at(CUBE, other), at(other, CUBE)))


def test_a_cube_is_the_same_after_a_quarter_turn(engine):
    turned = [scene(CUBE | {"rotation": angle}) for angle in (math.pi / 2, 2.0)]
    assert engine.check("nothing has changed", scene(CUBE), turned[0]).ok
    assert engine.check("the cube was rotated", scene(CUBE), turned[1]).ok


@pytest.mark.parametrize("after", [GROWN, SWAPPED, scene(CUBE | {"shade": 0.7}, BALL, CAN)])
def test_a_later_type_is_found_only_where_it_is_asked_for(after):
    with pytest.raises(CaptionError):
        read_changes(SCENE, after, (), ["replace"])


def test_of_three_sizes_the_new_one_is_named():
    lexicon = load(DEFAULT_TEMPLATES / "lexicon.json")
    lexicon["size"]["medium"] = ["medium"]
    engine = CaptionEngine({"lexicon": lexicon}, several=True, reading="strict")
    after = scene(scaled(CUBE, 0.7, size="medium"), BALL, CAN)
    claims = [engine.parse(c) for seed in range(3) for c in engine.describe(SCENE, after, seed)]
    assert {(c.value, c.comparative) for c in claims} == {("medium", None), (None, "smaller")}
    assert engine.check("the cube became small", SCENE, after).reason == "wrong_value"


def test_a_swap_keeps_to_the_word_limit():
    limits = {"captions_per_change": 4, "captions_per_distractor": 1, "max_words": 7}
    engine = CaptionEngine({"limits": limits}, several=True)
    assert max(len(caption.split()) for caption in engine.describe(SCENE, SWAPPED)) == 7


TOLD = {
    "objects": LATER,
    "everything": LATER,
    "appearance": ("size", "shade"),
    "layout": ("rotation", "swap"),
    "spheres": ("swap",),
    "left-half": (),
    "inventory": (),
    "conditions": (),
}


@pytest.mark.parametrize("name", shipped("contexts"))
def test_every_shipped_context_knows_the_later_types(name):
    engine = CaptionEngine(context=name, reading="strict")
    cube = thing("large red metal cube", 1, 0)
    still = {"camera": {"position": [0, -10, 6]}, "lights": {"key": [1, 1, 5]}}
    results = {
        "size": (scaled(cube, 1.1), BALL),
        "rotation": (cube | {"rotation": 0.5}, BALL),
        "swap": (at(cube, BALL), at(BALL, cube)),
        "shade": (cube | {"shade": 0.7}, BALL),
    }
    for kind, objects in results.items():
        before, after = scene(cube, BALL, CAN) | still, scene(*objects, CAN) | still
        for caption in engine.describe(before, after):
            assert engine.parse(caption).type == (kind if kind in TOLD[name] else "no_change")
            assert engine.check(caption, before, after).ok
    plain = load_context(name)
    assert "if_used" not in json.dumps([plain.data, plain.stored])
    assert plain.with_types(["replace"]).data == plain.data
    for kind in LATER:
        assert plain.with_types([kind]).criteria.text().count("\n") == (
            plain.criteria.text().count("\n") + 1
        )


def test_a_context_may_not_both_detect_and_ignore_a_later_type(tmp_path):
    content = load(shipped("contexts")["objects"])
    content["ignore"]["if_used"] = {"Resize": "Sizes."}
    save(tmp_path / "mine.json", content)
    with pytest.raises(TemplateError, match="both detects and ignores: size"):
        CaptionEngine(context=tmp_path / "mine.json")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"swap": ["{referent} traded places"]}, r"swap\[0\].*\{partner\}"),
        ({"rotation": ["{referent} moved"]}, "can also be read as another claim"),
        ({"move_left": MORE["move_right"]}, "can also be read as another claim"),
        ({"size_bigger": ["{referent} grew"]}, "size_bigger"),
    ],
)
def test_bad_sentences_are_refused(edit, message):
    with pytest.raises(TemplateError, match=message):
        CaptionEngine({"more_changes": MORE | edit}, several=True)


def test_sentences_that_mean_the_opposite_are_reported(tmp_path):
    shutil.copytree(DEFAULT_TEMPLATES, folder := tmp_path / "own")
    assert not list(misleading_entries(load_templates(folder, LATER)))
    for role in (role for role in MORE if role.partition("_")[2] in OPPOSITES):
        kind, _, way = role.partition("_")
        save(folder / "more_changes.json", MORE | {role: MORE[f"{kind}_{OPPOSITES[way]}"][:1]})
        (entry,) = misleading_entries(load_templates(folder, LATER))
        assert entry.endswith(f"reads as {kind}_{OPPOSITES[way]}")


def test_another_environment_map_is_a_change_of_lighting():
    engine = CaptionEngine(context="conditions", reading="strict")
    still = SCENE | {"camera": {"position": [0, -10, 6]}, "lights": {}}
    city, turned = (still | {"environment": {"name": "city", "azimuth": a}} for a in (0, 1))
    assert engine.check("the lighting changed", city, turned).ok
    assert engine.check("nothing has changed", city, city).ok
