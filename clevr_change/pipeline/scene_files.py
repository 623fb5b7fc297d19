"""Reads the scene that `render-scene` draws: from a record, or from a file of CLEVR's."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from clevr_change import schemas
from clevr_change.core.rules import LATEST_RULES, RULES
from clevr_change.core.scene import VIEWS, Json, Scene, SceneObject
from clevr_change.core.world import TABLES, World
from clevr_change.errors import UsageError
from clevr_change.geometry.resection import find_camera
from clevr_change.plumbing.reading import fold_keys
from clevr_change.plumbing.terminal import notice

MAX_BYTES = 300_000_000
"""The limit on a scene file. CLEVR's file of 70,000 training scenes is within it."""

_NO_HEIGHT = -1  # what the generator of CLEVR-Change writes for an object that it has placed
_SAME_HEIGHT = 0.02


def pick_scene(data: Any, source: Path, view: str | None, index: int | None) -> Any:
    """Returns one scene of a file: a record's `view`, a list's entry `index`, or the only one."""
    data, name = fold_keys(data, str(source)), (view or VIEWS[0]).strip().lower()
    if name not in VIEWS:
        raise UsageError(f"--view: {schemas.unknown('view', name, VIEWS)}")
    is_record = isinstance(data, dict) and name in data
    if view is not None and not is_record:
        raise UsageError(f"--view picks one of a record's scenes, and {source} is not a record.")
    scenes = data.get("scenes") if isinstance(data, dict) else data
    if is_record or not isinstance(scenes, list):
        if index is not None:
            raise UsageError(f"--index picks from a list of scenes, and {source} has none.")
        return data[name] if is_record else data
    if not scenes:
        raise UsageError(f"{source} holds 0 scenes.")
    if index is None and len(scenes) == 1:
        index = 0
    if index is None or index not in range(len(scenes)):
        raise UsageError(
            f"{source} holds {len(scenes):,} scenes. Pick one with --index, from 0 to "
            f"{len(scenes) - 1}{'' if index is None else f', not {index!r}'}."
        )
    return fold_keys(scenes[int(index)], str(source))


def read_scene(data: Any, source: Path, world: World) -> tuple[Scene, tuple[int, int] | None]:
    """Checks a scene, and returns it with the picture size that its `pixel_coords` give, if any."""
    if isinstance(data, dict) and isinstance(data.get("objects"), list):
        data["objects"] = [fold_keys(item, str(source)) for item in data["objects"]]
    schemas.require(data, "record#scene_file", source)
    for number, item in enumerate(data["objects"]):
        for attribute in TABLES:
            item[attribute] = item[attribute].strip().lower()
            values = world.allowed(attribute, item["shape"])
            if item[attribute] not in values:
                problem = schemas.unknown(attribute, item[attribute], values)
                raise UsageError(f"{source}: objects[{number}]: {problem}")
        if item.get("variant", 0) > len(world.shapes[item["shape"]].others):
            raise UsageError(f"{source}: objects[{number}]: its shape has no such variant.")
    scene = Scene.from_json(data, world)
    for viewer, position in {"camera": scene.camera, **scene.lights}.items():
        if math.hypot(*position) < 1e-3:
            raise UsageError(f"{source}: {viewer} aims at the origin, so it cannot stand there.")
    rules = data.get("rules", LATEST_RULES)
    scene = replace(scene, objects=tuple(_sized_for_height(item, rules) for item in scene.objects))
    for number, placed in enumerate(scene.objects):
        if placed.position[2] + placed.lift <= 0:
            notice(f"Warning: {source}: objects[{number}] is under the floor, and will not show.")
    return (
        (scene, None) if "camera" in data else _with_fitted_camera(scene, data["objects"], source)
    )


def _sized_for_height(item: SceneObject, rules: int) -> SceneObject:
    """Returns the object under the rules whose size of it fits its height, or else under `rules`.

    Cubes differ in size between rules. An object that has no height is put on the floor.
    """
    x, y, z = item.position
    variants = [replace(item, world=item.world.under(number)) for number in (rules, *RULES)]
    if z == _NO_HEIGHT:
        return replace(variants[0], position=(x, y, variants[0].lift))
    return next((each for each in variants if abs(each.lift - z) < _SAME_HEIGHT), variants[0])


def _with_fitted_camera(
    scene: Scene, objects: list[Json], source: Path
) -> tuple[Scene, tuple[int, int] | None]:
    """Returns the scene with the camera that fits its `pixel_coords`, and the picture size.

    `objects` are the file's entries. If no camera fits, it returns the scene as it is, and None.
    """
    stated = [number for number, item in enumerate(objects) if "pixel_coords" in item]
    usable = [k for k in stated if not schemas.violation(objects[k]["pixel_coords"], "record#seen")]
    points = np.array([scene.objects[k].position for k in usable])
    pixel_coords = np.array([objects[k]["pixel_coords"] for k in usable], dtype=float)
    found = find_camera(points, pixel_coords) if usable else None
    if found is None:
        if stated:
            notice(f"Warning: no camera fits the pixel_coords in {source}. Using the studio's.")
        return scene, None
    for misfit in found.misfits:
        notice(
            f"Warning: {source}: objects[{usable[misfit]}] is drawn at its 3d_coords, which the "
            "camera does not show at its pixel_coords."
        )
    return replace(scene, camera=found.position), found.size
