"""Follows each object through a pair, and finds where each picture shows it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.reading.told import AFTER, BEFORE
from clevr_change.captions.scenes import CaptionObject, SceneLike, read_scene
from clevr_change.core import studio
from clevr_change.core.record import AnnotatedScene
from clevr_change.core.scene import Vector, offset, vector
from clevr_change.errors import CaptionError

_HALF_WIDTH = studio.CAMERA["sensor_width_mm"] / studio.CAMERA["lens_mm"] / 2
_NEAREST = 0.1  # nothing closer to a camera is drawn


class Spot(NamedTuple):
    """Where an object is, as one camera sees it."""

    right: float
    back: float
    """How far right of the origin it stands on the floor, and how far behind, in scene units."""
    x: float
    y: float
    """Where its centre is in the picture: right and up from the middle, in half widths."""


@dataclass(frozen=True, eq=False)
class Track:
    """One object in both scenes. It is None in a scene that lacks it."""

    old: CaptionObject | None
    new: CaptionObject | None
    change: ObservedChange | None = None

    def at(self, time: str) -> CaptionObject | None:
        """Returns the object as it is `BEFORE` or `AFTER`."""
        return self.old if time == BEFORE else self.new


class Camera(NamedTuple):
    """A camera that aims at the origin, with the floor's directions as it sees them."""

    position: Vector
    right: Sequence[float]
    behind: Sequence[float]

    def spot(self, point: Vector) -> Spot:
        """Returns where the camera sees a point."""
        right, back = offset(point, (0, 0), self.right), offset(point, (0, 0), self.behind)
        distance = math.hypot(*self.position)
        sine = self.position[2] / distance
        cosine = math.sqrt(max(0.0, 1 - sine * sine))
        scale = max(distance + back * cosine - point[2] * sine, _NEAREST) * _HALF_WIDTH
        return Spot(right, back, right / scale, (back * sine + point[2] * cosine) / scale)


class Layout:
    """The objects of a pair, and their spots in its two pictures."""

    def __init__(
        self, before: SceneLike, after: SceneLike, changes: Sequence[ObservedChange]
    ) -> None:
        """Takes every change between the scenes, those that a context ignores included."""
        self._scenes = {BEFORE: before, AFTER: after}
        self._changes = [change for change in changes if change.objects]
        self.landmarks: dict[tuple[str, str], list[Track]] = {}
        """What each landmark was found to mean in a picture, as that is asked for each object."""

    @cached_property
    def tracks(self) -> list[Track]:
        """Every object of either scene. A replaced object and its replacement are two."""
        of_old = [change for change in self._changes if change.type != "add"]
        by_index = {side.target: (change, side) for change in of_old for side in change.sides}
        known = next((change.objects for change in of_old), None)
        tracks = []
        for index, item in enumerate(known or read_scene(self._scenes[BEFORE], BEFORE).objects):
            if index in by_index:
                change, side = by_index[index]
                later = None if change.type == "replace" else side.afterwards
                tracks.append(Track(item, later, change))
            else:
                tracks.append(Track(item, item))
        newcomers = (change for change in self._changes if change.type in ("add", "replace"))
        return tracks + [Track(None, change.afterwards, change) for change in newcomers]

    def tracks_of(self, change: ObservedChange) -> list[Track]:
        """Returns the objects of a change, which are two for a replacement and for a swap."""
        return [track for track in self.tracks if track.change is change]

    @cached_property
    def cameras(self) -> Mapping[str, Camera]:
        """The camera of each picture."""
        return {time: _camera(scene, time) for time, scene in self._scenes.items()}

    @cached_property
    def spots(self) -> Mapping[str, Mapping[Track, Spot]]:
        """For each picture, the spot of each object in it."""
        return {
            time: {t: camera.spot(item.position) for t in self.tracks if (item := t.at(time))}
            for time, camera in self.cameras.items()
        }


def camera_position(scene: SceneLike) -> Vector | None:
    """Returns where a scene's camera is, or None if the scene does not say."""
    if isinstance(scene, AnnotatedScene):
        return scene.scene.camera
    try:
        return vector(scene["camera"]["position"]) if scene.get("camera") else None
    except (KeyError, TypeError, ValueError):
        raise CaptionError("A scene's 'camera' needs a 'position' of three numbers.") from None


def _camera(scene: SceneLike, name: str) -> Camera:
    """Returns a scene's camera. With directions alone, it is as high and far as the studio's."""
    if (viewpoint := read_scene(scene, name).viewpoint) is None:
        raise CaptionError(
            "The caption uses a place, but a scene has neither 'directions' nor a 'camera'."
        )
    position = camera_position(scene)
    if position is None or not any(position):
        position = vector(studio.CAMERA["position"])
    return Camera(position, viewpoint.directions["right"], viewpoint.directions["behind"])
