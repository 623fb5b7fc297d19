"""Finds what changed between two scenes, in the form that the writer and the judge work on."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from clevr_change.captions.differences import all_differences, one_difference, unchanged_objects
from clevr_change.captions.scenes import CaptionObject, SceneLike, Viewpoint, read_scene, rules_of
from clevr_change.core import studio
from clevr_change.core.record import AnnotatedScene
from clevr_change.core.rules import Rules
from clevr_change.errors import CaptionError


@dataclass(frozen=True)
class ObservedChange:
    """A change found by comparing two scenes, with all that is needed to name its object.

    Unlike a record's `Change`, it is worked out from the scenes alone, and knows no ids.
    """

    type: str
    objects: tuple[CaptionObject, ...] = ()
    """The objects of the before scene; for `add`, of the after scene."""
    target: int = -1
    """The index of the changed object in `objects`."""
    views: tuple[Viewpoint, ...] = ()
    """Every camera from which a relation has to hold. Empty if one of them is unknown."""
    afterwards: CaptionObject | None = None
    """The changed object in the second scene, or None if it is gone."""
    changed_indices: frozenset[int] = frozenset()
    """The indices in `objects` of those that any change of the pair touches."""
    changed_in_other_scene: tuple[CaptionObject, ...] = ()
    """For `add` and `drop`, the other scene's changed objects: "the cube is gone" would mislead
    if another cube came."""
    shift: Mapping[str, float] = field(default_factory=dict)
    """For `camera`, which has no object: how far it moved in each direction, in scene units."""
    partner: int | None = None
    """For `swap`, the index in `objects` of the second object."""
    partner_afterwards: CaptionObject | None = None
    """That object in the second scene."""
    other_views: tuple[Viewpoint, ...] = ()
    """The known cameras of the scene that `objects` are not from. A move's direction has to hold
    from these too."""

    @property
    def comparative(self) -> str | None:
        """`larger` or `smaller` for `size`, and `lighter` or `darker` for `shade`.

        It is None for any other type, and where the scenes do not tell the order of two sizes.
        """
        if self.afterwards is None or self.type not in ("size", "shade"):
            return None
        old, new = self.objects[self.target], self.afterwards
        if self.type == "shade":
            gain, words = new.shade - old.shade, ("darker", "lighter")
        else:
            gain, words = _growth(old, new), ("smaller", "larger")
        return words[gain > 0] if gain else None

    @property
    def sides(self) -> tuple["ObservedChange", ...]:
        """The change once for each of its objects, with that object as the target.

        That is the change itself, and for a swap also the same swap with its objects exchanged.
        """
        if self.partner is None:
            return (self,)
        return self, replace(
            self,
            target=self.partner,
            afterwards=self.partner_afterwards,
            partner=self.target,
            partner_afterwards=self.afterwards,
        )

    def __str__(self) -> str:
        if not self.objects:
            return f"change of {self.type}"
        if self.partner is not None:
            return f"swap of the {self.objects[self.target]} and the {self.objects[self.partner]}"
        return f"{self.type} of the {self.objects[self.target]}"


def _growth(old: CaptionObject, new: CaptionObject) -> float:
    """Returns a number that is positive if an object grew, negative if it shrank, and else 0.

    Of sizes other than CLEVR's, the larger is the one that lifts the object's centre higher.
    """
    was, now = old.value("size"), new.value("size")
    if was == now:
        return new.size_factor - old.size_factor
    if was in studio.SIZES and now in studio.SIZES:
        return float(studio.SIZES[now] * new.size_factor - studio.SIZES[was] * old.size_factor)
    return new.position[2] - old.position[2]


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
            if known_view.objects == view.objects:
                views[side].append(view.viewpoint)
                break
            if (order := _same_objects(known_view.objects, view.objects)) is not None:
                views[side].append(view.viewpoint and view.viewpoint.reordered(order))
                break
        else:
            raise CaptionError(f"`also_from[{number}]` shows neither `before` nor `after`.")
    changes = []
    partners = [each.partner for each in differences if each.partner]
    pairs = [*((each.old, each.new) for each in differences), *partners]
    for change_type, old, new, partner in differences:
        side = int(change_type == "add")
        known = tuple(view for view in views[side] if view is not None)
        touched = (pair[side] for pair in pairs)
        others = (pair[1 - side] for pair in pairs if None in (old, new))
        target = new if side else old
        assert target is not None
        changes.append(
            ObservedChange(
                type=change_type,
                objects=sides[side].objects,
                target=target,
                views=known if len(known) == len(views[side]) else (),
                afterwards=None if new is None else second.objects[new],
                changed_indices=frozenset(k for k in touched if k is not None),
                changed_in_other_scene=tuple(
                    sides[1 - side].objects[k] for k in others if k is not None
                ),
                partner=partner[0] if partner else None,
                partner_afterwards=second.objects[partner[1]] if partner else None,
                other_views=tuple(view for view in views[1 - side] if view is not None),
            )
        )
    return changes


def _same_objects(one: Sequence[CaptionObject], other: Sequence[CaptionObject]) -> list[int] | None:
    """Returns where each object of one list is in the other, or None if they hold other objects."""
    same = unchanged_objects(one, other)
    return list(same.values()) if len(same) == len(one) == len(other) else None
