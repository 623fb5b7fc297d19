"""Reads a picture file from any source, as an image viewer would show it."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from clevr_change.errors import ClevrChangeError

_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF")


def read_photo(path: Path) -> Image.Image:
    """Reads a picture in any common format, upright, in 8-bit RGB and without its metadata."""
    try:
        with Image.open(path, formats=_FORMATS) as stored:
            picture = ImageOps.exif_transpose(stored)
        if picture.mode.startswith("I;16"):  # `convert` would clip it to white
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        return Image.fromarray(np.asarray(picture.convert("RGBA"))[..., :3])
    except UnidentifiedImageError:
        raise ClevrChangeError(f"{path} is not a picture in {', '.join(_FORMATS)}.") from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as cause:
        reason = getattr(cause, "strerror", None) or cause
        raise ClevrChangeError(f"{path} cannot be read: {reason}.") from None
