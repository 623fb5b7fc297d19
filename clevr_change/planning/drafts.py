"""A scene's objects while the planner makes changes to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from clevr_change.config.settings import Settings
from clevr_change.core.changes import Change
from clevr_change.core.scene import SceneObject, Vector
from clevr_change.planning.attributes import AttributeSampler
from clevr_change.planning.placement import Placer

Objects = tuple[SceneObject, ...]
Changes = tuple[Change, ...]
Proposals = Iterator[tuple[Change, Objects]]
"""Candidate changes, each with the scene's objects after it."""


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
    cameras: Sequence[Vector] = ()
    """The positions of the sample's cameras, as far as they are known."""

    @property
    def settings(self) -> Settings:
        """The settings of the sample."""
        return self.attributes.settings

    @property
    def next_id(self) -> int:
        """An id that no object has or has had, for a new object."""
        return max(item.id for item in (*self.before, *self.objects)) + 1

    def obstacles(self, but: SceneObject | None = None) -> list[SceneObject]:
        """Returns the objects to keep clear of, as they are now and were before, except `but`.

        A vacated spot stays empty, because another object there would look like a replacement.
        """
        return [item for item in dict.fromkeys((*self.objects, *self.before)) if item is not but]

    def with_object(self, old: SceneObject, new: SceneObject) -> Objects:
        """Returns the current objects with `new` in the place of `old`."""
        return tuple(new if item is old else item for item in self.objects)
