"""Where a picture needs more samples: most of it is bare floor, and the error is not there."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clevr_change.geometry.sight import Ids, box_of
from clevr_change.scene import Scene
from clevr_change.settings import RenderParams

Image = NDArray[np.float32]

_EDGE = 2  # pixels: the filter spreads an outline this far
# Contact shadows lie beside and below an object. These are shares of its height in the picture.
_BESIDE, _ABOVE, _BELOW = 0.25, 0.12, 0.15
_CALL_COST = 2500  # a render call takes as long as about this many samples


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
    mirrors = [item.id for item in scene.objects if item.material == "metal"]
    for objects, samples, shadows in (
        (everything, params.ranges[1], True),
        (mirrors, params.ranges[2], False),
    ):
        yield from ((region, samples) for region in _regions(ids, objects, len(samples), shadows))


def average_in(mean: Image, taken: Image, region: Region, more: Image, samples: int) -> None:
    """Updates (height, width, k) means, and the (height, width, 1) samples behind them."""
    taken[region.window] += samples
    mean[region.window] += (more - mean[region.window]) * (samples / taken[region.window])


def _regions(ids: Ids, objects: Iterable[int], samples: int, shadows: bool) -> list[Region]:
    """Rectangles that cover those objects, joined wherever one is cheaper to render than two."""
    found = list(_boxes(ids, objects, shadows)) if samples else []
    while len(found) > 1:
        waste, first, second = min(
            (a.joined(b).area - a.area - b.area, a, b) for a, b in itertools.combinations(found, 2)
        )
        if waste * samples > _CALL_COST:
            break
        found = [each for each in found if each not in (first, second)] + [first.joined(second)]
    return found


def _boxes(ids: Ids, objects: Iterable[int], shadows: bool) -> Iterator[Region]:
    for x, y, width, height in filter(None, (box_of(ids == k) for k in objects)):
        beside, above, below = (
            _EDGE + round(share * height * shadows) for share in (_BESIDE, _ABOVE, _BELOW)
        )
        yield Region(
            max(x - beside, 0),
            max(y - above, 0),
            min(x + width + beside, ids.shape[1]),
            min(y + height + below, ids.shape[0]),
        )
