"""Whether a picture shows its own side of the change.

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
class Question:
    """One thing that pixels can tell, and how much it takes."""

    name: str
    least_pixels: int
    """Below this many pixels inside the outline, the question is not asked."""
    limit: float
    """The ratio of the record's misfit to a rival's above which the picture fails."""


COLOR = Question("color", least_pixels=12, limit=1.6)
MATERIAL = Question("material", least_pixels=60, limit=1.7)
PRESENCE = Question("presence", least_pixels=12, limit=2.5)

_NOISE_SHARE = 0.15  # noise that is cut off at white darkens even a mean of many pixels
_CLOSE_FIT = 2.0  # a picture that fits its record this well is not worth tracing a rival scene for


@dataclass(frozen=True)
class Doubt:
    """The best rival to the record on one question."""

    question: Question
    ratio: float
    """How many times worse the record fits the picture than the rival does."""
    cause: str
    """What is wrong with the picture if the rival is right."""

    @property
    def decisive(self) -> bool:
        return self.ratio > self.question.limit


def doubts(
    pixels: Pixels, scene: Scene, visibility: Visibility, other: Sequence[SceneObject]
) -> Iterator[Doubt]:
    """Yields a doubt for each question that the pixels can answer, most basic first.

    `pixels` are (height, width, 3), and `other` are the objects on the other side of the change.
    """
    if not lamps_stand_clear(scene):
        return
    size = pixels.shape[1], pixels.shape[0]
    camera = Camera.at(scene.camera, *size)
    for item in (item for item in scene.objects if item not in other):
        window = visibility.silhouettes[item.id].window
        if patch := Patch.inside(pixels, window, visibility.ids[window] == item.id):
            shading = Shading(scene, camera, patch.rows, patch.columns)
            without = replace(scene, objects=tuple(o for o in scene.objects if o is not item))
            cause = f"does not show {_named(item)}, where its record has it"
            yield from _presence(patch, shading, without, camera, cause)
            yield from _color(patch, shading, item)
            yield from _material(patch, shading, item)

    places = {(item.id, item.position) for item in scene.objects}
    for item in (item for item in other if (item.id, item.position) not in places):
        stale = find_visibility(other, scene.camera, size)
        window = stale.silhouettes[item.id].window
        vacated = (stale.ids[window] == item.id) & (visibility.ids[window] != item.id)
        if patch := Patch.inside(pixels, window, vacated):
            shading = Shading(scene, camera, patch.rows, patch.columns)
            cause = f"shows {_named(item)}, where its record does not have it"
            yield from _presence(
                patch, shading, replace(scene, objects=tuple(other)), camera, cause
            )


def _presence(
    patch: Patch, shading: Shading, rival: Scene, camera: Camera, cause: str
) -> Iterator[Doubt]:
    recorded = shading.as_recorded()
    if patch.area >= PRESENCE.least_pixels and patch.misfit(recorded) > _CLOSE_FIT:
        light = Shading(rival, camera, patch.rows, patch.columns).as_recorded()
        yield Doubt(PRESENCE, _ratio(PRESENCE, patch, *patch.contest(recorded, light)), cause)


def _color(patch: Patch, shading: Shading, item: SceneObject) -> Iterator[Doubt]:
    """Each colour is tried in every material, so that a wrong material is not taken for one."""
    world = item.world
    names, palette = list(world.colors), np.array(list(world.colors.values()))
    own = names.index(item.color)
    rivals = np.flatnonzero(far_apart(palette[own], palette))
    if patch.area < COLOR.least_pixels or not len(rivals):
        return
    lights = np.array([shading.painted(material, palette) for material in world.materials.values()])
    misfits = patch.color_misfits(lights).min(axis=0)
    best = rivals[misfits[rivals].argmin()]
    cause = f"shows {_named(item)}, in another colour: it looks {names[best]}"
    yield Doubt(COLOR, _ratio(COLOR, patch, misfits[own], misfits[best]), cause)


def _material(patch: Patch, shading: Shading, item: SceneObject) -> Iterator[Doubt]:
    """Only metal is told from non-metal. Finer differences lie in what a denoiser blurs."""
    if patch.area < MATERIAL.least_pixels:
        return
    materials, color = item.world.materials, np.array([item.world.colors[item.color]])
    recorded = shading.as_recorded()
    for name, material in materials.items():
        if is_metal(material) != is_metal(materials[item.material]):
            misfits = patch.contest(recorded, shading.painted(material, color)[0])
            cause = f"shows {_named(item)}, in another material: it looks like {name}"
            yield Doubt(MATERIAL, _ratio(MATERIAL, patch, *misfits), cause)


def _ratio(question: Question, patch: Patch, own: float, rival: float) -> float:
    """Returns the ratio of two misfits, nearer to 1 if they are small, or pixels few or noisy."""
    slack = 1 + question.least_pixels / patch.area + _NOISE_SHARE * patch.noise
    return float((own + slack) / (rival + slack))


def _named(item: SceneObject) -> str:
    return f"object {item.id}, the {' '.join(item.attributes)}"
