"""Changes of size, rotation and shade, swaps, and the bounds on every change's magnitude."""

import math
from collections import Counter
from dataclasses import replace

import pytest
from scipy import stats

from clevr_change import UsageError, plan_dataset, verify_dataset
from clevr_change.config.jitter import shade_ranges
from clevr_change.config.resolving import resolve
from clevr_change.core.changes import CHANGE_TYPES, Change
from clevr_change.core.colors import color_difference
from clevr_change.core.scene import Scene, SceneObject, directions
from clevr_change.core.studio import CAMERA
from clevr_change.core.world import UNNAMED
from clevr_change.geometry.magnitudes import measure
from clevr_change.planning.clarity import shows_clearly
from clevr_change.planning.feasibility import probe
from clevr_change.planning.sampler import plan_sample
from tests.support.files import records
from tests.support.running import SHARED, sizes

NEW = ["size", "rotation", "swap", "shade"]
FEW = {"min_objects": 4, "max_objects": 5}
KINDS = {
    "subtle": {"preset": "subtle"},
    "every type": {"changes": list(CHANGE_TYPES)},
    "several": {"changes": list(CHANGE_TYPES), "max_changes": 3, "size_jitter": 1.1},
}
OTHER_KINDS = {
    "orbit": {"changes": NEW, "camera": "orbit"},
    "iou": {"changes": NEW, "iou": "0.4-0.6"},
    "directions": {"preset": "subtle", "camera": "jitter", "max_changes": 2},
    "dense": {"preset": "dense", "changes": NEW, "min_objects": 16, "max_objects": 20},
    "held out": {"preset": "cogent", "changes": [*NEW, "color"]},
    "everyday": {"changes": NEW, "shapes": ["mug", "bowl", "book"]},
}


def planned(count, **values):
    settings = resolve(values)
    return [plan_sample(settings, index) for index in range(count)]


def states(sample, object_id):
    scenes = (sample.scenes[view] for view in ("before", "after"))
    return [next((o for o in scene.objects if o.id == object_id), None) for scene in scenes]


def magnitudes(samples):
    return [measure(c, s.scenes, (480, 320)) for s in samples for c in s.changes]


@pytest.mark.usefixtures("unprobed")
@pytest.mark.parametrize("count", sizes(10, 2000))
@pytest.mark.parametrize("kind", KINDS)
def test_a_plan_verifies(tmp_path, kind, count):
    plan_dataset(tmp_path, scenes=count, **KINDS[kind])
    assert verify_dataset(tmp_path).findings == ()
    changes = [change for record in records(tmp_path) for change in record["changes"]]
    assert all(change["magnitude"]["pixels"] >= 200 for change in changes)
    assert {change["type"] for change in changes} >= {"size", "rotation", "shade"}


@pytest.mark.usefixtures("unprobed")
@pytest.mark.parametrize("count", sizes(4, 200))
@pytest.mark.parametrize("kind", OTHER_KINDS)
def test_the_types_go_with_other_settings(tmp_path, kind, count):
    plan_dataset(tmp_path, scenes=count, **OTHER_KINDS[kind])
    assert verify_dataset(tmp_path).findings == ()


@pytest.mark.usefixtures("unprobed")
def test_captions_tell_each_change_among_three_sizes_truly(shared, tmp_path):
    plan_dataset(tmp_path, scenes=16, config=SHARED.parent / "cases" / "16-resize" / "in.toml")
    assert verify_dataset(tmp_path).findings == ()
    scale, steps = {"small": 0.35, "medium": 0.5, "large": 0.7}, set()
    words = {"small": {"small", "tiny"}, "medium": {"medium"}, "large": {"large", "big"}}
    for record in list(records(tmp_path))[1::2]:
        (change,) = record["changes"]
        old, new = change["from"], change["to"]
        steps.add((old, new))
        ratio = max(scale[old], scale[new]) / min(scale[old], scale[new])
        assert change["magnitude"]["size_ratio"] == pytest.approx(ratio, abs=1e-4)
        for kind, (start, end) in {"change": (old, new), "reverse": (new, old)}.items():
            grew = scale[end] > scale[start]
            true = {"larger", "bigger", "grew"} if grew else {"smaller", "shrank"}
            assert {text.split()[-1] for text in record["captions"][kind]} <= true | words[end]
    assert len(steps) >= 3


@pytest.mark.parametrize(
    ("name", "setting", "field", "value"),
    [
        ("move", "move", "distance", 0.25),
        ("move", "move", "distance", 4),
        ("rotation", "turn", "angle", 12.5),
        ("rotation", "turn", "angle", 45),
        ("size", "size_ratio", "size_ratio", 1.07),
        ("size", "size_ratio", "size_ratio", 2),
        ("shade", "color_difference", "color_difference", 10.5),
    ],
)
def test_equal_bounds_give_just_that_magnitude(name, setting, field, value):
    bounds = {f"min_{setting}": value, f"max_{setting}": value}
    samples = planned(6, changes=[name], **bounds, **FEW)
    assert {getattr(each, field) for each in magnitudes(samples)} == {value}
    assert sum(sample.tries for sample in samples) < 60


def test_colours_swaps_and_pixels_keep_their_bounds():
    colors = magnitudes(planned(6, changes=["color"], max_color_difference=25, **FEW))
    assert max(each.color_difference for each in colors) <= 25
    swaps = magnitudes(planned(6, changes=["swap"], min_move=2, max_move=3, **FEW))
    assert all(2 <= each.distance <= 3 for each in swaps)
    mixed = magnitudes(planned(5, min_changed_pixels=1500, max_changed_pixels=3000, **FEW))
    assert all(1500 <= each.pixels <= 3000 for each in mixed)


def test_the_affected_pixels_depend_on_neither_the_cameras_shift_nor_the_size():
    (sample,) = planned(1, changes=["swap"], **FEW)
    (change,), scenes = sample.changes, sample.scenes
    still = scenes | {"after": replace(scenes["after"], camera=scenes["before"].camera)}
    assert measure(change, scenes, (96, 64)) == measure(change, still, (960, 640))


def test_every_scene_has_a_cube_if_any_sample_turns_one():
    samples = planned(12, changes=["color", "rotation"], min_objects=3, max_objects=3)
    assert all(any(o.shape == "cube" for o in s.scenes["before"].objects) for s in samples)
    for sample in samples[1::2]:
        old, new = states(sample, sample.changes[0].object)
        assert old.shape == "cube"
        assert 20 <= abs(math.degrees(math.remainder(new.rotation - old.rotation, math.tau))) <= 45


def test_a_mug_whose_handle_stays_hidden_does_not_turn():
    settings = resolve({"shapes": ["mug", "bowl"], "changes": ["rotation"]})
    camera, world = tuple(CAMERA["position"]), settings.world
    mug = SceneObject(1, "mug", "large", "red", "rubber", (0, 0, 0), 0, world)
    mug = replace(mug, position=(0, 0, mug.lift))

    def shows(degrees):
        scenes = {
            view: Scene((replace(mug, rotation=math.radians(degrees + step)),), camera, {})
            for view, step in (("before", -15), ("after", 15))
        }
        return shows_clearly([Change("rotation", 1)], scenes, settings)

    x, y, _ = directions(camera)["behind"]
    away = math.degrees(math.atan2(y, x))  # the handle points along x
    assert not shows(away)
    assert shows(away + 45)


def test_objects_with_their_own_materials_have_no_colour_to_name_or_change():
    settings = resolve({"changes": {"color": 1, "material": 1, "replace": 4, "shade": 1}, **FEW})
    shapes = settings.world.shapes
    own = {"cube": shapes["cube"]._replace(painted=False)}
    vars(settings)["world"] = replace(settings.world, shapes=shapes | own, source="unpainted cube")
    replaced = set()
    for sample in (plan_sample(settings, index) for index in range(42)):
        for item in (*sample.scenes["before"].objects, *sample.scenes["after"].objects):
            unnamed = (item.color, item.material, item.shade) == (UNNAMED, UNNAMED, 1)
            assert unnamed == (item.shape == "cube")
        (change,) = sample.changes
        old, new = states(sample, change.object)[0], states(sample, change.object_ids[-1])[1]
        if change.type == "replace":
            replaced.add((old.shape == "cube", new.shape == "cube"))
        else:
            assert old.shape != "cube"
    assert replaced >= {(True, False), (False, True)}


@pytest.mark.parametrize("colors", [{}, {"gray": {}, "white": {"rgb": [200, 200, 200]}}])
def test_a_shade_stays_nearest_to_its_own_colour(colors):
    settings = resolve({"shade_jitter": 4, "colors": colors})
    palette = settings.world.colors
    for name, ends in shade_ranges(settings).items():
        assert ends[0] < 1 <= ends[1]
        for shaded in ([channel * end for channel in palette[name]] for end in ends):
            assert max(shaded) <= 1
            assert min(palette, key=lambda c: color_difference(palette[c], shaded)) == name


@pytest.mark.parametrize("count", sizes(40, 2000))
@pytest.mark.parametrize(
    "values",
    [{"preset": "subtle", "changes": [name]} for name in ("size", "shade")]
    + [{"changes": ["size"]}],
)
def test_a_change_is_as_likely_as_its_reverse(values, count):
    pairs = [states(s, s.changes[0].object) for s in planned(count, **values)]
    before, after = (
        [item.scale * item.shade for item in side] for side in zip(*pairs, strict=True)
    )
    ways = Counter(new > old for old, new in zip(before, after, strict=True))
    assert stats.binomtest(ways[True], count).pvalue > 0.001, ways
    assert stats.ks_2samp(before, after).pvalue > 0.001


def test_swaps_raise_the_number_of_objects():
    assert resolve({"changes": ["swap", "add"], "max_changes": 3}).min_objects == 7


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"min_move": 1, "max_move": 0.5}, r"min_move \(1\) is above max_move \(0.5\)"),
        ({"min_turn": 30, "max_turn": 25}, "min_turn .* is above max_turn"),
        ({"max_size_ratio": 1.01}, "at least 1.05: .* noise"),
        ({"changes": ["shade"], "min_color_difference": 2}, "at least 10: .* noise"),
        ({"changes": ["shade"], "min_color_difference": 40}, "no shade change has"),
        ({"changes": ["shade"], "materials": ["metal"]}, "needs a matte material"),
        ({"changes": ["shade"], "preset": "lighting"}, "cannot be told from a change of light"),
        ({"max_color_difference": 9}, "no two colors differ"),
        ({"changes": ["size"], "min_size_ratio": 3}, "the sizes differ by 2"),
        ({"changes": ["size"], "sizes": ["large"]}, "needs two sizes"),
        ({"size_jitter": 1.3}, "can be at most 1.264"),
        ({"preset": "subtle", "changes": ["swap"]}, "needs a max_move of"),
        ({"preset": "subtle", "camera": "orbit"}, "move_directions"),
        ({"changes": ["swap"], "min_objects": 2}, "a swap takes two"),
        ({"max_changed_pixels": 100}, "below min_pixels"),
        ({"changes": ["rotation"], "min_turn": 50}, "cube looks the same every 90 degrees"),
        ({"changes": ["rotation"], "shapes": ["sphere", "bowl"]}, "not round"),
    ],
)
def test_what_cannot_be_met_is_refused_with_the_reason(values, message):
    with pytest.raises(UsageError, match=message):
        probe(resolve(values))
