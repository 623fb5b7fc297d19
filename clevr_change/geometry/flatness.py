"""Works out from a shape's mesh whether it is curved enough to show its material under a map.

A flat face of metal mirrors one patch of an environment map, and so looks as even as rubber does.
"""

from functools import lru_cache

import numpy as np

from clevr_change.core.world import Shape
from clevr_change.geometry.meshes import unit_mesh

_NORMAL_STEPS = 25  # normals that are within about 2 degrees count as one direction
_FLAT_DIRECTION = 0.03  # faces are flat if this share of the surface points their way
_MOSTLY = 0.65


def is_flat_faced(shape: Shape) -> bool:
    """Tells whether most of a shape is flat, as a cube or a book is, but not a cylinder."""
    return flat_share(shape) > _MOSTLY


@lru_cache(maxsize=1024)
def flat_share(shape: Shape) -> float:
    """Returns the share of a shape's surface that is flat. Its trim does not count."""
    mesh = unit_mesh(shape)
    triangles = mesh.triangles if mesh.trim is None else mesh.triangles[np.isnan(mesh.trim)]
    a, b, c = mesh.vertices[triangles].swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    sizes = np.linalg.norm(normals, axis=1)
    steps = np.rint(_NORMAL_STEPS * normals / sizes.clip(1e-300)[:, None]).astype(np.int64)
    _, directions = np.unique(steps, axis=0, return_inverse=True)
    shares = np.bincount(directions.ravel(), sizes) / sizes.sum()
    return float(shares[shares >= _FLAT_DIRECTION].sum())
