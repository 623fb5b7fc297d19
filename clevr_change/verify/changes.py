"""Checks that scenes differ by exactly the recorded changes, with none of the planner's code."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from clevr_change.config.settings import Settings
from clevr_change.core.changes import CHANGE_TYPES, Change
from clevr_change.core.record import Record
from clevr_change.core.scene import VIEWS, SceneObject
from clevr_change.planning.schedule import planned_types
from clevr_change.verify.magnitudes import magnitude_faults

Objects = Mapping[int, SceneObject]
ChangeCheck = Callable[[Change, Objects, Objects], Change | None]
"""Looks at a recorded change's object in the before and after scenes. It returns the change of its
own type that they show, or None if they show none."""


def change_faults(record: Record, settings: Settings) -> Iterator[str]:
    """Yields a message for each fault in a sample's changes.

    The distractor has to equal the before scene, the after scene has to differ by just the recorded
    changes, enough objects have to stay unchanged, the types have to be the planned ones, and the
    magnitudes have to be true and within their bounds.
    """
    before, distractor, after = ({o.id: o for o in record.scenes[view].objects} for view in VIEWS)
    if distractor != before:
        yield "the distractor's objects are not those of the before scene"
    named = sorted(k for change in record.changes for k in change.object_ids)
    differing = sorted(k for k in before.keys() | after.keys() if before.get(k) != after.get(k))
    if differing != named:
        yield f"it records a change to object {', '.join(map(str, named))}, but {differing} differ"
        return
    shown_as_recorded = True
    for change in record.changes:
        checks = (CHANGE_CHECKS[change.type], *CHANGE_CHECKS.values())
        shown = next(filter(None, (check(change, before, after) for check in checks)), None)
        if shown != change:
            shown_as_recorded = False
            actual = shown.to_json() if shown else "none of the known types"
            yield f"the recorded change is {change.to_json()}, but the scenes show {actual}"
    if len(before.keys() - differing) < settings.steady_objects:
        yield "too few objects stay unchanged"
    found = " + ".join(change.type for change in record.changes)
    if found != (planned := " + ".join(planned_types(settings, record.index))):
        yield f"the change is {found}, and this index is due for {planned}"
    if shown_as_recorded:
        yield from magnitude_faults(record, settings)


def _attribute_change(name: str, change: Change, before: Objects, after: Objects) -> Change | None:
    """Returns the change that the scenes show if only the named type's attribute differs.

    It returns None if anything else about the object differs, except that a new size may raise its
    centre.
    """
    return _field_change(name, str(CHANGE_TYPES[name].attribute), change, before, after)


def _field_change(
    name: str, attribute: str, change: Change, before: Objects, after: Objects
) -> Change | None:
    """Returns a change of the named type if only that field of the object differs, or None."""
    if not (old := before.get(change.object)) or not (new := after.get(change.object)):
        return None
    expected = replace(old, **{attribute: getattr(new, attribute)})
    if expected.lift != old.lift:
        expected = replace(expected, position=(*old.position[:2], new.position[2]))
    values = getattr(old, attribute), getattr(new, attribute)
    return Change(name, change.object, *values) if expected == new else None


def _added(change: Change, before: Objects, after: Objects) -> Change | None:
    """Returns an `add` change if the changed object is not in the before scene, or else None."""
    return None if change.object in before else Change("add", change.object)


def _dropped(change: Change, before: Objects, after: Objects) -> Change | None:
    """Returns a `drop` change if the changed object is not in the after scene, or else None."""
    return None if change.object in after else Change("drop", change.object)


def _moved(change: Change, before: Objects, after: Objects) -> Change | None:
    """Returns the `move` that the scenes show if only the object's position differs, or None."""
    old, new = before.get(change.object), after.get(change.object)
    if old and new and replace(old, position=new.position) == new:
        return Change("move", change.object, old.position, new.position)
    return None


def _replaced(change: Change, before: Objects, after: Objects) -> Change | None:
    """Returns a `replace` change if a new object of another shape took the spot, or else None."""
    if change.by is None or change.by in before or change.object in after:
        return None
    old, new = before[change.object], after[change.by]
    in_its_place = old.position[:2] == new.position[:2] and old.shape != new.shape
    return Change("replace", change.object, by=change.by) if in_its_place else None


def _resized(change: Change, before: Objects, after: Objects) -> Change | None:
    """Returns a `size` change if only the size's name or only its factor differs, or else None."""
    named = _attribute_change("size", change, before, after)
    return named or _field_change("size", "size_factor", change, before, after)


def _swapped(change: Change, before: Objects, after: Objects) -> Change | None:
    """Returns a `swap` change if two objects with other attributes only traded places, or None."""
    ids = change.object_ids
    if len(set(ids)) != 2 or not all(k in before and k in after for k in ids):
        return None
    first, second = (before[k] for k in ids)
    traded = all(
        after[item.id] == replace(item, position=(*other.position[:2], item.position[2]))
        for item, other in ((first, second), (second, first))
    )
    shows = first.attributes != second.attributes
    return Change("swap", first.id, by=second.id) if traded and shows else None


CHANGE_CHECKS: dict[str, ChangeCheck] = {
    "color": partial(_attribute_change, "color"),
    "material": partial(_attribute_change, "material"),
    "add": _added,
    "drop": _dropped,
    "move": _moved,
    "replace": _replaced,
    "size": _resized,
    "rotation": partial(_field_change, "rotation", "rotation"),
    "swap": _swapped,
    "shade": partial(_field_change, "shade", "shade"),
}
"""The function that finds a change in the scenes, for each name in `CHANGE_TYPES`."""
