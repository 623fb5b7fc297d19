"""The floor: one sheet that curves up into a backdrop.

On the floor, the axis u runs towards the backdrop and w runs along it. z is the height.
"""

import itertools
from collections.abc import Sequence
from functools import cache

import numpy as np

from clevr_change.core.studio import FLOOR
from clevr_change.core.surroundings import HAZE
from clevr_change.geometry.camera import Camera, Floats

QuadMesh = tuple[Floats, list[list[int]]]
"""The (v, 3) vertices of a surface, and the four vertex indices of each of its faces."""

_U_AXIS = np.array([*FLOOR["u_axis"], 0.0])
_STEPS_PER_SPAN = 6
_STRIPS = 16  # triangles as long as the sheet have overlapping bounds, which slows every ray


@cache
def profile() -> Floats:
    """Returns the floor's cross-section: (n, 2) points (u, z) on a smooth, rising curve."""
    u, z = np.array(FLOOR["u"]), np.array(FLOOR["z"], dtype=float)
    spans = np.diff(u)
    secants = np.diff(z) / spans
    # The harmonic mean of neighbouring slopes keeps a Hermite curve from dipping between points.
    slopes = np.concatenate([[0.0], 2 / (1 / secants[:-1] + 1 / secants[1:]), secants[-1:]])
    s = np.linspace(0, 1, _STEPS_PER_SPAN, endpoint=False)[:, None]
    heights = (
        z[:-1]
        + np.diff(z) * s * s * (3 - 2 * s)
        + spans * s * (1 - s) * (slopes[:-1] * (1 - s) - slopes[1:] * s)
    )
    points = np.stack([(u[:-1] + spans * s).T.ravel(), heights.T.ravel()], axis=1)
    return np.concatenate([points, [[u[-1], z[-1]]]])


def height_at(points: Floats) -> Floats:
    """Returns the (n,) heights of the floor under (n, 3) world points."""
    return np.asarray(np.interp(points.dot(_U_AXIS), *_profile_rows()))


@cache
def _profile_rows() -> tuple[Floats, Floats]:
    """Returns the u and the z of the floor's `profile`, each in one piece as `np.interp` needs."""
    u, z = profile().T.copy()
    return u, z


def fills_frame(camera: Camera) -> bool:
    """Tells whether the floor surely fills the camera's frame, so that no edge of it is seen."""
    curve, (low, high) = profile(), FLOOR["w_range"]
    axes = np.array([FLOOR["u_axis"], FLOOR["w_axis"]])
    u, w = axes @ camera.position[:2]
    margin = 3  # pixels, for the filter
    corners = itertools.product((-margin, camera.width + margin), (-margin, camera.height + margin))
    rays = np.array([[x, y, 1.0] for x, y in corners]) @ np.linalg.inv(camera.K).T @ camera.R
    if rays[:, 2].max() >= 0 or not 0 < camera.position[2] < curve[-1, 1]:
        return False
    # Each ray meets the sheet before it meets the plane under it, and the backdrop is taller.
    feet = (camera.position[:2] - rays[:, :2] * camera.position[2] / rays[:, 2:]) @ axes.T
    # A camera may stand before the sheet's front edge, and still look down on the sheet alone.
    over = u < curve[-1, 0] and low < w < high
    on_sheet = (feet[:, 0] > curve[0, 0]) & (low < feet[:, 1]) & (feet[:, 1] < high)
    return bool(over and on_sheet.all())


def sheet() -> QuadMesh:
    """Returns the mesh of CLEVR's own curved floor."""
    low, high = FLOOR["w_range"]
    cuts = np.linspace(low, high, _STRIPS + 1).tolist()
    return _extrude([(profile(), w_range) for w_range in itertools.pairwise(cuts)])


def extension() -> QuadMesh:
    """Returns a mesh that continues the floor on all four sides, so that no camera sees an edge."""
    curve, reach = profile(), FLOOR["extension"]
    low, high = FLOOR["w_range"]
    upward = curve[-1] - curve[-2]
    front = np.array([curve[0] - [reach, 0], curve[0]])
    top = np.array([curve[-1], curve[-1] + reach * upward / np.linalg.norm(upward)])
    whole = (-reach, reach)
    return _extrude([(curve, (-reach, low)), (curve, (high, reach)), (front, whole), (top, whole)])


def plane() -> QuadMesh:
    """Returns the mesh of the flat floor, which reaches to the horizon."""
    side = FLOOR["flat_extent"]
    return np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * float(side), [[0, 1, 2, 3]]


def backdrop() -> QuadMesh:
    """Returns four walls and a ceiling within the flat floor's edges.

    They give each pixel above the horizon a colour, a depth and a normal.
    """
    corners = plane()[0] * HAZE["radius"] / FLOOR["flat_extent"]
    vertices = np.concatenate([corners + np.array([0, 0, z]) for z in (-1, HAZE["radius"])])
    return vertices, [[k, k + 4, (k + 1) % 4 + 4, (k + 1) % 4] for k in range(4)] + [[7, 6, 5, 4]]


def sees_horizon(camera: Camera) -> bool:
    """Tells whether the camera may see beyond the flat floor, as far as the `backdrop`."""
    corner = np.array([-1, -1, 1]) @ np.linalg.inv(camera.K).T @ camera.R  # just outside the frame
    reach = HAZE["radius"] - np.hypot(*camera.position[:2])
    return bool(-corner[2] * reach < camera.position[2] * np.hypot(*corner[:2]))


def _extrude(strips: list[tuple[Floats, Sequence[float]]]) -> QuadMesh:
    """Returns one mesh made by sweeping each (n, 2) cross-section over its range of w."""
    u_axis, w_axis = np.array(FLOOR["u_axis"]), np.array(FLOOR["w_axis"])
    vertices: list[list[float]] = []
    quads: list[list[int]] = []
    for curve, w_range in strips:
        first = len(vertices)
        vertices += [[*(u * u_axis + w * w_axis), z] for u, z in curve for w in w_range]
        quads += [[k, k + 1, k + 3, k + 2] for k in range(first, len(vertices) - 2, 2)]
    return np.array(vertices), quads
