"""The closed, smoothly shaded solids that everyday objects are put together from.

Each is given by a line of corners in the x-z plane. A corner's last number says how far before and
after it the line starts to bend: a little makes a crisp edge, and a lot makes a curve.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clevr_change.geometry.camera import Floats

Corners = Sequence[Sequence[float]]

_TOLERANCE = 0.006  # between a curve and its chords: 0.3 px on a large object
_Y = np.array([0.0, 1.0, 0.0])


class Solid(NamedTuple):
    """A closed surface, as a stack of rings. The first and the last ring are each one point."""

    points: Floats
    """(rings, points of a ring, 3). A ring runs anticlockwise, seen from the rings after it."""
    normals: Floats
    """Of the true surface, in the same layout."""


def lathe(profile: Corners) -> Solid:
    """Returns the solid that corners (radius, z, bend) sweep about the vertical axis.

    The profile starts on the axis, runs outwards and up, and ends on the axis.
    """
    points, tangents = _smoothed(profile)
    if points[0, 0] or points[-1, 0] or not (points[1:-1, 0] > 0).all():
        raise ValueError("a lathe's profile has to touch the axis at its two ends, and only there")
    cos, sin = _circle(points[:, 0].max())

    def revolved(radius: Floats, z: Floats) -> Floats:
        """Returns the rings of these (n,) radii and heights."""
        rings = np.outer(radius, cos), np.outer(radius, sin), z[:, None]
        return np.stack(np.broadcast_arrays(*rings), axis=-1)

    outward = np.where(points[:, 0] > 0, tangents[:, 1], 0)
    return Solid(revolved(*points.T), revolved(outward, -tangents[:, 0]))


def tube(path: Corners) -> Solid:
    """Returns a round tube with rounded ends, along corners (x, z, radius, bend)."""
    points, tangents = _smoothed(path)
    centres, along, radii = _upright(points), _upright(tangents), points[:, 2]
    cos, sin = _circle(radii.max())
    across = cos[:, None] * _Y + sin[:, None] * np.cross(along, _Y)[:, None]

    # Each end is half a ball. Its rings lean from the tube's side towards its tip.
    rings = [0, 0, *range(len(points)), -1, -1]
    lean = np.radians([-90, -45, *[0] * len(points), 45, 90])[:, None, None]
    normals = np.cos(lean) * across[rings] + np.sin(lean) * along[rings, None]
    return Solid(centres[rings, None] + radii[rings, None, None] * normals, normals)


def prism(outline: Corners, depth: float, bevel: float) -> Solid:
    """Returns a convex outline of corners (x, z, bend), drawn out along y, with bevelled rims.

    The outline runs anticlockwise, with x to the right and z up.
    """
    points, tangents = map(_upright, _smoothed(outline, closed=True))
    if (np.cross(tangents, np.roll(tangents, -1, axis=0))[:, 1] > 1e-9).any():
        raise ValueError("a prism's outline has to be convex, and to run anticlockwise")
    outward = np.cross(_Y, tangents)
    centre, face = np.broadcast_arrays(points.mean(axis=0), _Y, points)[:2]
    # A face is the outline shrunk, which stays convex even at a corner tighter than the bevel.
    shrink = 2 * bevel / np.ptp(points, axis=0).clip(2 * bevel)
    inset, half = points - shrink * (points - centre), depth / 2
    rings = [centre, inset, points, points, inset, centre]
    offsets = np.array([half, half, half - bevel, bevel - half, -half, -half])[:, None, None]
    normals = [face, face, outward, outward, -face, -face]
    return Solid(np.array(rings) + offsets * _Y, np.array(normals))


def box(size: Sequence[float], bevel: float) -> Solid:
    """Returns a box of that size along x, y and z, around the origin, with bevelled edges."""
    x, z, bend = size[0] / 2, size[2] / 2, 1.2 * bevel
    return prism([[-x, -z, bend], [x, -z, bend], [x, z, bend], [-x, z, bend]], size[1], bevel)


def _smoothed(corners: Corners, *, closed: bool = False) -> tuple[Floats, Floats]:
    """Returns n points on the line through the corners, and its (n, 2) unit tangents there.

    Each corner is cut by a parabola. Two that would overlap are made shorter, so that they meet.
    A point has all the numbers of a corner but the bend.
    """
    table = np.array(corners, dtype=float)
    places, bends = table[:, :-1], table[:, -1]
    steps = np.roll(places, -1, axis=0) - places
    lengths = np.hypot(steps[:, 0], steps[:, 1])
    if not closed:
        bends[[0, -1]], lengths[-1] = 0, 1
    if not (lengths.all() and (bends if closed else bends[1:-1]).min(initial=1) > 0):
        raise ValueError("corners have to lie apart, and each needs a bend above 0")
    steps /= lengths[:, None]
    room = np.minimum(1, lengths / (bends + np.roll(bends, -1)).clip(1e-9))
    samples = [] if closed else [(places[0], steps[0])]
    for k in range(len(places)) if closed else range(1, len(places) - 1):
        before, after = steps[k - 1] * bends[k] * room[k - 1], steps[k] * bends[k] * room[k]
        sag = math.hypot(*(after - before)[:2]) / 4
        for t in np.linspace(0, 1, math.ceil(round(math.sqrt(sag / _TOLERANCE), 6)) + 1):
            point = places[k] - (1 - t) ** 2 * before + t**2 * after
            samples.append((point, (1 - t) * before + t * after))
    if not closed:
        samples.append((places[-1], steps[-2]))
    points, tangents = np.array(samples).round(12).transpose(1, 0, 2)
    distinct = np.abs(points - np.roll(points, 1, axis=0)).max(axis=1) > 1e-9
    tangents = tangents[distinct, :2]
    return points[distinct], tangents / np.hypot(*tangents.T)[:, None]


def _circle(radius: float) -> tuple[Floats, Floats]:
    """Returns the cosines and sines of enough even steps round a circle of that radius."""
    quarter = math.ceil(math.pi / 4 * math.sqrt(radius / (2 * _TOLERANCE)))
    angles = np.linspace(0, math.tau, 4 * max(quarter, 2), endpoint=False)
    return np.cos(angles), np.sin(angles)


def _upright(points: Floats) -> Floats:
    """Returns the (n, 3) vectors in the x-z plane that the first two columns stand for."""
    return np.insert(points[:, :2], 1, 0, axis=1)
