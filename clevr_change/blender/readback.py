"""Gets pixels out of Blender. With no window, a file is the only way to its render result."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from clevr_change.errors import ClevrChangeError

_INDEX_PASSES = ("IndexOB.X", "Object Index.X")  # before and since Blender 5.0


def write_results_to(scene: Any, path: Path) -> None:
    output = scene.render.image_settings
    if hasattr(output, "media_type"):  # since Blender 5.0
        output.media_type = "MULTI_LAYER_IMAGE"
    output.file_format, output.exr_codec, output.color_depth = "OPEN_EXR_MULTILAYER", "NONE", "32"
    scene.render.filepath = str(path)


class Result:
    """The passes of one render. Reading removes the file, so no later render can pass for it."""

    def __init__(self, path: Path) -> None:
        self._channels = _read_channels(path)
        path.unlink()

    def stacked(self, name: str, channels: str) -> NDArray[np.float32]:
        """(height, width, channels) of one pass."""
        return np.stack([self._channels[f"{name}.{channel}"] for channel in channels], axis=-1)

    def layers(self) -> NDArray[np.float32]:
        """(height, width, 9): colour, then the denoiser's albedo and normal."""
        passes = {"Combined": "RGB", "Denoising Albedo": "RGB", "Denoising Normal": "XYZ"}
        planes = [self._channels[f"{name}.{c}"] for name, each in passes.items() for c in each]
        return np.stack(planes, axis=-1)

    def ids(self) -> NDArray[np.uint8]:
        ids = next(self._channels[name] for name in _INDEX_PASSES if name in self._channels)
        return np.rint(ids).astype(np.uint8)


def _read_channels(path: Path) -> dict[str, NDArray[np.float32]]:
    import OpenImageIO

    file = OpenImageIO.ImageInput.open(str(path))
    if file is None:
        raise ClevrChangeError(f"Blender wrote no picture: {OpenImageIO.geterror()}")
    channels: dict[str, NDArray[np.float32]] = {}
    part = 0
    try:
        while file.seek_subimage(part, 0):
            names = file.spec().channelnames
            pixels = file.read_image(part, 0, 0, len(names), "float")
            if pixels is None:
                raise ClevrChangeError(f"Blender's picture is incomplete: {file.geterror()}")
            channels |= {name.partition(".")[2]: pixels[..., k] for k, name in enumerate(names)}
            part += 1
    finally:
        file.close()
    return channels


bpy.utils.expose_bundled_modules()  # OpenImageIO ships inside bpy
