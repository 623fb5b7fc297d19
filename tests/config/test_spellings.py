"""Equal settings are equal however they are spelt, also after a round trip through a folder."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clevr_change import ClevrChangeError, UsageError, plan_dataset, verify_dataset
from clevr_change.config.assignments import read_assignments
from clevr_change.config.qualities import QUALITIES
from clevr_change.config.resolving import resolve
from clevr_change.config.settings import SETTING_NAMES, Settings
from clevr_change.pipeline.meshes import read_request_with_meshes
from clevr_change.pipeline.opening import open_dataset
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import Manifest, digest, read_manifest, write_manifest
from tests.support.files import editing, load, save
from tests.support.running import sizes
from tests.support.variants import EXAMPLE

CONE = str(EXAMPLE.with_name("cone.obj"))
# For each setting: its spellings, in groups that mean the same. The first group is the default.
CHOICES = {
    "seed": [[0], [7]],
    "width": [[480], [300]],
    "height": [[320], [200]],
    "min_objects": [[3], [6]],
    "max_objects": [[10], [8]],
    "extent": [[3], [3.5]],
    "min_gap": [[0.25], [0]],
    "direction_margin": [[0.4], [0]],
    "camera_jitter": [[2], [1]],
    "light_jitter": [[1], [0]],
    "light_jitter_per_view": [[False], [True]],
    "min_pixels": [[200], [50]],
    "min_changed_visibility": [[0.5], [1]],
    "min_move": [[1], [2]],
    "rules": [[2], [1]],
    "preset": [["clevr-change"], ["lighting"]],
    "changes": [
        [["color", "material", "add", "drop", "move"], "move, drop,add texture color"],
        [{"add": 2, "material": 1}, {"add": 2, "texture": 1, "drop": 0}],
    ],
    "min_changes": [[1]],
    "max_changes": [[1], [2]],
    "camera": [["jitter"]],
    "azimuth": [[[-180, 180]], [[0, 90]]],
    "elevation": [[[25, 50]], [[30, 40.5]]],
    "distance": [[[10, 13]], [[9, 9]]],
    "light_power": [[1], [2]],
    "light_tint": [[0], [0.25]],
    "iou": [[""], ["0-0.5", "0.0 - 0.50", [0, 0.5]], ["uniform"]],
    "held_out": [[{}], [{"cube": ["red", "blue"]}, {"cube": "blue,red,red"}]],
    "held_out_split": [[[85, 5, 10]], [[3, 0, 1]]],
    "shapes": [
        [{}, ["sphere", "cylinder", "cube"]],
        [
            {"cube": {}, "cone": {"mesh": CONE}},
            {"cube": "SmoothCube_v2", "cone": CONE},
            {"cube": {}, "cone": {"mesh": CONE, "scale": 1, "up": "y", "words": ["cone"]}},
        ],
    ],
    "sizes": [
        [{}, "small,large", {"small": 0.35, "large": {"scale": 0.7}}],
        [{"small": {}, "huge": {"scale": 1}}, {"small": 0.35, "huge": 1}],
    ],
    "colors": [
        [{}],
        [
            {"red": {}, "blue": {}, "gray": {}, "hot_pink": {"rgb": [255, 0, 160]}},
            {"red": [173, 35, 35], "blue": {}, "gray": {}, "hot_pink": [255, 0, 160]},
        ],
    ],
    "materials": [
        [{}, ["metal", "rubber"], {"rubber": "Rubber", "metal": "MyMetal"}],
        [
            {"metal": {}, "felt": {"roughness": 1}},
            {"metal": {}, "felt": {"roughness": 1, "metallic": False, "words": ["felt"]}},
        ],
    ],
    "layout": [["classic"]],
    "max_move": [[0], [5]],
    "min_turn": [[20], [30]],
    "max_turn": [[180], [40]],
    "min_size_ratio": [[0], [1.5]],
    "max_size_ratio": [[0], [4]],
    "min_color_difference": [[0], [10]],
    "max_color_difference": [[0], [90]],
    "min_changed_pixels": [[0], [100]],
    "max_changed_pixels": [[0], [90_000]],
    "size_jitter": [[1], [1.1]],
    "shade_jitter": [[1], [1.2]],
    "move_directions": [[False]],
    "magnitudes": [[False], [True]],
    "bounded_counts": [[False], [True]],
    "sweep": [[""]],
    "benchmark": [[""]],
    "floors": [[{}, [], "none"], [["wood", "tiles"], "tiles,wood", {"wood": {}, "tiles": {}}]],
    "environments": [[{}, [], "none"], [["city", "forest"], "forest, city"]],
    "held_out_floors": [[[]]],
    "held_out_environments": [[[]]],
    "min_floor_contrast": [[15], [5]],
    "quality": [["standard"], ["draft"]],
    "recipe": [["auto"], ["gpu"]],
    "render": [[{}], [{"samples": 8, "margin": 0, "denoiser": "none", "clip": True}]],
    "scenes": [[10], [3]],
    "templates": [["default"]],
    "ratios": [[[85, 5, 10], "85/5/10"], [[80, 0, 20], "80/0/20"]],
    "passes": [[[]], [["depth", "flow"], "flow,depth"]],
}
# These depend on another setting, so that leaving them out is not always the first group.
IMPLIED = {
    "ratios",
    "width",
    "height",
    "light_jitter",
    "light_jitter_per_view",
    "light_power",
    "light_tint",
}
AS_TYPED = {"mesh", "words", "templates"}


def respelt(value, rng, key=""):
    """Returns the value with other number types, letter case, separators and order of keys."""
    if key in AS_TYPED or isinstance(value, bool) or value == CONE:
        return value
    if isinstance(value, int):
        return rng.choice([value, float(value), -0.0 if value == 0 else value])
    if isinstance(value, str):
        return rng.choice([value, value.upper(), value.title()])
    if isinstance(value, list):
        return [respelt(item, rng) for item in value]
    if isinstance(value, dict):
        items = rng.sample(list(value.items()), len(value))
        return {
            respelt(k, rng).replace("_", rng.choice("_-")): respelt(v, rng, k) for k, v in items
        }
    return value


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{k} = {toml(v)}" for k, v in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def tupled(value):
    if isinstance(value, dict):
        return {key: tupled(item) for key, item in value.items()}
    return tuple(value) if isinstance(value, list) else value


def request_for(groups, rng, folder):
    """Returns the request for these meanings, in a random spelling and by a random way."""
    values = {
        name: rng.choice(CHOICES[name][group])
        for name, group in groups.items()
        if group or name in IMPLIED or rng.random() < 0.5
    }
    values = respelt(values, rng)
    lines = [f"{key}={toml(value)}" for key, value in values.items()]
    match rng.choice(["toml", "json", "--set", "python"]):
        case "toml":
            (folder / "a.toml").write_text("\n".join(lines))
            return read_request_with_meshes(folder / "a.toml")
        case "json":
            return read_request_with_meshes(save(folder / "a.json", values))
        case "--set":
            return read_request_with_meshes(None, **read_assignments(lines, {}))
    return read_request_with_meshes(None, **tupled(values))


def test_every_setting_has_its_spellings():
    assert {*CHOICES, "objects"} == set(SETTING_NAMES)  # a path, which has one spelling


@pytest.mark.parametrize("examples", sizes(12, 300))
def test_equal_settings_make_and_continue_the_same_folder(examples):
    groups = {name: st.integers(0, len(groups) - 1) for name, groups in CHOICES.items()}

    @settings(max_examples=examples)
    @given(st.fixed_dictionaries(groups), st.randoms(use_true_random=True))
    def check(groups, rng):
        groups["colors"] &= not groups["held_out"]  # which needs colours to spare
        if groups["held_out"]:  # which fixes the split
            del groups["ratios"]
        with tempfile.TemporaryDirectory() as name:
            folder = Folder(Path(name) / "data")
            first, second = (request_for(groups, rng, Path(name)) for _ in range(2))
            made = open_dataset(folder, first, alone=True)
            stored = (folder.root / "dataset.json").read_text()
            other = Manifest.new(resolve(second.values, None, second.meshes), made.count)
            texts = [json.dumps(m.to_json()) for m in (made, other.with_passes(second.passes))]
            assert texts[0] == texts[1]
            write_manifest(folder, open_dataset(folder, second, alone=True))
            assert (folder.root / "dataset.json").read_text() == stored
            assert read_manifest(folder) == made

    check()


def orange(*rgb):
    return {"red": {}, "blue": {}, "orange": {"rgb": list(rgb), "words": ["orange"]}}


@pytest.mark.usefixtures("unprobed")
def test_a_folder_planned_with_255_is_extended_with_255_point_0(tmp_path):
    plan_dataset(tmp_path, scenes=1, colors=orange(255, 110, 10))
    assert plan_dataset(tmp_path, scenes=2, colors=orange(255.0, 110.0, 10.0)).samples == 2
    assert verify_dataset(tmp_path).ok


@pytest.mark.parametrize(
    ("hashed", "in_file"),
    [
        ({"colors": orange(255, 110, 10)}, {"colors": orange(255.0, 110.0, 10.0)}),
        ({"colors": orange(255.0, 110.0, 10.0)}, {"colors": orange(255, 110, 10)}),
        ({"colors": orange(255.0, 110, 10)}, {"colors": orange(255, 110.0, 10)}),
        ({"colors": orange(255, 110.0, 10)}, {"colors": orange(255, 110.0, 10)}),
        ({"min_gap": 0.0}, {"min_gap": -0.0}),
        ({"min_gap": -0.0}, {"min_gap": -0.0}),
    ],
)
def test_a_folder_that_stored_a_spelling_opens_and_keeps_its_id(tmp_path, hashed, in_file):
    folder, request = Folder(tmp_path), read_request_with_meshes(None, **hashed)
    plan_id = digest(open_dataset(folder, request, alone=True).settings.plan_json() | hashed)
    with editing(tmp_path / "dataset.json") as manifest:
        manifest["plan_id"] = plan_id
        manifest["settings"] |= in_file
    plan_dataset(tmp_path, scenes=1, **in_file)
    assert load(tmp_path / "scenes" / "000000.json")["plan_id"] == plan_id
    assert read_manifest(folder).plan_id == plan_id
    with editing(tmp_path / "dataset.json") as manifest:
        manifest["settings"] |= {"colors": orange(254, 110, 10)}
    with pytest.raises(ClevrChangeError, match="the settings were edited"):
        read_manifest(folder)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ({"preset": "extreme-view"}, {"preset": "clevr-change", "camera": "orbit"}, True),
        ({"camera": "orbit"}, {"preset": "extreme-view"}, True),
        ({"changes": {"add": 2, "drop": 2}}, {"changes": {"drop", "add"}}, True),
        ({"preset": "cogent"}, {"held_out_split": [17, 1, 2]}, True),
        ({"quality": "draft"}, {"quality": "high", "render": vars(QUALITIES["draft"])}, True),
        ({"preset": "extreme-view"}, {"preset": "clevr-change"}, False),
        ({"changes": {"add": 2, "drop": 1}}, {"changes": ["add", "drop"]}, False),
    ],
)
def test_a_folder_goes_on_under_another_name_for_its_settings(tmp_path, first, second, same):
    folder, request = Folder(tmp_path), read_request_with_meshes(None, **second)
    made = open_dataset(folder, read_request_with_meshes(None, **first), alone=True)
    if same:
        assert open_dataset(folder, request, alone=False) == made
    else:
        with pytest.raises(UsageError, match="was begun with"):
            open_dataset(folder, request, alone=False)


def test_the_defaults_spelt_out_are_the_defaults():
    assert resolve(read_request_with_meshes(None, **Settings().to_json()).values) == Settings()
