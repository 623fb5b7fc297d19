"""A few pixels of one part of a picture, and how badly a prediction fits them.

Misfits are differences of logarithms, in which 1 stands for 2% of brightness.
"""

from dataclasses import dataclass

import numpy as np

from clevr_change.geometry.camera import Floats
from clevr_change.geometry.meshes import Ints
from clevr_change.geometry.silhouette import Mask
from clevr_change.storage.pictures import Pixels
from clevr_change.verify.shading import Light

_MOST_PIXELS = 160
_LEAST_BLUR_PX = 1.5
_UNITS = 50
_DARK = 0.02  # added before taking logarithms, so that noise in the dark counts for little
# A denoiser can erase most of a highlight, or spread one that is brighter than white.
_LEAST_HIGHLIGHT, _USUAL_HIGHLIGHT, _BRIGHTEST = 0.4, 0.8, 5.0
# On fewer pixels, one ray can meet a glint far smaller than its pixel, so none is required.
_HIGHLIGHT_PIXELS = 200
_CLEAR_CONTRAST = 20  # a place where two predictions differ by more counts no more for it
_USUAL_LIGHT = 0.25  # the linear colour of a white object in the studio
_COLOR_STEP = 18  # two colours have to differ by this much in a channel
# When colours are compared, this much error in brightness is free, and the rest counts for less.
_FREE_BRIGHTNESS, _BRIGHTNESS_WEIGHT = 15, 0.3


@dataclass(frozen=True)
class Patch:
    """A sample of n pixels from one region of a picture, to compare with predicted light.

    They are compared as m local means, which average noise away.
    """

    rows: Ints
    columns: Ints
    area: int
    """The number of pixels that they were chosen from."""
    pooling: Floats
    """(n, m) weights that turn the n pixels into m local means."""
    seen: Floats
    """(3, m) logarithms of the picture's local means."""
    noise: float
    """How far a pixel typically is from the mean of its two neighbours."""

    @classmethod
    def inside(cls, pixels: Pixels, window: tuple[slice, slice], region: Mask) -> "Patch | None":
        """Returns a patch from the `region`, a mask over that window of the picture.

        The region's outermost pixels are left out. It returns None if no pixel remains.
        """
        inner = region[:-2] & region[1:-1] & region[2:]
        rows, columns = np.nonzero(inner[:, :-2] & inner[:, 1:-1] & inner[:, 2:])
        if not (area := len(rows)):
            return None
        count = min(area, _MOST_PIXELS)
        # Uneven steps keep the chosen pixels from lining up in a few columns.
        chosen = ((np.arange(count) + np.arange(count) ** 2 * 0.618 % 1) * area / count).astype(int)
        rows, columns = rows[chosen] + window[0].start + 1, columns[chosen] + window[1].start + 1
        apart = (rows[:, None] - rows[::2]) ** 2 + (columns[:, None] - columns[::2]) ** 2
        pooling = np.exp((apart / (-2 * max(_LEAST_BLUR_PX**2, area / count))).clip(-30))
        pooling /= pooling.sum(axis=0)
        left, own, right = (_linear(pixels[rows, columns + step].T) for step in (-1, 0, 1))
        noise = float(np.median(_rms(_log(own) - _log((left + right) / 2))))
        return cls(rows, columns, area, pooling, _log(own @ pooling), noise)

    def misfit(self, light: Light) -> float:
        """Returns how badly predicted light fits the patch, with all allowance for highlights."""
        return float(self._range_misfits(light).mean())

    def contest(self, recorded: Light, rival: Light) -> tuple[float, float]:
        """Returns how badly the recorded and the rival light fit the patch, where they differ.

        Only the recorded one gets the allowance for its highlights.
        """
        expected = self._expected(rival)
        weights = _rms(expected - self._expected(recorded)).clip(1e-9, _CLEAR_CONTRAST)
        misfits = np.array([self._range_misfits(recorded), _rms(self.seen - expected)])
        own, other = _robust_mean(misfits, weights)
        return float(own), float(other)

    def color_misfits(self, lights: Light) -> Floats:
        """Returns a misfit for each of many predictions, in which hue counts most.

        Brightness is the least certain part of a prediction, above all for metal.
        """
        errors = self._expected(lights) - self.seen
        brightness = errors.mean(axis=-2)
        excess = (np.abs(brightness) - _FREE_BRIGHTNESS).clip(0)
        hue = _rms(errors - brightness[..., None, :])
        return _robust_mean(np.hypot(hue, _BRIGHTNESS_WEIGHT * excess), None)

    def _expected(
        self, light: Light, highlights: float = _USUAL_HIGHLIGHT, top: float = 1
    ) -> Floats:
        """Returns the (..., 3, m) logarithms of the local means that predicted light would give.

        The highlights are scaled by `highlights`, and each pixel is clipped at `top` before
        averaging.
        """
        colors = (light[..., 0, :, :] + highlights * light[..., 1, :, :]).clip(0, top)
        return _log((colors @ self.pooling).clip(0, 1))

    def _range_misfits(self, light: Light) -> Floats:
        """Returns how far each of the m local means is outside the range that the light allows."""
        least = _LEAST_HIGHLIGHT if self.area >= _HIGHLIGHT_PIXELS else 0
        low, high = self._expected(light, least), self._expected(light, 1, _BRIGHTEST)
        return _rms(self.seen - self.seen.clip(low, high))


def far_apart(color: Floats, palette: Floats) -> Mask:
    """Returns (k,) flags for the colours of a (k, 3) palette that pixels can tell from this one."""
    steps = _log(_USUAL_LIGHT * palette) - _log(_USUAL_LIGHT * color)
    return np.asarray(np.abs(steps).max(axis=1) >= _COLOR_STEP)


def _robust_mean(misfits: Floats, weights: Floats | None) -> Floats:
    """Returns a weighted mean over the last axis that a few large values hardly move."""
    return np.asarray(np.average(np.sqrt(misfits), axis=-1, weights=weights) ** 2)


def _rms(errors: Floats) -> Floats:
    """Returns the root mean square over the channels of (..., 3, m) errors."""
    return np.asarray(np.sqrt((errors**2).mean(axis=-2)))


def _log(colors: Floats) -> Floats:
    """Returns the logarithms of linear colours, in the units of a misfit: 1 is 2% of brightness."""
    return np.asarray(_UNITS * np.log(colors + _DARK))


def _linear(pixels: Pixels) -> Floats:
    """Returns the linear colours of sRGB pixels."""
    encoded = pixels / 255
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
