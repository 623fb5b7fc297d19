"""Looks at a model's triangles from several sides, to judge a simpler mesh and the model's size."""

import math

import numpy as np

from clevr_change.geometry.camera import Floats, aim_at_origin
from clevr_change.geometry.meshes import Ints
from clevr_change.geometry.silhouette import Mask, Outlines
from clevr_change.geometry.visibility import box_of

_PIXELS_PER_UNIT = 80  # a large object has about 45 in a picture of 480x320
_SIDE = 3 * _PIXELS_PER_UNIT
_VIEWS = 8
_OTHER_SHARE = 0.01


def silhouettes(vertices: Floats, triangles: Ints) -> Mask:
    """Returns the (views, side, side) pixels that a mesh of unit size covers, seen from afar."""
    masks = np.zeros((_VIEWS, _SIDE * _SIDE), dtype=bool)
    starts, ends = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    for view, mask in enumerate(masks):
        turn, rise = 0.3 + view * math.tau * 0.382, (0.4, 0.7)[view % 2]
        axes = aim_at_origin((math.cos(turn), math.sin(turn), rise))[:2]
        x, y = points = axes @ vertices.T * _PIXELS_PER_UNIT + _SIDE / 2 + 0.37
        a, b, c = triangles.T
        # Each triangle is taken the way round that counts it as +1, so that none cancels another.
        forward = (x[b] - x[a]) * (y[c] - y[a]) > (y[b] - y[a]) * (x[c] - x[a])
        (crossing,) = (np.ceil(y)[starts] != np.ceil(y)[ends]).nonzero()
        edges = points[:, np.array([starts[crossing], ends[crossing]])]
        runs = Outlines(edges, forward[crossing // 3], [len(crossing)]).runs(_SIDE, _SIDE)
        places = runs.rows.astype(int) * _SIDE + runs.columns
        if len(places):
            mask[places[0] : places[-1]] = runs.inside[0].repeat(np.diff(places))
    return masks.reshape(_VIEWS, _SIDE, _SIDE)


def typical_area(vertices: Floats, triangles: Ints) -> float:
    """Returns the median area of a mesh's silhouette. That of the unit sphere is pi."""
    return float(np.median(silhouettes(vertices, triangles).sum(axis=(1, 2)))) / _PIXELS_PER_UNIT**2


def agree(first: Mask, second: Mask) -> bool:
    """Tells whether two meshes' `silhouettes` have the same boxes to a pixel, and hardly differ.

    A lacy model, such as a plant, has so long an outline that only a fine mesh passes.
    """
    shifts = (np.abs(_sides(one) - _sides(other)) for one, other in zip(first, second, strict=True))
    alike = np.count_nonzero(first != second) <= _OTHER_SHARE * np.count_nonzero(first)
    return alike and all(shift.max() <= 1 for shift in shifts)


def _sides(mask: Mask) -> Ints:
    """Returns the left, top, right and bottom of a mask's box, which are 0 if it is empty."""
    left, top, width, height = box_of(mask) or (0, 0, 0, 0)
    return np.array([left, top, left + width, top + height])
