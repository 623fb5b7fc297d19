from dataclasses import replace

import numpy as np

from clevr_change.config.settings import Settings
from clevr_change.core import studio
from clevr_change.core.scene import Scene, SceneObject
from clevr_change.core.world import CLEVR, UNNAMED
from clevr_change.report.thumbnails import sketch


def test_a_model_as_gray_as_the_floor_shows_by_its_outline():
    pot = CLEVR.shapes["cylinder"]._replace(painted=False, mean_color=(0.2, 0.2, 0.2))
    world = replace(CLEVR, shapes={"pot": pot})
    item = SceneObject(1, "pot", "large", UNNAMED, UNNAMED, (0, 0, 0.7), 0, world)
    pixels, ids = sketch(
        Scene((item,), tuple(studio.CAMERA["position"]), {}, world=world), Settings()
    )
    drawn = (pixels != pixels[0, 0]).any(axis=-1)
    assert (ids[drawn] == 1).all()
    assert np.array_equal(drawn.any(axis=0), (ids == 1).any(axis=0))
