"""Floor textures and environment maps in Blender, and what `verify` makes of their pictures."""

import json
from dataclasses import replace

import numpy as np
import pytest

from clevr_change import render_dataset
from clevr_change.config.qualities import TEXTURED_QUALITIES
from clevr_change.config.resolving import resolve
from clevr_change.core.surroundings import BLENDER_MAPS, EXPOSURE, FLOOR_KINDS, FloorTexture
from clevr_change.core.world import CLEVR
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.visibility import find_visibility
from clevr_change.planning.sampler import plan_sample
from clevr_change.rendering import daylight
from clevr_change.storage.floor_textures import floor_texels
from clevr_change.verify.changed_objects import find_doubts
from clevr_change.verify.floor_pixels import floor_mismatch
from clevr_change.verify.pictures import is_decisive
from tests.rendering.test_focus import draw
from tests.support.running import python, sizes

LOW = (8.0, -7.0, 1.5)  # a camera that sees the horizon
MEMORY = """
import json, os, sys
from pathlib import Path
from clevr_change.rendering.blender.renderer import Renderer, bpy
from clevr_change.config.qualities import RenderParams
from clevr_change.core.scene import Scene
renderer, used = Renderer(RenderParams(1, "none"), (24, 16), 1, Path(sys.argv[1])), []
for scene in json.load(sys.stdin):
    renderer.render(Scene.from_json(scene))
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    used.append([len(bpy.data.images), pages * os.sysconf("SC_PAGESIZE") / 1e6])
Path(sys.argv[1], "used.json").write_text(json.dumps(used))
"""


def scene_of(index=0, **values):
    return plan_sample(resolve(values | {"max_objects": 3}), index).scenes["before"]


@pytest.mark.parametrize("kind", FLOOR_KINDS)
def test_a_procedural_floor_varies_and_has_its_colour_and_no_seam(kind):
    one, other = (floor_texels(FloorTexture(kind, (0.3, 0.2, 0.1), 9, 0, k), CLEVR) for k in (1, 2))
    assert one.mean(axis=(0, 1), dtype=float) == pytest.approx([0.3, 0.2, 0.1], rel=0.01)
    assert np.abs(one - other).mean() > 0.005
    for plane in (one[..., 1], one[..., 1].T):
        steps = np.abs(np.diff(plane, axis=0)).mean(axis=1)  # the edge may be one more joint
        assert np.abs(plane[0] - plane[-1]).mean() < 1.5 * steps.max()


@pytest.mark.parametrize("brightness", [1e-4, 1e3])
def test_a_low_orange_sun_in_a_blue_sky_is_evened_out(brightness):
    panorama = np.full((64, 128, 3), (0.1, 0.3, 1), dtype=np.float32)
    panorama[29, 20], panorama[3, 3] = (9e4, 4e4, 1e3), np.nan
    evened = daylight.evened(panorama * np.float32(brightness)).astype(float)
    light = daylight.irradiance(evened) / EXPOSURE
    assert light[0] == pytest.approx(1, rel=1e-3)
    assert light.max() * EXPOSURE < 1  # no side of a white object is burnt out
    assert (light.max(axis=1) / light.min(axis=1)).max() < 1.2
    assert abs(evened[29 * 2].sum(axis=1).argmax() - daylight.WIDTH / 2) <= 2  # on the x axis


def test_a_black_sky_is_refused():
    with pytest.raises(ClevrChangeError, match="no light above the horizon"):
        daylight.evened(np.zeros((8, 16, 3), dtype=np.float32))


@pytest.mark.render
def test_a_picture_depends_on_its_scene_alone_and_the_horizon_is_no_edge(tmp_path):
    first, studio = scene_of(floors=["wood"], environments=["city"]), scene_of()
    low = [
        replace(scene, camera=LOW, objects=())
        for scene in (
            scene_of(floors=["tiles"], environments=["sunrise"]),
            scene_of(floors=["concrete"]),
            scene_of(environments=["night"]),
            scene_of(camera="orbit"),
        )
    ]
    scenes = [scene.to_json() for scene in (studio, first, *low, first, studio)]
    pictures = draw(tmp_path, [vars(TEXTURED_QUALITIES["fast"])], scenes, (72, 48))
    assert (pictures[0] == pictures[-1]).all()
    assert (pictures[1] == pictures[-2]).all()
    for picture in pictures[2:-2]:
        rows = picture[:16, :, :3].mean(axis=(1, 2))  # the horizon is in the thirteenth
        assert rows.min() > 50
        assert np.abs(np.diff(rows[11:15])).max() < 8


@pytest.mark.render
@pytest.mark.parametrize("maps", sizes(("night", "sunrise"), BLENDER_MAPS))
def test_verify_passes_the_true_picture_under_each_map_and_fails_others(tmp_path, maps):
    scenes = [scene_of(k, floors=["all"], environments=[name]) for k, name in enumerate(maps)]
    params, size = [vars(TEXTURED_QUALITIES["draft"])], (144, 96)
    pictures = draw(tmp_path, params, [scene.to_json() for scene in scenes], size)
    for scene, picture in zip(scenes, pictures.astype(np.uint8), strict=True):
        pixels, seen = picture[..., :3], find_visibility(scene.objects, scene.camera, size)

        def fails(account, other, pixels=pixels):
            visibility = find_visibility(account.objects, account.camera, size)
            doubts = find_doubts(pixels, account, visibility, other)
            return any(is_decisive(doubt, account) for doubt in doubts)

        assert (pixels == 255).all(axis=2).mean() < 0.005
        assert floor_mismatch(pixels, scene, seen) is None
        assert not fails(scene, ())
        item = max(scene.objects, key=lambda each: seen.visible_pixels(each.id))
        rest = tuple(each for each in scene.objects if each is not item)
        repainted = replace(item, color="red" if item.color != "red" else "blue")
        assert fails(replace(scene, objects=(*rest, repainted)), scene.objects)
        assert fails(replace(scene, objects=rest), scene.objects)
        for factors, fault in (((0.3,) * 3, "times as bright"), ((1, 1, 0.5), "another colour")):
            color = tuple(np.multiply(scene.floor_texture.color, factors))
            wrong = replace(scene, floor_texture=replace(scene.floor_texture, color=color))
            assert fault in floor_mismatch(pixels, wrong, seen)


@pytest.mark.render
@pytest.mark.acceptance
@pytest.mark.parametrize("count", [40, 300])
def test_memory_stays_flat_over_many_floors_and_maps(tmp_path, count):
    scenes = [scene_of(k, floors=["all"], environments=["all"]).to_json() for k in range(count)]
    python(MEMORY, tmp_path, input=json.dumps(scenes))
    images, megabytes = np.array(json.loads((tmp_path / "used.json").read_text())).T
    assert images.max() <= 5  # two in use, the two before them, and the render result
    _, middle, end = np.array_split(megabytes, 3)
    assert end.max() < middle.max() + 50


@pytest.mark.render
@pytest.mark.acceptance
@pytest.mark.parametrize("preset", ["realistic", "lighting", "extreme-view", "subtle", "dense"])
def test_verify_raises_no_false_alarm_under_changing_light(shared, tmp_path, preset):
    own = [shared / "assets" / name for name in ("ambientcg_tiles", "ambientcg_wood_floor")]
    result = render_dataset(
        tmp_path / "data",
        preset=preset,
        scenes=4 if preset == "dense" else 12,
        floors=["all", *own],
        environments=["all", shared / "assets"],
        light_jitter_per_view=preset != "subtle",  # which refuses it, for its shades
        quality="draft",
        width=240,
        device="cpu",
    )
    assert result.images_rendered == 3 * result.samples
