"""Works out from a shape's mesh which turns about the vertical leave it looking the same.

The mesh is cut into horizontal bands, and each band is described by how far it reaches in every
direction. That leaves dents and textures out, so a shape may count as more symmetric than it is,
but never as less.
"""

import math
from functools import lru_cache

import numpy as np

from clevr_change.core.world import Shape
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.meshes import unit_mesh

ROUND = 0
"""The order of a shape that looks the same however it is turned."""

_BANDS, _DIRECTIONS = 24, 360
_HIGHEST_ORDER = 12
_ALIKE = 0.06
"""Outlines count as one if they differ by less than this share of the shape's radius. That makes a
prism round from 10 sides up."""
_POINTS_AT_ONCE = 4096
_ANGLES = np.linspace(0, math.tau, _DIRECTIONS, endpoint=False)
_HEADINGS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


def widest_turn(shape: Shape) -> float:
    """Returns the largest angle in degrees by which the shape can seem to turn: 45 for a cube."""
    order = symmetry_order(shape)
    return 0.0 if order == ROUND else 180 / order


def apparent_turn(shape: Shape, radians: float) -> float:
    """Returns the smallest angle in degrees that has the same effect on the shape as this turn."""
    widest = widest_turn(shape)
    return abs(math.remainder(math.degrees(radians), 2 * widest)) if widest else 0.0


@lru_cache(maxsize=1024)
def symmetry_order(shape: Shape) -> int:
    """Returns how often the shape looks the same in a full turn, or `ROUND`.

    The turn may be about any vertical axis, since a shape that only shifts does not seem to turn.
    """
    reaches = _band_reaches(shape)
    reaches -= _centre(reaches.max(axis=0)) @ _HEADINGS
    # A ledge may fall on either side of a band's border, so the bands beside it count too.
    padded = np.pad(reaches, ((1, 1), (0, 0)), mode="edge")
    nearby = np.maximum.reduce([padded[:-2], reaches, padded[2:]])
    filled = np.isfinite(reaches[:, 0])
    reaches, nearby = reaches[filled], nearby[filled]
    misfits = np.array([(np.roll(reaches, k, axis=1) - nearby).max() for k in range(_DIRECTIONS)])
    misfits /= reaches.max()
    if misfits.max() < _ALIKE:
        return ROUND
    limit = min(_ALIKE, misfits.max() / 3)
    for order in range(_HIGHEST_ORDER, 1, -1):
        if misfits[np.arange(order) * _DIRECTIONS // order].max() < limit:
            return order
    return 1


@lru_cache(maxsize=1024)
def pivots(shape: Shape) -> tuple[complex, ...]:
    """Returns the points x + iy of the unit shape about which a viewer may take it to turn.

    They are its origin, and the middles of its outline, its foot and its top. A mug's origin is off
    the axis of its body, which therefore shifts in a turn even while the handle is out of sight.
    """
    reaches, found = _band_reaches(shape), [0j]
    for outline in (reaches.max(axis=0), reaches[0], reaches[-1]):
        point = complex(*_centre(outline))
        if all(abs(point - other) > 0.01 for other in found):
            found.append(point)
    return tuple(found)


def _centre(reaches: Floats) -> Floats:
    """Returns the Steiner point of an outline, which lies on the axis of any symmetry it has."""
    return np.asarray(2 * _HEADINGS @ reaches / _DIRECTIONS)


def _band_reaches(shape: Shape) -> Floats:
    """Returns how far each band of the mesh reaches in each direction, as (bands, directions).

    The reach of a band that holds none of the mesh is minus infinity.
    """
    mesh = unit_mesh(shape)
    points = mesh.vertices[np.unique(mesh.triangles)]
    starts, ends = (mesh.vertices[np.roll(mesh.triangles, k, axis=1).ravel()] for k in (0, 1))
    borders = np.linspace(points[:, 2].min(), points[:, 2].max(), _BANDS + 1)
    cuts = []
    for height in borders:
        crossing = (starts[:, 2] - height) * (ends[:, 2] - height) < 0
        start, step = starts[crossing], ends[crossing] - starts[crossing]
        cuts.append(start + step * (height - start[:, 2:]) / step[:, 2:])
    reaches = np.full((_BANDS, _DIRECTIONS), -np.inf)
    for band in range(_BANDS):
        inside = (borders[band] <= points[:, 2]) & (points[:, 2] <= borders[band + 1])
        held = np.concatenate([points[inside], *cuts[band : band + 2]])[:, :2]
        for first in range(0, len(held), _POINTS_AT_ONCE):
            along = held[first : first + _POINTS_AT_ONCE] @ _HEADINGS
            reaches[band] = np.maximum(reaches[band], along.max(axis=0))
    return reaches
