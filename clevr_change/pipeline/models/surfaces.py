"""Works out what a model's materials show: where they are cut away, and their mean colour."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from clevr_change.core.models import LEAST_ALPHA
from clevr_change.core.scene import Json
from clevr_change.geometry.camera import Floats
from clevr_change.geometry.meshes import Ints
from clevr_change.geometry.model_parts import Part, areas
from clevr_change.geometry.silhouette import Mask

Pixels = NDArray[np.uint8]

_CELL = 0.008  # of the model's radius: about a third of a pixel of a large object
_MAX_CELLS = 1_500_000
_BISECTIONS = 6
_CLAMP, _MIRROR, _NEAREST = 33071, 33648, 9728
_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"


class Surface:
    """The base colour and the alpha of one part of a model, at any point of its triangles."""

    def __init__(self, part: Part, material: Json, textures: Sequence[tuple[Pixels, Json]]) -> None:
        """Takes the part's material in glTF's form, and each texture's RGBA pixels and sampler."""
        self.part, self._material = part, material
        diffuse = material.get("extensions", {}).get(_GLOSSINESS)
        table = material.get("pbrMetallicRoughness", {}) if diffuse is None else diffuse
        key = "baseColor" if diffuse is None else "diffuse"
        self.factor = np.array(table.get(f"{key}Factor", [1.0] * 4), dtype=float)
        self._slot = table.get(f"{key}Texture")
        self._texture = textures[self._slot["index"]] if self._slot else None
        modes = {"BLEND": LEAST_ALPHA, "MASK": material.get("alphaCutoff", 0.5)}
        self._cutoff = modes.get(material.get("alphaMode", "OPAQUE"), 0.0)

    @property
    def is_opaque(self) -> bool:
        """Whether nothing shows through it anywhere."""
        glass = self._material.get("extensions", {}).get("KHR_materials_transmission", {})
        return not glass.get("transmissionFactor") and (
            not self._cutoff or self._least_alpha() == 1
        )

    @property
    def has_holes(self) -> bool:
        """Whether its alpha may cut some of it away."""
        return bool(self._least_alpha() < self._cutoff)

    def _least_alpha(self) -> float:
        """Returns a bound that the alpha is nowhere below."""
        texture = self._texture[0][..., 3].min() / 255 if self._texture else 1
        vertices = 1 if self.part.colors is None else self.part.colors[..., 3].min()
        return float(self.factor[3] * texture * vertices)

    def mean_color(self) -> tuple[Floats, float]:
        """Returns the mean linear colour of what is not cut away, and the area of that."""
        points, pieces = _lattice(3)
        weights = points[pieces].mean(axis=1)
        faces = np.arange(len(self.part.corners))[:: len(self.part.corners) // 20_000 + 1]
        rgba, sizes = self._rgba(faces, weights), areas(self.part.corners)
        shares = (rgba[..., 3] >= self._cutoff) * sizes[faces, None] + 1e-30
        color = np.average(rgba[..., :3].reshape(-1, 3), axis=0, weights=shares.ravel())
        return color, float(shares.mean() * len(sizes))

    def shown_triangles(self, cell: float) -> Iterator[Floats]:
        """Yields (n, 3, 3) triangles that cover what is not cut away, to within the size `cell`."""
        corners = self.part.corners
        if not self.has_holes:
            yield corners
            return
        cuts = _cuts(corners, cell)
        for count in np.unique(cuts).tolist():
            faces, (weights, cells) = np.flatnonzero(cuts == count), _lattice(count)
            shown = self._shows(faces, weights)
            whole = shown.all(axis=1)
            yield corners[faces[whole]]
            face, piece = np.nonzero(shown[:, cells].any(axis=2) & ~whole[:, None])
            flags = shown[face[:, None], cells[piece]]
            yield from self._clipped(faces[face], weights[cells[piece]], flags)

    def _clipped(self, faces: Ints, pieces: Floats, shown: Mask) -> Iterator[Floats]:
        """Yields the triangles that are left of n pieces of faces, given by barycentric corners.

        `shown` has (n, 3) flags for the corners that are not cut away.
        """
        corners, count = self.part.corners, shown.sum(axis=1)
        yield pieces[count == 3] @ corners[faces[count == 3]]
        for kept in (1, 2):
            (rows,) = (count == kept).nonzero()
            lone = (shown[rows] == (kept == 1)).argmax(axis=1)  # the corner alone on its side
            a, b, c = pieces[rows, (lone + np.arange(3)[:, None]) % 3]
            edges = [(a, b), (a, c)] if kept == 1 else [(b, a), (c, a)]
            on_b, on_c = (self._border(faces[rows], *edge) for edge in edges)
            for piece in [(a, on_b, on_c)] if kept == 1 else [(on_b, b, c), (on_b, c, on_c)]:
                yield np.stack(piece, axis=1) @ corners[faces[rows]]

    def _border(self, faces: Ints, inside: Floats, outside: Floats) -> Floats:
        """Returns where the cut lies between (n, 3) barycentric points that show and that don't."""
        for _ in range(_BISECTIONS):
            middle = (inside + outside) / 2
            shown = self._shows(faces, middle[:, None])
            inside, outside = np.where(shown, middle, inside), np.where(shown, outside, middle)
        return (inside + outside) / 2

    def _shows(self, faces: Ints, weights: Floats) -> Mask:
        """Returns (f, p) flags for the points, as `_rgba` takes them, that are not cut away."""
        return np.asarray(self._rgba(faces, weights)[..., 3] >= self._cutoff)

    def _rgba(self, faces: Ints, weights: Floats) -> Floats:
        """Returns the (f, p, 4) linear colour and alpha at p barycentric points of each of f faces.

        `weights` are (p, 3), or (f, p, 3) if each face has points of its own.
        """
        part, rgba = self.part, np.tile(self.factor, (len(faces), weights.shape[-2], 1))
        if part.colors is not None:
            rgba *= weights @ part.colors[faces]
        if self._texture:
            moved = self._slot.get("extensions", {}).get("KHR_texture_transform", {})
            layer = moved.get("texCoord", self._slot.get("texCoord", 0))
            uv = weights @ part.uvs[layer][faces] if layer < len(part.uvs) else rgba[..., :2] * 0
            u, v = np.moveaxis(uv * moved.get("scale", (1, 1)), -1, 0)
            cos, sin = np.cos(moved.get("rotation", 0)), np.sin(moved.get("rotation", 0))
            left, top = moved.get("offset", (0, 0))
            pixels, sampler = self._texture
            texels = _sampled(pixels, sampler, cos * u + sin * v + left, cos * v - sin * u + top)
            rgba *= texels ** (2.2, 2.2, 2.2, 1)
        return rgba


def shown_triangles(surfaces: Sequence[Surface], radius: float) -> Floats:
    """Returns (n, 3, 3) triangles that cover what is not cut away of a model of that radius."""
    cell, holed = _CELL * radius, [each.part.corners for each in surfaces if each.has_holes]
    least = sum(map(len, holed))
    while sum(int((_cuts(corners, cell) ** 2).sum()) for corners in holed) > least + _MAX_CELLS:
        cell *= 1.25
    return np.concatenate([each for surface in surfaces for each in surface.shown_triangles(cell)])


def _cuts(corners: Floats, cell: float) -> Ints:
    """Returns into how many steps the edges of (n, 3, 3) triangles have to be cut."""
    longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    return np.asarray(np.ceil(longest / cell).clip(1), dtype=np.int64)


@lru_cache(maxsize=16)
def _lattice(cuts: int) -> tuple[Floats, Ints]:
    """Returns the (p, 3) barycentric points and the (cuts², 3) equal pieces of a cut triangle."""
    inside = np.add.outer(np.arange(cuts + 1), np.arange(cuts + 1)) <= cuts
    numbers = np.where(inside, inside.cumsum().reshape(inside.shape) - 1, -1)
    a, b, c, d = numbers[:-1, :-1], numbers[1:, :-1], numbers[1:, 1:], numbers[:-1, 1:]
    pieces, steps = np.stack([a, b, d, b, c, d], axis=-1).reshape(-1, 3), np.argwhere(inside) / cuts
    return np.column_stack([1 - steps.sum(axis=1), steps]), pieces[pieces.min(axis=1) >= 0]


def _sampled(pixels: Pixels, sampler: Json, u: Floats, v: Floats) -> Floats:
    """Returns a texture's (..., 4) values from 0 to 1, filtered and wrapped as Cycles does it."""
    sharp = sampler.get("magFilter") == _NEAREST
    rows = _neighbours(v, pixels.shape[0], sampler.get("wrapT"), sharp)
    columns = _neighbours(u, pixels.shape[1], sampler.get("wrapS"), sharp)
    shares = (pixels[y, x] * (a * b)[..., None] for y, a in rows for x, b in columns)
    return np.asarray(sum(shares) / 255)


def _neighbours(
    places: Floats, size: int, wrap: int | None, sharp: bool
) -> list[tuple[Ints, Floats]]:
    """Returns the rows or columns of a texture that count at some places, and their shares."""
    exact = np.floor(places * size) if sharp else places * size - 0.5
    first, share = np.floor(exact).astype(np.int64), exact % 1
    both = np.array([first, first + 1])
    if wrap == _MIRROR:
        both = np.minimum(both % (2 * size), (-1 - both) % (2 * size))
    both = both.clip(0, size - 1) if wrap == _CLAMP else both % size
    return [(both[0], 1 - share), (both[1], share.astype(float))]
