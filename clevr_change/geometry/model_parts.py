"""The triangles of a model that is being imported, with all that rendering needs of them."""

from dataclasses import dataclass

import numpy as np

from clevr_change.geometry.camera import Floats


@dataclass(frozen=True)
class Part:
    """The f triangles of a model that have one material. Each array has a value for each corner."""

    material: int
    """Its number, or -1 for none."""
    corners: Floats
    """(f, 3, 3), with z upward."""
    normals: Floats
    """(f, 3, 3)."""
    uvs: tuple[Floats, ...]
    """(f, 3, 2) for each set of texture coordinates, with v running downward as in glTF."""
    colors: Floats | None
    """(f, 3, 4): the linear vertex colour and its alpha, or None if all are white."""


def areas(corners: Floats) -> Floats:
    """Returns the (f,) areas of (f, 3, 3) triangles."""
    a, b, c = corners.transpose(1, 0, 2)
    return np.asarray(np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2)
