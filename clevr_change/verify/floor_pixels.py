"""Checks that a picture with a floor texture or an environment map shows its record's floor.

This also ties the floor's colour in the record, which the contrast rule goes by, to the pixels.
"""

import numpy as np

from clevr_change.core.scene import Scene
from clevr_change.geometry.camera import Camera, Floats
from clevr_change.geometry.floor_images import linear
from clevr_change.geometry.visibility import Visibility
from clevr_change.storage.pictures import Pixels
from clevr_change.verify.lighting import lamps_stand_clear
from clevr_change.verify.shading import Shading

_PIXELS = 160
_DARK = 0.01  # added before comparing, so that noise in the dark counts for little
_MOST_BRIGHTNESS, _MOST_HUE = 1.8, 1.25  # factors between the picture and the prediction


def floor_mismatch(pixels: Pixels, scene: Scene, visibility: Visibility) -> str | None:
    """Returns how the floor in a picture differs from the scene's, or None if it does not."""
    if (ratios := floor_ratios(pixels, scene, visibility)) is None:
        return None
    brightness, name = ratios.mean(), scene.floor_texture.name if scene.floor_texture else "gray"
    if ratios.max() / ratios.min() > _MOST_HUE:
        return f"shows its {name} floor in another colour than its record's floor and light give"
    if not 1 / _MOST_BRIGHTNESS < brightness < _MOST_BRIGHTNESS:
        return f"shows its {name} floor {brightness:.2f} times as bright as its record gives"
    return None


def floor_ratios(pixels: Pixels, scene: Scene, visibility: Visibility) -> Floats | None:
    """Returns the (3,) ratios of the floor's mean colour in the picture to the predicted one.

    It returns None in the studio, and where the floor cannot be judged.
    """
    if scene.in_studio or not lamps_stand_clear(scene):
        return None
    rows, columns = np.nonzero(visibility.ids == 0)
    if len(rows) < 2 * _PIXELS:
        return None
    # Uneven steps keep the chosen pixels from lining up in a few columns.
    steps = np.arange(_PIXELS)
    chosen = ((steps + steps**2 * 0.618 % 1) * len(rows) / _PIXELS).astype(int)
    rows, columns = rows[chosen], columns[chosen]
    camera = Camera.at(scene.camera, pixels.shape[1], pixels.shape[0])
    expected = Shading(scene, camera, rows, columns).as_recorded()[0].clip(0, 1).mean(axis=1)
    return np.asarray((linear(pixels[rows, columns]).mean(axis=0) + _DARK) / (expected + _DARK))
