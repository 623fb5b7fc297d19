"""Works out what changed between two scenes, from looks and places alone."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.views import Directions, SceneLike, Thing, View, read_view
from clevr_change.errors import CaptionError
from clevr_change.scene import Scene

# Absorbs float32 storage and rounding to three decimals; far less than a pixel.
_TOLERANCE = 2e-3
_ROUND_SHAPES = ("sphere", "cylinder")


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


def read_pair(before: SceneLike, after: SceneLike, also_from: Iterable[SceneLike] = ()) -> Pair:
    if isinstance(also_from, Mapping | Scene):
        raise CaptionError("`also_from` takes a list of scenes, as in also_from=[distractor].")
    first, second = read_view(before, "before"), read_view(after, "after")
    gone, new = _unmatched(first.things, second.things)
    kind = _change_type([first.things[k] for k in gone], [second.things[k] for k in new])
    described, other = (second, first) if kind == "add" else (first, second)
    views = [described.directions]
    for number, scene in enumerate(also_from):
        view = read_view(scene, f"also_from[{number}]")
        if _same(view, described):
            views.append(view.directions)
        elif not _same(view, other):
            raise CaptionError(f"`also_from[{number}]` shows neither `before` nor `after`.")
    if kind == "no_change":
        return Pair(kind)
    known = tuple(view for view in views if view is not None)
    return Pair(
        type=kind,
        things=described.things,
        target=(new if kind == "add" else gone)[0],
        views=known if len(known) == len(views) else (),
        afterwards=second.things[new[0]] if new else None,
    )


def _same(one: View, other: View) -> bool:
    return one.things == other.things or _unmatched(one.things, other.things) == ([], [])


def _same_place(one: Thing, other: Thing) -> bool:
    return math.dist(one.position, other.position) <= _TOLERANCE


def _turned(one: Thing, other: Thing) -> bool:
    if one.rotation is None or other.rotation is None or one.value("shape") in _ROUND_SHAPES:
        return False
    return abs(math.remainder(one.rotation - other.rotation, math.tau)) > _TOLERANCE


def _unmatched(first: Sequence[Thing], second: Sequence[Thing]) -> tuple[list[int], list[int]]:
    """The indices, in each scene, of the objects that the other scene does not have as they are."""
    gone, new = [], list(range(len(second)))
    for index, thing in enumerate(first):
        for candidate in new:
            other = second[candidate]
            if thing.look == other.look and _same_place(thing, other) and not _turned(thing, other):
                new.remove(candidate)
                break
        else:
            gone.append(index)
    return gone, new


def _change_type(gone: list[Thing], new: list[Thing]) -> str:
    counts = len(gone), len(new)
    if simple := {(0, 0): "no_change", (0, 1): "add", (1, 0): "drop"}.get(counts):
        return simple
    if counts != (1, 1):
        raise CaptionError(
            "The scenes differ in more than one object. Only before: "
            f"{', '.join(map(str, gone)) or 'none'}. "
            f"Only after: {', '.join(map(str, new)) or 'none'}."
        )
    old, now = gone[0], new[0]
    differences = [name for name in ATTRIBUTES if old.value(name) != now.value(name)]
    if not _same_place(old, now):
        differences.append("position")
    elif _turned(old, now):
        differences.append("rotation")
    if differences == ["position"]:
        return "move"
    if differences in (["color"], ["material"]):
        return differences[0]
    raise CaptionError(
        f"The {old} before and the {now} after differ in {' and '.join(differences)}. "
        "That is not one color, material, add, drop or move change."
    )
