"""What the change types of a dataset need of its world and of each of its scenes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from clevr_change.config.settings import Settings
from clevr_change.core.world import UNNAMED, Shape
from clevr_change.errors import UsageError
from clevr_change.geometry.flatness import is_flat_faced
from clevr_change.geometry.symmetry import widest_turn

_CHOOSY_TYPES = {"size", "rotation", "swap", "shade"}


def other_types(settings: Settings, types: Sequence[str]) -> list[str]:
    """Returns the types that a scene has to allow too, although its sample has those `types`.

    Some types cannot be made in every scene: a rotation needs an object that is not round. If only
    their own scenes had such objects, the before picture would hint at the answer. So in a dataset
    with such a type, each scene has to allow every type.
    """
    if not is_choosy(settings, settings.changes):
        return []
    others = [name for name in settings.changes if name not in types]
    if len(types) > 1:  # several changes leave few scenes as it is
        others = [name for name in others if is_choosy(settings, [name])]
    return sorted(others, key=lambda name: name != "rotation")  # the likeliest to fail comes first


@lru_cache(maxsize=16)
def for_other_types(settings: Settings) -> Settings:
    """Returns the settings under which a scene has to allow the `other_types`.

    They leave the affected pixels free, since hardly a scene meets a narrow band with every type.
    """
    return replace(settings, min_changed_pixels=0, max_changed_pixels=0)


def is_choosy(settings: Settings, types: Iterable[str]) -> bool:
    """Tells whether any of these types of change can be made to only some objects."""
    shapes = _every_shape(settings)
    return any(
        name in _CHOOSY_TYPES
        or (name == "color" and not all(shape.painted for shape in shapes))
        or (name == "material" and not all(shows_material(settings, shape) for shape in shapes))
        for name in types
    )


def shows_material(settings: Settings, shape: Shape) -> bool:
    """Tells whether an object of this shape can change its material so that a viewer sees it."""
    return shape.painted and not (settings.environments and is_flat_faced(shape))


def materials_of(settings: Settings, shape: Shape) -> Sequence[str]:
    """Returns the materials that an object of this shape can have.

    Where its material would not show, it looks matte. It then always has the world's first matte
    material, so that no caption calls it metal, or tells it from another by its material.
    """
    materials = settings.world.materials
    if not shape.painted:
        return [UNNAMED]
    if shows_material(settings, shape):
        return list(materials)
    return [min(materials, key=lambda name: materials[name].mirrors)]


def require_shape_for_material(settings: Settings) -> None:
    """Raises UsageError if there are to be changes of material, and no shape would show one."""
    shown = (shows_material(settings, shape) for shape in _every_shape(settings))
    if "material" in settings.changes and not any(shown):
        raise UsageError(
            "Under an environment map, a material change needs a painted shape that is curved, "
            "since metal and rubber look alike on flat faces. Add one, such as a sphere, leave "
            "material out of changes, or set environments to none."
        )


def require_turnable_shape(settings: Settings) -> None:
    """Raises UsageError if there are to be rotations, and no shape shows a turn of `min_turn`."""
    if "rotation" not in settings.changes:
        return
    shapes = [(name, s) for name, shape in settings.world.shapes.items() for s in shape.variants]
    if any(widest_turn(shape) >= settings.min_turn for _, shape in shapes):
        return
    widest, name = max((widest_turn(shape), name) for name, shape in shapes)
    if not widest:
        raise UsageError(
            "A rotation change needs a shape that is not round, and all of these look the same "
            "however they are turned. Add one, or leave rotation out of changes."
        )
    raise UsageError(
        f"min_turn ({settings.min_turn:g}) is more than any shape shows: a {name} looks the same "
        f"every {2 * widest:g} degrees, so it seems to turn by {widest:g} at most. Lower min_turn."
    )


def _every_shape(settings: Settings) -> list[Shape]:
    """Returns the shapes of the world, with each model of a noun that has several."""
    return [each for shape in settings.world.shapes.values() for each in shape.variants]
