"""What the change types of a dataset need of its world and of each of its scenes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from clevr_change.config.settings import Settings
from clevr_change.errors import UsageError
from clevr_change.geometry.symmetry import widest_turn

_CHOOSY_TYPES = {"size", "rotation", "swap", "shade"}
_NEED_PAINT = {"color", "material"}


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
    painted = all(shape.painted for shape in settings.world.shapes.values())
    return any(name in _CHOOSY_TYPES or (name in _NEED_PAINT and not painted) for name in types)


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
