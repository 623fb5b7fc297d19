"""Reads a scene, a record's or a plain CLEVR one, into the little that captions need of it."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.core import studio
from clevr_change.core.record import AnnotatedScene
from clevr_change.core.rules import RULES, UNSTATED_RULES, Rules
from clevr_change.core.scene import RELATIONS, SceneObject, Vector, directions, offset, vector
from clevr_change.errors import CaptionError

SceneLike = AnnotatedScene | Mapping[str, Any]
Directions = Mapping[str, Sequence[float]]

MAX_OBJECTS = 100

# A flat floor may hold a dense scene, whose objects stand in line. This is a large sphere's radius.
_OPEN_CLEARANCE = 0.7
_NEAREST = 0.1  # nothing closer to a camera is drawn
# At the origin of a CLEVR picture, which is 480 pixels wide.
_UNITS_PER_PIXEL = math.hypot(*studio.CAMERA["position"]) / (
    480 * studio.CAMERA["lens_mm"] / studio.CAMERA["sensor_width_mm"]
)


class CaptionObject(NamedTuple):
    """An object as captions see it: its attributes and placement, with no id and no world."""

    attributes: tuple[str, ...]
    """A value for each of `ATTRIBUTES`. A model's own colour and material are `UNNAMED`."""
    position: Vector
    rotation: float | None
    size_factor: float = 1.0
    """The factor by which it is larger than its size's name says."""
    shade: float = 1.0
    """The factor by which it is lighter than its colour's name says."""

    def value(self, attribute: str) -> str:
        """Returns the object's value of one attribute, such as `red` for `color`."""
        return self.attributes[ATTRIBUTES.index(attribute)]

    def __str__(self) -> str:
        return " ".join(filter(None, self.attributes))


class Viewpoint(NamedTuple):
    """How one camera sees the objects of a scene, which decides what relations hold."""

    directions: Directions
    columns: tuple[float, ...] = ()
    """How far right each object's centre is in the picture, in scene units at the origin. It is
    empty if the picture is unknown, or if the rules go by the floor alone."""
    visibility: tuple[float, ...] = ()
    """The share of each object that the picture shows. It is empty in the same cases."""
    camera: Vector | None = None
    """Where the camera is, if the scene says so."""
    clearance: float = 0.0
    """How far from in line with a landmark, in scene units, a label needs both its object and
    every other that fits its words. It is 0 where the scene's `direction_margin` sees to that."""

    def reordered(self, order: Sequence[int]) -> "Viewpoint":
        """Returns the viewpoint for a list of the same objects, whose k-th is `order[k]` here."""
        columns = self.columns and tuple(self.columns[k] for k in order)
        visibility = self.visibility and tuple(self.visibility[k] for k in order)
        return self._replace(columns=columns, visibility=visibility)


class CaptionScene(NamedTuple):
    """A scene as captions see it: its objects, and how its camera sees them."""

    objects: tuple[CaptionObject, ...]
    viewpoint: Viewpoint | None
    """None where the scene has neither directions nor a camera."""


def name_words(name: str) -> list[str]:
    """Returns the words of a value's name or of a noun, such as those of `milk_truck`."""
    return re.findall(r"[^\W_]+", name.casefold()) or [name]


def rules_of(scene: SceneLike) -> Rules:
    """Returns the rules that a scene names. A plain CLEVR scene names none, and gets the first."""
    if isinstance(scene, AnnotatedScene):
        return RULES[scene.scene.world.rules]
    number = scene.get("rules", UNSTATED_RULES) if isinstance(scene, Mapping) else UNSTATED_RULES
    if number not in tuple(RULES):
        raise CaptionError(
            f"A scene has the rules {number!r}, and this release knows up to {max(RULES)}."
        )
    return RULES[number]


def read_scene(scene: SceneLike, name: str, rules: Rules | None = None) -> CaptionScene:
    """Reads a scene under `rules`, or under its own. `name` is what an error calls the scene."""
    rules = rules or rules_of(scene)
    if isinstance(scene, AnnotatedScene):
        return _from_record(scene, rules)
    if not isinstance(scene, Mapping) or not isinstance(scene.get("objects"), list | tuple):
        raise CaptionError(
            f"`{name}` is not a scene: it needs a list of 'objects'. Pass one entry of a CLEVR "
            "file's 'scenes', or a record's 'before', 'distractor' or 'after'."
        )
    if len(scene["objects"]) > MAX_OBJECTS:
        raise CaptionError(f"`{name}` has more than the limit of {MAX_OBJECTS} objects.")
    objects = tuple(_read_object(item, name, k) for k, item in enumerate(scene["objects"]))
    if (axes := _read_directions(scene, name)) is None:
        return CaptionScene(objects, None)
    picture = _read_picture(scene, objects, name) if rules.true_in_picture else ((), ())
    clearance = _OPEN_CLEARANCE if scene.get("floor") == "flat" and scene.get("relations") else 0
    return CaptionScene(objects, Viewpoint(axes, *picture, _read_camera(scene), clearance))


def _from_record(view: AnnotatedScene, rules: Rules) -> CaptionScene:
    """Converts one of a record's scenes, which needs no checking."""
    camera = view.scene.camera
    if not rules.true_in_picture:
        viewpoint = Viewpoint(view.directions, camera=camera)
        return CaptionScene(_caption_objects(view.scene.objects), viewpoint)
    objects, columns = _objects_in_picture(view.scene.objects, camera)
    shares = tuple([1 if a.visibility is None else a.visibility for a in view.annotations])
    world = view.scene.world
    clearance = _OPEN_CLEARANCE if world.flat_floor and world.relations else 0
    return CaptionScene(objects, Viewpoint(view.directions, columns, shares, camera, clearance))


def _caption_objects(items: Sequence[SceneObject]) -> tuple[CaptionObject, ...]:
    """Returns a record's objects as captions see them."""
    return tuple(
        [CaptionObject(o.attributes, o.position, o.rotation, o.size_factor, o.shade) for o in items]
    )


@lru_cache(maxsize=8)  # each scene of a record is read for each of its pairs
def _objects_in_picture(
    items: tuple[SceneObject, ...], camera: Vector
) -> tuple[tuple[CaptionObject, ...], tuple[float, ...]]:
    """Returns a record's objects as captions see them, and their columns in the picture."""
    objects = _caption_objects(items)
    return objects, picture_columns(objects, camera)


def _read_picture(
    scene: Mapping[str, Any], objects: Sequence[CaptionObject], name: str
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Returns the objects' columns and visibility, as far as the scene tells them.

    The camera goes before `pixel_coords`, which are rounded and so depend on the picture's size.
    """
    entries = scene["objects"]
    try:
        columns: tuple[float, ...] = ()
        if scene.get("camera"):
            columns = picture_columns(objects, _finite_vector(scene["camera"]["position"]))
        elif all("pixel_coords" in item for item in entries):
            columns = tuple(
                [_finite_vector(o["pixel_coords"])[0] * _UNITS_PER_PIXEL for o in entries]
            )
        return columns, tuple([float(item.get("visibility", 1)) for item in entries])
    except (KeyError, TypeError, ValueError, ArithmeticError):
        raise CaptionError(
            f"`{name}`: a 'camera' needs a 'position' that is not straight above the origin, "
            "'pixel_coords' are three numbers, and 'visibility' is one."
        ) from None


def _read_camera(scene: Mapping[str, Any]) -> Vector | None:
    """Returns the position of a scene dict's camera, or None if it has none to project with."""
    try:
        position = _finite_vector(scene["camera"]["position"])
    except (KeyError, TypeError, ValueError, ArithmeticError):
        return None  # the first rules ask only for `directions`
    return position if any(position[:2]) else None


def picture_columns(objects: Sequence[CaptionObject], camera: Vector) -> tuple[float, ...]:
    """Projects the objects' centres for a camera that aims at the origin with no roll."""
    (x, y, z), distance, right = camera, math.hypot(*camera), directions(camera)["right"]
    columns = []
    for item in objects:
        a, b, c = item.position
        depth = distance - (a * x + b * y + c * z) / distance
        columns.append(offset(item.position, (0, 0), right) * distance / max(depth, _NEAREST))
    return tuple(columns)


def _finite_vector(values: Any) -> Vector:
    """Returns three numbers as a vector, and raises `ValueError` unless they are finite."""
    point = vector(values)
    if not math.isfinite(sum(point)):
        raise ValueError
    return point


def _factor(value: Any) -> float:
    """Returns a factor, which is 1 if absent, and raises `ValueError` unless it is positive."""
    if not 0 < (factor := 1.0 if value is None else float(value)) < math.inf:
        raise ValueError
    return factor


def _read_object(item: Any, name: str, number: int) -> CaptionObject:
    """Reads entry `number` of a scene dict's `objects`. `name` is what an error calls the scene."""
    try:
        values = tuple([item[attribute].strip().lower() for attribute in ATTRIBUTES])
        rotation = None if item.get("rotation") is None else float(item["rotation"])
        factors = [_factor(item.get(key)) for key in ("size_factor", "shade")]
        return CaptionObject(values, _finite_vector(item["3d_coords"]), rotation, *factors)
    except KeyError as key:
        raise CaptionError(f"`{name}`: objects[{number}] has no {key}.") from None
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise CaptionError(
            f"`{name}`: objects[{number}] needs text for {', '.join(ATTRIBUTES)}, three finite "
            "numbers for 3d_coords, and a number for rotation if it has one. A size_factor or a "
            "shade is a number above 0."
        ) from None


def _read_directions(scene: Mapping[str, Any], name: str) -> Directions | None:
    """Returns a scene dict's `directions`, or else those of its `camera`, or else None."""
    try:
        if axes := scene.get("directions"):
            return {relation: _finite_vector(axes[relation]) for relation in RELATIONS}
        if scene.get("camera"):
            return directions(_finite_vector(scene["camera"]["position"]))
    except (KeyError, TypeError, ValueError, ArithmeticError):
        raise CaptionError(
            f"`{name}` needs 'directions' with a vector for each of {', '.join(RELATIONS)}, "
            "or a 'camera' with a 'position' that is not straight above the origin."
        ) from None
    return None
