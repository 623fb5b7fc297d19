"""Checks that a picture shows its own side of the change.

Each changed object's pixels are predicted from the record, and from rival accounts of them: another
colour, another kind of material, no object, or the scene on the other side of the change. A picture
fails only if a rival fits it much better than the record does. Noise, blur and the errors of the
prediction spoil both fits alike, so they lead to no verdict rather than to a false one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clevr_change.core.scene import Scene, SceneObject
from clevr_change.geometry.camera import Camera
from clevr_change.geometry.visibility import Visibility, find_visibility
from clevr_change.storage.pictures import Pixels
from clevr_change.verify.lighting import lamps_stand_clear
from clevr_change.verify.patch import Patch, far_apart
from clevr_change.verify.shading import Shading, is_metal


@dataclass(frozen=True)
class PixelQuestion:
    """A property of an object that is judged from its pixels, with the thresholds for that."""

    name: str
    least_pixels: int
    """Below this many pixels inside the outline, the question is not asked."""
    limit: float
    """The ratio of the record's misfit to a rival's above which the picture fails."""


COLOR = PixelQuestion("color", least_pixels=12, limit=1.6)
MATERIAL = PixelQuestion("material", least_pixels=60, limit=1.7)
PRESENCE = PixelQuestion("presence", least_pixels=12, limit=2.5)

_NOISE_SHARE = 0.15  # noise that is cut off at white darkens even a mean of many pixels
_CLOSE_FIT = 2.0  # a picture that fits its record this well is not worth tracing a rival scene for


@dataclass(frozen=True)
class Doubt:
    """How much better than the record a rival account of an object fits the picture."""

    question: PixelQuestion
    ratio: float
    """How many times worse the record fits the picture than the rival does."""
    cause: str
    """What is wrong with the picture if the rival is right."""

    @property
    def decisive(self) -> bool:
        """Whether the rival fits so much better that the picture fails."""
        return self.ratio > self.question.limit


def find_doubts(
    pixels: Pixels, scene: Scene, visibility: Visibility, other: Sequence[SceneObject]
) -> Iterator[Doubt]:
    """Yields how well rivals to the record fit each changed object's pixels.

    An object's presence comes first, then its colour and material. `pixels` are (height, width, 3),
    and `other` are the objects on the other side of the change. Nothing is yielded where too few
    pixels show, or a lamp is too close to an object.
    """
    if not lamps_stand_clear(scene):
        return
    size = pixels.shape[1], pixels.shape[0]
    camera = Camera.at(scene.camera, *size)
    # Nothing here predicts a model's own textures, so its pixels are left to the mask's check.
    changed = [item for item in scene.objects if item not in other and item.solid.painted]
    unpainted = [item.id for item in scene.objects if not item.solid.painted]
    for item in changed:
        window = visibility.silhouettes[item.id].window
        if patch := Patch.inside(pixels, window, visibility.ids[window] == item.id):
            shading = Shading(scene, camera, patch.rows, patch.columns)
            without = replace(scene, objects=tuple(o for o in scene.objects if o is not item))
            cause = f"does not show {_object_text(item)}, where its record has it"
            yield from _presence_doubts(patch, shading, without, camera, cause)
            yield from _color_doubts(patch, shading, item)
            yield from _material_doubts(patch, shading, item)

    present = {(item.id, item.position) for item in scene.objects}
    absent = [item for item in other if (item.id, item.position) not in present]
    for item in absent:
        stale = find_visibility(other, scene.camera, size)
        window = stale.silhouettes[item.id].window
        vacated = (stale.ids[window] == item.id) & (visibility.ids[window] != item.id)
        if unpainted:
            vacated &= ~np.isin(visibility.ids[window], unpainted)
        if patch := Patch.inside(pixels, window, vacated):
            shading = Shading(scene, camera, patch.rows, patch.columns)
            cause = f"shows {_object_text(item)}, where its record does not have it"
            rival = replace(scene, objects=tuple(other))
            yield from _presence_doubts(patch, shading, rival, camera, cause)


def _presence_doubts(
    patch: Patch, shading: Shading, rival: Scene, camera: Camera, cause: str
) -> Iterator[Doubt]:
    """Yields a doubt that compares the patch with a `rival` scene, which has or lacks an object.

    It yields none if the patch is too small, or fits the record closely.
    """
    recorded = shading.as_recorded()
    if patch.area >= PRESENCE.least_pixels and patch.misfit(recorded) > _CLOSE_FIT:
        light = Shading(rival, camera, patch.rows, patch.columns).as_recorded()
        yield _doubt(PRESENCE, patch, *patch.contest(recorded, light), cause)


def _color_doubts(patch: Patch, shading: Shading, item: SceneObject) -> Iterator[Doubt]:
    """Yields a doubt that compares the object's recorded colour with the best-fitting other one.

    Each colour is tried in every material, so that a wrong material is not taken for a wrong
    colour. It yields none if the patch is too small, or no other colour differs enough.
    """
    world = item.world
    names, palette = list(world.colors), np.array(list(world.colors.values()))
    own = names.index(item.color)
    palette[own] = item.rgb
    rivals = np.flatnonzero(far_apart(palette[own], palette))
    if patch.area < COLOR.least_pixels or not len(rivals):
        return
    lights = np.array([shading.painted(material, palette) for material in world.materials.values()])
    misfits = patch.color_misfits(lights).min(axis=0)
    best = rivals[misfits[rivals].argmin()]
    cause = f"shows {_object_text(item)}, in another colour: it looks {names[best]}"
    yield _doubt(COLOR, patch, misfits[own], misfits[best], cause)


def _material_doubts(patch: Patch, shading: Shading, item: SceneObject) -> Iterator[Doubt]:
    """Yields a doubt for each material that is metal if the object is not, or the other way.

    Finer differences lie in what a denoiser blurs. It yields none if the patch is too small.
    """
    if patch.area < MATERIAL.least_pixels:
        return
    materials, color = item.world.materials, np.array([item.rgb])
    recorded = shading.as_recorded()
    for name, material in materials.items():
        if is_metal(material) != is_metal(materials[item.material]):
            misfits = patch.contest(recorded, shading.painted(material, color)[0])
            cause = f"shows {_object_text(item)}, in another material: it looks like {name}"
            yield _doubt(MATERIAL, patch, *misfits, cause)


def _doubt(question: PixelQuestion, patch: Patch, own: float, rival: float, cause: str) -> Doubt:
    """Returns the doubt that follows from the record's misfit (`own`) and a rival's on a patch.

    Their ratio is drawn towards 1 if both are small, or if the pixels are few or noisy.
    """
    slack = 1 + question.least_pixels / patch.area + _NOISE_SHARE * patch.noise
    return Doubt(question, float((own + slack) / (rival + slack)), cause)


def _object_text(item: SceneObject) -> str:
    """Returns the object's id and attributes as words for a message."""
    return f"object {item.id}, the {' '.join(item.attributes)}"
