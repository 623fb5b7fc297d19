"""PNG files, each stamped with what it is a picture of."""

import io
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin, UnidentifiedImageError

from clevr_change.dataset.folder import FORMAT_VERSION
from clevr_change.dataset.manifest import digest
from clevr_change.errors import ClevrChangeError
from clevr_change.scene import Scene
from clevr_change.settings import RenderParams

Pixels = NDArray[np.uint8]

_KEY = "clevr-change"


class Stamp(NamedTuple):
    """Hashes only, so that no label can be read from a file's metadata."""

    scene: str
    render: str
    pixels: str

    @classmethod
    def of(cls, scene: Scene, params: RenderParams, pixels: Pixels) -> "Stamp":
        checksum = zlib.crc32(np.ascontiguousarray(pixels).data)
        return cls(digest(scene.to_json()), digest(vars(params)), f"{checksum:08x}")


@cache
def _srgb_table() -> Pixels:
    linear = np.linspace(0, 1, 1 << 16)
    encoded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * encoded), dtype=np.uint8)


def to_srgb(linear: NDArray[np.float32]) -> Pixels:
    """Blender's `Standard` view transform. A table is quicker than a power for each pixel."""
    return np.asarray(_srgb_table().take((linear.clip(0, 1) * 65535 + 0.5).astype(np.uint16)))


def encode_png(pixels: Pixels, stamp: Stamp) -> bytes:
    info = PngImagePlugin.PngInfo()
    info.add_text(_KEY, " ".join((str(FORMAT_VERSION), *stamp)))
    buffer = io.BytesIO()
    # On smooth pictures, run-length matching is both smaller and quicker than zlib's default.
    Image.fromarray(pixels).save(buffer, "PNG", pnginfo=info, compress_type=zlib.Z_RLE)
    return buffer.getvalue()


def read_png(path: Path) -> tuple[Pixels, Stamp | None]:
    """(height, width) for a mask, (height, width, channels) for an image."""
    try:
        content = path.read_bytes()
        Image.open(io.BytesIO(content), formats=["PNG"]).verify()  # decoding skips the checksums
        image = Image.open(io.BytesIO(content), formats=["PNG"])
        pixels = np.asarray(image)
    except UnidentifiedImageError:
        raise ClevrChangeError(f"{path} is not a PNG file ({len(content):,} bytes).") from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as cause:
        raise ClevrChangeError(f"{path} cannot be decoded: {cause}.") from None
    _, *parts = str(image.info.get(_KEY, "")).split(" ")
    return pixels, Stamp(*parts) if len(parts) == len(Stamp._fields) else None
