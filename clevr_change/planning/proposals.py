"""For each change type, the changes that could be made to a scene, in random order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from clevr_change import studio
from clevr_change.changes import Change
from clevr_change.planning.placement import Ground, draw_object
from clevr_change.scene import SceneObject

Objects = tuple[SceneObject, ...]
Proposals = Iterator[tuple[Change, Objects]]
"""Each change with the objects after it."""

_SPOTS_PER_CHANGE = 6


def _swap(objects: Objects, changed: SceneObject) -> Objects:
    return tuple(changed if item.id == changed.id else item for item in objects)


def _repaint(
    attribute: str,
    objects: Objects,
    targets: Sequence[SceneObject],
    _: Ground,
    rng: np.random.Generator,
) -> Proposals:
    for target in targets:
        old = getattr(target, attribute)
        choices = [value for value in studio.ATTRIBUTE_VALUES[attribute] if value != old]
        new = choices[int(rng.random() * len(choices))]
        changed = replace(target, **{attribute: new})  # type: ignore[arg-type]
        yield Change(attribute, target.id, old, new), _swap(objects, changed)


def _add(
    objects: Objects, _: Sequence[SceneObject], ground: Ground, rng: np.random.Generator
) -> Proposals:
    # One look for all tries: drawing it again would favour small objects, which fit more easily.
    item = draw_object(len(objects) + 1, rng)
    for _try in range(_SPOTS_PER_CHANGE):
        if placed := ground.place(item, objects, ["after"], rng):
            yield Change("add", placed.id), (*objects, placed)


def _drop(
    objects: Objects, targets: Sequence[SceneObject], _: Ground, __: np.random.Generator
) -> Proposals:
    for target in targets:
        yield Change("drop", target.id), tuple(item for item in objects if item is not target)


def _move(
    objects: Objects, targets: Sequence[SceneObject], ground: Ground, rng: np.random.Generator
) -> Proposals:
    for target in targets[:2]:
        others = [item for item in objects if item is not target]
        for _ in range(_SPOTS_PER_CHANGE):
            if moved := ground.place(target, others, ["after"], rng, away_from=target.position):
                yield (
                    Change("move", moved.id, target.position, moved.position),
                    _swap(objects, moved),
                )


PROPOSERS: dict[
    str, Callable[[Objects, Sequence[SceneObject], Ground, np.random.Generator], Proposals]
] = {
    "color": partial(_repaint, "color"),
    "material": partial(_repaint, "material"),
    "add": _add,
    "drop": _drop,
    "move": _move,
}
