"""Checks that an image or a mask is the picture of its own record.

The stamp catches what happened to a file after it was written. The content checks catch a renderer
that drew the wrong thing, and stamped it in good faith.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from clevr_change.config.settings import Settings
from clevr_change.core import studio
from clevr_change.core.scene import Scene, vector
from clevr_change.core.world import World
from clevr_change.errors import ClevrChangeError, StorageError
from clevr_change.geometry.camera import Camera, Floats
from clevr_change.geometry.visibility import Visibility, find_visibility
from clevr_change.storage.floor_textures import floor_texels
from clevr_change.storage.pictures import Pixels, Stamp, read_png, to_srgb
from clevr_change.verify.changed_objects import MATERIAL, PRESENCE, Doubt, find_doubts
from clevr_change.verify.floor_pixels import floor_mismatch
from clevr_change.verify.model_masks import near_outlines

# Blender's rays miss the pixels' centres by about 0.001 px, so a few fall across an outline.
_STRAY_MASK_PIXELS, _STRAY_MASK_SHARE = 3, 0.02
_NUDGE_PX = 0.03
_COLOR_PIXELS = 30
_OWN_COLOR_SHARE = 0.1
_SAME_HUE = 0.97  # a cosine
_MAP_LEEWAY = 1.25
_DARKEST = 0.02  # what even a black object reflects


def read_checked_png(path: Path, size: tuple[int, int] | None) -> tuple[Pixels, Stamp | None]:
    """Returns a PNG file's pixels and its stamp, which is None if it has none.

    It raises ClevrChangeError if the file is broken, blank, or not of that (width, height).
    """
    pixels, stamp = read_png(path)
    height, width = pixels.shape[:2]
    if size and (width, height) != size:
        raise ClevrChangeError(f"is {width}x{height}, not {size[0]}x{size[1]}")
    if pixels.ndim == 3 and (pixels[0] == pixels[0, 0]).all() and (pixels == pixels[0]).all():
        raise ClevrChangeError("is blank")
    return pixels, stamp


def check_image(
    path: Path, scene: Scene, visibility: Visibility, settings: Settings, *, other: Scene
) -> None:
    """Raises ClevrChangeError unless the image's stamp and content both fit the scene.

    `other` is the scene on the other side of the sample's change.
    """
    pixels, stamp = read_checked_png(path, (settings.width, settings.height))
    if pixels.shape[2:] != (3,):
        raise ClevrChangeError("is not an RGB image")
    _check_stamp(stamp, scene, settings, pixels)
    try:
        if scene.floor_texture:
            floor_texels(scene.floor_texture, scene.world)
    except StorageError:
        return  # the floor's own image is damaged, which is reported once, and is not the picture
    if cause := floor_mismatch(pixels, scene, visibility):
        raise ClevrChangeError(cause)
    shares = own_color_shares(pixels, scene, visibility)
    wrong = [object_id for object_id, share in shares.items() if share < _OWN_COLOR_SHARE]
    # One object can honestly look off: a sliver of metal that mirrors its neighbour.
    if len(wrong) >= max(2, len(shares) / 2):
        raise ClevrChangeError(f"does not show objects {wrong} in their colours")
    for doubt in find_doubts(pixels, scene, visibility, other.objects):
        if is_decisive(doubt, scene):
            raise ClevrChangeError(doubt.cause)


def is_decisive(doubt: Doubt, scene: Scene) -> bool:
    """Tells whether a doubt fails the picture, given how well the scene's light can be predicted.

    An environment map is known only roughly here. That leaves an object's presence plain to see,
    its hue a little less so, and the highlights that tell its material not at all.
    """
    if not scene.environment or doubt.question == PRESENCE:
        return doubt.decisive
    return doubt.question != MATERIAL and doubt.ratio > _MAP_LEEWAY * doubt.question.limit


def check_mask(path: Path, scene: Scene, visibility: Visibility, settings: Settings) -> None:
    """Raises ClevrChangeError unless the mask's stamp and object ids both fit the scene."""
    ids, stamp = read_checked_png(path, (settings.width, settings.height))
    if ids.ndim != 2 or ids.dtype != np.uint8:
        raise ClevrChangeError("is not an 8-bit mask")
    differing = (ids != visibility.ids) & ~near_outlines(ids, visibility.ids, scene)
    if np.count_nonzero(differing) > _STRAY_MASK_PIXELS:
        # A straight edge that runs through a row of pixel centres can flip the whole row.
        for nudged in _nudged_ids(scene, ids.shape[1], ids.shape[0]):
            differing &= ids != nudged
    errors = np.bincount(np.concatenate([ids[differing], visibility.ids[differing]]), minlength=1)
    for object_id in (np.flatnonzero(errors[1:]) + 1).tolist():
        if object_id not in visibility.silhouettes:
            raise ClevrChangeError(f"shows an object {object_id}, which the record does not have")
        allowed = _STRAY_MASK_PIXELS + _STRAY_MASK_SHARE * visibility.visible_pixels(object_id)
        if (count := errors[object_id]) > allowed:
            cause = f"differs from the geometry in {count} pixels of object {object_id}"
            raise ClevrChangeError(cause)
    _check_stamp(stamp, scene, settings, ids)


def _nudged_ids(scene: Scene, width: int, height: int) -> Iterator[Pixels]:
    """Yields the scene's id mask four times, with the objects shifted by a sliver of a pixel."""
    camera = Camera.at(scene.camera, width, height)
    step = _NUDGE_PX * camera.t[2] / camera.K[0, 0]
    for across, down in itertools.product((-step, step), repeat=2):
        shift = across * camera.R[0] + down * camera.R[1]
        objects = [replace(item, position=vector(item.position + shift)) for item in scene.objects]
        yield find_visibility(objects, scene.camera, (width, height)).ids


def _check_stamp(found: Stamp | None, scene: Scene, settings: Settings, pixels: Pixels) -> None:
    """Raises ClevrChangeError unless the stamp is of this scene, render quality and pixels."""
    if found is None:
        raise ClevrChangeError("has lost its stamp: another program has saved it")
    if not found.shows(scene):
        raise ClevrChangeError("is the picture of another scene than its record's")
    expected = Stamp.of(scene, settings.render, pixels)
    if found.render != expected.render:
        raise ClevrChangeError("was rendered with other parameters than the folder's")
    if found.pixels != expected.pixels:
        raise ClevrChangeError("has been edited since it was rendered")


def own_color_shares(pixels: Pixels, scene: Scene, visibility: Visibility) -> dict[int, float]:
    """Returns, by object id, the share of its pixels whose nearest palette hue is its own.

    Objects that show too few pixels are left out.
    """
    names, palette = list(scene.world.colors), _hue_vectors(scene.world)
    shares = {}
    for item in scene.objects:
        window = visibility.silhouettes[item.id].window
        shown = pixels[window][visibility.ids[window] == item.id]
        if item.solid.painted and len(shown) >= _COLOR_PIXELS:
            nearest = (shown[:: len(shown) // 200 + 1] @ palette.T).argmax(axis=1)
            own = names.index(item.color)
            # White and gray have one hue, and under a tinted light so do other neighbours.
            varied = scene.light_factors or not scene.in_studio or names != list(studio.COLORS)
            alike = palette @ palette[own] > (_SAME_HUE if varied else 1 - 1e-9)
            shares[item.id] = float(np.mean(alike[nearest]))
    return shares


@cache
def _hue_vectors(world: World) -> Floats:
    """Returns the world's colours in sRGB as (k, 3) unit vectors, which leaves brightness out."""
    linear = np.array(list(world.colors.values()), dtype=np.float32)
    colors = to_srgb(linear.clip(_DARKEST)).astype(float)
    return np.asarray(colors / np.linalg.norm(colors, axis=1, keepdims=True))
