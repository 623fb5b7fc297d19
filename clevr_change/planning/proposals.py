"""Proposes, for each change type, the changes that could be made to a scene, in random order."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clevr_change.core.changes import CHANGE_TYPES, Change
from clevr_change.core.scene import SceneObject
from clevr_change.planning.attributes import AttributeSampler
from clevr_change.planning.placement import Placer

Objects = tuple[SceneObject, ...]
Changes = tuple[Change, ...]
Proposals = Iterator[tuple[Change, Objects]]
"""Candidate changes, each with the scene's objects after it."""

_SPOTS_PER_CHANGE = 6
_FIRST_CHANGES = 4


@dataclass(frozen=True)
class ChangeDraft:
    """A scene's objects while changes are made to them, and the tools to draw the next change."""

    before: Objects
    objects: Objects
    """The objects after the changes so far."""
    targets: Sequence[SceneObject]
    """The objects that may still change, in random order."""
    placer: Placer
    attributes: AttributeSampler
    rng: np.random.Generator

    @property
    def next_id(self) -> int:
        """An id that no object has or has had, for a new object."""
        return max(item.id for item in (*self.before, *self.objects)) + 1

    def obstacles(self, but: SceneObject | None = None) -> list[SceneObject]:
        """Returns the objects to keep clear of, as they are now and were before, except `but`.

        A vacated spot stays empty, because another object there would look like a replacement.
        """
        return [item for item in dict.fromkeys((*self.objects, *self.before)) if item is not but]

    def swap(self, old: SceneObject, new: SceneObject) -> Objects:
        """Returns the current objects with `new` in the place of `old`."""
        return tuple(new if item is old else item for item in self.objects)


def propose(types: Sequence[str], draft: ChangeDraft) -> Iterator[tuple[Changes, Objects]]:
    """Yields candidates: one change of each type, each to another object, and the objects after."""
    proposals = PROPOSERS[types[0]](draft)
    if len(types) == 1:
        yield from (((change,), objects) for change, objects in proposals)
        return
    for change, objects in itertools.islice(proposals, _FIRST_CHANGES):
        targets = [item for item in draft.targets if item.id != change.object]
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
            yield Change(name, target.id, old, new), draft.swap(target, changed)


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
    for target in draft.targets[:2]:
        others, start = draft.obstacles(but=target), target.position
        for _ in range(_SPOTS_PER_CHANGE):
            if moved := draft.placer.place(target, others, ["after"], draft.rng, away_from=start):
                yield Change("move", moved.id, start, moved.position), draft.swap(target, moved)


def _replace(draft: ChangeDraft) -> Proposals:
    """Proposes putting a new object on the spot of each target in turn.

    It always has another shape, so that the change cannot be taken for a new colour or material.
    """
    for target in draft.targets:
        item = draft.attributes.draw(draft.next_id, draft.rng, but_shape=target.shape)
        if placed := draft.placer.put(item, target.position, draft.obstacles(but=target)):
            yield Change("replace", target.id, by=placed.id), draft.swap(target, placed)


PROPOSERS: dict[str, Callable[[ChangeDraft], Proposals]] = {
    "color": partial(_attribute_change, "color"),
    "material": partial(_attribute_change, "material"),
    "add": _add,
    "drop": _drop,
    "move": _move,
    "replace": _replace,
}
"""The function that proposes changes, for each name in `CHANGE_TYPES`."""
