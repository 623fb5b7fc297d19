import numpy as np
import pytest

from clevr_change.verify.patch import Patch


@pytest.mark.parametrize(("side", "required"), [(12, False), (30, True)])
def test_a_glint_is_required_only_of_an_object_with_many_pixels(side, required):
    """In a tiny picture, a ray can meet a glint on a cube's edge that its pixel hardly shows."""
    black = np.zeros((side, side, 3), np.uint8)
    patch = Patch.inside(black, np.s_[0:side, 0:side], np.ones((side, side), bool))
    light = np.zeros((2, 3, len(patch.rows)))
    light[1, :, len(patch.rows) // 2] = 4.7
    assert (patch.misfit(light) > 0) == required
