"""How different two colours look: the CIEDE2000 colour difference, Delta E.

A difference of about 1 is just noticeable between two patches that touch.
"""

import math
from collections.abc import Sequence

_TO_XYZ = (
    (0.4124564, 0.3575761, 0.1804375),
    (0.2126729, 0.7151522, 0.0721750),
    (0.0193339, 0.1191920, 0.9503041),
)
"""From linear sRGB. The sums of the rows are the white point, D65."""
_KNEE = 6 / 29


def color_difference(first: Sequence[float], second: Sequence[float]) -> float:
    """Returns Delta E between two linear sRGB colours, with channels from 0 to 1."""
    return ciede2000(to_lab(first), to_lab(second))


def to_lab(rgb: Sequence[float]) -> tuple[float, float, float]:
    """Returns the CIELAB coordinates of a linear sRGB colour."""
    shares = ((r * rgb[0] + g * rgb[1] + b * rgb[2]) / (r + g + b) for r, g, b in _TO_XYZ)
    x, y, z = (t ** (1 / 3) if t > _KNEE**3 else t / (3 * _KNEE**2) + 4 / 29 for t in shares)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def ciede2000(first: Sequence[float], second: Sequence[float]) -> float:
    """Returns Delta E between two CIELAB colours, with all three parametric weights at 1."""
    stretch = 1.5 - _vividness((math.hypot(*first[1:]) + math.hypot(*second[1:])) / 2) / 2
    (c1, h1), (c2, h2) = (
        (math.hypot(a * stretch, b), math.degrees(math.atan2(b, a * stretch)))
        for _, a, b in (first, second)
    )
    hue_step = math.remainder(h2 - h1, 360)
    chroma, hue = (c1 + c2) / 2, (h1 + hue_step / 2) % 360
    off_middle = ((first[0] + second[0]) / 2 - 50) ** 2
    waves = ((-0.17, hue - 30), (0.24, 2 * hue), (0.32, 3 * hue + 6), (-0.2, 4 * hue - 63))
    hue_weight = 1 + sum(weight * math.cos(math.radians(angle)) for weight, angle in waves)

    d_light = (second[0] - first[0]) / (1 + 0.015 * off_middle / math.sqrt(20 + off_middle))
    d_chroma = (c2 - c1) / (1 + 0.045 * chroma)
    d_hue = 2 * math.sqrt(c1 * c2) * math.sin(math.radians(hue_step / 2))
    d_hue /= 1 + 0.015 * chroma * hue_weight
    blueness = math.exp(-(((hue - 275) / 25) ** 2))
    tilt = -2 * _vividness(chroma) * math.sin(math.radians(60 * blueness))
    return math.sqrt(d_light**2 + d_chroma**2 + d_hue**2 + tilt * d_chroma * d_hue)


def _vividness(chroma: float) -> float:
    """Returns the formula's weight that goes from 0 for a grey to 1 for a vivid colour."""
    return math.sqrt(chroma**7 / (chroma**7 + 25**7))
