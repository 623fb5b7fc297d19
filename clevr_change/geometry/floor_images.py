"""Reads the user's floor images, and tells them from the other files of a texture set."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from clevr_change.core.colors import color_difference
from clevr_change.errors import UsageError

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".tga")
MAX_SIDE = 8192
"""The limit on an image's width and height, in pixels."""

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "TGA")
_RENDERED_SIDE = 1024
_PATCHES, _FAR_PATCH, _PATCHY_SHARE = 16, 15, 0.2  # across an image; Delta E; of all patches
_MODEL_SUFFIXES = (".gltf", ".glb", ".obj", ".fbx")
_COLOR_WORDS = {"color", "colour", "col", "basecolor", "albedo", "alb", "diffuse", "diff", "dif"}
_PREVIEW_WORDS = {"preview", "previews", "thumb", "thumbs", "thumbnail", "thumbnails"}
_OTHER_WORDS = {
    *("normal", "normals", "normalgl", "normaldx", "nor", "norm", "nrm", "gl", "dx", "bump"),
    *("roughness", "rough", "gloss", "glossiness", "specular", "spec", "refl", "reflection"),
    *("metalness", "metallic", "metal", "displacement", "disp", "height", "cavity", "mask"),
    *("ao", "occlusion", "ambientocclusion", "occ", "arm", "orm", "opacity", "alpha"),
    *("emission", "emissive", "sphere", "cube", "render"),
}
_SIZE_WORDS = {"k", "x", "px", "jpg", "png", "var", "hires", "directx", "opengl", "ogl", "map"}


def color_images(files: Sequence[Path]) -> list[Path]:
    """Returns those of a folder's files that are floors, judging by their names.

    The last word that names a part of a texture set decides, so `rough_wood_diff_1k` is a floor and
    `rough_wood_rough_1k` is not. An image with no such word is a floor, unless a colour image
    beside it begins with its name, as with the preview `Tiles036.png`. An image in or below a
    model's folder is never a floor.
    """
    models = {file.parent for file in files if file.suffix.lower() in _MODEL_SUFFIXES}
    models |= {each.parent for each in models if each.name.lower() == "source"}  # beside `textures`
    paths = [f for f in files if f.suffix.lower() in SUFFIXES and models.isdisjoint(f.parents)]
    roles = {path: _role(path) for path in paths}
    colors = [path for path in paths if roles[path] == "color"]

    def is_extra(path: Path) -> bool:
        """Tells whether the image is named after a set with a colour image."""
        start = re.escape(path.stem.lower()) + "[^a-z0-9]"
        near = (each for each in colors if path.parent in each.parents[:2])
        return any(re.match(start, each.stem.lower()) for each in near)

    return [p for p in paths if roles[p] == "color" or not (roles[p] or is_extra(p))]


def _role(path: Path) -> str:
    """Returns `color` or `other` for the part of a texture set that a name states, or nothing."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", path.stem).lower()
    words = [word for word in re.findall("[a-z]+", spaced) if word not in _SIZE_WORDS]
    if _PREVIEW_WORDS & {*words, path.parent.name.lower()} or _OTHER_WORDS & set(words[-1:]):
        return "other"
    return "color" if _COLOR_WORDS & set(words) else ""


def read_image(path: Path, side: int = _RENDERED_SIDE) -> NDArray[np.uint8]:
    """Returns an image's (height, width, 3) sRGB pixels, reduced to at most `side` each way.

    The message of a `UsageError` is worded to follow the file's name.
    """
    too_large = UsageError(f"has a side longer than the limit of {MAX_SIDE:,} pixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as file:
            if max(file.size) > MAX_SIDE:
                raise too_large
            file.draft("RGB", (side, side))
            deep = file.mode.startswith("I")  # Pillow would cut 16-bit gray off at 255
            image = Image.fromarray((np.asarray(file) >> 8).astype(np.uint8)) if deep else file
            image = image.convert("RGB")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError) as cause:
        if isinstance(cause, OSError) and cause.errno:
            raise
        raise UsageError("is damaged, or is not an image") from None
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    return np.asarray(image)


def linear(pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Returns the linear values of sRGB pixels."""
    levels = np.arange(256, dtype=np.float32) / 255
    table = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    return np.asarray(table[pixels], dtype=np.float32)


def is_patchy(pixels: NDArray[np.uint8]) -> bool:
    """Tells whether much of an image is in patches that are far from its mean colour."""
    small = Image.fromarray(pixels).resize((_PATCHES, _PATCHES), Image.Resampling.BOX)
    mean, patches = mean_color(pixels), linear(np.asarray(small)).reshape(-1, 3).tolist()
    far = sum(color_difference(patch, mean) > _FAR_PATCH for patch in patches)
    return far > _PATCHY_SHARE * len(patches)


def mean_color(pixels: NDArray[np.uint8]) -> list[float]:
    """Returns the mean linear colour of (height, width, 3) sRGB pixels."""
    means = linear(pixels).reshape(-1, 3).mean(axis=0, dtype=np.float64)
    return [max(round(float(mean), 3), 0.001) for mean in means]
