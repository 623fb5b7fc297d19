"""Small pictures to embed in a page."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from clevr_change.config.settings import Settings
from clevr_change.core.record import Box
from clevr_change.core.scene import Scene
from clevr_change.geometry.visibility import find_visibility
from clevr_change.storage.pictures import Pixels, to_srgb

_MAX_SIDE = 480


@dataclass(frozen=True)
class Picture:
    """A thumbnail of one view for an HTML page, with its mask and boxes. Images are data URIs."""

    view: str
    size: tuple[int, int]
    """The width and height of the original picture, which `boxes` refer to."""
    image: str
    mask: str | None
    boxes: list[Box]


def data_uri(content: bytes, subtype: str) -> str:
    """Returns an image file's content as a data URI. `subtype` is `png`, `jpeg` or `svg+xml`."""
    return f"data:image/{subtype};base64,{base64.b64encode(content).decode()}"


def sketch(scene: Scene, settings: Settings) -> tuple[Pixels, Pixels | None]:
    """Draws a scene in flat colours without Blender, with metal striped.

    A model that keeps its own materials has their mean colour, and an outline in case that is gray.
    Returns the RGB pixels, (height, width, 3), and the object ids, (height, width).
    """
    ids = find_visibility(scene.objects, scene.camera, settings.judging_size).ids
    colors = np.full((2, 256, 3), 0.2, dtype=np.float32)
    for item in scene.objects:
        colors[:, item.id] = item.rgb
        colors[1, item.id] *= 0.45 if item.mirrors else 1
    rows, columns = np.indices(ids.shape)
    pixels = to_srgb(colors)[(rows + columns) // 5 % 2, ids]
    edges = np.any([ids != np.roll(ids, step, axis) for step in (-1, 1) for axis in (0, 1)], axis=0)
    pixels[edges & np.isin(ids, [item.id for item in scene.objects if not item.solid.painted])] = 0
    return pixels, ids


def photo(pixels: Pixels) -> str:
    """Returns an image's pixels as a JPEG thumbnail in a data URI."""
    image = Image.fromarray(pixels).convert("RGB")
    image.thumbnail((_MAX_SIDE, _MAX_SIDE))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=88, subsampling=0)
    return data_uri(buffer.getvalue(), "jpeg")


def mask_overlay(ids: Pixels | None) -> str | None:
    """Returns a mask of object ids as a PNG data URI, with a hue for each id and a clear floor.

    Returns None if there is no mask, or it is not an 8-bit one.
    """
    if ids is None or ids.ndim != 2 or ids.dtype != np.uint8:
        return None
    hues = np.full((1, 256, 3), 255, dtype=np.uint8)
    hues[..., 0] = np.arange(256) * 97 % 256
    image = Image.fromarray(ids)
    image.putpalette(Image.frombytes("HSV", (256, 1), hues.tobytes()).convert("RGB").tobytes())
    image.thumbnail((_MAX_SIDE, _MAX_SIDE), Image.Resampling.NEAREST)
    buffer = io.BytesIO()
    image.save(buffer, "PNG", transparency=0)
    return data_uri(buffer.getvalue(), "png")
