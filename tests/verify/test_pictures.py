import pytest
from scipy.optimize import brentq

from clevr_change.config.settings import Settings
from clevr_change.core.scene import Scene
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.visibility import find_visibility
from clevr_change.storage.pictures import Stamp, encode_png
from clevr_change.verify.pictures import check_mask
from tests.support.scenes import thing

SETTINGS = Settings(width=96, height=64)


def square_on(z):
    """A cube whose edges run along the rows of pixels."""
    cube = thing("large red metal cube", 0, 0) | {"3d_coords": [0, 0, z]}
    scene = Scene.from_json({"objects": [cube], "camera": {"position": [10, 0, 5]}})
    return scene, find_visibility(scene.objects, scene.camera, (96, 64))


def check(path, scene, visibility, ids):
    path.write_bytes(encode_png(ids, Stamp.of(scene, SETTINGS.render, ids)))
    check_mask(path, scene, visibility, SETTINGS)


def test_an_edge_along_pixel_centres_is_no_false_alarm_but_a_real_shift_is_caught(tmp_path):
    z = brentq(lambda z: square_on(z)[1].silhouettes[1].extent[1] - 18, 0.5, 1.5)
    scene, visibility = square_on(z - 1e-4)
    other_side = square_on(z + 1e-4)[1].ids
    assert (other_side != visibility.ids).sum() > 5
    check(tmp_path / "a.png", scene, visibility, other_side)
    with pytest.raises(ClevrChangeError, match="differs from the geometry"):
        check(tmp_path / "a.png", scene, visibility, square_on(z + 0.05)[1].ids)
