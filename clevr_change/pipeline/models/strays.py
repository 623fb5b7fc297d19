"""Removes the specks that an author has left far from a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clevr_change.geometry.camera import Floats
from clevr_change.geometry.model_parts import Part, areas
from clevr_change.geometry.silhouette import Mask

_SPECK = 0.005  # of the model's area
_GAP = 0.1  # of the longest side of the box around its bulk


def without_strays(parts: Sequence[Part]) -> list[Part]:
    """Returns the parts without the triangles that are a speck, and lie apart from all the rest.

    A speck would count when the model is fitted and set down, so the rest would shrink or float.
    """
    corners = np.concatenate([part.corners for part in parts])
    lows, highs, sizes = corners.min(axis=1), corners.max(axis=1), areas(corners)
    axes = range(3)
    gap = _GAP * max(_bulk_end(highs[:, k], sizes) + _bulk_end(-lows[:, k], sizes) for k in axes)
    stray = np.zeros(len(corners), dtype=bool)
    for k in axes:
        stray |= _beyond_gap(lows[:, k], highs[:, k], sizes, gap)
        stray |= _beyond_gap(-highs[:, k], -lows[:, k], sizes, gap)
    kept = np.split(~stray, np.cumsum([len(part.corners) for part in parts])[:-1])
    return [_only(part, own) for part, own in zip(parts, kept, strict=True) if own.any()]


def _bulk_end(ends: Floats, sizes: Floats) -> float:
    """Returns the place on an axis beyond which only a speck of the triangles ends."""
    order = np.argsort(ends)
    totals = np.cumsum(sizes[order])
    return float(ends[order[np.searchsorted(totals, (1 - _SPECK) * totals[-1])]])


def _beyond_gap(starts: Floats, ends: Floats, sizes: Floats, gap: float) -> Mask:
    """Returns flags for the triangles beyond the first gap that follows the bulk along an axis."""
    order = np.argsort(starts)
    firsts, reached = starts[order][1:], np.maximum.accumulate(ends[order])[:-1]
    (gaps,) = np.nonzero((firsts - reached > gap) & (reached >= _bulk_end(ends, sizes)))
    return np.asarray(starts >= (firsts[gaps[0]] if len(gaps) else np.inf))


def _only(part: Part, kept: Mask) -> Part:
    """Returns a part with only the flagged triangles."""
    return replace(
        part,
        corners=part.corners[kept],
        normals=part.normals[kept],
        uvs=tuple(uv[kept] for uv in part.uvs),
        colors=None if part.colors is None else part.colors[kept],
    )
