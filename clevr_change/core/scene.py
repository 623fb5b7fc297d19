"""A scene as plain values: what stands where, and how it is lit and seen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from clevr_change.core import studio
from clevr_change.core.rules import UNSTATED_RULES
from clevr_change.core.surroundings import EXPOSURE, HAZE, SKY, Environment, FloorTexture
from clevr_change.core.world import CLEVR, UNNAMED, Shape, World

Vector = tuple[float, float, float]
Json = dict[str, Any]

VIEWS = ("before", "distractor", "after")
RELATIONS = ("left", "right", "front", "behind")
RELATION_MARGIN = 0.2
"""How far apart two objects must be along a direction for the relation to count."""


def vector(values: Sequence[float]) -> Vector:
    """Returns three numbers as a tuple of floats, and raises `ValueError` for any other count."""
    x, y, z = values
    return float(x), float(y), float(z)


@dataclass(frozen=True)
class SceneObject:
    """One object of a scene: its attributes, and the position of its centre."""

    id: int
    shape: str
    size: str
    color: str
    material: str
    position: Vector
    rotation: float
    """Radians about the vertical axis."""
    world: World = field(default=CLEVR, repr=False)
    size_factor: float = 1.0
    """The factor by which it is larger than its size's name says."""
    shade: float = 1.0
    """The factor on the linear red, green and blue of its colour."""
    variant: int = 0
    """Which of the models that share its noun it is."""

    def __hash__(self) -> int:
        """Hashes only the position, which is quick, and seldom the same for two objects."""
        return hash(self.position)

    @property
    def solid(self) -> Shape:
        """The geometry of its shape, before scaling."""
        shape = self.world.shapes[self.shape]
        return shape.others[self.variant - 1] if self.variant else shape

    @property
    def scale(self) -> float:
        """The factor by which its unit shape is enlarged, from its size and its shape."""
        return self.world.sizes[self.size] * self.solid.scale * self.size_factor

    @property
    def rgb(self) -> Vector:
        """Its linear colour, with its shade. For an unpainted model, it is the mean of its own."""
        if not self.solid.painted:
            return vector(self.solid.mean_color)
        return vector([channel * self.shade for channel in self.world.colors[self.color]])

    @property
    def lift(self) -> float:
        """The height of its centre when it stands on the floor."""
        return self.scale * self.solid.half_height

    @property
    def mirrors(self) -> bool:
        """Whether its material is smooth enough to reflect its surroundings."""
        return self.material != UNNAMED and self.world.materials[self.material].mirrors

    @property
    def attributes(self) -> tuple[str, str, str, str]:
        """Its size, colour, material and shape, in that order."""
        return self.size, self.color, self.material, self.shape

    def to_json(self) -> Json:
        """Returns the object in CLEVR's format, with its `id` and any factor that is not 1."""
        factors = {"size_factor": self.size_factor, "shade": self.shade}
        return {
            "id": self.id,
            "shape": self.shape,
            "size": self.size,
            "color": self.color,
            "material": self.material,
            "3d_coords": list(self.position),
            "rotation": self.rotation,
            **({"variant": self.variant} if self.variant else {}),
        } | {name: factor for name, factor in factors.items() if factor != 1}


@dataclass(frozen=True)
class Scene:
    """All that decides a picture apart from the render parameters: objects, camera and lights."""

    objects: tuple[SceneObject, ...]
    camera: Vector
    lights: Mapping[str, Vector]
    noise_seed: int = 0
    light_factors: Mapping[str, Vector] = field(default_factory=dict)
    """For each light that is varied, the factors on its red, green and blue."""
    world: World = field(default=CLEVR, repr=False)
    floor_texture: FloorTexture | None = None
    """The look of the floor, if that is not the studio's gray."""
    environment: Environment | None = None
    """The map that lights the scene in place of the studio's lamps. There are no `lights` then."""

    @property
    def in_studio(self) -> bool:
        """Whether it has both the studio's gray floor and its lamps."""
        return not (self.floor_texture or self.environment)

    @property
    def haze(self) -> Vector:
        """The linear colour of the flat floor at the horizon, where no lamp but the sun reaches."""
        color = (
            self.floor_texture.color
            if self.floor_texture
            else [studio.FLOOR["material"]["gray"]] * 3
        )
        sun = -studio.SUN["strength"] * studio.SUN["direction"][2] / math.pi
        light = [sun + SKY * bool(self.floor_texture)] * 3
        if self.environment:
            light = [EXPOSURE * factor for factor in self.environment.factors]
        return vector([a * b for a, b in zip(color, light, strict=True)])

    @property
    def sky(self) -> Vector:
        """The linear colour to which the haze pales above the horizon."""
        return self.haze if self.in_studio else vector([HAZE["sky"]] * 3)

    @classmethod
    def from_json(cls, data: Mapping[str, Any], world: World = CLEVR) -> "Scene":
        """Reads a scene that fits the schema. A camera or light that it lacks is the studio's."""
        floor = FloorTexture.from_json(data["floor_texture"]) if "floor_texture" in data else None
        environment = Environment.from_json(data["environment"]) if "environment" in data else None
        flat = data.get("floor") == "flat" or bool(floor or environment)
        relations = data.get("relations", "floor" not in data)
        if (flat, relations) != (world.flat_floor, world.relations):
            world = replace(world, flat_floor=flat, relations=relations)
        world = world.under(data.get("rules", UNSTATED_RULES))
        objects = tuple(
            SceneObject(
                id=int(item.get("id", number)),
                shape=item["shape"],
                size=item["size"],
                color=item["color"],
                material=item["material"],
                position=vector(item["3d_coords"]),
                rotation=float(item.get("rotation", 0.0)),
                world=world,
                size_factor=float(item.get("size_factor", 1)),
                shade=float(item.get("shade", 1)),
                variant=int(item.get("variant", 0)),
            )
            for number, item in enumerate(data["objects"], start=1)
        )
        lights = {
            name: vector(data.get("lights", {}).get(name, light["position"]))
            for name, light in studio.AREA_LIGHTS.items()
            if not environment
        }
        camera = vector(data.get("camera", studio.CAMERA)["position"])
        factors = {name: vector(rgb) for name, rgb in data.get("light_factors", {}).items()}
        noise_seed = int(data.get("noise_seed", 0))
        return cls(objects, camera, lights, noise_seed, factors, world, floor, environment)

    def to_json(self) -> Json:
        """Returns the scene as JSON. Stamps hash this, so keys that are off are left out."""
        data: Json = {
            "objects": [item.to_json() for item in self.objects],
            "camera": {"position": list(self.camera)},
            "lights": {name: list(position) for name, position in self.lights.items()},
            "noise_seed": self.noise_seed,
        }
        if self.light_factors:
            data["light_factors"] = {name: list(rgb) for name, rgb in self.light_factors.items()}
        if self.environment:
            data["environment"] = self.environment.to_json()
        if self.floor_texture:
            data["floor_texture"] = self.floor_texture.to_json()
        if self.world.flat_floor:
            data["floor"] = "flat"
        if self.world.flat_floor and self.world.relations:
            data["relations"] = True  # the flat floor alone stands for a camera that goes round
        if self.world.rules != UNSTATED_RULES:
            data["rules"] = self.world.rules
        return data


def directions(camera: Sequence[float]) -> dict[str, Vector]:
    """Returns CLEVR's six unit directions (`left`, `front`, ...) for a camera at that position.

    The camera aims at the origin, with no roll.
    """
    length = math.hypot(camera[0], camera[1])
    x, y = round(camera[0] / length, 9), round(camera[1] / length, 9)
    return {
        "left": (y, -x, 0.0),
        "right": (-y, x, 0.0),
        "front": (x, y, 0.0),
        "behind": (-x, -y, 0.0),
        "above": (0.0, 0.0, 1.0),
        "below": (0.0, 0.0, -1.0),
    }


def offset(point: Sequence[float], origin: Sequence[float], direction: Sequence[float]) -> float:
    """Returns how far `point` lies from `origin` along a direction on the floor."""
    return (point[0] - origin[0]) * direction[0] + (point[1] - origin[1]) * direction[1]
