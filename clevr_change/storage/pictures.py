"""PNG files, each stamped with what it is a picture of."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin, UnidentifiedImageError

from clevr_change.config.qualities import RenderParams
from clevr_change.core.scene import Scene
from clevr_change.errors import ClevrChangeError
from clevr_change.storage.folder import FORMAT_VERSION
from clevr_change.storage.manifest import digest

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
        return cls(digest(scene.to_json()), digest(params.stamped()), f"{checksum:08x}")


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


def read_undecoded(path: Path) -> tuple[bytes, Stamp | None]:
    """The file's content, after checking its checksums."""
    with _decoding(path):
        content = path.read_bytes()
        image = Image.open(io.BytesIO(content), formats=["PNG"])
        _, *parts = str(image.info.get(_KEY, "")).split(" ")
        image.verify()
    return content, Stamp(*parts) if len(parts) == len(Stamp._fields) else None


def read_png(path: Path) -> tuple[Pixels, Stamp | None]:
    """(height, width) for a mask, (height, width, channels) for an image."""
    content, stamp = read_undecoded(path)
    with _decoding(path):
        return np.asarray(Image.open(io.BytesIO(content), formats=["PNG"])), stamp


def require_scene(path: Path, stamp: Stamp | None, scene: Scene) -> None:
    """Keeps a swapped picture from reaching a model under another's labels."""
    if stamp and stamp.scene != digest(scene.to_json()):
        raise ClevrChangeError(f"{path} is the picture of another scene than its record's.")


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        size = path.stat().st_size
        raise ClevrChangeError(f"{path} is not a PNG file ({size:,} bytes).") from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as cause:
        raise ClevrChangeError(f"{path} cannot be decoded: {cause}.") from None
