"""A sample's record, which is the one source of every label."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from clevr_change.core.changes import Change, pair_type
from clevr_change.core.scene import VIEWS, Json, Scene
from clevr_change.core.world import CLEVR, World

Box = tuple[int, ...]
"""The x, y, width and height of a box, in pixels from the top left."""


def as_tuples(value: Any) -> Any:
    """Returns a JSON value with every list in it, however deep, turned into a tuple."""
    if type(value) is not list:
        return value
    return tuple([as_tuples(each) if type(each) is list else each for each in value])


def as_lists(value: Any) -> Any:
    """Returns a value with every tuple in it, however deep, turned into a list for JSON."""
    if not isinstance(value, tuple):
        return value
    return [as_lists(each) if isinstance(each, tuple) else each for each in value]


class ObjectAnnotation(NamedTuple):
    """Where one object is in one picture."""

    visibility: float | None
    """The share of it that neither the frame nor other objects hide. Rules 1 record none."""
    pixel_coords: tuple[float, ...]
    """The column, row and depth of its centre."""
    bbox: Box
    """The box around all of its silhouette that is in the frame, hidden or not."""
    visible_bbox: Box | None


@dataclass(frozen=True)
class AnnotatedScene:
    """A scene with all that follows from its geometry for one picture."""

    scene: Scene
    annotations: tuple[ObjectAnnotation, ...]
    """There is one for each of the scene's objects, in the same order."""
    matrices: Mapping[str, Any]
    """The camera's `K`, `R` and `t`, as OpenCV defines them."""
    directions: Mapping[str, tuple[float, ...]]
    relationships: Mapping[str, tuple[tuple[int, ...], ...]]
    """As in CLEVR, `relationships["left"][i]` lists the objects to the left of object i."""
    image_index: int = 0
    image_filename: str = ""

    def box_of(self, object_id: int) -> Box | None:
        """Returns the `bbox` of the object with that id, or None if the scene lacks it."""
        pairs = zip(self.scene.objects, self.annotations, strict=True)
        return next((annotation.bbox for item, annotation in pairs if item.id == object_id), None)

    @classmethod
    def from_json(cls, data: Mapping[str, Any], world: World) -> "AnnotatedScene":
        """Reads one of the three scenes of a record that fits its schema."""
        annotations = (
            ObjectAnnotation(
                item.get("visibility"),
                tuple(item["pixel_coords"]),
                tuple(item["bbox"]),
                as_tuples(item["visible_bbox"]),
            )
            for item in data["objects"]
        )
        return cls(
            Scene.from_json(data, world),
            tuple(annotations),
            {name: as_tuples(data["camera"][name]) for name in "KRt"},
            {name: tuple(axis) for name, axis in data["directions"].items()},
            {name: tuple(map(tuple, rows)) for name, rows in data["relationships"].items()},
            data["image_index"],
            data["image_filename"],
        )

    def to_json(self) -> Json:
        """Returns the scene in CLEVR's format, with the further keys that a record has."""
        data: Json = {"image_index": self.image_index, "image_filename": self.image_filename}
        data |= self.scene.to_json()
        for item, annotation in zip(data["objects"], self.annotations, strict=True):
            if annotation.visibility is not None:
                item["visibility"] = annotation.visibility
            item["pixel_coords"] = list(annotation.pixel_coords)
            item["bbox"] = list(annotation.bbox)
            item["visible_bbox"] = as_lists(annotation.visible_bbox)
        data["camera"] |= {name: as_lists(values) for name, values in self.matrices.items()}
        data["directions"] = {name: list(axis) for name, axis in self.directions.items()}
        relationships = self.relationships.items()
        data["relationships"] = {name: list(map(list, rows)) for name, rows in relationships}
        return data


class PairIous(NamedTuple):
    """The difficulty of a sample's two pairs: the mean IoU of their unchanged objects' boxes."""

    change: float
    distractor: float


class ChangeBoxes(NamedTuple):
    """A change's type, and its object's box in each picture. A box is None where it is absent."""

    type: str
    bbox_before: Box | None
    bbox_after: Box | None
    partner_bbox_before: Box | None = None
    partner_bbox_after: Box | None = None
    """The boxes of a swap's second object. No other type has any."""

    @classmethod
    def from_json(cls, change_type: str, entry: Mapping[str, Any]) -> "ChangeBoxes":
        """Reads a sample's entry in the box file of the released layout."""
        return cls(change_type, *(as_tuples(entry.get(key)) for key in cls._fields[1:]))

    def in_view(self, view: str) -> Box | None:
        """Returns the box in the `before` or the `after` view. The distractor has none."""
        return {"before": self.bbox_before, "after": self.bbox_after}.get(view)

    def partner_in_view(self, view: str) -> Box | None:
        """Returns the box of a swap's second object in the `before` or the `after` view."""
        return {"before": self.partner_bbox_before, "after": self.partner_bbox_after}.get(view)

    def all_in_view(self, view: str) -> list[Box]:
        """Returns the box of each of the change's objects that the view has."""
        return [box for box in (self.in_view(view), self.partner_in_view(view)) if box]

    def to_json(self) -> Json:
        """Returns the entry for `changes.json`. Only a swap's has the keys of a partner."""
        kept = (key for key in self._fields if getattr(self, key) or "partner" not in key)
        return {key: as_lists(getattr(self, key)) for key in kept}


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a sample was planned. A subset or a merge gives it another index, and keeps this."""

    plan: int
    """The position of its plan among the dataset's."""
    seed: int
    index: int
    """The index that it was planned for. With the seed, it fixes every draw for the sample."""


@dataclass(frozen=True)
class Record:
    """One sample, fully decided: its three scenes, its changes, its difficulty and its captions."""

    plan_id: str
    """The hash of the settings that it was planned with."""
    index: int
    changes: tuple[Change, ...]
    iou: PairIous
    views: Mapping[str, AnnotatedScene]
    """The `before`, `distractor` and `after` scenes."""
    captions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The captions of the `change` pair, the `distractor` pair, and the change in `reverse`."""
    origin: Origin | None = None
    """Where it was planned, if it is a sample of a subset or a merge."""
    part: str = ""
    """The name of its level in a sweep, or of its tier in a benchmark."""

    @property
    def planned_index(self) -> int:
        """The index that it was planned for, by which the schedule knows it."""
        return self.origin.index if self.origin else self.index

    @property
    def type(self) -> str:
        """The type of its change pair, such as `color` or `3_changes`."""
        return pair_type([change.type for change in self.changes])

    @property
    def scenes(self) -> dict[str, Scene]:
        """The scene of each view, without its annotations."""
        return {name: view.scene for name, view in self.views.items()}

    @property
    def changed_ids(self) -> set[int]:
        """The ids of all the objects that change, come or go."""
        return {object_id for change in self.changes for object_id in change.object_ids}

    @property
    def boxes(self) -> tuple[ChangeBoxes, ...]:
        """The boxes of each of its changes."""
        return tuple(map(self._boxes_of, self.changes))

    def _boxes_of(self, change: Change) -> ChangeBoxes:
        """Returns the boxes of one change. After a replacement, the box is the new object's."""
        before, after = self.views["before"].box_of, self.views["after"].box_of
        first, last = change.object, change.object_ids[-1]
        if change.type == "swap":
            return ChangeBoxes("swap", before(first), after(first), before(last), after(last))
        return ChangeBoxes(change.type, before(first), after(last))

    @classmethod
    def from_json(cls, data: Mapping[str, Any], world: World = CLEVR) -> "Record":
        """Reads a record that fits its schema. `world` says what its attributes' values mean."""
        return cls(
            data["plan_id"],
            int(data["index"]),
            tuple(map(Change.from_json, data["changes"])),
            PairIous(**data["iou"]),
            {view: AnnotatedScene.from_json(data[view], world) for view in VIEWS},
            {kind: tuple(captions) for kind, captions in data["captions"].items()},
            Origin(**{k: int(v) for k, v in data["origin"].items()}) if "origin" in data else None,
            data.get("part", ""),
        )

    def to_json(self) -> Json:
        """Returns the content of the record's file, apart from the format version."""
        return {
            "plan_id": self.plan_id,
            "index": self.index,
            **({"origin": asdict(self.origin)} if self.origin else {}),
            **({"part": self.part} if self.part else {}),
            "changes": [change.to_json() for change in self.changes],
            "iou": self.iou._asdict(),
            **{name: view.to_json() for name, view in self.views.items()},
            "captions": {kind: list(captions) for kind, captions in self.captions.items()},
        }
