"""Predicts the light of a few pixels of a scene, as recorded and in other colours or materials.

This is a rough ray tracer with one bounce. It shares no code with the renderer, and it only has to
be good enough to tell one colour or material from another. Vectors and colours are (3, n) arrays.
"""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from clevr_change.core.scene import Scene
from clevr_change.core.world import Material
from clevr_change.geometry.camera import Camera, Floats
from clevr_change.geometry.meshes import Ints
from clevr_change.geometry.rays import Hits
from clevr_change.verify.lighting import Lighting

Light = Floats
"""(..., 2, 3, n) linear colours of n pixels: all but the lamps' highlights, then the highlights."""

_RAYS = 4  # for each pixel's blurred reflection, and as many again for its diffuse light
_WIDTHS = (0.0, 0.2, 1.0)  # the GGX widths that the mirror, blurred and diffuse rays stand for
_SHARPEST = 1e-3  # a GGX width
_SHEEN_ALBEDO = 0.5
_GOLDEN = (math.sqrt(5) - 1) / 2


class Shading:
    """A prediction of the light in n pixels of a scene's picture, given by rows and columns.

    It traces the rays once, and can then shade the surfaces in any colour and material.
    """

    def __init__(self, scene: Scene, camera: Camera, rows: Ints, columns: Ints) -> None:
        self._scene, self._lighting = scene, Lighting(scene)
        rays = camera.R.T @ np.linalg.solve(camera.K, np.array([columns, rows, np.ones(len(rows))]))
        self._rays = rays = _unit(rays)
        origins = np.broadcast_to(np.array(camera.position)[:, None], rays.shape)
        self._hits = hits = self._lighting.obstacles.first_hits(origins, rays, endless=True)
        self._facing = -(rays * hits.normals).sum(axis=0).clip(-1, -0.05)
        self._tangents = _tangents(scene, hits)
        self._beams = self._lighting.beams(hits)
        self._surroundings = self._trace_surroundings()
        self._diffuse = self._beams.irradiance.sum(axis=1) / math.pi + self._surroundings[-1]
        self._responses: dict[Material, Light] = {}

    def as_recorded(self) -> Light:
        """Returns the pixels' (2, 3, n) light with the colours and materials of the scene."""
        targets, scene = self._hits.targets, self._scene
        albedos = self._lighting.seen_albedos(self._hits)
        matte = self._lighting.in_haze(albedos * self._diffuse, self._hits, self._rays)
        light = np.array([matte, np.zeros_like(albedos)])
        for number in np.unique(targets[targets >= 0]).tolist():
            if not scene.objects[number].solid.painted:
                continue  # it stays matte, in its mean colour
            material = scene.world.materials[scene.objects[number].material]
            tinted, plain = self._response(material)
            light = np.where(targets == number, albedos * tinted + plain, light)
        return light

    def painted(self, material: Material, colors: Floats) -> Light:
        """Returns the (k, 2, 3, n) light of the pixels in a material of each of (k, 3) colours."""
        tinted, plain = self._response(material)
        return np.asarray(colors[:, None, :, None] * tinted + plain)

    def _response(self, material: Material) -> Light:
        """Returns the pixels' (2, 2, 3, n) light in a material, in two parts: the one that the
        object's colour multiplies, and the one that it does not.
        """
        if material not in self._responses:
            self._responses[material] = tinted, plain = np.zeros((2, 2, *self._rays.shape))
            for weight, lobe in _lobes(json.loads(material.nodes), self._facing):
                part, share = (plain, lobe["gray"]) if "gray" in lobe else (tinted, 1)
                if lobe["bsdf"] == "glossy":
                    width, squeeze = lobe["roughness"] ** 2, 1 - lobe.get("anisotropy", 0)
                    part += weight * share * self._glossy(width, squeeze)
                else:
                    share *= _SHEEN_ALBEDO if lobe["bsdf"] == "sheen" else 1
                    part[0] += weight * share * self._diffuse
            on_trim = ~np.isnan(self._hits.trim)  # which is matte and gray, whatever the object is
            tinted[..., on_trim] = plain[..., on_trim] = 0
            plain[0] += np.nan_to_num(self._hits.trim) * self._diffuse
        return self._responses[material]

    def _glossy(self, width: float, squeeze: float) -> Light:
        """Returns the light that a white GGX lobe reflects.

        The lobe is `squeeze` times as wide along the tangent, and as much wider across it.
        """
        beams, normals = self._beams, self._hits.normals[:, None]
        halfway = _unit(beams.directions - self._rays[:, None])
        x, y, z = ((halfway * axis).sum(axis=0) for axis in (*self._tangents, normals))
        narrow, wide = max(width * squeeze, _SHARPEST), max(width / squeeze, _SHARPEST)
        spread = ((x / narrow) ** 2 + (y / wide) ** 2 + z**2).clip(1)
        facets = 1 / (math.pi * wide * narrow * spread**2)
        # Where the lamp itself is mirrored, the lobe's peak is spread over the lamp's disc.
        disc = (beams.spreads / 2) ** 2
        facets = np.where(1 - z**2 < disc, 1 / (math.pi * (wide * narrow + disc)), facets)
        arriving = (beams.directions * normals).sum(axis=0).clip(0.01)
        for cosine in (arriving, self._facing):
            facets /= cosine + np.sqrt(width**2 + (1 - width**2) * cosine**2)
        shares = [np.interp(width, _WIDTHS, row) for row in np.eye(len(_WIDTHS))]
        kept = 1 / (1 + 1.7 * width**2)  # a rough lobe loses the light that its facets shadow
        around = kept * np.tensordot(shares, self._surroundings, 1)
        return np.array([around, (beams.irradiance * facets).sum(axis=1)])

    def _trace_surroundings(self) -> Floats:
        """Returns the (3, 3, n) mean light that the surroundings send to the pixels' surfaces.

        The first axis is the kind of ray: mirrored, blurred and diffuse.
        """
        normals, rays = self._hits.normals[:, None], self._rays[:, None]
        along, across = self._tangents
        # A spiral over the unit disc, which each pixel starts at another place.
        step, pixels = np.arange(_RAYS)[:, None], np.arange(rays.shape[-1])
        area = (step + (pixels * _GOLDEN + 0.5) % 1) / _RAYS
        angle = math.tau * (step * _GOLDEN + pixels * math.sqrt(2))
        sideways = np.sqrt(area) * (across * np.cos(angle) + along * np.sin(angle))
        upward = normals * np.sqrt(1 - area)
        facets = np.concatenate([normals, _unit(upward + _WIDTHS[1] * sideways)], axis=1)
        mirrored = rays - 2 * (rays * facets).sum(axis=0) * facets
        directions = np.concatenate([mirrored, upward + sideways], axis=1)
        origins = np.broadcast_to(self._hits.points[:, None], directions.shape)
        obstacles = self._lighting.obstacles
        hits = obstacles.first_hits(origins.reshape(3, -1), directions.reshape(3, -1))
        glossy = np.arange(len(hits.targets)) < mirrored[0].size
        light = self._lighting.matte_radiance(hits, directions.reshape(3, -1), glossy)
        light = light.reshape(directions.shape)
        return np.array([part.mean(axis=1) for part in np.split(light, [1, 1 + _RAYS], axis=1)])


def is_metal(material: Material) -> bool:
    """Tells whether the material is a metal, which here means that it reflects no diffuse light."""
    lobes = _lobes(json.loads(material.nodes), np.ones(1))
    return all(lobe["bsdf"] == "glossy" for _, lobe in lobes)


def _lobes(
    nodes: Mapping[str, Any], facing: Floats
) -> Iterator[tuple[Floats | float, Mapping[str, Any]]]:
    """Yields each BSDF of a material with its weight, at (n,) cosines of the viewing angle."""
    if "mix" not in nodes:
        yield 1.0, nodes
        return
    second = _fresnel(nodes["fresnel_ior"], facing) if "fresnel_ior" in nodes else nodes["factor"]
    for share, part in zip((1 - second, second), nodes["mix"], strict=True):
        for weight, lobe in _lobes(part, facing):
            yield share * weight, lobe


def _fresnel(ior: float, cosine: Floats) -> Floats:
    """Returns the share of unpolarised light that a dielectric reflects."""
    g = np.sqrt(ior**2 - 1 + cosine**2)
    ratio = (cosine * (g + cosine) - 1) / (cosine * (g - cosine) + 1)
    return np.asarray(((g - cosine) / (g + cosine)) ** 2 * (1 + ratio**2) / 2)


def _tangents(scene: Scene, hits: Hits) -> tuple[Floats, Floats]:
    """Returns (3, 1, n) tangents and bitangents. As in Cycles, a tangent runs round its object."""
    centres = np.array([*(item.position for item in scene.objects), (0, 0, 0), (0, 0, 0)]).T
    x, y, _ = hits.points - centres[:, hits.targets]
    across = _unit(np.cross(hits.normals, np.array([-y, x, np.zeros_like(x)]), axis=0))
    return np.cross(across, hits.normals, axis=0)[:, None], across[:, None]


def _unit(vectors: Floats) -> Floats:
    """Returns the (3, ...) vectors scaled to unit length. A zero vector stays zero."""
    return np.asarray(vectors / np.sqrt((vectors**2).sum(axis=0)).clip(1e-12))
