"""Reads a scene, ours or a plain CLEVR one, into the little that captions need of it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.errors import CaptionError
from clevr_change.scene import RELATIONS, Scene, Vector, directions, vector

SceneLike = Scene | Mapping[str, Any]
Directions = Mapping[str, Sequence[float]]

MAX_OBJECTS = 100


class Thing(NamedTuple):
    look: tuple[str, ...]
    """A value for each of `ATTRIBUTES`."""
    position: Vector
    rotation: float | None

    def value(self, attribute: str) -> str:
        return self.look[ATTRIBUTES.index(attribute)]

    def __str__(self) -> str:
        return " ".join(self.look)


class View(NamedTuple):
    things: tuple[Thing, ...]
    directions: Directions | None
    """None where the scene has neither directions nor a camera."""


def read_view(scene: SceneLike, name: str) -> View:
    if isinstance(scene, Scene):
        things = tuple(
            Thing((o.size, o.color, o.material, o.shape), o.position, o.rotation)
            for o in scene.objects
        )
        return View(things, directions(scene.camera))
    if not isinstance(scene, Mapping) or not isinstance(scene.get("objects"), list | tuple):
        raise CaptionError(
            f"`{name}` is not a scene: it needs a list of 'objects'. Pass one entry of a CLEVR "
            "file's 'scenes', or a record's 'before', 'distractor' or 'after'."
        )
    if len(scene["objects"]) > MAX_OBJECTS:
        raise CaptionError(f"`{name}` has more than the limit of {MAX_OBJECTS} objects.")
    things = tuple(_thing(item, name, number) for number, item in enumerate(scene["objects"]))
    return View(things, _directions(scene, name))


def _point(values: Any) -> Vector:
    point = vector(values)
    if not math.isfinite(sum(point)):
        raise ValueError
    return point


def _thing(item: Any, name: str, number: int) -> Thing:
    try:
        look = tuple([item[attribute].strip().lower() for attribute in ATTRIBUTES])
        rotation = item.get("rotation")
        return Thing(look, _point(item["3d_coords"]), None if rotation is None else float(rotation))
    except KeyError as key:
        raise CaptionError(f"`{name}`: objects[{number}] has no {key}.") from None
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise CaptionError(
            f"`{name}`: objects[{number}] needs text for {', '.join(ATTRIBUTES)}, three finite "
            "numbers for 3d_coords, and a number for rotation if it has one."
        ) from None


def _directions(scene: Mapping[str, Any], name: str) -> Directions | None:
    try:
        if scene.get("directions"):
            return {relation: _point(scene["directions"][relation]) for relation in RELATIONS}
        if scene.get("camera"):
            return directions(_point(scene["camera"]["position"]))
    except (KeyError, TypeError, ValueError, ArithmeticError):
        raise CaptionError(
            f"`{name}` needs 'directions' with a vector for each of {', '.join(RELATIONS)}, "
            "or a 'camera' with a 'position' that is not straight above the origin."
        ) from None
    return None
