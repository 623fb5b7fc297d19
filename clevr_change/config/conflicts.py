"""Settings that are each within their limits, but cannot hold together."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from clevr_change import schemas
from clevr_change.config.world_tables import lookalikes
from clevr_change.core import studio
from clevr_change.core.changes import attribute_of

if TYPE_CHECKING:
    from clevr_change.config.settings import Settings

_UNDER_THE_HORIZON = 3  # degrees: any nearer, and the flat floor's far edge could show


def conflicts(settings: "Settings") -> Iterator[str]:
    yield from _counts(settings)
    yield from _views(settings)
    yield from lookalikes(settings.world, settings.tables)
    yield from _looks(settings)


def _counts(s: "Settings") -> Iterator[str]:
    if s.min_objects > s.max_objects:
        yield f"min_objects ({s.min_objects}) is above max_objects ({s.max_objects})"
    if s.min_changes > s.max_changes:
        yield f"min_changes ({s.min_changes}) is above max_changes ({s.max_changes})"
    if not s.changes:
        yield "changes needs a type with a weight above 0"
    if s.min_objects < (least := s.max_changes + s.steady_objects):
        yield (
            f"min_objects ({s.min_objects}) has to be at least {least}, so that {s.steady_objects} "
            f"can stay unchanged beside max_changes ({s.max_changes})"
        )


def _views(s: "Settings") -> Iterator[str]:
    if not 1 / 4 <= s.width / s.height <= 4:
        yield f"{s.width}x{s.height} is too narrow: one side may be at most 4 times the other"
    for name in ("azimuth", "elevation", "distance"):
        low, high = getattr(s, name)
        if low > high:
            yield f"{name} is [lowest, highest], not [{low:g}, {high:g}]"
    half_frame = studio.CAMERA["sensor_width_mm"] / 2 * s.height / s.width
    least = math.degrees(math.atan(half_frame / studio.CAMERA["lens_mm"])) + _UNDER_THE_HORIZON
    if s.camera == "orbit" and s.elevation[0] < least:
        yield f"elevation has to start at {math.ceil(least)} or more, or the horizon would show"
    if s.iou and (s.camera != "jitter" or not s.camera_jitter):
        yield "iou chooses cameras within camera_jitter, so it needs that and camera = 'jitter'"


def _looks(s: "Settings") -> Iterator[str]:
    world = s.world
    for kind in s.changes:
        attribute = "shape" if kind == "replace" else attribute_of(kind)
        if attribute and len(world.values(attribute)) < 2:
            yield f"a {kind} change needs two {attribute}s. Add one, or leave {kind} out of changes"
    least = 2 if "color" in s.changes else 1
    for shape, colors in s.held_out.items():
        for attribute, names in (("shape", [shape]), ("color", colors)):
            for name in (n for n in names if n not in world.values(attribute)):
                yield f"held_out: {schemas.unknown(attribute, name, world.values(attribute))}"[:-1]
        if not least <= len(colors) <= len(world.colors) - least:
            yield f"held_out.{shape} has to list at least {least} colours, and leave as many"
    if s.held_out and not (s.held_out_split[0] and s.held_out_split[2]):
        yield "held_out_split needs a share for train and for test"
