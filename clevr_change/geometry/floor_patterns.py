"""The procedural floors. Each is a square pattern that repeats without a seam.

A pattern is (side, side) factors on the floor's colour, around 1.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

Pattern = NDArray[np.float32]

_SIDE = 1024
_STEPS = np.arange(_SIDE, dtype=np.float32)


class _Draws:
    """The random numbers and noise of one floor."""

    def __init__(self, seed: int) -> None:
        self._rng = np.random.Generator(np.random.PCG64(seed))

    def number(self, low: float = 0, high: float = 1) -> float:
        """Returns a uniform random number."""
        return low + (high - low) * float(self._rng.random())

    def numbers(self, shape: int | tuple[int, ...], low: float = 0, high: float = 1) -> Pattern:
        """Returns an array of uniform random numbers."""
        return (low + (high - low) * self._rng.random(shape)).astype(np.float32)

    def noise(self, across: float, along: float | None = None, roughness: float = 0) -> Pattern:
        """Returns `_noise` from a random place in it. Its features are round without `along`."""
        shift = int(self.number(0, _SIDE)), int(self.number(0, _SIDE))
        return np.roll(_noise(across, along or across, roughness), shift, (0, 1))

    def shuffled(self, noise: Pattern, pieces: NDArray[np.int32]) -> Pattern:
        """Returns the noise as if each numbered piece had been cut from another place in it."""
        starts = self.numbers(int(pieces.max()) + 1, 0, noise.size).astype(np.int32)
        places = np.arange(noise.size, dtype=np.int32).reshape(noise.shape) + starts[pieces]
        return np.asarray(noise.take(places, mode="wrap"))


@cache
def _noise(across: float, along: float, roughness: float) -> Pattern:
    """Returns repeating noise with a deviation of 1, and features about that many pixels large.

    `along` is their size within a row. With `roughness`, there are finer ones too, as in clouds.
    """
    white = np.random.Generator(np.random.PCG64(0)).random((_SIDE, _SIDE), dtype=np.float32) - 0.5
    waves = np.hypot(fft.fftfreq(_SIDE)[:, None] * across, fft.rfftfreq(_SIDE) * along) * np.pi
    weights = (1 + waves**2) ** (roughness / 2 - 1) if roughness else np.exp(-(waves**2) / 2)
    weights[0, 0] = 0
    noise = fft.irfft2(fft.rfft2(white) * weights.astype(np.float32))
    return np.asarray(noise / noise.std(), dtype=np.float32)


def _cells(places: Pattern, count: int) -> tuple[NDArray[np.int32], Pattern]:
    """Returns which of `count` equal cells each place is in, and its pixels to the nearest edge."""
    steps = places * np.float32(count / _SIDE)
    cells = np.floor(steps)
    to_edge = (0.5 - np.abs(steps - cells - 0.5)) * np.float32(_SIDE / count)
    return cells.astype(np.int32) % count, to_edge


def _line(distances: Pattern, width: float) -> Pattern:
    """Returns 1 on a line of that width and 0 beside it, with soft edges."""
    return np.asarray((width / 2 + 0.7 - distances).clip(0, 1.4) / 1.4)


def _bricks(rows: int, columns: int, shifts: Pattern) -> tuple[NDArray[np.int32], Pattern]:
    """Returns the number of the brick at each pixel, and the pixels from there to a joint.

    Each row of bricks is shifted along by its own one of `shifts`.
    """
    row, to_side = _cells(_STEPS, rows)
    column, to_end = _cells(_STEPS + shifts[:, None], columns)
    bricks = column + np.arange(rows, dtype=np.int32)[:, None] * columns
    return bricks[row], np.minimum(to_side[:, None], to_end[row])


def _wood(draws: _Draws) -> Pattern:
    """Returns planks with dark gaps, each with its own shade and grain."""
    rows, columns = int(draws.number(12, 22)), int(draws.number(2, 4))
    planks, to_joint = _bricks(rows, columns, draws.numbers(rows, 0, _SIDE))
    shades = np.exp(draws.numbers(rows * columns, -1, 1) * draws.number(0.12, 0.26))
    figure = draws.shuffled(draws.noise(26, 260), planks)
    rings = np.sin(figure * draws.number(7, 12)) * 0.5 + 0.5
    fibres = draws.shuffled(draws.noise(1.6, 50), planks)
    grain = 1 + 0.05 * figure + 0.06 * fibres - draws.number(0.12, 0.24) * rings * rings * rings
    return np.asarray(shades[planks] * grain * (1 - 0.6 * _line(to_joint, 1.4)))


def _tiles(draws: _Draws) -> Pattern:
    """Returns mottled or veined tiles with grout: in a grid, in two shades, or laid like bricks."""
    rows, style = 2 * int(draws.number(3, 6)), draws.number()
    bond = style < 0.25
    columns = rows // 2 if bond else rows
    shifts = np.arange(rows, dtype=np.float32) % 2 * (bond * _SIDE / rows)
    tiles, to_joint = _bricks(rows, columns, shifts)
    shades = 1 + draws.numbers(rows * columns, -0.07, 0.07)
    if style > 0.7:
        shades *= 1 - 0.24 * (np.indices((rows, columns)).sum(axis=0).ravel() % 2).astype("f4")
    clouds = draws.shuffled(draws.noise(70, roughness=0.1), tiles)
    veins = draws.number(0, 0.16) / (1 + 60 * clouds * clouds)
    face = shades[tiles] * (1 + 0.035 * clouds - veins) * (1 - 0.1 * _line(to_joint, 7))
    return np.asarray(face + (draws.number(0.35, 0.55) - face) * _line(to_joint, 3.2))


def _concrete(draws: _Draws) -> Pattern:
    """Returns cloudy slabs with stains, pits, hairline cracks and sawn joints."""
    count = int(draws.number(2, 4))
    slabs, to_joint = _bricks(count, count, np.zeros(count, dtype=np.float32))
    clouds = draws.shuffled(draws.noise(45, roughness=0.6), slabs)
    stains, grit = draws.noise(70, roughness=0.1), draws.noise(2.2)
    surface = 1 + draws.number(0.06, 0.1) * clouds - 0.08 * (stains - 0.6).clip(0, 2) + 0.025 * grit
    pits = (draws.noise(2.2) + 0.3 * clouds - 2.7).clip(0, 0.5)
    cracks = (1 - 45 * np.abs(stains)).clip(0) * (draws.noise(160) - 0.9).clip(0, 0.45)
    shades = 1 + draws.numbers(count * count, -0.06, 0.06)
    joints = 0.45 * _line(to_joint, 1.8)
    return np.asarray(shades[slabs] * surface * (1 - pits) * (1 - cracks) * (1 - joints))


def _carpet(draws: _Draws) -> Pattern:
    """Returns tufts of yarn with brushed patches: plain, ribbed, or in squares that alternate."""
    tufts = 0.13 * draws.noise(2.2) + 0.07 * draws.noise(4.5)
    pile = draws.number(0.02, 0.045) * draws.noise(45, roughness=0.6)
    style, ribs = draws.number(), np.sin(_STEPS * np.float32(2 * np.pi * 96 / _SIDE))[:, None]
    if style < 0.35:
        tufts = 0.8 * tufts + 0.13 * ribs
    elif style < 0.65:
        squares, _ = _cells(_STEPS, 4)
        streaks = draws.noise(1.6, 50)
        turned = (squares[:, None] + squares) % 2 == 1
        tufts = 0.8 * tufts + 0.09 * np.where(turned, streaks.T + 0.5, streaks - 0.5)
    return np.asarray((1 + tufts + pile).clip(0.2))


_PATTERNS: dict[str, Callable[[_Draws], Pattern]] = {
    "carpet": _carpet,
    "concrete": _concrete,
    "tiles": _tiles,
    "wood": _wood,
}
_HUE_SHIFTS = {"wood": (0.85, 1.05, 1.3)}
"""How strongly a pattern shows in red, green and blue: darker wood is also redder."""


def floor_pattern(kind: str, seed: int) -> Pattern:
    """Returns the (side, side, 3) factors of a procedural floor, on red, green and blue."""
    pattern = _PATTERNS[kind](_Draws(seed))[..., None]
    strengths = np.array(_HUE_SHIFTS.get(kind, (1, 1, 1)), dtype=np.float32)
    return np.asarray((1 + (pattern - 1) * strengths).clip(0), dtype=np.float32)
