"""Finds the directions in which a caption may say that an object moved."""

import math

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.scenes import CaptionObject, Viewpoint, picture_columns
from clevr_change.core.scene import RELATIONS, offset

_FLOOR_SHARE = 0.6
"""The least share of a move's length that lies along its direction, which is within 53 degrees."""
_PICTURE_SHARE = 0.3
"""The same for left and right in the picture, where perspective can undo a part of the move."""


def clear_directions(change: ObservedChange) -> tuple[str, ...]:
    """Returns those of `left`, `right`, `front` and `behind` that a move has from every camera.

    A diagonal move can have two. There are none for any other type of change, or without `views`.
    """
    if change.type != "move" or change.afterwards is None or not change.views:
        return ()
    ends, views = (change.objects[change.target], change.afterwards), change.views
    return tuple(
        way
        for way in RELATIONS
        if all(_goes(way, *ends, view) for view in (*views, *change.other_views))
    )


def _goes(way: str, old: CaptionObject, new: CaptionObject, view: Viewpoint) -> bool:
    """Tells whether one camera sees a move go clearly that way, on the floor and in its picture."""
    length = math.dist(old.position[:2], new.position[:2])
    if offset(new.position, old.position, view.directions[way]) <= _FLOOR_SHARE * length:
        return False
    if view.camera is None or way not in ("left", "right"):
        return True  # what moves to the front always moves down the picture
    start, end = picture_columns((old, new), view.camera)
    return (end - start if way == "right" else start - end) > _PICTURE_SHARE * length
