"""A model as it was read from its files, in one form for every format, and the limits on it."""

import hashlib
import json
from dataclasses import dataclass, field

from clevr_change.core.scene import Json
from clevr_change.errors import UsageError
from clevr_change.pipeline.models.textures import Texture

MAX_TRIANGLES = 500_000


@dataclass
class Source:
    """All that a model is made of. Blender gets only `geometry`, which names no other file."""

    geometry: dict[str, bytes]
    """The files for Blender by name, the one to open first. Material k is called `mk` in them."""
    triangles: int
    materials: list[Json] = field(default_factory=list)
    """In glTF's form. A face with no material has none here."""
    textures: list[Texture] = field(default_factory=list)
    """What the `index` of a material's texture refers to."""
    stated: dict[str, str] = field(default_factory=dict)
    """What the file says of its `licence`, `credit` and `origin`."""
    names: list[str] = field(default_factory=list)
    """The names of its parts."""

    def digest(self, up: str) -> str:
        """Returns a hash of all that decides the model's stored files, if `up` is its up axis."""
        images = [image for each in self.textures for image in each.images()]
        hashes = [hashlib.sha256(part).hexdigest() for part in (*self.geometry.values(), *images)]
        layouts = [(each.sampler, list(each.bands)) for each in self.textures]
        described = json.dumps([up, hashes, self.materials, layouts], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()[:16]


def require_triangles(count: int) -> None:
    """Raises `UsageError` if a model has no triangle, or more than the limit."""
    if not count:
        raise UsageError("has no faces")
    if count > MAX_TRIANGLES:
        raise UsageError(
            f"has {count:,} triangles; the limit is {MAX_TRIANGLES:,}. Blender's Decimate modifier "
            "makes them fewer"
        )
