"""Checks a model's textures from their headers, and puts them into the form that is stored."""

import io
import warnings
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from clevr_change.core.scene import Json
from clevr_change.errors import UsageError

MAX_PIXELS = 8192 * 8192
MAX_TEXTURES = 200
STORED_SIDE = 1024
"""A longer side is reduced to this. No object is as large in a picture, and memory stays low."""

# Pillow's other formats include some, such as EPS, that it opens by running a program.
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TGA", "TIFF", "GIF", "DDS")


@dataclass
class Texture:
    """An image of a material, as the content of its file or files."""

    image: bytes
    """Empty for a white one."""
    sampler: Json = field(default_factory=dict)
    """glTF's settings for filtering and wrapping."""
    bands: dict[str, bytes] = field(default_factory=dict)
    """Further images that each take the place of one of the bands R, G, B and A."""

    def images(self) -> list[bytes]:
        """Returns the content of each of its files."""
        return [image for image in (self.image, *self.bands.values()) if image]

    def stored(self) -> tuple[bytes, Image.Image]:
        """Returns the content of a PNG or JPEG file of the texture, and its RGBA pixels."""
        base = decoded(self.image) if self.image else Image.new("RGBA", (1, 1), "white")
        if self.image and not self.bands:
            original = _opened(self.image)
            as_it_is = original.format in ("PNG", "JPEG") and original.mode in ("RGB", "RGBA")
            if as_it_is and original.size == base.size and "transparency" not in original.info:
                return self.image, base
        others = {band: decoded(image) for band, image in self.bands.items()}
        size = max(each.size for each in (base, *others.values()))
        planes = dict(zip("RGBA", base.split(), strict=True))
        for band, other in others.items():
            has_alpha = band == "A" and other.getchannel("A").getextrema() != (255, 255)
            planes[band] = other.getchannel("A") if has_alpha else other.convert("L")
        merged = Image.merge("RGBA", [plane.resize(size) for plane in planes.values()])
        opaque, content = merged.getchannel("A").getextrema() == (255, 255), io.BytesIO()
        (merged.convert("RGB") if opaque else merged).save(content, "PNG", compress_level=3)
        return content.getvalue(), merged


def require_image(content: bytes, name: str) -> None:
    """Raises `UsageError` unless the header is that of an image within the limit."""
    too_large = UsageError(f"has the texture {name}, of more than {MAX_PIXELS:,} pixels")
    try:
        width, height = _opened(content).size
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise UsageError(
            f"has the texture {name}, which is none of {', '.join(_FORMATS)}"
        ) from None
    if width * height > MAX_PIXELS:
        raise too_large


def decoded(content: bytes) -> Image.Image:
    """Returns an image's RGBA pixels, with no side longer than `STORED_SIDE`."""
    try:
        image = _opened(content)
        size = min(image.width, STORED_SIDE), min(image.height, STORED_SIDE)
        image.draft(None, size)
        if image.mode.startswith("I"):  # Pillow would clip 16 bits, and not scale them
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        planes = image.convert("RGBA").split()
    except (OSError, ValueError, SyntaxError) as cause:
        raise UsageError(f"has a texture that cannot be decoded ({cause})") from None
    # Band by band, since an opaque material shows the colours of transparent pixels too.
    return Image.merge("RGBA", [plane.resize(size, Image.Resampling.BOX) for plane in planes])


def _opened(content: bytes) -> Image.Image:
    """Returns an image of which only the header has been read."""
    with warnings.catch_warnings(action="ignore"):  # of a size that is refused anyway
        return Image.open(io.BytesIO(content), formats=_FORMATS)
