"""What changed between two scenes, in the form that the writer and the judge work on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from clevr_change.captions.differences import all_differences, one_difference, unmatched
from clevr_change.captions.views import Directions, SceneLike, Thing, View, read_view
from clevr_change.errors import CaptionError
from clevr_change.scene import Scene


@dataclass(frozen=True)
class Pair:
    """One change, and the scene in which a caption has to point the object out."""

    type: str
    things: tuple[Thing, ...] = ()
    """The objects of the before scene; for `add`, of the after scene."""
    target: int = -1
    views: tuple[Directions, ...] = ()
    """Every camera from which a relation has to hold. Empty if one of them is unknown."""
    afterwards: Thing | None = None
    unsteady: frozenset[int] = frozenset()
    """The objects among `things` that any change touches."""
    elsewhere: tuple[Thing, ...] = ()
    """For `add` and `drop`, the other scene's changed objects: "the cube is gone" would mislead
    if another cube came."""
    shift: Mapping[str, float] = field(default_factory=dict)
    """For `camera`, which has no object: how far it went each way."""

    def __str__(self) -> str:
        if not self.things:
            return f"change of {self.type}"
        return f"{self.type} of the {self.things[self.target]}"


def read_changes(
    before: SceneLike, after: SceneLike, also_from: Iterable[SceneLike] = (), several: bool = False
) -> list[Pair]:
    """Empty if nothing changed. Without `several`, anything but one classic change is refused."""
    if isinstance(also_from, Mapping | Scene):
        raise CaptionError("`also_from` takes a list of scenes, as in also_from=[distractor].")
    sides = first, second = read_view(before, "before"), read_view(after, "after")
    differences = (all_differences if several else one_difference)(first.things, second.things)
    views = [first.directions], [second.directions]
    for number, scene in enumerate(also_from):
        view = read_view(scene, f"also_from[{number}]")
        side = next((k for k in (0, 1) if _same(view, sides[k])), None)
        if side is None:
            raise CaptionError(f"`also_from[{number}]` shows neither `before` nor `after`.")
        views[side].append(view.directions)
    pairs = []
    for kind, old, new in differences:
        side = int(kind == "add")
        known = tuple(view for view in views[side] if view is not None)
        touched = (each.new if side else each.old for each in differences)
        others = (each.old if side else each.new for each in differences if None in (old, new))
        target = new if side else old
        assert target is not None
        pairs.append(
            Pair(
                type=kind,
                things=sides[side].things,
                target=target,
                views=known if len(known) == len(views[side]) else (),
                afterwards=None if new is None else second.things[new],
                unsteady=frozenset(k for k in touched if k is not None),
                elsewhere=tuple(sides[1 - side].things[k] for k in others if k is not None),
            )
        )
    return pairs


def _same(one: View, other: View) -> bool:
    return one.things == other.things or unmatched(one.things, other.things) == ([], [])
