"""Depth, normals and flow from real Blender, against geometry worked out here."""

import shutil

import numpy as np
import pytest

from clevr_change import Dataset, render_dataset, verify_dataset
from clevr_change.core import studio
from tests.support.files import fingerprint
from tests.support.running import cli, sizes

pytestmark = pytest.mark.render


@pytest.fixture(scope="module", params=sizes((5, 240), (20, 480)))
def surveyed(request, tmp_path_factory):
    scenes, width = request.param
    options = {"scenes": scenes, "width": width, "quality": "draft", "device": "cpu", "seed": 3}
    return render_dataset(
        tmp_path_factory.mktemp("passes"), passes="depth, normal,FLOW", **options
    ).folder


def points(view):
    camera, (rows, columns) = view.camera, np.indices(view.depth.shape)
    rays = np.stack([columns, rows, np.ones_like(rows)], axis=-1) @ np.linalg.inv(camera["K"]).T
    return (rays * view.depth[..., None] - camera["t"]) @ camera["R"]


def test_depth_is_planar_and_normals_point_out_of_the_surface(surveyed):
    spheres = 0
    for view in (view for pair in Dataset(surveyed) for view in (pair.before, pair.after)):
        world, floor = points(view), view.mask == 0
        u, z = world[..., :2] @ studio.FLOOR["u_axis"], world[..., 2]
        heights = np.interp(u, studio.FLOOR["u"], studio.FLOOR["z"])
        assert np.abs(z - heights)[floor & (u < 5)].max() < 0.01
        assert view.normal[floor & (u < 0)][:, 2].min() > 0.999
        assert np.linalg.norm(view.normal, axis=-1) == pytest.approx(1, abs=0.002)
        for ball in (o for o in view.scene["objects"] if o["shape"] == "sphere"):
            shown, spheres = view.mask == ball["id"], spheres + 1
            outward = (world[shown] - ball["3d_coords"]) / ball["3d_coords"][2]
            assert np.linalg.norm(outward, axis=-1) == pytest.approx(1, abs=0.005)
            assert np.percentile((outward * view.normal[shown]).sum(axis=-1), 5) > 0.99
    assert spheres


def test_flow_carries_the_before_mask_onto_the_other(surveyed):
    agreeing, claimed, overlap = [], [], []
    for pair in Dataset(surveyed):
        before, after, (height, width) = pair.before, pair.after, pair.occluded.shape
        there = np.stack(np.indices((height, width))[::-1], axis=-1) + pair.flow
        x, y = np.rint(there).astype(int).transpose(2, 0, 1)
        inside, objects = (x >= 0) & (x < width) & (y >= 0) & (y < height), before.mask > 0
        x, y = x.clip(0, width - 1), y.clip(0, height - 1)
        assert (after.mask[y, x] == before.mask)[~pair.occluded].all()
        assert pair.occluded[~inside].all()
        if pair.type == "drop":
            assert pair.occluded[before.change_mask].all()
        world = points(before)
        if pair.type == "move":
            (moved,) = set(before.mask[before.change_mask])
            old, new = (v.scene["objects"][moved - 1]["3d_coords"] for v in (before, after))
            world[before.change_mask] += np.subtract(new, old)
            assert (~pair.occluded[before.change_mask]).any()
        # What both show, by distance alone: `occluded` uses the masks, and would prove nothing.
        both = (
            objects & inside & (np.linalg.norm(points(after)[y, x] - world, axis=-1) < 48 / width)
        )
        if pair.type == "no_change":
            agreeing += list((after.mask[y, x] == before.mask)[both])
            claimed += list(both[objects & ~pair.occluded])
        overlap += list(~pair.occluded[both])
    shares = [round(float(np.mean(values)), 4) for values in (agreeing, claimed, overlap)]
    print("masks agree; visible is near; near is visible:", shares)
    assert shares[0] >= 0.98
    assert min(shares[1:]) >= 0.95


def test_passes_are_added_without_rendering_again_and_are_remembered(rendered, rendered_copy):
    assert (
        "0 images rendered" in cli("render", rendered_copy, "--passes=flow", "--device=cpu").stdout
    )
    assert fingerprint(rendered_copy) == fingerprint(rendered)
    flow = fingerprint(rendered_copy, ["passes/**/*"])
    assert len(flow) == 20

    folder = rendered_copy / "passes" / "flow"
    shutil.copy(folder / "distractor" / "000001.npz", folder / "after" / "000001.npz")
    (folder / "after" / "000002.npz").write_bytes(b"PK")
    (folder / "after" / "000003.npz").unlink()
    found = {(finding.kind, finding.sample) for finding in verify_dataset(rendered_copy).findings}
    assert found == {("bad_pass", 1), ("bad_pass", 2), ("missing_pass", 3)}
    render_dataset(rendered_copy, scenes=11, passes=["depth"], repair=True, device="cpu", workers=1)
    now = fingerprint(rendered_copy, ["passes/**/*"])
    assert (flow.items() <= now.items(), len(now)) == (True, 11 * 5)
