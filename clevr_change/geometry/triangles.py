"""Intersects rays with the triangles of a user's mesh or an everyday object."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from clevr_change.core.world import Shape
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.meshes import Ints, unit_mesh

_CLUSTER_TRIANGLES = 128
_SMOOTH = math.cos(math.radians(25))  # a face this near to a vertex normal is shaded with it
_CLEARANCE = 0.03  # a ray that leaves the surface does not meet it again within this distance


@dataclass(frozen=True)
class _Cluster:
    """Triangles that lie close together, with a sphere that holds them."""

    centre: Floats
    radius: float
    edges: Floats
    """(3, 6, f): the Plücker coordinates of the edge opposite each corner."""
    corners: Floats
    """(f, 3, 3): by triangle, corner and axis."""
    normals: Floats
    """(f, 3, 3): the shading normal at each corner."""
    trim: Floats
    """(f,), as `Mesh.trim`."""


def intersect_mesh(
    shape: Shape, origins: Floats, directions: Floats
) -> tuple[Floats, Floats, Floats]:
    """Returns the (n,) distances at which rays enter the unit mesh, and its (3, n) normals and its
    (n,) trim there.

    Origins and unit directions are (3, n), in the mesh's own frame. A miss is infinitely far.
    """
    distances, normals = np.full(origins.shape[1], np.inf), directions.copy()
    trim = np.full(origins.shape[1], np.nan)
    lines = np.concatenate([np.cross(origins, directions, axis=0), directions]).T
    for cluster in _clusters(shape):
        offsets = cluster.centre[:, None] - origins
        along = (offsets * directions).sum(axis=0).clip(0)
        near = np.flatnonzero((offsets**2).sum(axis=0) - along**2 < cluster.radius**2)
        sides = lines[near] @ cluster.edges
        row, face = np.nonzero(sides.max(axis=0) < 0)
        weights, ray = sides[:, row, face] / sides[:, row, face].sum(axis=0), near[row]
        points = np.einsum("cn,nca->an", weights, cluster.corners[face])
        found = ((points - origins[:, ray]) * directions[:, ray]).sum(axis=0)
        found[found < _CLEARANCE] = np.inf
        np.minimum.at(distances, ray, found)
        first = np.isfinite(found) & (found == distances[ray])
        at_corners = cluster.normals[face[first]]
        normals[:, ray[first]] = np.einsum("cn,nca->an", weights[:, first], at_corners)
        trim[ray[first]] = cluster.trim[face[first]]
    return distances, normals / np.linalg.norm(normals, axis=0), trim


@cache
def _clusters(shape: Shape) -> list[_Cluster]:
    """Returns the triangles of a shape's unit mesh in small groups that a ray can skip whole."""
    mesh = unit_mesh(shape)
    corners = mesh.vertices[mesh.triangles]
    a, b, c = corners.transpose(1, 0, 2)
    flat = _normalized(np.cross(b - a, c - a))[:, None]
    at_vertices = np.zeros(mesh.vertices.shape)
    np.add.at(at_vertices, mesh.triangles, flat)
    smooth = _normalized(at_vertices)[mesh.triangles]
    normals = np.where((smooth * flat).sum(axis=2, keepdims=True) > _SMOOTH, smooth, flat)
    if mesh.normals is not None:
        normals = mesh.normals[mesh.triangles]
    trim = np.full(len(corners), np.nan) if mesh.trim is None else mesh.trim
    starts, ends = corners[:, [1, 2, 0]], corners[:, [2, 0, 1]]
    edges = np.concatenate([ends - starts, np.cross(starts, ends)], axis=2)
    clusters = []
    for faces in _split_faces(corners.mean(axis=1), np.arange(len(corners))):
        points = corners[faces].reshape(-1, 3)
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        radius = float(np.linalg.norm(points - centre, axis=1).max())
        by_corner = edges[faces].transpose(1, 2, 0).copy()
        clusters.append(
            _Cluster(centre, radius, by_corner, corners[faces], normals[faces], trim[faces])
        )
    return clusters


def _split_faces(centres: Floats, faces: Ints) -> Iterator[Ints]:
    """Yields the face indices in small groups, by halving them along their longest extent.

    `centres` are the (f, 3) centres of all the mesh's faces.
    """
    if len(faces) <= _CLUSTER_TRIANGLES:
        yield faces
        return
    axis = np.ptp(centres[faces], axis=0).argmax()
    for half in np.array_split(faces[centres[faces, axis].argsort(kind="stable")], 2):
        yield from _split_faces(centres, half)


def _normalized(vectors: Floats) -> Floats:
    """Returns the (..., 3) vectors scaled to unit length. A zero vector stays zero."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))
