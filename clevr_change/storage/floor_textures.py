"""Makes the texture of a scene's floor, from its pattern or from the user's image."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clevr_change.core.surroundings import FloorTexture
from clevr_change.core.world import World
from clevr_change.geometry import floor_images
from clevr_change.geometry.floor_patterns import floor_pattern
from clevr_change.storage.surroundings import checked_file


def floor_texels(floor: FloorTexture, world: World) -> NDArray[np.float32]:
    """Returns the (rows, columns, 3) linear colours of one repeat. Their mean is the floor's.

    Columns run along the floor's own x axis, and rows along its y axis.
    """
    return _texels(floor, world.files.get(floor.file))


@lru_cache(maxsize=1)  # a sample's pictures come one after another
def _texels(floor: FloorTexture, path: Path | None) -> NDArray[np.float32]:
    """Returns `floor_texels`, with `path` for the image of a floor that has one."""
    if floor.file:
        image = _image(floor.file, path)
        shift = divmod(floor.seed % (image.shape[0] * image.shape[1]), image.shape[1])
        texels = floor_images.linear(np.roll(image[::-1], shift, (0, 1))) + np.float32(1e-4)
    else:
        texels = floor_pattern(floor.name, floor.seed)
    gains = np.array(floor.color, dtype=np.float32) / texels.mean(axis=0).mean(axis=0)
    return np.asarray((texels * gains).clip(0, 1), dtype=np.float32)


@lru_cache(maxsize=8)
def _image(key: str, path: Path | None) -> NDArray[np.uint8]:
    """Returns the reduced pixels of a user's image, after checking that it is the right file."""
    return floor_images.read_image(checked_file({key: path} if path else {}, key))
