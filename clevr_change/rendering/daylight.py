"""Evens an environment map out, so that any map shows objects in their own colours.

Maps differ a thousandfold in brightness, and many have a strong cast or a low sun that burns one
side of an object out. What is kept of a map is where its light comes from, how hard that light is,
and what metal reflects. Only the sky counts, since the floor hides the rest.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter

from clevr_change.core.surroundings import EXPOSURE
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.camera import Floats

WIDTH, HEIGHT = 256, 128
"""The size of an evened map. It is only seen in small, blurred reflections."""

_SKY_ROWS = HEIGHT // 2
_BLUR_PX = 1.2  # a sun becomes a few degrees wide
_BRIGHTEST_SIDE = 1.2  # the most that any surface gets from the sky, as a share of the floor's
_MOST_CAST, _MOST_SATURATION = 0.08, 0.4
# A soft lamp above the map's main light gives every object a shadow, and an even sky fills it.
_LAMP_SHARE, _EVEN_SHARE = 0.35, 0.08
_LAMP_ELEVATION, _LAMP_RADIUS = math.radians(48), math.radians(8)
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


def evened(panorama: NDArray[np.float32]) -> NDArray[np.float32]:
    """Returns the (HEIGHT, WIDTH, 3) evened light of an equirectangular (height, width, 3) map.

    It gives a white floor the colour `EXPOSURE`, and its main light comes from the x axis. The top
    row is first. Raises `ClevrChangeError`, worded to follow a name, if the sky is black.
    """
    sky = _reduced(panorama)[:_SKY_ROWS]
    if not (sky @ _LUMINANCE).any():
        raise ClevrChangeError("has no light above the horizon")
    sky = gaussian_filter(sky, (_BLUR_PX, _BLUR_PX, 0), mode=("nearest", "wrap", "nearest"))
    sky = _neutral(_without_glare(sky))
    x, y, _ = np.einsum("rcd,rc->d", _directions() * _solid_angles()[..., None], sky @ _LUMINANCE)
    sky = np.roll(sky, round(math.atan2(y, x) / math.tau * WIDTH), axis=1)
    towards_lamp = _directions() @ [math.cos(_LAMP_ELEVATION), 0, math.sin(_LAMP_ELEVATION)]
    lamp = _at_unit_exposure(np.exp((towards_lamp[..., None] - 1) * 2 / _LAMP_RADIUS**2))
    sky = (1 - _LAMP_SHARE - _EVEN_SHARE) * sky + _LAMP_SHARE * lamp + _EVEN_SHARE
    ground = np.zeros((HEIGHT - _SKY_ROWS - 1, WIDTH, 3))
    return np.asarray(EXPOSURE * np.concatenate([sky, sky[-1:], ground]), dtype=np.float32)


def irradiance(sky: Floats) -> Floats:
    """Returns the (k, channels) light that a sky gives to white surfaces, the floor first.

    The others stand upright or lean at 45 degrees, and face twelve ways.
    """
    return np.asarray(_surface_weights() @ sky[:_SKY_ROWS].reshape(-1, sky.shape[-1]))


def _reduced(panorama: NDArray[np.float32]) -> Floats:
    """Returns the map at (HEIGHT, WIDTH, 3), with no negative or undefined value."""
    planes = (np.nan_to_num(plane, posinf=0).clip(0, 1e9) for plane in panorama.transpose(2, 0, 1))
    small = [Image.fromarray(p).resize((WIDTH, HEIGHT), Image.Resampling.BOX) for p in planes]
    return np.stack([np.asarray(image, dtype=float) for image in small], axis=-1)


def _without_glare(sky: Floats) -> Floats:
    """Returns the sky with its brightest parts dimmed until no side of an object is burnt out."""
    brightness = (sky @ _LUMINANCE)[..., None]
    sky = sky + brightness.max() * 1e-7  # even a map that is one lamp in the dark can be dimmed
    brightness = (sky @ _LUMINANCE)[..., None]
    cap = brightness.max()
    while (light := irradiance(brightness.clip(0, cap))).max() > _BRIGHTEST_SIDE * light[0, 0]:
        cap *= 0.8
    return np.asarray(sky * np.minimum(1, cap / brightness))


def _neutral(sky: Floats) -> Floats:
    """Returns the sky at unit exposure: white on the floor, and nearly so on any other surface."""
    sky = _at_unit_exposure(sky)
    gray = (sky @ _LUMINANCE)[..., None]
    cast = np.abs(irradiance(sky) / irradiance(gray) - 1).max()
    return np.asarray(gray + (sky - gray) * min(_MOST_SATURATION, _MOST_CAST / (cast + 1e-9)))


def _at_unit_exposure(sky: Floats) -> Floats:
    """Returns the sky with each channel scaled so that a white floor has the value 1."""
    return np.asarray(sky / irradiance(sky)[0])


def _unit_vectors(elevations: Floats, azimuths: Floats) -> Floats:
    """Returns the (elevations, azimuths, 3) directions at those angles."""
    up, around = np.meshgrid(elevations, azimuths, indexing="ij")
    return np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], axis=-1)


@cache
def _directions() -> Floats:
    """Returns the (rows, WIDTH, 3) direction of each pixel of the sky, as Cycles maps them."""
    elevations = (0.5 - (np.arange(_SKY_ROWS) + 0.5) / HEIGHT) * math.pi
    return _unit_vectors(elevations, (0.5 - (np.arange(WIDTH) + 0.5) / WIDTH) * math.tau)


def _solid_angles() -> Floats:
    """Returns the (rows, WIDTH) solid angle of each pixel of the sky."""
    across = np.hypot(_directions()[..., 0], _directions()[..., 1])
    return np.asarray(across * math.pi / HEIGHT * math.tau / WIDTH)


@cache
def _surface_weights() -> Floats:
    """Returns the (k, pixels) share of each pixel's light for each surface of `irradiance`."""
    sides = _unit_vectors(np.radians([0, 45]), np.radians(np.arange(0, 360, 30))).reshape(-1, 3)
    cosines = (np.concatenate([[[0, 0, 1]], sides]) @ _directions().reshape(-1, 3).T).clip(0)
    return np.asarray(cosines * _solid_angles().ravel() / math.pi)
