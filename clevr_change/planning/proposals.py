"""Proposes, for each change type, the changes that could be made to a scene, in random order."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from clevr_change.config.bounds import bounds
from clevr_change.core.changes import CHANGE_TYPES, Change
from clevr_change.core.scene import SceneObject
from clevr_change.planning import graded
from clevr_change.planning.drafts import ChangeDraft as ChangeDraft
from clevr_change.planning.drafts import Changes as Changes
from clevr_change.planning.drafts import Objects as Objects
from clevr_change.planning.drafts import Proposals
from clevr_change.planning.suitability import shows_material

_SPOTS_PER_CHANGE = 6
_FIRST_CHANGES = 4
_SWAPS = 12


def propose(types: Sequence[str], draft: ChangeDraft) -> Iterator[tuple[Changes, Objects]]:
    """Yields candidates: one change of each type, each to another object, and the objects after."""
    proposals = PROPOSERS[types[0]](draft)
    if len(types) == 1:
        yield from (((change,), objects) for change, objects in proposals)
        return
    for change, objects in itertools.islice(proposals, _FIRST_CHANGES):
        targets = [item for item in draft.targets if item.id not in change.object_ids]
        rest = replace(draft, objects=objects, targets=targets)
        for others, final in itertools.islice(propose(types[1:], rest), 1):
            yield (change, *others), final


def _attribute_change(name: str, draft: ChangeDraft) -> Proposals:
    """Proposes another value for the named type's attribute, where the object still has room."""
    attribute = str(CHANGE_TYPES[name].attribute)
    for target in draft.targets:
        changed = draft.attributes.with_other_value(target, attribute, draft.rng)
        if changed and (changed.scale, changed.solid) != (target.scale, target.solid):
            changed = draft.placer.put(changed, target.position, draft.obstacles(but=target))
        if changed:
            old, new = getattr(target, attribute), getattr(changed, attribute)
            yield Change(name, target.id, old, new), draft.with_object(target, changed)


def _material(draft: ChangeDraft) -> Proposals:
    """Proposes another material for each target on which that would show."""
    targets = [item for item in draft.targets if shows_material(draft.settings, item.solid)]
    return _attribute_change("material", replace(draft, targets=targets))


def _add(draft: ChangeDraft) -> Proposals:
    """Proposes adding one random object, on each of a few free spots in turn."""
    # One object for all tries: drawing again would favour small objects, which fit more easily.
    item = draft.attributes.draw(draft.next_id, draft.rng)
    for _ in range(_SPOTS_PER_CHANGE):
        if placed := draft.placer.place(item, draft.obstacles(), ["after"], draft.rng):
            yield Change("add", placed.id), (*draft.objects, placed)


def _drop(draft: ChangeDraft) -> Proposals:
    """Proposes removing each of the draft's targets in turn."""
    for target in draft.targets:
        yield Change("drop", target.id), tuple(o for o in draft.objects if o is not target)


def _move(draft: ChangeDraft) -> Proposals:
    """Proposes moving each of the first two targets to a few free spots in turn."""
    if draft.settings.max_move or draft.settings.move_directions:
        yield from graded.steps(draft)
        return
    for target in draft.targets[:2]:
        others, start = draft.obstacles(but=target), target.position
        for _ in range(_SPOTS_PER_CHANGE):
            if moved := draft.placer.place(target, others, ["after"], draft.rng, away_from=start):
                yield (
                    Change("move", moved.id, start, moved.position),
                    draft.with_object(target, moved),
                )


def _replace(draft: ChangeDraft) -> Proposals:
    """Proposes putting a new object on the spot of each target in turn.

    It always has another shape, so that the change cannot be taken for a new colour or material.
    """
    for target in draft.targets:
        item = draft.attributes.draw(draft.next_id, draft.rng, but_shape=target.shape)
        if placed := draft.placer.put(item, target.position, draft.obstacles(but=target)):
            yield Change("replace", target.id, by=placed.id), draft.with_object(target, placed)


def _swap(draft: ChangeDraft) -> Proposals:
    """Proposes that two targets trade places, for a few random pairs in which both then fit."""
    pairs, wanted = (
        list(itertools.combinations(draft.targets, 2)),
        bounds(draft.settings, "distance"),
    )
    obstacles, found = draft.obstacles(), 0
    for first, second in (pairs[k] for k in draft.rng.permutation(len(pairs))):
        distance = math.dist(first.position[:2], second.position[:2])
        if not wanted.admit(distance) or not _look_different(first, second):
            continue
        others = [item for item in obstacles if item is not first and item is not second]
        there = draft.placer.put(first, second.position, others)
        if there and (here := draft.placer.put(second, first.position, [*others, there])):
            moved = {first.id: there, second.id: here}
            objects = tuple(moved.get(item.id, item) for item in draft.objects)
            yield Change("swap", first.id, by=second.id), objects
            if (found := found + 1) == _SWAPS:
                return


def _look_different(first: SceneObject, second: SceneObject) -> bool:
    """Tells whether two objects differ in shape, or else in two attributes.

    A red and a blue cube that are otherwise alike would seem to change colour, and not places.
    """
    differing = sum(a != b for a, b in zip(first.attributes, second.attributes, strict=True))
    return first.shape != second.shape or differing > 1


PROPOSERS: dict[str, Callable[[ChangeDraft], Proposals]] = {
    "color": partial(_attribute_change, "color"),
    "material": _material,
    "add": _add,
    "drop": _drop,
    "move": _move,
    "replace": _replace,
    "size": graded.resizes,
    "rotation": graded.turns,
    "swap": _swap,
    "shade": graded.shades,
}
"""The function that proposes changes, for each name in `CHANGE_TYPES`."""
