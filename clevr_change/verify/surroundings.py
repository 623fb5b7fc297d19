"""Checks a record's floor and maps against the settings, with none of the planner's code."""

import math
from collections.abc import Iterator, Mapping

from clevr_change.config.settings import Settings
from clevr_change.core.colors import color_difference
from clevr_change.core.record import Record
from clevr_change.core.scene import Scene
from clevr_change.core.surroundings import (
    LEAST_LIGHT_TURN,
    MAP_VARIATION,
    Environment,
    FloorTexture,
)
from clevr_change.geometry.flatness import is_flat_faced
from clevr_change.planning.schedule import planned_split

_SLACK, _CONTRAST_SLACK = 1e-3, 0.05


def surrounding_faults(record: Record, settings: Settings) -> Iterator[str]:
    """Yields a message for each floor or map that breaks the settings, or hides an object."""
    scenes, in_test = record.scenes, planned_split(settings, record.index) == 2
    for view, scene in scenes.items():
        for setting, used in (("floors", scene.floor_texture), ("environments", scene.environment)):
            for fault in _choice_faults(setting, used, settings, in_test):
                yield f"{view}: {fault}"
        if scene.floor_texture != scenes["before"].floor_texture:
            yield f"the {view} floor differs from the before scene's"
        if floor := scene.floor_texture:
            for item in scene.objects:
                contrast = color_difference(item.rgb, floor.color)
                if contrast < settings.min_floor_contrast - _CONTRAST_SLACK:
                    yield (
                        f"{view}: object {item.id} differs from the floor by {contrast:.1f}, "
                        "less than min_floor_contrast"
                    )
    yield from _light_faults(scenes, settings)
    if scenes["before"].environment:
        yield from _material_faults(record)


def _material_faults(record: Record) -> Iterator[str]:
    """Yields a message for each object whose flat faces hide its material under a map."""
    recast = {change.object for change in record.changes if change.type == "material"}
    objects = {item.id: item for scene in record.scenes.values() for item in scene.objects}
    for item in (o for o in objects.values() if o.solid.painted and is_flat_faced(o.solid)):
        if item.id in recast:
            yield f"object {item.id} has flat faces, which hide its change of material under a map"
        elif item.mirrors and not all(each.mirrors for each in item.world.materials.values()):
            yield f"object {item.id} has flat faces, which do not look {item.material} under a map"


def _choice_faults(
    setting: str, used: FloorTexture | Environment | None, settings: Settings, in_test: bool
) -> Iterator[str]:
    """Yields a message if a scene's floor or map is not one that the setting has for its split."""
    table, held_out = getattr(settings, setting), getattr(settings, f"held_out_{setting}")
    if used is None:
        if table:
            yield f"the scene has none of {setting}"
    elif used.name not in table or used.file != table[used.name].get("file", ""):
        yield f"{used.name} is not one of {setting}"
    elif held_out and (used.name in held_out) != in_test:
        yield f"{used.name} is {'not ' * in_test}for the test split"


def _light_faults(scenes: Mapping[str, Scene], settings: Settings) -> Iterator[str]:
    """Yields a message for each map that is varied too much, or changes other than as is asked."""
    before, most = scenes["before"].environment, settings.light_power**MAP_VARIATION
    for view, scene in scenes.items():
        if not (before and (light := scene.environment)):
            continue
        power = max(light.factors)
        if not 1 / most - _SLACK <= power <= most + _SLACK:
            yield f"the {view} map's power is beyond light_power"
        elif min(light.factors) < power * (1 - settings.light_tint * MAP_VARIATION) - _SLACK:
            yield f"the {view} map's colour is beyond light_tint"
        turn = abs(math.remainder(light.azimuth - before.azimuth, math.tau))
        if not settings.light_jitter_per_view:
            if light != before:
                yield f"the {view} map differs from the before scene's"
        elif view != "before" and turn < math.radians(LEAST_LIGHT_TURN) - _SLACK:
            yield f"the {view} map is turned too little for the change of light to show"
