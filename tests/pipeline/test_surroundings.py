"""The user's own floor images and environment maps: finding them, refusing them, keeping them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from clevr_change import (
    export_dataset,
    merge_datasets,
    plan_dataset,
    subset_dataset,
    verify_dataset,
)
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.exports.credits import credits_section
from clevr_change.geometry.floor_images import color_images, mean_color, read_image
from clevr_change.pipeline import surroundings
from clevr_change.pipeline.meshes import read_request_with_meshes
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import read_manifest
from tests.support.files import image_path, record_path
from tests.support.panoramas import exr_bytes, hdr_bytes, write_floor
from tests.support.running import TINY_OPTIONS, cli, python

FEW = {"scenes": 2, "max_objects": 3}


@pytest.fixture
def own(tmp_path):
    """A folder with two floors, a licence and a map."""
    folder = tmp_path / "My Files"
    write_floor(folder / "oak" / "Oak_1K_Color.JPG")
    write_floor(folder / "oak" / "Oak_1K_NormalGL.png", (128, 128, 230))
    write_floor(folder / "slate" / "wood.png", (60, 64, 70))
    (folder / "LICENSE.txt").write_text("Made by A. Carpenter")
    (folder / "Attic.HDR").write_bytes(hdr_bytes())
    return folder


def test_only_the_colour_images_of_texture_sets_are_floors():
    floors = [
        *("a/Tiles036_1K-JPG_Color.jpg", "b/textures/rough_wood_diff_4k.png", "metal_plate.jpg"),
        *("c/OakFloor001_COL_VAR1_2K.jpg", "d/pine-basecolor.tif", "my kitchen.webp"),
    ]
    others = [
        *("a/Tiles036.png", "a/Tiles036_1K-JPG_NormalDX.jpg", "a/Tiles036_PREVIEW.jpg"),
        *("a/Tiles036_1K-JPG_AmbientOcclusion.jpg", "a/Tiles036_1K-JPG_Roughness.jpg"),
        *("b/textures/rough_wood_rough_4k.jpg", "b/textures/rough_wood_nor_gl_4k.png"),
        *("b/textures/rough_wood_arm_4k.jpg", "c/Previews/OakFloor001.png"),
        *("c/OakFloor001_NRM16_2K.tif", "d/pine-normal-ogl.png", "pot/pot.obj", "pot/atlas.png"),
        *("sofa/sofa.GLTF", "sofa/maps/1k/sofa_diff_1k.jpg"),
        *("axe/source/axe.fbx", "axe/textures/axe_BaseColor.png"),
    ]
    assert color_images([Path(name) for name in floors + others]) == list(map(Path, floors))


def test_a_models_texture_is_a_floor_only_if_it_is_named(tmp_path):
    write_floor(image := tmp_path / "textures" / "sofa_diff.png")
    (tmp_path / "sofa.gltf").write_text("{}")
    with pytest.raises(UsageError, match=r"sofa_diff.png, .* a 3D model's folder. Name a file"):
        read_request_with_meshes(None, floors=[tmp_path])
    for path in (image, image.parent):
        assert list(read_request_with_meshes(None, floors=[path]).values["floors"]) == ["sofa_diff"]


def test_images_of_any_mode_give_their_colour(tmp_path):
    Image.fromarray(np.full((8, 8), 128 * 257, dtype=np.uint16)).save(tmp_path / "deep.png")
    Image.new("RGB", (8, 8), (128,) * 3).quantize().save(tmp_path / "palette.png")
    Image.new("RGBA", (3000, 8), (128, 128, 128, 255)).save(tmp_path / "wide.png")
    for path in tmp_path.iterdir():
        assert mean_color(read_image(path)) == [0.216] * 3
        assert read_image(path).shape[1] <= 1024


def test_files_are_named_and_held_out_by_name_file_or_folder(own):
    shutil.copy(own / "slate" / "wood.png", own / "slate" / "zz copy.png")
    for given in ("Oak_1K_Color", own / "oak", own / "oak" / "Oak_1K_Color.JPG"):
        request = read_request_with_meshes(None, floors=f"wood,{own}", held_out_floors=[given])
        assert sorted(request.values["floors"]) == ["oak_1k_color", "slate_wood", "wood"]
        assert request.values["held_out_floors"] == ["oak_1k_color"]
    (own / "s.toml").write_text('[floors]\ntiles = {}\nslate = {file = "slate/wood.png", size = 3}')
    assert read_request_with_meshes(own / "s.toml").values["floors"]["slate"]["size"] == 3


@pytest.mark.parametrize(
    ("setting", "name", "content", "message"),
    [
        ("floors", "a.jpg", None, "cannot be read"),
        ("floors", "a.jpg", b"<html>", "is damaged, or is not an image"),
        ("floors", "a.psd", b"8BPS", "is none of"),
        ("environments", "a.hdr", b"<html>", "is not a Radiance HDR file"),
        ("environments", "a.hdr", hdr_bytes()[:-500], "cut short"),
        ("environments", "a.hdr", hdr_bytes(32, 32), "twice as wide"),
        ("environments", "a.hdr", b"#?RADIANCE\n\n-Y 8192 +X 16384\n", "limit is 8,192"),
        ("environments", "a.exr", exr_bytes()[:-9], "cut short"),
        ("environments", "a.exr", exr_bytes()[:30], "cut short"),
        ("environments", "a.exr", hdr_bytes(), "is not an OpenEXR file"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_bad_file_is_refused_by_name(tmp_path, setting, name, content, message):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=f"{setting}: .*{name} .*{message}"):
        plan_dataset(tmp_path / "data", **{setting: [tmp_path / name]})
    assert not (tmp_path / "data").exists()


def test_an_empty_folder_and_files_past_the_limits_are_refused(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="holds no colour image"):
        read_request_with_meshes(None, floors=[tmp_path])
    with pytest.raises(UsageError, match="limit of 8,192 pixels"):
        read_request_with_meshes(None, floors=[write_floor(tmp_path / "a.png", size=(8193, 1))])
    (tmp_path / "a.exr").write_bytes(exr_bytes())
    assert list(read_request_with_meshes(None, environments=[tmp_path]).values["environments"])
    monkeypatch.setattr(surroundings, "MAX_BYTES", 100)
    with pytest.raises(UsageError, match="limit of 100 bytes"):
        read_request_with_meshes(None, environments=[tmp_path])


def test_copies_and_credits_outlive_the_originals_and_are_checked(own, tmp_path):
    first = plan_dataset(tmp_path / "first", seed=1, quality="fast", **FEW).folder
    second = plan_dataset(tmp_path / "second", floors=[own], environments=[own], **FEW).folder
    assert plan_dataset(second, floors=[own.rename(tmp_path / "moved")], scenes=3).samples == 3
    shutil.rmtree(tmp_path / "moved")
    merged = merge_datasets([first, second], tmp_path / "merged")
    shutil.rmtree(second)
    plans = [plan.settings for plan in read_manifest(Folder(merged)).plans]
    assert "Made by A. Carpenter" in credits_section(*plans)
    (copy,) = merged.glob("surroundings/*/*.hdr")
    copy.write_bytes(hdr_bytes(level=100))
    assert [finding.kind for finding in verify_dataset(merged).findings] == ["edited_surrounding"]
    copy.unlink()
    with pytest.raises(ClevrChangeError, match=r"environments.attic\) is missing"):
        read_manifest(Folder(merged))


@pytest.mark.acceptance
def test_planning_with_the_sample_files_needs_no_blender(shared, tmp_path):
    code = (
        "import sys; sys.modules['bpy'] = None; import clevr_change as c; _, to, own = sys.argv; "
        "c.plan_dataset(to, floors=own, environments=['all', own]); print(c.verify_dataset(to).ok)"
    )
    assert python(code, tmp_path / "data", shared / "assets").strip() == "True"


@pytest.mark.render
def test_a_dataset_renders_and_is_drawn_again_without_the_originals(own, tmp_path):
    data = tmp_path / "data"
    plan_dataset(data, scenes=1, floors=[own], environments=[own], width=96, max_objects=3)
    shutil.rmtree(own)
    assert "verified" in cli("render", data, *TINY_OPTIONS, "--workers=1").stdout
    cli("render-scene", record_path(data, 0), tmp_path / "a.png", "--view=after", "--device=cpu")
    assert (tmp_path / "a.png").read_bytes() == image_path(data, 0, "after").read_bytes()
    part = subset_dataset(data, tmp_path / "part", count=1)
    card = (export_dataset(part, "parquet") / "README.md").read_text()
    for name in ("floors.oak_1k_color", "environments.attic"):
        assert f"- `{name}`. See `LICENSE.txt`, text 1 below." in card
    assert "```text\nMade by A. Carpenter\n```" in card
    for copy in data.glob("surroundings/*/floor.*"):
        copy.write_bytes(b"edited")
    findings = json.loads(cli("verify", data, "--json", status=1, process=True).stdout)["findings"]
    assert {finding["kind"] for finding in findings} == {"edited_surrounding"}
