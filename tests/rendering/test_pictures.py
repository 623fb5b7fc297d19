"""What real Blender draws, against the planner and against the CLEVR studio."""

import json
import math

import numpy as np
import pytest
from PIL import Image

from clevr_change import render_dataset, render_scene
from clevr_change.core import studio
from clevr_change.core.scene import Scene
from clevr_change.geometry.visibility import find_visibility
from clevr_change.verify.pictures import own_color_shares
from tests.support.files import (
    VIEWS,
    extent,
    image_path,
    load,
    mask_path,
    pixels,
    psnr,
    record_path,
    records,
)
from tests.support.running import cli, python, sizes
from tests.support.scenes import thing

pytestmark = pytest.mark.render

RENDER = """
import json, sys, numpy as np
from pathlib import Path
from clevr_change.rendering.blender.renderer import Renderer
from clevr_change.core.scene import Scene
from clevr_change.config.qualities import RenderParams
folder, job = Path(sys.argv[1]), json.loads(sys.stdin.read())
renderer = Renderer(RenderParams(job["samples"], "none"), job["size"], 2, folder)
colors, ids = zip(*(renderer.render(Scene.from_json(scene)) for scene in job["scenes"]))
np.savez(folder / "out.npz", colors=colors, ids=ids)
"""


def draw(folder, scenes, size=(96, 64), samples=4):
    """Linear colours and ids of several scenes, one after another in one Blender."""
    python(RENDER, folder, input=json.dumps({"scenes": scenes, "size": size, "samples": samples}))
    with np.load(folder / "out.npz") as result:
        return result["colors"], result["ids"]


@pytest.mark.parametrize("samples", sizes(2, 67))
def test_planned_boxes_are_blenders_at_full_size(tmp_path, samples):
    render_dataset(tmp_path, scenes=samples, seed=11, quality="draft", device="cpu")
    errors, differing, colors = [], [], []
    for record in records(tmp_path):
        for view in VIEWS:
            mask, scene = (
                pixels(mask_path(tmp_path, record["index"], view)),
                Scene.from_json(record[view]),
            )
            assert set(np.unique(mask)) - {0} == {item["id"] for item in record[view]["objects"]}
            visibility = find_visibility(scene.objects, scene.camera, (480, 320))
            differing.append((visibility.ids != mask).sum())
            image = pixels(image_path(tmp_path, record["index"], view))
            colors += own_color_shares(image, scene, visibility).values()
            for item in record[view]["objects"]:
                (x, y, w, h), (mx, my, mw, mh) = item["visible_bbox"], extent(mask == item["id"])
                errors.append(
                    max(abs(x - mx), abs(y - my), abs(x + w - mx - mw), abs(y + h - my - mh))
                )
    within = np.mean(np.array(errors) <= 2)
    print(f"{len(errors)} objects: {within:.2%} within 2 px, worst {max(errors)}")
    print(f"differing mask pixels a view: mean {np.mean(differing):.1f}, most {max(differing)}")
    print("lowest shares of an object's own hue:", np.sort(colors)[:8].round(2))
    assert within >= 0.99
    assert (
        np.mean(differing) < 2
    )  # the planner is exact, also where the floor cuts an object's foot


@pytest.mark.acceptance
@pytest.mark.parametrize("number", range(3))
def test_high_quality_is_the_clevr_studio(shared, tmp_path, number):
    render_scene(shared / "studio" / f"scene_{number}.json", tmp_path / "a.png", quality="high")
    score = psnr(
        pixels(tmp_path / "a.png"), pixels(shared / "studio" / f"scene_{number}.png")[..., :3]
    )
    print(f"scene {number}: {score:.2f} dB")
    assert score >= 42


def test_standard_quality_is_the_clevr_studio_too(shared, tmp_path):
    render_scene(shared / "studio" / "scene_0.json", tmp_path / "a.png")
    with Image.open(shared / "studio" / "scene_0.png") as reference:
        assert psnr(pixels(tmp_path / "a.png"), np.array(reference.convert("RGB"))) >= 42


def test_a_picture_does_not_depend_on_those_before_it(planned, tmp_path):
    first, other = (load(record_path(planned, index)) for index in (1, 2))
    colors, _ = draw(tmp_path, [first["before"], first["after"], other["before"], first["before"]])
    (alone,), _ = draw(tmp_path, [first["after"]])
    assert (colors[0] == colors[3]).all()
    assert (colors[1] == alone).all()


def test_rotation_is_in_radians(tmp_path):
    turns = [
        {"objects": [thing("large red rubber cube", 0, 0, a)]}
        for a in (0, math.pi / 2, math.pi / 4)
    ]
    _, (upright, quarter, eighth) = draw(tmp_path, turns, size=(240, 160))
    assert (upright != quarter).sum() <= 2
    assert (upright != eighth).sum() > 50


def test_each_colour_and_material_shows_as_itself(tmp_path):
    looks = [(color, material) for color in studio.COLORS for material in ("rubber", "metal")]
    scenes = [{"objects": [thing(f"large {c} {m} sphere", 2, -1.7)]} for c, m in looks]
    palette = np.array([np.divide(c, np.linalg.norm(c)) for c in studio.COLORS.values()])
    for (color, material), image, ids in zip(
        looks, *draw(tmp_path, scenes, samples=16), strict=True
    ):
        shown = image[ids == 1]
        assert list(studio.COLORS)[(palette @ np.median(shown, axis=0)).argmax()] == color
        brightness = shown.sum(axis=1)
        assert (brightness.max() > 4 * np.median(brightness)) == (material == "metal")


def test_no_camera_in_reach_sees_the_floors_edge(tmp_path):
    corners = [(x, y, z) for x in (-4, 4) for y in (-4, 4) for z in (-4, 4)]
    positions = np.add(corners, studio.CAMERA["position"]).tolist()
    colors, _ = draw(
        tmp_path, [{"objects": [], "camera": {"position": p}} for p in positions], (48, 32), 32
    )
    assert colors.sum(axis=-1).min() > 0.01


def test_the_noise_is_each_images_own(planned, tmp_path):
    scene = load(record_path(planned, 0))["before"]
    (one, other), (ids, same_ids) = draw(tmp_path, [scene, scene | {"noise_seed": 1}])
    assert (one != other).mean() > 0.9
    assert (ids == same_ids).all()


def test_the_record_alone_gives_its_picture_back_and_a_blend_file(rendered, tmp_path):
    picture, blend = tmp_path / "new" / "a.png", tmp_path / "a.blend"
    cli(
        "render-scene",
        record_path(rendered, 4),
        picture,
        "--view",
        "After",
        "--device=cpu",
        "--blend",
        blend,
    )
    assert picture.read_bytes() == image_path(rendered, 4, "after").read_bytes()
    opened = (
        "import bpy, sys; bpy.ops.wm.open_mainfile(filepath=sys.argv[1]); "
        "print(sum(o.pass_index > 0 for o in bpy.data.objects), 'objects')"
    )
    assert f"{len(load(record_path(rendered, 4))['after']['objects'])} objects" in python(
        opened, blend
    )


def test_a_scenes_file_of_the_original_generator(clevr_file, tmp_path):
    render_scene(clevr_file, tmp_path / "a.png", width=96, quality="draft")
    picture = pixels(tmp_path / "a.png")
    assert picture.shape == (64, 96, 3)
    assert (np.ptp(picture, axis=2) > 30).sum() > 20  # the floor is gray, so these are objects
