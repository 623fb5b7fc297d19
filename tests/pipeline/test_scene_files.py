"""Scene files as CLEVR's generators write them."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clevr_change import UsageError, render_scene
from clevr_change.core.world import CLEVR
from clevr_change.pipeline.scene_files import pick_scene, read_scene
from tests.support.files import extent, load, pixels, save
from tests.support.running import cli
from tests.support.scenes import clevr_scene, thing

STUDIO = np.array([7.48113, -6.50764, 5.34367])
FILE = Path("scenes.json")


def read(data):
    return read_scene(json.loads(json.dumps(data)), FILE, CLEVR)


@settings(max_examples=30)
@given(
    st.integers(0, 2**32),
    st.integers(4, 10),
    st.sampled_from([(480, 320), (320, 240), (640, 480), (224, 224)]),
    st.sampled_from([0.5, 4]),
)
def test_the_camera_and_the_size_are_found_from_pixel_coords(seed, count, size, jitter):
    rng = np.random.default_rng(seed)
    camera = STUDIO + rng.uniform(-jitter, jitter, 3)
    scene, found = read(clevr_scene(camera, rng.uniform(-2.5, 2.5, (count, 2)).tolist(), size))
    assert scene.camera == pytest.approx(camera, abs=0.01)
    assert found == pytest.approx(size, abs=0 if size[0] in (480, 320) else 2)


PLACES = [(2, -2), (-1, -2.5), (2.5, 2), (-2, 1), (0, 0.5)]
CAMERA = (7.9, -6.1, 4.9)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_few_objects_land_on_their_pixel_coords(count):
    data = clevr_scene(CAMERA, PLACES[:count])
    scene, size = read(data)
    again = clevr_scene(scene.camera, PLACES[:count], size)
    for one, other in zip(data["objects"], again["objects"], strict=True):
        assert one["pixel_coords"] == pytest.approx(other["pixel_coords"], abs=1)


def test_an_object_moved_by_hand_keeps_the_camera_and_is_named(capsys):
    data = clevr_scene(CAMERA, PLACES)
    data["objects"][1]["3d_coords"][:2] = 1, 2.8
    data["objects"].append(thing("large blue metal sphere", -3, -3))
    assert read(data)[0].camera == pytest.approx(CAMERA, abs=0.01)
    assert "objects[1] is drawn at its 3d_coords" in capsys.readouterr().err


@pytest.mark.parametrize("coords", [[5, 5, 90], [5, 5], "left", [0, 0, 0]])
def test_pixel_coords_that_no_camera_gives_are_not_trusted(capsys, coords):
    objects = [o | {"pixel_coords": coords} for o in clevr_scene(CAMERA, PLACES)["objects"]]
    scene, size = read({"objects": objects})
    assert (scene.camera, size) == (tuple(STUDIO), None)
    assert "no camera fits" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("size", "z", "scale", "height"),
    [
        ("large", 0.699999988, 0.7, 0.7),
        ("small", 0.35, 0.35, 0.35),
        ("large", 0.494975, 0.495, 0.495),
        ("small", 0.247, 0.2475, 0.247),
        ("large", -1, 0.7, 0.7),
        ("small", 2, 0.35, 2),
    ],
)
def test_a_cube_has_the_size_that_its_height_says(size, z, scale, height):
    cube = thing(f"{size} red metal cube", 0, 0) | {"3d_coords": [0, 0, z]}
    (item,) = read({"objects": [cube]})[0].objects
    assert (item.scale, item.position[2]) == pytest.approx((scale, height), abs=1e-3)


def test_an_object_under_the_floor_is_named(capsys):
    read({"objects": [thing("small red metal cube", 0, 0) | {"3d_coords": [0, 0, -2]}]})
    assert "objects[0] is under the floor" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("data", "index", "message"),
    [
        ({"scenes": [{}, {}]}, None, "2 scenes. Pick one with --index, from 0 to 1."),
        ([{}, {}], 2, "from 0 to 1, not 2"),
        ({"scenes": [{}]}, -1, "not -1"),
        ({"scenes": []}, 0, "0 scenes"),
        ({"objects": []}, 0, "has none"),
    ],
)
def test_a_scene_is_never_guessed(data, index, message):
    with pytest.raises(UsageError, match=message):
        pick_scene(data, FILE, None, index)


@pytest.mark.render
def test_one_of_many_scenes_is_drawn_on_its_pixel_coords(tmp_path):
    wanted = clevr_scene(CAMERA, [(-1, -2.5), (2.5, 2), (-2, 1)], (320, 240))
    for item, color in zip(wanted["objects"], ("red", "green", "blue"), strict=True):
        item["color"], item["3d_coords"][2] = color, -1
    many = save(tmp_path / "a.json", {"scenes": [clevr_scene(STUDIO, PLACES)] * 2000 + [wanted]})
    assert many.stat().st_size > 1_000_000
    cli("render-scene", many, tmp_path / "a.png", "--index=2000", "--quality=draft")
    picture = pixels(tmp_path / "a.png").astype(int)
    assert picture.shape == (240, 320, 3)
    for channel, item in enumerate(wanted["objects"]):
        own = picture[..., channel] > 1.35 * np.delete(picture, channel, axis=2).max(axis=2) + 3
        x, y, width, height = extent(own)
        assert (x + width / 2, y + height / 2) == pytest.approx(item["pixel_coords"][:2], abs=2.5)


def test_a_scene_of_the_original_generator_has_full_cubes_and_its_own_camera(clevr_file):
    scene, size = read(pick_scene(load(clevr_file), FILE, None, None))
    assert size == (320, 240)
    assert 0.1 < np.abs(scene.camera - STUDIO).max() <= 0.5  # its generator's jitter
    assert {item.scale for item in scene.objects if item.shape == "cube"} == {0.35, 0.7}


@pytest.mark.render
@pytest.mark.parametrize(
    ("case", "index"), [("12-many-scenes", 1), ("13-height", None), ("14-camera", None)]
)
def test_awkward_files_give_their_twins_pictures(tmp_path, case, index):
    folder, options = Path(__file__).with_name("cases") / case, {"width": 96, "quality": "draft"}
    one = render_scene(folder / "in.json", tmp_path / "a.png", index=index, **options)
    twin = render_scene(folder / "clean.json", tmp_path / "b.png", **options)
    assert np.abs(pixels(one).astype(int) - pixels(twin)).mean() < 0.1


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (
            {"objects": [thing("large grey metal cube", 0, 0)]},
            {},
            r"objects\[0\].*Did you mean 'gray'",
        ),
        ({"objects": [{"shape": "cube"}]}, {}, "required"),
        ({"objects": [], "camera": {"position": [0, 0, 0]}}, {}, "cannot stand there"),
        ({"scenes": [{}, {}]}, {}, "2 scenes"),
        ({"objects": []}, {"view": "after"}, "not a record"),
        ({"objects": []}, {"blend": "a.txt"}, r"\.blend"),
    ],
)
def test_a_bad_scene_is_named_before_blender_starts(tmp_path, data, options, message):
    with pytest.raises(UsageError, match=message):
        render_scene(save(tmp_path / "s.json", data), tmp_path / "a.png", **options)
