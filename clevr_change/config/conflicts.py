"""Finds settings that are each within their limits, but cannot hold together."""

import math
from collections.abc import Iterator

from clevr_change import schemas
from clevr_change.config import benchmarks, sweeps
from clevr_change.config.change_conflicts import change_conflicts, fewest_objects
from clevr_change.config.layouts import layout_conflicts
from clevr_change.config.settings import Settings
from clevr_change.config.surroundings import surrounding_conflicts
from clevr_change.config.world_tables import lookalikes
from clevr_change.core import studio
from clevr_change.core.changes import attribute_of

_HORIZON_MARGIN = 3  # degrees: any nearer, and the flat floor's far edge could show


def conflicts(settings: Settings) -> Iterator[str]:
    """Yields a message, with no full stop, for each conflict among the settings."""
    yield from benchmarks.conflicts(settings)
    yield from sweeps.level_conflicts(settings, conflicts)
    yield from _count_conflicts(settings)
    yield from _camera_conflicts(settings)
    yield from layout_conflicts(settings)
    yield from lookalikes(settings.world, settings.tables)
    yield from _attribute_conflicts(settings)
    yield from change_conflicts(settings)
    yield from surrounding_conflicts(settings)
    if settings.render.coarse_floor and not settings.render.object_samples:
        yield "render.coarse_floor leaves the objects to render.object_samples, which cannot be 0"


def _count_conflicts(s: Settings) -> Iterator[str]:
    """Yields the conflicts among the numbers of objects and of changes."""
    if s.min_objects > s.max_objects:
        yield f"min_objects ({s.min_objects}) is above max_objects ({s.max_objects})"
    if s.min_changes > s.max_changes:
        yield f"min_changes ({s.min_changes}) is above max_changes ({s.max_changes})"
    if not s.changes:
        yield "changes needs a type with a weight above 0"
    uneven = s.changes.keys() & {"add", "drop"}
    if s.bounded_counts and uneven and s.max_objects - s.min_objects < s.max_changes:
        yield (
            f"with bounded_counts, max_objects ({s.max_objects}) has to be at least "
            f"{s.max_changes} above min_objects ({s.min_objects}), as room to {min(uneven)}"
        )
    least, swaps = fewest_objects(s), ", where a swap takes two" * ("swap" in s.changes)
    for name, count in (("max_objects", s.max_objects), ("min_objects", s.min_objects)):
        if count < least:
            yield (
                f"{name} ({count}) has to be at least {least}, so that {s.steady_objects} can stay "
                f"unchanged beside max_changes ({s.max_changes}){swaps}"
            )


def _camera_conflicts(s: Settings) -> Iterator[str]:
    """Yields the conflicts among the picture's size, the camera's ranges and `iou`."""
    if not 1 / 4 <= s.width / s.height <= 4:
        yield f"{s.width}x{s.height} is too narrow: one side may be at most 4 times the other"
    for name in ("azimuth", "elevation", "distance"):
        low, high = getattr(s, name)
        if low > high:
            yield f"{name} is [lowest, highest], not [{low:g}, {high:g}]"
    half_frame = studio.CAMERA["sensor_width_mm"] / 2 * s.height / s.width
    least = math.degrees(math.atan(half_frame / studio.CAMERA["lens_mm"])) + _HORIZON_MARGIN
    if s.camera == "orbit" and s.elevation[0] < least:
        yield f"elevation has to start at {math.ceil(least)} or more, or the horizon would show"
    if s.iou and (s.camera != "jitter" or not s.camera_jitter):
        yield "iou chooses cameras within camera_jitter, so it needs that and camera = 'jitter'"


def _attribute_conflicts(s: Settings) -> Iterator[str]:
    """Yields the change types and held-out colours for which the world lacks the values."""
    world = s.world
    for name in s.changes:
        attribute = "shape" if name == "replace" else attribute_of(name)
        if attribute and name != "size" and len(world.values(attribute)) < 2:
            yield f"a {name} change needs two {attribute}s. Add one, or leave {name} out of changes"
    least = 2 if "color" in s.changes else 1
    for shape, colors in s.held_out.items():
        for attribute, values in (("shape", [shape]), ("color", colors)):
            known = world.values(attribute)
            if unknown := [value for value in values if value not in known]:
                yield f"held_out: {schemas.unknown(attribute, unknown[0], known)}".rstrip(".?")
        if not least <= len(colors) <= len(world.colors) - least:
            yield f"held_out.{shape} has to list at least {least} colours, and leave as many"
    if s.held_out and not (s.held_out_split[0] and s.held_out_split[2]):
        yield "held_out_split needs a share for train and for test"
