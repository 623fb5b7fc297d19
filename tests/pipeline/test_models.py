"""Datasets from a folder of models, with real Blender."""

import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import clevr_change
from clevr_change.config.resolving import resolve
from clevr_change.core.scene import Scene, SceneObject
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.geometry.meshes import unit_mesh
from clevr_change.geometry.visibility import box_of, find_visibility
from clevr_change.pipeline.meshes import read_request_with_meshes
from clevr_change.pipeline.models import importing
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import read_manifest
from clevr_change.verify.model_masks import near_outlines
from tests.support.files import VIEWS, image_path, load, mask_path, pixels, record_path, records
from tests.support.models import (
    Gltf,
    blob,
    box,
    data_uri,
    plain,
    png,
    save_awkward_models,
    save_fine_models,
    save_obj,
)
from tests.support.running import ROOT, TINY, cli
from tests.support.sharing import made_once

pytestmark = pytest.mark.render

FEW = {"min_objects": 4, "max_objects": 6, "workers": 1}
NOTICE = "Licence: CC BY 4.0\n```\n<script>alert(1)</script>"


def save_models(folder):
    save_awkward_models(folder)
    (folder / "furniture" / "LICENSE.txt").write_text(NOTICE)
    arm = Gltf(box(1, 0.25, 0.25), plain(), WEIGHTS_0=[[1, 0, 0, 0]] * 8)
    joints = arm.accessor([[0] * 4] * 4 + [[1, 0, 0, 0]] * 4, "<u2")
    arm.tree["meshes"][0]["primitives"][0]["attributes"]["JOINTS_0"] = joints
    arm.add_node().add_node(translation=[0, 3, 0]).add_node(camera=0)
    binds = arm.accessor([np.eye(4).ravel()] * 2)
    arm.tree["skins"] = [{"joints": [1, 2], "inverseBindMatrices": binds}]
    arm.tree["nodes"][0]["skin"] = 0
    arm.save(folder / "arm.glb")
    save_obj(folder / "pillar_1.obj", box(30, 30, 100), "Kd 0 1 0")
    save_obj(folder / "pillar_2.obj", box(20, 50, 100), "Kd 1 1 0")
    (folder / "objects.csv").write_text(
        "file,noun,up,size\npillar_1,pillar,z,\npillar_2,pillar,z,1.25"
    )
    return folder


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A rendered dataset in `data`, and its models in `models`, which is not where they were."""

    def make(folder):
        objects = save_models(folder / "original")
        clevr_change.render_dataset(folder / "data", objects=objects, scenes=2, **FEW, **TINY)
        objects.rename(folder / "models")

    return made_once(tmp_path_factory, "own-models", make)


@pytest.fixture
def data(made, tmp_path):
    return shutil.copytree(made / "data", tmp_path / "data")


@pytest.fixture
def no_import(monkeypatch):
    monkeypatch.setattr(importing, "Child", None)


def settings_of(folder):
    return read_manifest(Folder(folder)).settings


def settings_for(made, folder, **options):
    """Resolves options for some of the models, whose copies are taken from the dataset."""
    request = read_request_with_meshes(None, made / "data", objects=folder, **options)
    return resolve(request.values, None, request.meshes)


def box_errors(folder):
    """Each object's shape, and how far its planned box is from that of its mask, in pixels."""
    for index, record in enumerate(records(folder)):
        for view in VIEWS:
            mask = pixels(mask_path(folder, index, view))
            for item in record[view]["objects"]:
                boxes = item["visible_bbox"], box_of(mask == item["id"])
                sides = [[x, y, x + w, y + h] for x, y, w, h in filter(None, boxes)]
                error = np.ptp(sides, axis=0).max() if len(sides) == 2 else 99 * len(sides)
                yield item["shape"], error


def test_each_model_stands_centred_on_the_floor_at_unit_size(made):
    shapes = settings_of(made / "data").world.shapes
    for shape in (each for named in shapes.values() for each in named.variants):
        points = unit_mesh(shape).vertices
        assert 0 < shape.half_height + points[:, 2].min() < 0.01
        assert points.min(axis=0) == pytest.approx(-points.max(axis=0), abs=0.01)
        assert max(np.hypot(*points.T[:2]).max(), points[:, 2].max()) == pytest.approx(1, abs=0.01)
    x, _, z = np.ptp(unit_mesh(shapes["arm"]).vertices, axis=0)
    assert z / x == pytest.approx(3.5 / 2, abs=0.001)  # its second joint has raised one end by 3
    assert {(each.scale, each.half_height) for each in shapes["pillar"].variants} == {
        (1.2, 1.003),
        (1.5, 1.003),
    }
    assert np.ptp(unit_mesh(shapes["bench"]).vertices, axis=0) == pytest.approx(
        np.array([2, 1.2, 1.05]) / np.hypot(1, 0.6), abs=0.001
    )
    inexact = {name for name, shape in shapes.items() if not shape.model.exact}
    assert inexact == {"boulder", "hoop", "wreath"}
    assert len(unit_mesh(shapes["boulder"]).triangles) <= 5000


def test_a_model_keeps_its_materials_unless_it_has_none(made):
    settings = settings_of(made / "data")
    assert list(settings.changes) == ["add", "drop", "move", "replace", "size", "rotation"]
    assert [name for name, shape in settings.world.shapes.items() if shape.painted] == ["brick"]
    assert settings.world.shapes["rug"].mean_color == (0.8, 0.1, 0.1)
    for item in (o for record in records(made / "data") for o in record["before"]["objects"]):
        assert bool(item["color"]) == bool(item["material"]) == (item["shape"] == "brick")


def test_masks_are_true_and_colours_are_the_models_own(made, tmp_path):
    """Each kind of model stands before a brick, which shows through its holes and not its glass."""
    settings = settings_of(made / "data")
    world, items = settings.world, []
    names = ("wreath", "tank", "crystal", "boulder", "dish", "bench", "rug", "hoop", "brick")
    for number, name in enumerate(names):
        paint = ("blue", "rubber") if name == "brick" else ("", "")
        item = SceneObject(number + 1, name, "large", *paint, (0, 0, 0), 0.9, world)
        items.append(
            replace(item, position=(1.8 - number % 3 * 1.8, number // 3 * 1.8 - 1.8, item.lift))
        )
    lights = Scene.from_json({"objects": []}).lights
    scene = Scene(tuple(items), (5.5, -4.5, 4.0), lights, world=world)
    other = replace(scene, objects=scene.objects[3:6])
    (first, ids), _, (again, _) = draw([scene, other, scene], (240, 160), tmp_path)
    planned = find_visibility(items, scene.camera, (240, 160))
    wrong = (ids != planned.ids) & ~near_outlines(ids, planned.ids, scene)
    assert np.count_nonzero(wrong) <= 3
    for item in items:
        assert box_of(ids == item.id) == pytest.approx(planned.visible_box(item.id), abs=1)
    strongest = {item.shape: first[ids == item.id].mean(axis=0).argmax() for item in items}
    assert [strongest[name] for name in ("rug", "wreath", "hoop", "brick")] == [0, 1, 1, 2]
    assert np.array_equal(first, again)
    shifted = np.roll(ids, 3, axis=1)
    forgiven = near_outlines(shifted, planned.ids, scene)
    assert np.count_nonzero((shifted != planned.ids) & ~forgiven & (planned.ids == 4)) > 20


RENDER = """
import pickle, sys
from pathlib import Path
from clevr_change.config.qualities import RenderParams
from clevr_change.rendering.blender import models
from clevr_change.rendering.blender.renderer import Renderer
import bpy
folder, (scenes, size) = Path(sys.argv[1]), pickle.load(sys.stdin.buffer)
models._MAX_MODELS = models._MAX_STALE_BYTES = 1
renderer, results = Renderer(RenderParams(2, "none"), size, 1, folder), []
for scene in scenes:
    results.append(renderer.render(scene))
    assert len(bpy.data.images) <= 1 + len(scene.objects) // 3, list(bpy.data.images)
(folder / "out").write_bytes(pickle.dumps(results))
"""


def draw(scenes, size, folder):
    """Renders scenes in one Blender, which keeps no model that the scene does not have."""
    job = pickle.dumps((scenes, size))
    subprocess.run([sys.executable, "-c", RENDER, folder], input=job, check=True, cwd=ROOT)
    return pickle.loads((folder / "out").read_bytes())


def test_the_dataset_needs_no_original(data, tmp_path):
    picture = pixels(image_path(data, 1, "after"))
    image_path(data, 1, "after").write_bytes(b"damaged")
    clevr_change.render_dataset(data, scenes=3, repair=True, device="cpu", workers=1)
    assert np.array_equal(pixels(image_path(data, 1, "after")), picture)
    cli("subset", data, "--to", tmp_path / "part", "--count", 1)
    shutil.rmtree(data)
    part = tmp_path / "part"
    again = clevr_change.render_scene(record_path(part, 0), tmp_path / "a.png", device="cpu")
    assert np.array_equal(pixels(again), pixels(image_path(part, 0, "before")))


def test_the_same_command_continues_and_imports_nothing_again(made, data, tmp_path, no_import):
    objects = shutil.copytree(made / "models", tmp_path / "models")
    (objects / "LICENSE").write_text("Licence: MIT")
    cli("plan", data, "--objects", objects, "--scenes", 3)
    assert load(data / "dataset.json")["plan_id"] == load(made / "data" / "dataset.json")["plan_id"]
    assert load(settings_of(data).world.shapes["rug"].model.credit_file)["licence"] == "MIT"
    (objects / "rug.obj").unlink()
    assert "gone or altered: rug" in cli("plan", data, "--objects", objects, status=2).stderr


def test_a_damaged_copy_is_found_and_imported_again_with_the_same_digest(made, data):
    shapes = settings_of(data).world.shapes
    shapes["boulder"].model.mesh_file.unlink()
    shapes["hoop"].model.copy_file.write_bytes(b"other")
    findings = clevr_change.verify_dataset(data).findings
    assert any(str(each.file).endswith(shapes["hoop"].model.copy_file.name) for each in findings)
    with pytest.raises(ClevrChangeError, match=r"missing or was edited.*--objects"):
        clevr_change.render_dataset(data)
    clevr_change.plan_dataset(data, objects=made / "models")
    assert clevr_change.verify_dataset(data).ok


def test_credits_reach_the_card_as_text(data):
    card = (clevr_change.export_dataset(data, "parquet") / "README.md").read_text()
    assert "Model `bench` (`furniture/Bench.GLB`). Licence: `CC BY 4.0`. Credit: unknown." in card
    assert "Model `rug` (`rug.obj`). Licence: unknown." in card
    assert f"````text\n{NOTICE}\n````" in card


def test_a_plain_model_is_painted_only_if_colours_are_to_change(made, tmp_path, no_import):
    settings = settings_for(made, made / "models", changes="color,add")
    painted = {name for name, shape in settings.world.shapes.items() if shape.painted}
    assert painted == {"arm", "brick", "pillar", "rug"}
    shutil.copy(made / "models" / "boulder.glb", tmp_path)
    with pytest.raises(UsageError, match="shade change needs a model of one plain colour"):
        settings_for(made, tmp_path, changes="shade")


def test_changes_that_no_model_allows_are_left_out(tmp_path, capsys):
    model = Gltf(blob(8, lobes=0), texture=data_uri(png()))
    model.tree["nodes"][0]["scale"] = [1 / 1.4, 1, 1]
    model.save(tmp_path / "m" / "ball.glb")
    values = read_request_with_meshes(None, objects=tmp_path / "m").values
    assert (list(values["changes"]), values["max_objects"]) == (["add", "drop", "move", "size"], 3)
    assert "leave out rotation, since every model is round" in capsys.readouterr().err


def test_a_stray_speck_neither_shrinks_a_model_nor_lifts_it(tmp_path):
    def imported(*extras):
        model = Gltf(box(1, 0.5, 0.7), plain())
        for side, place in extras:
            model.add_node(mesh=model.add_mesh(box(side, side, side)), translation=place)
        model.save(tmp_path / "crate.glb")
        shapes = read_request_with_meshes(None, objects=tmp_path).values["shapes"]
        return shapes["crate"]["models"][0]["mesh"]

    assert imported((0.01, [200, 0, 0]), (0.01, [0, -1, 0])) == imported()
    with pytest.raises(UsageError, match=r"crate.glb would hardly show"):
        imported((0.5, [200, 0, 0]))


def shares_within_2_px(objects, folder):
    """Renders and verifies a dataset. Returns its objects' share, of `all` and of each shape."""
    scenes, render = int(os.environ.get("SCENES", 60)), {"samples": 1, "denoiser": "none"}
    clevr_change.render_dataset(
        folder, objects=objects, scenes=scenes, render=render, quality="draft"
    )
    names, errors = map(np.array, zip(*box_errors(folder), strict=True))
    shares = {name: np.mean(errors[names == name] <= 2) for name in np.unique(names).tolist()}
    shares["all"] = np.mean(errors <= 2)
    print(f"\n{len(errors)} objects, worst {errors.max()} px, within 2 px: {shares}")
    return shares


@pytest.mark.acceptance
def test_boxes_of_the_shared_models_are_within_2_px_of_the_masks(shared, tmp_path):
    shares = shares_within_2_px(shared / "assets", tmp_path)
    assert (len(shares) - 1, shares["all"] >= 0.99) == (8, True)


@pytest.mark.acceptance
def test_boxes_of_awkward_models_are_within_2_px_of_the_masks(tmp_path):
    objects = save_awkward_models(tmp_path / "models", steps=353)
    shares = shares_within_2_px(objects, tmp_path / "data")
    assert (len(shares) - 1, shares["all"] >= 0.99) == (9, True)


@pytest.mark.acceptance
def test_details_of_less_than_a_pixel_verify(tmp_path):
    """The grass and the bush end in specks that a ray meets by chance, so their boxes can miss."""
    shares = shares_within_2_px(save_fine_models(tmp_path / "models"), tmp_path / "data")
    assert min(shares["fern"], shares["radio"]) >= 0.99


@pytest.mark.acceptance
@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_models_make_a_dataset(count, tmp_path):
    for side, name in enumerate(("crate", "plank", "beam")[:count], start=2):
        Gltf(box(side), plain()).save(tmp_path / "models" / f"{name}.glb")
    clevr_change.plan_dataset(tmp_path / "data", objects=tmp_path / "models", scenes=30)
    assert clevr_change.verify_dataset(tmp_path / "data").ok
