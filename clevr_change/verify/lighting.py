"""Computes the light that reaches the surfaces of a scene, from the lamps and after one bounce.

Points, directions and linear colours are (3, n) arrays.
"""

import math
from dataclasses import dataclass

import numpy as np

from clevr_change.core import studio
from clevr_change.core.scene import Scene
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.meshes import reach
from clevr_change.geometry.rays import NOTHING, ON_FLOOR, Hits, RayCaster

_FLOOR_ALBEDO = studio.FLOOR["material"]["gray"]
_GLOW_SHARE = 0.6  # a surface sees the floor this bright, as a share of the floor's lit centre
_LEAST_GLOW = 0.1  # even the floor gets this share of that, from the backdrop and the objects


@dataclass(frozen=True)
class Beams:
    """The direct light that each of k lamps casts on each of n surface points."""

    directions: Floats
    """(3, k, n), towards the lamps."""
    irradiance: Floats
    """(3, k, n), on the surface itself. It is 0 in a shadow."""
    spreads: Floats
    """(k, n): each lamp's angular radius."""


def lamps_stand_clear(scene: Scene) -> bool:
    """Tells whether every lamp is far enough from the objects to be treated as a point."""
    return all(
        math.dist(lamp[:2], item.position[:2]) - reach(item) > studio.AREA_LIGHTS[name]["size"]
        or lamp[2] - item.position[2] - item.lift > studio.AREA_LIGHTS[name]["size"]
        for name, lamp in scene.lights.items()
        for item in scene.objects
    )


class Lighting:
    """A rough model of a scene's light: the lamps as points, and one bounce off other surfaces."""

    def __init__(self, scene: Scene) -> None:
        self.obstacles = RayCaster(scene)
        lamps, sun = [studio.AREA_LIGHTS[name] for name in scene.lights], studio.SUN
        factors = [scene.light_factors.get(name, (1, 1, 1)) for name in scene.lights]
        intensities = [np.multiply(lamp["color"], lamp["watts"] / math.pi) for lamp in lamps]
        # The sun is one more lamp that aims at the origin, from very far away.
        far = 1e4
        positions = np.array([*scene.lights.values(), np.multiply(sun["direction"], -far)])
        self._positions = positions.T[:, :, None]
        self._axes = self._positions / np.linalg.norm(self._positions, axis=0)
        self._intensities = np.array(
            [*np.multiply(intensities, factors), [sun["strength"] * far**2] * 3]
        ).T[:, :, None]
        self._radii = np.array([*(lamp["size"] for lamp in lamps), sun["angle"] * far])[:, None] / 2
        at_centre = self._intensities * self._axes[2].clip(0) / (self._positions**2).sum(axis=0)
        self._glow = _GLOW_SHARE * _FLOOR_ALBEDO / math.pi * at_centre.sum(axis=1)
        colors = [item.rgb for item in scene.objects]
        # The last two columns are those that the targets `NOTHING` and `ON_FLOOR` index.
        self.albedos = np.zeros((3, len(colors) + 2))
        self.albedos[:, : len(colors)] = np.reshape(colors, (-1, 3)).T
        self.albedos[:, ON_FLOOR], self.albedos[:, NOTHING] = _FLOOR_ALBEDO, 0

    def beams(self, hits: Hits) -> Beams:
        """Returns the direct light of each lamp at the points that rays have hit, with shadows."""
        points = hits.points[:, None]
        offsets = self._positions - points
        distances = np.sqrt((offsets**2).sum(axis=0))
        directions = offsets / distances
        leaving = (directions * self._axes).sum(axis=0).clip(0)
        arriving = (directions * hits.normals[:, None]).sum(axis=0).clip(0)
        falloff = leaving * arriving * (hits.targets != NOTHING) / distances**2
        lamp, point = np.nonzero(falloff)
        shadowed = self.obstacles.blocked(
            hits.points[:, point], directions[:, lamp, point], distances[lamp, point]
        )
        falloff[lamp[shadowed], point[shadowed]] = 0
        return Beams(directions, self._intensities * falloff, self._radii / distances)

    def matte_radiance(self, hits: Hits) -> Floats:
        """Returns the (3, n) light that leaves the hit points, taking each surface as diffuse."""
        direct = self.beams(hits).irradiance.sum(axis=1) / math.pi
        bounced = self._glow * ((1 - hits.normals[2]) / 2).clip(_LEAST_GLOW)
        return np.asarray(self.albedos[:, hits.targets] * (direct + bounced))
