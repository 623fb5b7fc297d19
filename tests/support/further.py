"""The small scene of `answers.py` with a change of size, a turn, a swap or another shade."""

import math

from tests.support.answers import (
    BIG_BALL,
    CUBE,
    CYLINDER,
    OBJECTS,
    SMALL_BALL,
    SMALL_CUBE,
    changed,
    view,
)
from tests.support.answers import PAIRS as CLASSIC_PAIRS
from tests.support.scenes import thing


def scaled(item, factor):
    x, y, z = item["3d_coords"]
    return item | {"size_factor": factor, "3d_coords": [x, y, z * factor]}


def swapped(one, other, objects=OBJECTS):
    """The objects after two of them have traded places."""

    def at(item, spot):
        return item | {"3d_coords": [*spot["3d_coords"][:2], item["3d_coords"][2]]}

    return [at(o, other) if o is one else at(o, one) if o is other else o for o in objects]


_SWAPPED, _DARK_CUBE = swapped(SMALL_BALL, BIG_BALL), CUBE | {"shade": 0.55}
PAIRS = (
    CLASSIC_PAIRS
    | {
        "grown": changed(SMALL_CUBE, thing("large green rubber cube", 2.8, -2.5)),
        "shrunk": changed(BIG_BALL, scaled(BIG_BALL, 0.85)),
        "bigger": changed(CYLINDER, scaled(CYLINDER, 1.15)),
        "rotation": changed(
            CUBE, CUBE | {"rotation": math.radians(30)}
        ),  # anticlockwise from above
        "swap": (view(*OBJECTS), view(*_SWAPPED)),
        "darker": changed(CUBE, _DARK_CUBE),
        "lighter": changed(SMALL_BALL, SMALL_BALL | {"shade": 1.6}),
        "several": (view(*OBJECTS), view(_DARK_CUBE, *_SWAPPED[1:])),
    }
)
