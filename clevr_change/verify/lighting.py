"""Computes the light that reaches the surfaces of a scene, from the lamps and after one bounce.

Points, directions and linear colours are (3, n) arrays.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from clevr_change.core import studio
from clevr_change.core.scene import Scene
from clevr_change.core.surroundings import BOUNCE, EXPOSURE, HAZE, SKY, STREAKS
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.meshes import reach
from clevr_change.geometry.rays import NOTHING, ON_FLOOR, Hits, RayCaster
from clevr_change.geometry.silhouette import Mask
from clevr_change.storage.floor_textures import floor_texels

_FLOOR_ALBEDO = studio.FLOOR["material"]["gray"]
_GLOW_SHARE = 0.6  # a surface sees the floor this bright, as a share of the floor's lit centre
_LEAST_GLOW = 0.1  # even the floor gets this share of that, from the backdrop and the objects
# Only Blender can read an environment map. Once evened out, any is roughly a wide lamp at its
# azimuth, with this share of the light, under an even sky.
_MAIN_SHARE, _MAIN_ELEVATION, _MAIN_ANGLE = 0.55, math.radians(45), 0.4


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
        self._scene = scene
        lamps, sun = [studio.AREA_LIGHTS[name] for name in scene.lights], _sun(scene)
        tint = np.array(scene.environment.factors if scene.environment else (1, 1, 1))
        sky = EXPOSURE * (1 - _MAIN_SHARE) if scene.environment else SKY * (not scene.in_studio)
        self._sky = sky * tint[:, None]
        factors = [scene.light_factors.get(name, (1, 1, 1)) for name in scene.lights]
        intensities = [np.multiply(lamp["color"], lamp["watts"] / math.pi) for lamp in lamps]
        # The sun is one more lamp that aims at the origin, from very far away.
        far = 1e4
        positions = np.array([*scene.lights.values(), np.multiply(sun["direction"], -far)])
        self._positions = positions.T[:, :, None]
        self._axes = self._positions / np.linalg.norm(self._positions, axis=0)
        self._intensities = np.array(
            [*np.multiply(intensities, factors), sun["strength"] * far**2 * tint]
        ).T[:, :, None]
        self._radii = np.array([*(lamp["size"] for lamp in lamps), sun["angle"] * far])[:, None] / 2
        at_centre = self._intensities * self._axes[2].clip(0) / (self._positions**2).sum(axis=0)
        self._glow = _GLOW_SHARE * _FLOOR_ALBEDO / math.pi * at_centre.sum(axis=1)
        if not scene.in_studio:
            self._glow = BOUNCE["matte"] * (at_centre.sum(axis=1) / math.pi + self._sky)
        colors = [item.rgb for item in scene.objects]
        # The last two columns are those that the targets `NOTHING` and `ON_FLOOR` index.
        self.albedos = np.zeros((3, len(colors) + 2))
        self.albedos[:, : len(colors)] = np.reshape(colors, (-1, 3)).T
        floor = scene.floor_texture.color if scene.floor_texture else _FLOOR_ALBEDO
        self.albedos[:, ON_FLOOR], self.albedos[:, NOTHING] = floor, 0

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

    def matte_radiance(self, hits: Hits, rays: Floats, mirrored: Mask) -> Floats:
        """Returns the (3, n) light that leaves the hit points, taking each surface as diffuse.

        `mirrored` has (n,) flags for those of the (3, n) `rays` that come from a glossy reflection.
        """
        direct = self.beams(hits).irradiance.sum(axis=1) / math.pi
        bounced = self._glow * ((1 - hits.normals[2]) / 2).clip(_LEAST_GLOW)
        albedos = self.albedos[:, hits.targets]
        if not self._scene.in_studio:
            phase = (
                STREAKS["count"] * np.arctan2(-rays[1], -rays[0])
                + STREAKS["drift"] * hits.points[0]
            )
            streaks = 1 + STREAKS["depth"] * (STREAKS["sharpness"] * np.sin(phase)).clip(-1, 1)
            gray = np.where(mirrored, BOUNCE["mirrored"] * streaks, BOUNCE["matte"])
            floor = gray + BOUNCE["texture_share"] * (albedos - gray)
            albedos = np.where(hits.targets == ON_FLOOR, floor, albedos)
        light = albedos * (direct + bounced + self._sky * (1 + hits.normals[2]) / 2)
        return np.where(hits.targets == NOTHING, self._sky, light)

    def seen_albedos(self, hits: Hits) -> Floats:
        """Returns the (3, n) colours of the surfaces that the camera's rays hit."""
        albedos, on_floor = self.albedos[:, hits.targets], hits.targets == ON_FLOOR
        if (floor := self._scene.floor_texture) and on_floor.any():
            texels = floor_texels(floor, self._scene.world)
            x, y, _ = hits.points[:, on_floor]
            places = (x + 1j * y) * np.exp(-1j * floor.angle) * texels.shape[1] / floor.size
            rows, columns = (np.floor(part).astype(int) for part in (places.imag, places.real))
            albedos[:, on_floor] = texels[rows % texels.shape[0], columns % texels.shape[1]].T
        return albedos

    def in_haze(self, light: Floats, hits: Hits, rays: Floats) -> Floats:
        """Returns the (3, n) light of the camera's rays, with the haze over the far, flat floor."""
        scene = self._scene
        if not scene.world.flat_floor:
            return light
        distances = np.linalg.norm(hits.points, axis=0)
        far = _smooth_step(distances, HAZE["start"], HAZE["end"]) * (not scene.in_studio)
        far = np.where(hits.targets == NOTHING, 1, far * (hits.targets == ON_FLOOR))
        paling = _smooth_step(rays[2] * HAZE["radius"], 0, HAZE["sky_height"])
        haze = np.outer(scene.haze, 1 - paling) + np.outer(scene.sky, paling)
        return np.asarray(light + far * (haze - light))


def _sun(scene: Scene) -> dict[str, Any]:
    """Returns the studio's sun, or one that stands for the main light of the scene's map."""
    if not scene.environment:
        return studio.SUN
    azimuth, (up, out) = (
        scene.environment.azimuth,
        (math.sin(_MAIN_ELEVATION), math.cos(_MAIN_ELEVATION)),
    )
    return {
        "direction": (-out * math.cos(azimuth), -out * math.sin(azimuth), -up),
        "strength": _MAIN_SHARE * EXPOSURE * math.pi / up,
        "angle": _MAIN_ANGLE,
    }


def _smooth_step(values: Floats, start: float, end: float) -> Floats:
    """Returns 0 for the values up to `start` and 1 from `end`, and goes smoothly between."""
    shares = ((values - start) / (end - start)).clip(0, 1)
    return np.asarray(shares**2 * (3 - 2 * shares))
