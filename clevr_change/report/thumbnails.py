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
    view: str
    size: tuple[int, int]
    """Of the original, which is what `boxes` refer to."""
    image: str
    mask: str | None
    boxes: list[Box]


def data_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def sketch(scene: Scene, settings: Settings) -> tuple[Pixels, Pixels | None]:
    """A planned view in flat colours. Metal is striped."""
    ids = find_visibility(scene.objects, scene.camera, settings.judging_size).ids
    colors = np.full((2, 256, 3), 0.2, dtype=np.float32)
    for item in scene.objects:
        colors[:, item.id] = scene.world.colors[item.color]
        colors[1, item.id] *= 0.45 if item.mirrors else 1
    rows, columns = np.indices(ids.shape)
    return to_srgb(colors)[(rows + columns) // 5 % 2, ids], ids


def photo(pixels: Pixels) -> str:
    image = Image.fromarray(pixels).convert("RGB")
    image.thumbnail((_MAX_SIDE, _MAX_SIDE))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=88, subsampling=0)
    return data_uri(buffer.getvalue(), "jpeg")


def overlay(ids: Pixels | None) -> str | None:
    """The mask with a hue for each id, the same in all three views, and a clear floor."""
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
