"""What follows from the setting `layout`: how large the floor is, and where camera and lights go.

The classic layout is CLEVR's studio as it stands. The dense one looks down on a larger floor along
the x axis, so that the floor's sides run along those of the picture.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from statistics import fmean

from clevr_change.config.settings import Settings
from clevr_change.core import studio
from clevr_change.core.rules import RULES
from clevr_change.core.scene import Vector, vector

CLASSIC_MAX_OBJECTS, CLASSIC_MAX_EXTENT, CLASSIC_MAX_DISTANCE = 30, 4, 20
MAX_EXTENT = 30
DENSE_VISIBILITY = 0.6
"""The least share of every object that each picture of a dense scene shows."""

_CLASSIC = Settings()
_STUDIO_DISTANCE = math.hypot(*studio.CAMERA["position"])
_HALF_WIDTH = studio.CAMERA["sensor_width_mm"] / studio.CAMERA["lens_mm"] / 2
"""Half the width of the picture, at a depth of 1."""
_ELEVATION = math.radians(55)
_ORBIT_ELEVATIONS = (50.0, 65.0)
_ORBIT_DISTANCES = (1.0, 1.15)  # as multiples of the home camera's
_HORIZON_MARGIN = math.radians(8)
_LEAST_RADIUS = 3  # of a camera from the vertical axis, near which left and right would swing round
_DISTANCE_PER_EXTENT = 2.0  # the frame then cuts off the near corners of the floor
_BORDER = 0.7  # by which an object reaches beyond the spot that it stands on
_ROOMY, _CRAMPED = 1.35, 1.1  # floor for each object, as multiples of its square
_CORNERS = {"box": 1.3}  # a turned cube needs more room than its scale says
_EXTENT_STEP = 0.25
_GRID = 30  # spots along each side of the floor, by which its area in the frame is counted


def home_camera(settings: Settings) -> Vector:
    """Returns the position from which the before camera is shifted, and an orbit's azimuth is 0.

    In the dense layout it follows from `extent`, `camera_jitter` and the picture's proportions.
    """
    if settings.layout != "dense":
        return vector(studio.CAMERA["position"])
    return _dense_camera(settings, settings.extent)


def light_scale(settings: Settings) -> float:
    """Returns the factor by which the area lights stand further out than in CLEVR's studio.

    Their power grows with its square, which keeps the floor as bright.
    """
    return max(settings.extent / _CLASSIC.extent, 1) if settings.layout == "dense" else 1


def fitted_to_layout(settings: Settings, given: Collection[str]) -> Settings:
    """Returns dense settings with a floor, limits and an orbit that suit their `max_objects`.

    The settings that are named in `given` stay as they are. A preset's are meant for CLEVR's
    floor, and are fitted too.
    """

    def default(**values: object) -> Settings:
        """Returns the settings with those of the values that were not given."""
        wanted = {name: value for name, value in values.items() if name not in given}
        return replace(settings, **wanted)  # type: ignore[arg-type]

    settings = default(extent=_extent_for(settings, _ROOMY), direction_margin=0.0)
    distance = math.hypot(*home_camera(settings))
    if settings.camera == "orbit":
        lowest = float(math.ceil(math.degrees(_lowest_elevation(settings))))
        settings = default(
            elevation=tuple(max(angle, lowest) for angle in _ORBIT_ELEVATIONS),
            distance=tuple(round(distance * factor, 1) for factor in _ORBIT_DISTANCES),
        )
    # The same share of an object as in CLEVR's studio, seen from further away.
    shrinking = min(_STUDIO_DISTANCE / distance, 1) ** 2
    return default(min_pixels=max(round(settings.min_pixels * shrinking), 1))


def layout_conflicts(s: Settings) -> Iterator[str]:
    """Yields a message, with no full stop, for each setting that the layout cannot meet."""
    if s.layout != "dense":
        for name, value, limit in (
            ("max_objects", s.max_objects, CLASSIC_MAX_OBJECTS),
            ("extent", s.extent, CLASSIC_MAX_EXTENT),
            ("distance", s.distance[1], CLASSIC_MAX_DISTANCE),
        ):
            if value > limit:
                yield (
                    f"{name} ({value:g}) is above {limit}, the most for CLEVR's floor. Use "
                    "--preset dense, or add --set layout=dense"
                )
        return
    if not RULES[s.rules].true_in_picture:
        yield (
            f"layout = 'dense' needs relations that hold in the picture, and rules {s.rules} judge "
            "them on the floor alone. Leave rules out"
        )
    if _floor_in_frame(s, s.extent) < _floor_needed(s, _CRAMPED):
        extent = _extent_for(s, _ROOMY)
        remedy = f"Raise extent to {extent:g}, or lower" if extent < MAX_EXTENT else "Lower"
        yield (
            f"{s.max_objects} objects do not fit within an extent of {s.extent:g} in a picture of "
            f"{s.width}x{s.height}. {remedy} max_objects or min_gap"
        )
    # Objects at random places along a line jam it when it is three quarters full.
    most = s.extent / (s.max_objects + s.max_changes)
    if s.direction_margin > most:
        yield (
            f"direction_margin ({s.direction_margin:g}) cannot hold between every two of "
            f"{s.max_objects} objects. Leave it out: the dense layout keeps a caption's relations "
            "clear without it"
        )


def _lowest_elevation(settings: Settings) -> float:
    """Returns the lowest angle above the floor, in radians, from which no horizon is in sight."""
    width, height = settings.judging_size
    # Pictures so tall that this limit applies are refused for their proportions.
    return min(math.atan(_HALF_WIDTH * height / width) + _HORIZON_MARGIN, math.radians(80))


def _dense_camera(settings: Settings, extent: float) -> Vector:
    """Returns the position from which a floor of that extent fills the picture's width.

    It is high enough that no shift of the camera brings the horizon into sight.
    """
    distance = _DISTANCE_PER_EXTENT * (extent + _BORDER) + settings.camera_jitter
    shift = 2 * settings.camera_jitter  # the other cameras shift again from the before camera
    x = max(distance * math.cos(_ELEVATION), shift + _LEAST_RADIUS)
    steepness = math.tan(_lowest_elevation(settings))
    z = max(distance * math.sin(_ELEVATION), shift + steepness * math.hypot(x + shift, shift))
    return round(x, 3), 0.0, round(z, 3)


def _extent_for(settings: Settings, spacing: float) -> float:
    """Returns the least extent at which each object has `spacing` times its square in the frame."""
    extent, needed = _CLASSIC.extent, _floor_needed(settings, spacing)
    while extent < MAX_EXTENT and _floor_in_frame(settings, extent) < needed:
        extent += _EXTENT_STEP
    return extent


def _floor_needed(settings: Settings, spacing: float) -> float:
    """Returns the area for the most objects of a sample, with the spots that changes take up."""
    world, gap = settings.world, settings.min_gap
    radii = [shape.scale * _CORNERS.get(shape.solid, 1) for shape in world.shapes.values()]
    square = fmean((2 * size * r + gap) ** 2 for size in world.sizes.values() for r in radii)
    return spacing * square * (settings.max_objects + settings.max_changes)


def _floor_in_frame(settings: Settings, extent: float) -> float:
    """Returns about the area within that extent on which an object is wholly in every picture.

    It reckons with a sample whose cameras happen to be near, and shifted to both sides.
    """
    (width, height), jitter = settings.judging_size, settings.camera_jitter
    x, _, z = _dense_camera(settings, extent)
    x, y, z = x - jitter, jitter, z - jitter
    radius, distance = math.hypot(x, y), math.hypot(x, y, z)

    def in_frame(a: float, b: float) -> bool:
        """Tells whether the camera at (x, y, z) frames an object on the spot (a, b)."""
        front, right = (a * x + b * y) / radius, (b * x - a * y) / radius
        half_width = _HALF_WIDTH * (distance - front * radius / distance)
        down = front * z / distance
        return bool(max(abs(right) + _BORDER, (abs(down) + _BORDER) * width / height) <= half_width)

    spots = [extent * ((2 * k + 1) / _GRID - 1) for k in range(_GRID)]
    framed = sum(in_frame(a, b) and in_frame(a, -b) for a in spots for b in spots[_GRID // 2 :])
    return 2 * framed * (2 * extent / _GRID) ** 2
