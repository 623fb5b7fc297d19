"""Where a picture needs more samples: most of it is bare floor, and the error is not there."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clevr_change.config.qualities import RenderParams
from clevr_change.core.scene import Scene
from clevr_change.geometry.visibility import Ids, box_of

Image = NDArray[np.float32]

_EDGE = 2  # pixels: the filter spreads an outline this far
_ABOVE, _BELOW = 0.5, 0.6  # of the margin beside it: the floor is seen at a slant
_CALL_COST = 8000  # samples that are worth one render call fewer, since calls set a GPU's pace


class Region(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def area(self) -> int:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def window(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def joined(self, other: "Region") -> "Region":
        return Region(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))


def focus(ids: Ids, scene: Scene, params: RenderParams) -> Iterator[tuple[Region, range]]:
    """The further renders that a picture with these ids gets, each with its samples."""
    everything = [item.id for item in scene.objects]
    mirrors = [item.id for item in scene.objects if item.mirrors]
    for objects, samples, margin in (
        (everything, params.ranges[1], params.margin),
        (mirrors, params.ranges[2], 0),
    ):
        yield from ((region, samples) for region in _regions(ids, objects, len(samples), margin))


class Average:
    """The mean of a frame's samples, as further renders of its parts come in."""

    def __init__(self, first: Image, samples: range) -> None:
        self.layers = first
        self._taken = np.full(first.shape[1:], len(samples), dtype=np.float32)
        self._latest = np.full(first.shape[1:], samples.start)

    def add(self, region: Region, more: Image, samples: range) -> None:
        """Layers are (k, height, width). Where regions overlap, the same samples count once."""
        window = region.window
        weight = (self._latest[window] != samples.start) * np.float32(len(samples))
        self._latest[window] = samples.start
        self._taken[window] += weight
        mean = self.layers[:, *window]
        mean += (more - mean) * (weight / self._taken[window])


def _regions(ids: Ids, objects: Iterable[int], samples: int, margin: float) -> list[Region]:
    """Rectangles that cover those objects, joined wherever one is cheaper to render than two."""
    found = list(_boxes(ids, objects, margin)) if samples else []
    while len(found) > 1:
        waste, first, second = min(
            (a.joined(b).area - a.area - b.area, a, b) for a, b in itertools.combinations(found, 2)
        )
        if waste * samples > _CALL_COST:
            break
        found = [each for each in found if each not in (first, second)] + [first.joined(second)]
    return found


def _boxes(ids: Ids, objects: Iterable[int], margin: float) -> Iterator[Region]:
    for x, y, width, height in filter(None, (box_of(ids == k) for k in objects)):
        beside, above, below = (
            _EDGE + round(share * height * margin) for share in (1, _ABOVE, _BELOW)
        )
        yield Region(
            max(x - beside, 0),
            max(y - above, 0),
            min(x + width + beside, ids.shape[1]),
            min(y + height + below, ids.shape[0]),
        )
