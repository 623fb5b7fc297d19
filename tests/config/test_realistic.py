"""Worlds with everyday objects, and the preset `realistic`."""

import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from clevr_change import UsageError, plan_dataset, render_dataset, verify_dataset
from clevr_change.config.presets import PRESETS
from clevr_change.config.resolving import resolve
from clevr_change.core.everyday import EVERYDAY
from clevr_change.core.scene import Scene, SceneObject
from clevr_change.geometry.camera import Camera
from clevr_change.geometry.rays import RayCaster
from clevr_change.geometry.visibility import find_visibility
from clevr_change.pipeline.meshes import read_request_with_meshes
from clevr_change.verify.changed_objects import find_doubts
from tests.support.files import VIEWS, fingerprint, image_path, mask_path, pixels, records, save
from tests.support.running import ROOT, sizes
from tests.support.variants import EXAMPLE


def test_a_list_and_a_table_name_the_same_world():
    listed = resolve({"shapes": ["mug", "cube"]})
    assert listed == resolve({"shapes": {"cube": {}, "mug": {}}}) == resolve(listed.to_json())
    assert listed.world.values("shape") == ("cube", "mug")
    assert resolve({}).world.values("shape") == ("cube", "sphere", "cylinder")


def test_an_entry_can_give_other_words_and_another_scale():
    usual = resolve({"shapes": ["mug", "cube"]}).world.shapes["mug"]
    settings = resolve({"shapes": {"cube": {}, "mug": {"words": ["beaker"], "scale": 1.25}}})
    assert settings.shapes["mug"]["words"] == ["beaker"]
    assert settings.world.shapes["mug"] == usual._replace(scale=1.25 * usual.scale)


def test_they_fit_any_sizes_that_clevrs_shapes_do():
    three = {"small": {}, "medium": {"scale": 0.5}, "large": {}}
    assert len(resolve({"shapes": [*EVERYDAY, "cube"], "sizes": three}).world.sizes) == 3


def test_a_mesh_of_the_same_name_is_still_the_users(tmp_path):
    shapes = {"cube": {}, "mug": {"mesh": str(EXAMPLE.with_name("cone.obj"))}}
    request = read_request_with_meshes(save(tmp_path / "c.json", {"shapes": shapes}))
    settings = resolve(request.values, None, request.meshes)
    assert (settings.world.shapes["mug"].solid, settings.world.shapes["mug"].scale) == ("mesh", 1)
    assert settings.shapes["mug"]["words"] == ["mug"]


def test_a_misspelt_name_is_refused_with_the_right_one():
    with pytest.raises(UsageError, match="Did you mean 'teapot'"):
        resolve({"shapes": ["cube", "tepot"]})


@pytest.mark.usefixtures("unprobed")
def test_a_dataset_grows_with_no_mesh_file(tmp_path):
    options = {"shapes": ["cube", "frying_pan", "mug"]}
    whole = plan_dataset(tmp_path / "a", scenes=4, **options).folder
    grown = plan_dataset(tmp_path / "b", scenes=2, **options).folder
    assert fingerprint(plan_dataset(grown, scenes=4).folder) == fingerprint(whole)
    assert not (grown / "meshes").exists()
    captions = [text for record in records(whole) for text in record["captions"]["change"]]
    assert any("frying pan" in text for text in captions)


@pytest.mark.parametrize("count", sizes(24, 2000))
def test_planned_samples_verify(tmp_path, count):
    folder = plan_dataset(tmp_path / "d", scenes=count, preset="realistic").folder
    assert verify_dataset(folder).ok
    rows, types = list(records(folder)), PRESETS["realistic"]["changes"]
    assert Counter(change["type"] for row in rows for change in row["changes"]) == dict.fromkeys(
        types, count // len(types)
    )
    assert {item["shape"] for row in rows for item in row["before"]["objects"]} == set(EVERYDAY)


def test_a_ray_tells_trim_from_the_objects_own_colour():
    world = resolve({"shapes": ["book", "cube"]}).world
    book = SceneObject(1, "book", "large", "red", "rubber", (0, 0, 1), 0, world)
    caster = RayCaster(Scene((book,), (0, -9, 5), {}, world=world))
    # At the pages, the spine and the cover, and past the book.
    origins = np.array([[5, -0.3, 1.01], [-5, -0.3, 1.01], [0.1, -0.3, 5], [3, 0, 5]]).T
    rays = np.array([[-1, 0, 0], [1, 0, 0], [0, 0, -1], [0, 0, -1]]).T + 0.001
    hits = caster.first_hits(origins, rays / np.linalg.norm(rays, axis=0))
    assert hits.targets.tolist() == [0, 0, 0, -1]
    np.testing.assert_equal(hits.trim, [0.85, np.nan, np.nan, np.nan])


@pytest.mark.render
@pytest.mark.parametrize("count", sizes(1, 16))
def test_masks_equal_the_planned_silhouettes(tmp_path, count):
    """Also through handles, and between a chair's legs. The pictures have to verify too."""
    options = {"shapes": list(EVERYDAY), "min_objects": 8, "width": 240}
    folder = render_dataset(tmp_path / "d", scenes=count, quality="draft", **options).folder
    world, differing = resolve(options).world, []
    for record in records(folder):
        for view in VIEWS:
            scene = Scene.from_json(record[view], world)
            planned = find_visibility(scene.objects, scene.camera, (240, 160)).ids
            differing.append((planned != pixels(mask_path(folder, record["index"], view))).sum())
    print(f"differing mask pixels a view: mean {np.mean(differing):.1f}")
    assert np.mean(differing) < 2
    assert verify_dataset(folder).ok


@pytest.mark.render
def test_trim_keeps_its_gray_and_the_colour_is_judged_without_it(tmp_path):
    options = {"shapes": ["book", "car"], "colors": ["red", "blue"], "sizes": ["large"]}
    options |= {"materials": ["rubber"], "changes": ["color"], "max_objects": 3, "width": 240}
    folder = render_dataset(tmp_path / "d", scenes=1, quality="draft", **options).folder
    scene = Scene.from_json(next(records(folder))["before"], resolve(options).world)
    picture, camera = pixels(image_path(folder, 0)), Camera.at(scene.camera, 240, 160)
    seen = find_visibility(scene.objects, scene.camera, (240, 160))
    rows, columns = np.nonzero(seen.ids)
    rays = camera.R.T @ np.linalg.solve(camera.K, [columns, rows, np.ones(len(rows))])
    origins = np.broadcast_to(np.array(scene.camera)[:, None], rays.shape)
    trim = RayCaster(scene).first_hits(origins, rays / np.linalg.norm(rays, axis=0)).trim
    saturation = np.ptp(picture[rows, columns].astype(int), axis=1)
    assert np.median(saturation[trim >= 0]) < 0.4 * np.median(saturation[np.isnan(trim)])

    assert not any(doubt.decisive for doubt in find_doubts(picture, scene, seen, []))
    other = {"red": "blue", "blue": "red"}
    wrong = replace(scene, objects=tuple(replace(o, color=other[o.color]) for o in scene.objects))
    assert any(doubt.decisive for doubt in find_doubts(picture, wrong, seen, []))


def test_the_docs_name_every_object_and_their_example_is_a_true_one():
    text = (ROOT / "docs" / "how-to" / "realistic.md").read_text("utf-8")
    assert [name for name in EVERYDAY if f"`{name}`" not in text] == []
    assert json.loads("{" + re.search(r"```json\n(.*?)```", text, re.S)[1] + "}") == {
        "mug": EVERYDAY["mug"]
    }
