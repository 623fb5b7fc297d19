"""Casts rays at a scene. Points and unit directions are (3, n) arrays, one column for each ray."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from clevr_change.core.scene import Scene
from clevr_change.core.studio import FLOOR
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.meshes import Ints, reach
from clevr_change.geometry.silhouette import Mask
from clevr_change.geometry.triangles import intersect_mesh

ON_FLOOR, NOTHING = -1, -2

_CLEARANCE = 1e-4
_ROUNDING_STEPS = 3


@dataclass(frozen=True)
class Hits:
    """The first surface that each of n rays meets, with the (3, n) points and normals there."""

    targets: Ints
    """(n,) indices into the scene's objects, or `ON_FLOOR`, or `NOTHING`."""
    points: Floats
    normals: Floats
    trim: Floats
    """(n,): the fixed gray of an everyday object's trim where a ray meets that, and else NaN."""


class RayCaster:
    """A scene's floor and objects, arranged for intersecting many rays with them at once.

    A built-in shape is treated as the part of a box that lies inside a sphere or an upright
    cylinder. The point that is found is then moved on to the rounded surface.
    """

    def __init__(self, scene: Scene) -> None:
        objects, self._flat = scene.objects, scene.world.flat_floor
        self._shapes = shapes = [item.solid for item in objects]
        self._centres = np.array([item.position for item in objects]).reshape(-1, 3).T
        self._scales = np.array([item.scale for item in objects])
        self._turns = np.exp(1j * np.array([item.rotation for item in objects]))
        self._reaches = np.array([reach(item) / item.scale for item in objects])
        self._roundings = np.array([shape.rounding for shape in shapes])
        self._boxes = np.array([shape.solid == "box" for shape in shapes], dtype=bool)
        self._meshes = np.array([bool(shape.mesh) for shape in shapes], dtype=bool)
        self._spheres = self._roundings == 1
        self._bounds = self._scales * np.where(self._spheres, 1, np.hypot(self._reaches, 1))

    def blocked(self, origins: Floats, directions: Floats, lengths: Floats) -> Mask:
        """Returns (n,) flags for the rays that meet an object within their (n,) lengths."""
        flags = np.zeros(origins.shape[1], dtype=bool)
        ray, _, found, _, _ = self._intersect(origins, directions)
        flags[ray[found < lengths[ray]]] = True
        return flags

    def first_hits(self, origins: Floats, directions: Floats, *, endless: bool = False) -> Hits:
        """Returns the first surface that each ray meets.

        With `endless` the floor has no edges, which is how the camera sees it.
        """
        distances, normals = _intersect_floor(origins, directions, self._flat, endless)
        targets = np.where(np.isfinite(distances), ON_FLOOR, NOTHING)
        ray, item, found, mesh_normals, mesh_trim = self._intersect(origins, directions)
        np.minimum.at(distances, ray, found)
        first = found == distances[ray]
        ray, item = ray[first], item[first]
        targets[ray] = item
        points = origins + directions * np.where(targets == NOTHING, 0, distances)

        local, heading = self._to_local(points[:, ray], directions[:, ray], item)
        steps, outward = self._onto_rounding(local, heading, item)
        points[:, ray] += directions[:, ray] * np.where(self._meshes[item], 0, steps)
        outward = np.where(self._meshes[item], mesh_normals[:, first], outward)
        normals[:, ray] = _turned(outward, self._turns[item])
        trim = np.full(len(targets), np.nan)
        trim[ray] = mesh_trim[first]
        return Hits(targets, points, normals, trim)

    def _intersect(
        self, origins: Floats, directions: Floats
    ) -> tuple[Ints, Ints, Floats, Floats, Floats]:
        """Returns all m hits of rays on objects: the (m,) ray indices, object indices and
        distances, and (3, m) local normals and (m,) trim, which are set for meshes only.
        """
        centres = self._centres.T
        along = (centres @ directions - (origins * directions).sum(axis=0)).clip(0)
        apart = (origins**2).sum(axis=0) - 2 * centres @ origins - along**2
        item, ray = np.nonzero(apart < (self._bounds**2 - (centres**2).sum(axis=1))[:, None])
        local, heading = self._to_local(origins[:, ray], directions[:, ray], item)

        with np.errstate(divide="ignore", invalid="ignore"):
            middle, half = -local / heading, 1 / np.abs(heading)
            counted = np.array([[1.0], [1.0], [0.0]]) + [[0], [0], [1]] * self._spheres[item]
            a = (counted * heading**2).sum(axis=0)
            b = (counted * heading * local).sum(axis=0)
            c = (counted * local**2).sum(axis=0) - self._reaches[item] ** 2
            root = np.sqrt(b * b - a * c)
            enters = np.maximum((middle - half).max(axis=0), (-b - root) / a)
            leaves = np.minimum((middle + half).min(axis=0), (-b + root) / a)
        found = np.where((enters > _CLEARANCE) & (enters < leaves), enters, np.inf)

        normals, trim = np.zeros_like(local), np.full(len(item), np.nan)
        for number in np.flatnonzero(self._meshes).tolist():
            own = np.flatnonzero((item == number) & (enters < leaves) & (leaves > 0))
            found[item == number] = np.inf
            if len(own):
                shape = self._shapes[number]
                found[own], normals[:, own], trim[own] = intersect_mesh(
                    shape, local[:, own], heading[:, own]
                )
        met = np.flatnonzero(np.isfinite(found))
        return ray[met], item[met], found[met] * self._scales[item[met]], normals[:, met], trim[met]

    def _to_local(self, points: Floats, directions: Floats, item: Ints) -> tuple[Floats, Floats]:
        """Returns the points and directions in the frame of the unit shape of each ray's object.

        `item` holds the index of that object for each ray.
        """
        back = self._turns[item].conj()
        offsets = (points - self._centres[:, item]) / self._scales[item]
        return _turned(offsets, back), _turned(directions, back)

    def _onto_rounding(self, points: Floats, heading: Floats, item: Ints) -> tuple[Floats, Floats]:
        """Returns how much further m rays go to reach their objects' rounded surfaces, and the (3,
        m) normals there. The points, headings and normals are in the objects' frames.
        """
        rounding, boxes = self._roundings[item], self._boxes[item]
        core, steps = 1 - rounding, np.zeros(len(item))
        for _ in range(_ROUNDING_STEPS):
            here = points + heading * steps
            inner = here.clip(-core, core)
            inward = np.minimum(1, core / np.hypot(here[0], here[1]).clip(1e-9))
            inner[:2] = np.where(boxes, inner[:2], here[:2] * inward)
            gap = np.linalg.norm(here - inner, axis=0).clip(1e-9)
            steps += gap - rounding
        return steps * self._scales[item], (here - inner) / gap


def _turned(vectors: Floats, turns: Floats) -> Floats:
    """Returns the vectors turned about the vertical by (n,) unit complex numbers."""
    flat = (vectors[0] + 1j * vectors[1]) * turns
    return np.array([flat.real, flat.imag, vectors[2]])


def _intersect_floor(
    origins: Floats, directions: Floats, flat: bool, endless: bool
) -> tuple[Floats, Floats]:
    """Returns the (n,) distances to the floor, infinite for a miss, and its normals there.

    The space above the sheet is convex, so a ray leaves it through the nearest of its planes.
    """
    normals, levels = _floor_planes(flat)
    heights, falls = normals @ origins - levels[:, None], -normals @ directions
    to_planes = np.where(falls > 1e-9, heights.clip(0) / falls.clip(1e-9), np.inf)
    distances = to_planes.min(axis=0)
    if not (flat or endless):
        feet = origins[:2] + directions[:2] * np.where(np.isfinite(distances), distances, 0)
        u, w = np.array([FLOOR["u_axis"], FLOOR["w_axis"]]) @ feet
        low, high = FLOOR["w_range"]
        distances[(u < FLOOR["u"][0]) | (u > FLOOR["u"][-1]) | (w < low) | (w > high)] = math.inf
    return distances, normals.T[:, to_planes.argmin(axis=0)]


@cache
def _floor_planes(flat: bool) -> tuple[Floats, Floats]:
    """Returns the (k, 3) upward normals and (k,) offsets of the planes that make up the floor."""
    if flat:
        return np.array([[0.0, 0.0, 1.0]]), np.zeros(1)
    u, z = np.array(FLOOR["u"]), np.array(FLOOR["z"])
    tilts = np.arctan2(np.diff(z), np.diff(u))
    normals = np.column_stack([np.outer(-np.sin(tilts), FLOOR["u_axis"]), np.cos(tilts)])
    return normals, z[:-1] * np.cos(tilts) - u[:-1] * np.sin(tilts)
