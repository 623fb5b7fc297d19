"""Whether a record's three scenes keep the rules. Written apart from the planner, on purpose."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from clevr_change import studio
from clevr_change.changes import type_of
from clevr_change.geometry.meshes import reach
from clevr_change.geometry.sight import look
from clevr_change.scene import Json, Scene, SceneObject, directions, offset
from clevr_change.settings import Settings

Scenes = Mapping[str, Scene]

_SLACK = 2e-5  # records round positions to five decimals


def unusable(scenes: Scenes) -> Iterator[str]:
    """Faults after which no geometry can be worked out."""
    for view, scene in scenes.items():
        if len({item.id for item in scene.objects}) < len(scene.objects):
            yield f"two objects share an id in the {view} scene"
        if math.hypot(*scene.camera[:2]) < 1e-3:
            yield f"the {view} camera is straight above the origin"
        for item, (name, values) in itertools.product(
            scene.objects, studio.ATTRIBUTE_VALUES.items()
        ):
            if getattr(item, name) not in values:
                yield f"{view} object {item.id} has the unknown {name} {getattr(item, name)!r}"


def change_faults(record: Json, scenes: Scenes) -> Iterator[str]:
    before, distractor, after = (
        {item.id: item for item in scenes[view].objects}
        for view in ("before", "distractor", "after")
    )
    if distractor != before:
        yield "the distractor's objects are not those of the before scene"
    recorded = record["changes"][0]
    differing = sorted(k for k in before.keys() | after.keys() if before.get(k) != after.get(k))
    if differing != [recorded["object"]]:
        yield f"the change is recorded for object {recorded['object']}, but {differing} differ"
    elif (actual := _change(before.get(differing[0]), after.get(differing[0]))) != {
        key: value for key, value in recorded.items() if key != "object"
    }:
        yield f"the recorded change is {recorded}, but the scenes show {actual}"
    elif not before.keys() - differing:
        yield "no object stays unchanged"
    elif recorded["type"] != (due := type_of(int(record["index"]))):
        yield f"the change is of type {recorded['type']}, and this index is due for {due}"


def _change(old: SceneObject | None, new: SceneObject | None) -> Json:
    if old is None or new is None:
        return {"type": "add" if old is None else "drop"}
    for name in ("color", "material"):
        if replace(old, **{name: getattr(new, name)}) == new:
            return {"type": name, "from": getattr(old, name), "to": getattr(new, name)}
    if replace(old, position=new.position) == new:
        return {"type": "move", "from": list(old.position), "to": list(new.position)}
    return {"type": "none of the five types"}


def rule_faults(record: Json, scenes: Scenes, settings: Settings) -> Iterator[str]:
    change = record["changes"][0]
    count = len(scenes["before"].objects)
    if not settings.min_objects <= count <= settings.max_objects:
        yield f"{count} objects is outside min_objects to max_objects"
    if (
        change["type"] == "move"
        and math.dist(change["from"], change["to"]) < settings.min_move - _SLACK
    ):
        yield "the object moved less than min_move"
    yield from _jitter_faults(scenes, settings)
    for view in ("before", "after"):
        yield from (f"{view}: {fault}" for fault in _placement_faults(scenes, view, settings))
    for view, scene in scenes.items():
        sight = look(scene.objects, scene.camera, settings.judging_size)
        for item in scene.objects:
            if (pixels := sight.visible_pixels(item.id)) < settings.min_pixels:
                yield f"{view}: object {item.id} shows {pixels} pixels, fewer than min_pixels"
            elif item.id == change["object"] and not sight.shows_well(
                item.id, settings.min_changed_visibility
            ):
                yield f"{view}: the changed object is cut by the frame, or too hidden"


def _jitter_faults(scenes: Scenes, settings: Settings) -> Iterator[str]:
    def beyond(position: tuple[float, ...], origin: tuple[float, ...], limit: float) -> bool:
        return any(abs(a - b) > limit + _SLACK for a, b in zip(position, origin, strict=True))

    before = scenes["before"]
    for view, scene in scenes.items():
        origin = studio.CAMERA["position"] if view == "before" else before.camera
        if beyond(scene.camera, origin, settings.camera_jitter):
            yield f"the {view} camera is shifted by more than camera_jitter"
        for name, position in scene.lights.items():
            if beyond(position, studio.AREA_LIGHTS[name]["position"], settings.light_jitter):
                yield f"the {view} {name} light is shifted by more than light_jitter"
        if scene.lights != before.lights and not settings.light_jitter_per_view:
            yield f"the {view} lights differ from the before scene's"


def _placement_faults(scenes: Scenes, view: str, settings: Settings) -> Iterator[str]:
    objects, axes = scenes[view].objects, directions(scenes["before"].camera)
    for item in objects:
        x, y, z = item.position
        if max(abs(x), abs(y)) > settings.extent + _SLACK or abs(z - item.scale) > _SLACK:
            yield f"object {item.id} is outside the extent, or off the floor"
    for a, b in itertools.combinations(objects, 2):
        distance = math.dist(a.position[:2], b.position[:2])
        apart = min(abs(offset(a.position, b.position, axes[name])) for name in ("left", "front"))
        if distance <= reach(a.shape, a.size) + reach(b.shape, b.size):
            yield f"objects {a.id} and {b.id} can touch"
        elif distance - a.scale - b.scale < settings.min_gap - _SLACK:
            yield f"objects {a.id} and {b.id} are closer than min_gap"
        elif apart < settings.direction_margin - _SLACK:
            yield f"objects {a.id} and {b.id} are closer than direction_margin along a direction"
