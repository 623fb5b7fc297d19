"""What changed between two scenes, in the form that the writer and the judge work on."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from clevr_change.captions.differences import all_differences, matches, one_difference
from clevr_change.captions.scenes import (
    CaptionObject,
    CaptionScene,
    SceneLike,
    Viewpoint,
    read_scene,
    rules_of,
)
from clevr_change.core.record import AnnotatedScene
from clevr_change.core.rules import Rules
from clevr_change.errors import CaptionError


@dataclass(frozen=True)
class ObservedChange:
    """One change, and the scene in which a caption has to point the object out."""

    type: str
    objects: tuple[CaptionObject, ...] = ()
    """The objects of the before scene; for `add`, of the after scene."""
    target: int = -1
    views: tuple[Viewpoint, ...] = ()
    """Every camera from which a relation has to hold. Empty if one of them is unknown."""
    afterwards: CaptionObject | None = None
    unsteady: frozenset[int] = frozenset()
    """The objects among `things` that any change touches."""
    elsewhere: tuple[CaptionObject, ...] = ()
    """For `add` and `drop`, the other scene's changed objects: "the cube is gone" would mislead
    if another cube came."""
    shift: Mapping[str, float] = field(default_factory=dict)
    """For `camera`, which has no object: how far it went each way."""

    def __str__(self) -> str:
        if not self.objects:
            return f"change of {self.type}"
        return f"{self.type} of the {self.objects[self.target]}"


def read_changes(
    before: SceneLike,
    after: SceneLike,
    also_from: Iterable[SceneLike] = (),
    extra_types: Collection[str] = (),
    rules: Rules | None = None,
) -> list[ObservedChange]:
    """Finds what changed between two scenes, from their objects' attributes and places alone.

    Without `extra_types`, it refuses anything but one classic change, or none.
    """
    if isinstance(also_from, Mapping | AnnotatedScene):
        raise CaptionError("`also_from` takes a list of scenes, as in also_from=[distractor].")
    rules = rules or rules_of(before)
    sides = first, second = read_scene(before, "before", rules), read_scene(after, "after", rules)
    if extra_types:
        differences = all_differences(first.objects, second.objects, extra_types)
    else:
        differences = one_difference(first.objects, second.objects)
    views = [first.viewpoint], [second.viewpoint]
    for number, scene in enumerate(also_from):
        view = read_scene(scene, f"also_from[{number}]", rules)
        for side, known_view in enumerate(sides):
            if (order := _same_objects(known_view, view)) is not None:
                views[side].append(view.viewpoint and view.viewpoint.reordered(order))
                break
        else:
            raise CaptionError(f"`also_from[{number}]` shows neither `before` nor `after`.")
    changes = []
    for kind, old, new in differences:
        side = int(kind == "add")
        known = tuple(view for view in views[side] if view is not None)
        touched = (each.new if side else each.old for each in differences)
        others = (each.old if side else each.new for each in differences if None in (old, new))
        target = new if side else old
        assert target is not None
        changes.append(
            ObservedChange(
                type=kind,
                objects=sides[side].objects,
                target=target,
                views=known if len(known) == len(views[side]) else (),
                afterwards=None if new is None else second.objects[new],
                unsteady=frozenset(k for k in touched if k is not None),
                elsewhere=tuple(sides[1 - side].objects[k] for k in others if k is not None),
            )
        )
    return changes


def _same_objects(one: CaptionScene, other: CaptionScene) -> list[int] | None:
    """Returns where each of one view's objects is in the other's list, or None if they differ."""
    if one.objects == other.objects:
        return list(range(len(one.objects)))
    same = matches(one.objects, other.objects)
    return list(same.values()) if len(same) == len(one.objects) == len(other.objects) else None
