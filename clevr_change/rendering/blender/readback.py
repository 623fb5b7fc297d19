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
        output.use_exr_interleave = True  # all passes in one part
    output.file_format, output.exr_codec, output.color_depth = "OPEN_EXR_MULTILAYER", "NONE", "32"
    scene.render.filepath = str(path)


class RenderResult:
    """The passes of one render. Reading removes the file, so no later render can pass for it."""

    def __init__(self, path: Path) -> None:
        self._channels = _read_channels(path)
        path.unlink()

    def stacked(self, name: str, channels: str) -> NDArray[np.float32]:
        """(height, width, channels) of one pass."""
        return np.stack([self._channels[f"{name}.{channel}"] for channel in channels], axis=-1)

    def layers(self) -> NDArray[np.float32]:
        """(9, height, width): colour, then the denoiser's albedo and normal."""
        passes = {"Combined": "RGB", "Denoising Albedo": "RGB", "Denoising Normal": "XYZ"}
        planes = [self._channels[f"{name}.{c}"] for name, each in passes.items() for c in each]
        return np.stack(planes)

    def ids(self) -> NDArray[np.uint8]:
        ids = next(self._channels[name] for name in _INDEX_PASSES if name in self._channels)
        return np.rint(ids).astype(np.uint8)


def _read_channels(path: Path) -> dict[str, NDArray[np.float32]]:
    """The library reads the header alone: its reading of rows would be a fifth of a GPU's time.

    An uncompressed EXR ends with its rows: each has its number and length, then every channel in
    the order of their names.
    """
    import OpenImageIO

    file = OpenImageIO.ImageInput.open(str(path))
    if file is None:
        raise ClevrChangeError(f"Blender wrote no picture: {OpenImageIO.geterror()}")
    spec = file.spec()
    file.close()
    names, content = sorted(spec.channelnames), path.read_bytes()
    row = np.dtype([("y", "<i4"), ("bytes", "<i4"), ("planes", "<f4", (len(names), spec.width))])
    rows = np.frombuffer(content, row, offset=len(content) % row.itemsize)[-spec.height :]
    if not np.array_equal(rows["y"], np.arange(spec.height) + spec.y):
        raise ClevrChangeError("Blender's picture is incomplete")
    return {name.partition(".")[2]: rows["planes"][:, k] for k, name in enumerate(names)}


bpy.utils.expose_bundled_modules()  # OpenImageIO ships inside bpy
