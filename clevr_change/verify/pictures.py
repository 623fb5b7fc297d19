"""Whether an image or a mask is the picture of its own record.

The stamp catches what happened to a file after it was written. The content checks catch a renderer
that drew the wrong thing, and stamped it in good faith.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from clevr_change.config.settings import Settings
from clevr_change.core import studio
from clevr_change.core.scene import Scene, SceneObject, vector
from clevr_change.core.world import World
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.camera import Camera, Floats
from clevr_change.geometry.visibility import Visibility, find_visibility
from clevr_change.storage.pictures import Pixels, Stamp, read_png, to_srgb
from clevr_change.verify.changed_objects import doubts

# Blender's rays miss the pixels' centres by about 0.001 px, so a few fall across an outline.
_STRAY_MASK_PIXELS, _STRAY_MASK_SHARE = 3, 0.02
_NUDGE_PX = 0.03
_COLOR_PIXELS = 30
_OWN_COLOR_SHARE = 0.1
_SAME_HUE = 0.97  # a cosine
_DARKEST = 0.02  # what even a black object reflects


def decoded(path: Path, size: tuple[int, int] | None = None) -> tuple[Pixels, Stamp | None]:
    """Raises if the file is broken, of another size or blank."""
    pixels, stamp = read_png(path)
    height, width = pixels.shape[:2]
    if size and (width, height) != size:
        raise ClevrChangeError(f"is {width}x{height}, not {size[0]}x{size[1]}")
    if pixels.ndim == 3 and (pixels[0] == pixels[0, 0]).all() and (pixels == pixels[0]).all():
        raise ClevrChangeError("is blank")
    return pixels, stamp


def check_image(
    path: Path,
    scene: Scene,
    visibility: Visibility,
    settings: Settings,
    *,
    other: Sequence[SceneObject],
) -> None:
    """`other` are the objects on the other side of the sample's change."""
    pixels, stamp = decoded(path, (settings.width, settings.height))
    if pixels.shape[2:] != (3,):
        raise ClevrChangeError("is not an RGB image")
    _check_stamp(stamp, Stamp.of(scene, settings.render, pixels))
    shares = own_color_shares(pixels, scene, visibility)
    wrong = [object_id for object_id, share in shares.items() if share < _OWN_COLOR_SHARE]
    # One object can honestly look off: a sliver of metal that mirrors its neighbour.
    if len(wrong) >= max(2, len(shares) / 2):
        raise ClevrChangeError(f"does not show objects {wrong} in their colours")
    for doubt in doubts(pixels, scene, visibility, other):
        if doubt.decisive:
            raise ClevrChangeError(doubt.cause)


def check_mask(path: Path, scene: Scene, visibility: Visibility, settings: Settings) -> None:
    ids, stamp = decoded(path, (settings.width, settings.height))
    if ids.ndim != 2 or ids.dtype != np.uint8:
        raise ClevrChangeError("is not an 8-bit mask")
    differing = ids != visibility.ids
    if np.count_nonzero(differing) > _STRAY_MASK_PIXELS:
        # A straight edge that runs through a row of pixel centres can flip the whole row.
        for nudged in _nudged(scene, ids.shape[1], ids.shape[0]):
            differing &= ids != nudged
    errors = np.bincount(np.concatenate([ids[differing], visibility.ids[differing]]), minlength=1)
    for object_id in np.flatnonzero(errors[1:]).tolist():
        object_id += 1
        if object_id not in visibility.silhouettes:
            raise ClevrChangeError(f"shows an object {object_id}, which the record does not have")
        allowed = _STRAY_MASK_PIXELS + _STRAY_MASK_SHARE * visibility.visible_pixels(object_id)
        if errors[object_id] > allowed:
            raise ClevrChangeError(
                f"differs from the geometry in {errors[object_id]} pixels of object {object_id}"
            )
    _check_stamp(stamp, Stamp.of(scene, settings.render, ids))


def _nudged(scene: Scene, width: int, height: int) -> Iterator[Pixels]:
    """The ids with every object shifted by a sliver of a pixel, each way."""
    camera = Camera.at(scene.camera, width, height)
    step = _NUDGE_PX * camera.t[2] / camera.K[0, 0]
    for across, down in itertools.product((-step, step), repeat=2):
        shift = across * camera.R[0] + down * camera.R[1]
        objects = [replace(item, position=vector(item.position + shift)) for item in scene.objects]
        yield find_visibility(objects, scene.camera, (width, height)).ids


def _check_stamp(found: Stamp | None, expected: Stamp) -> None:
    if found is None:
        raise ClevrChangeError("has lost its stamp: another program has saved it")
    if found.scene != expected.scene:
        raise ClevrChangeError("is the picture of another scene than its record's")
    if found.render != expected.render:
        raise ClevrChangeError("was rendered with other parameters than the folder's")
    if found.pixels != expected.pixels:
        raise ClevrChangeError("has been edited since it was rendered")


def own_color_shares(pixels: Pixels, scene: Scene, visibility: Visibility) -> dict[int, float]:
    """For each object that shows enough pixels, the share whose nearest hue is the object's own."""
    names, palette = list(scene.world.colors), _palette(scene.world)
    shares = {}
    for item in scene.objects:
        window = visibility.silhouettes[item.id].window
        shown = pixels[window][visibility.ids[window] == item.id]
        if len(shown) >= _COLOR_PIXELS:
            nearest = (shown[:: len(shown) // 200 + 1] @ palette.T).argmax(axis=1)
            own = names.index(item.color)
            # White and gray have one hue, and under a tinted light so do other neighbours.
            varied = scene.light_factors or names != list(studio.COLORS)
            alike = palette @ palette[own] > (_SAME_HUE if varied else 1 - 1e-9)
            shares[item.id] = float(np.mean(alike[nearest]))
    return shares


@cache
def _palette(world: World) -> Floats:
    """(colours, 3) unit vectors, so that the nearest one does not depend on brightness."""
    linear = np.array(list(world.colors.values()), dtype=np.float32)
    colors = to_srgb(linear.clip(_DARKEST)).astype(float)
    return np.asarray(colors / np.linalg.norm(colors, axis=1, keepdims=True))
