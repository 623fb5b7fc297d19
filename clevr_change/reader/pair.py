"""A pair and its two views. Nothing is read from disk until it is asked for."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from clevr_change.captions.language import CaptionLanguage
from clevr_change.config.settings import Settings
from clevr_change.core.changes import pair_type
from clevr_change.core.record import Box, ChangeBoxes, as_lists
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError
from clevr_change.reader.source import LabelSource, PairChanges
from clevr_change.storage import folder as names
from clevr_change.storage.passes import Arrays
from clevr_change.storage.pictures import Pixels


@dataclass(frozen=True)
class View:
    """One picture of a `Pair`, with its labels. Each is read from disk when it is asked for.

    What the folder cannot give is None: the released CLEVR-Change has no masks, scenes or cameras.
    A missing or damaged file raises `ClevrChangeError`.

    Example:
        >>> from clevr_change import Dataset
        >>> view = Dataset("data")[0].before
        >>> view.path.name, view.image.shape[:2] == view.mask.shape
        ('CLEVR_default_000000.png', True)
    """

    _source: LabelSource = field(repr=False, compare=False)
    _index: int = field(repr=False)
    name: str = field(repr=False)
    """`before`, `distractor` or `after`: which of its sample's three pictures it is."""
    _changes: list[int | None] = field(repr=False, compare=False)
    """The position of each of the pair's changes in its record. None for camera and lights."""
    path: Path
    """The image file."""

    @cached_property
    def image(self) -> Pixels:
        """The picture as 8-bit RGB, with shape (height, width, 3)."""
        pixels = self._source.pixels(self._index, self.name, self.path)
        return np.array(Image.fromarray(pixels).convert("RGB"))

    @cached_property
    def mask(self) -> Pixels | None:
        """The id of the object at each pixel, with shape (height, width). The floor is 0."""
        path = self._source.folder.masks(self.name)[self._index]
        if self._source.manifest is None:
            return None
        return self._source.pixels(self._index, self.name, path).copy()

    @property
    def change_mask(self) -> NDArray[np.bool_] | None:
        """Whether each pixel shows a changed object, with shape (height, width).

        It is all false if the object is absent from this picture, or nothing changed.
        """
        record = self._source.record(self._index)
        if record is None or self.mask is None:
            return None
        changes = [record.changes[k] for k in self._changes if k is not None]
        return np.isin(self.mask, [k for change in changes for k in change.object_ids])

    @property
    def box(self) -> list[int] | None:
        """The changed object's `[x, y, width, height]` in pixels, or None if it is absent.

        It is None too unless exactly one object changed: see `boxes` and `partner_boxes`.
        """
        if any(self.partner_boxes):
            return None
        # Objects come before the camera and the lights, which have no box.
        return self.boxes[0] if sum(k is not None for k in self._changes) == 1 else None

    @property
    def boxes(self) -> list[list[int] | None]:
        """The box of each of the pair's `changes`, or None where this picture lacks the object.

        For a swap, it is the box of the same one of its two objects in both pictures.
        """
        return [entry and as_lists(entry.in_view(self.name)) for entry in self._box_entries]

    @property
    def partner_boxes(self) -> list[list[int] | None]:
        """The box of the second object of each of the pair's `changes`. Only a swap has one."""
        return [entry and as_lists(entry.partner_in_view(self.name)) for entry in self._box_entries]

    @property
    def _box_entries(self) -> list[ChangeBoxes | None]:
        """The boxes of each of the pair's changes in both pictures. None for camera and lights."""
        if not self._changes:
            return []
        if record := self._source.record(self._index):
            entries = record.boxes
        else:
            entry = self._source.table(names.BOXES).get(str(self._index), {})
            entries = (ChangeBoxes.from_json("", entry),)
        return [None if k is None else entries[k] for k in self._changes]

    @property
    def scene(self) -> Json | None:
        """The scene as a dict in CLEVR's format, which `CaptionEngine` takes."""
        record = self._source.record(self._index)
        return record.views[self.name].to_json() if record else None

    @property
    def camera(self) -> dict[str, NDArray[np.float64]] | None:
        """The camera's `position`, and its matrices `K`, `R` and `t` as OpenCV defines them."""
        scene = self.scene
        return {key: np.array(values) for key, values in scene["camera"].items()} if scene else None

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        """Each pixel's distance along the camera's axis, in scene units: (height, width).

        The dataset needs the `depth` pass.
        """
        return self._source.pass_arrays(self._index, self.name, "depth")["depth"]

    @cached_property
    def normal(self) -> NDArray[np.float32]:
        """Each pixel's surface normal in world coordinates: (height, width, 3).

        The dataset needs the `normal` pass.
        """
        arrays = self._source.pass_arrays(self._index, self.name, "normal")
        return arrays["normal"].astype(np.float32)


@dataclass(frozen=True)
class Pair:
    """Two pictures, and the labels of what changed from `before` to `after`.

    It is an item of a `Dataset`. In a notebook it shows as both pictures with their boxes.

    Example:
        >>> from clevr_change import Dataset
        >>> pair = Dataset("data", types="add")[0]
        >>> pair.changes, pair.before.box, len(pair.after.box)
        (['add'], None, 4)
    """

    _source: LabelSource = field(repr=False, compare=False)
    _changes: PairChanges = field(repr=False, compare=False)
    id: str
    """Its name in predictions: `000017.png`, or `000017.png_n` for a distractor."""
    sample: int
    """The index of its sample."""
    split: str | None
    """`train`, `val` or `test`, or None if its sample is in no split."""
    type: str
    """The type of its change, in the direction shown.

    It is `color`, `material`, `add`, `drop`, `move` or `no_change`. Harder datasets also have
    `replace`, `size`, `rotation`, `swap`, `shade`, and `2_changes` and so on. Contexts also have
    `camera` and `lighting`.
    """
    iou: float | None
    """The mean IoU of the unchanged objects' boxes, or None if the folder lacks it. Low is hard."""
    reversed: bool
    """Whether it is shown backwards, so that `before` is the later picture."""
    before: View = field(repr=False)
    """The first picture shown."""
    after: View = field(repr=False)
    """The second picture shown."""

    @property
    def changes(self) -> list[str]:
        """The type of each change, in the order of each view's `boxes`."""
        return list(self._changes.types)

    @property
    def magnitudes(self) -> list[dict[str, float] | None]:
        """How large each of its `changes` is, which is the same in both directions.

        Each has `pixels`, and those of `distance`, `angle`, `size_ratio` and `color_difference`
        that apply. It is None for the camera and the lights, and if the dataset has no records.
        """
        found = (self._source.magnitude(self.sample, k) for k in self._changes.positions)
        return [magnitude.to_json() if magnitude else None for magnitude in found]

    @property
    def part(self) -> str | None:
        """The name of its level in a sweep or its tier in a benchmark, or None if it has none."""
        return self._source.part_of.get(self.sample) or None

    @property
    def ignored(self) -> list[str]:
        """The type of each change that the context leaves out."""
        return list(self._changes.ignored)

    @property
    def captions(self) -> list[str]:
        """The reference captions, for the order in which the pair is shown."""
        if is_distractor(self):
            kind = "reverse_distractor" if self.reversed else "distractor"
        else:
            kind = "reverse" if self.reversed else "change"
        return self._source.captions(self.sample, kind)

    @property
    def flow(self) -> NDArray[np.float32]:
        """The step in x and y from each `before` pixel to its place in `after`, in pixels.

        Its shape is (height, width, 2). It needs the `flow` pass, and a pair that is not reversed.
        """
        return self._flow_pass["flow"]

    @property
    def occluded(self) -> NDArray[np.bool_]:
        """Whether the point at each `before` pixel is out of sight in `after`: (height, width).

        It needs the `flow` pass, and a pair that is not reversed.
        """
        return self._flow_pass["occluded"]

    @cached_property
    def _flow_pass(self) -> Arrays:
        """The arrays `flow` and `occluded` of the pair's flow pass. Raises for a reversed pair."""
        if self.reversed:
            raise ClevrChangeError("Flow is stored for pairs in their own order, not reversed.")
        return self._source.pass_arrays(self.sample, self.after.name, "flow")

    def _repr_png_(self) -> bytes:
        """Returns a PNG for notebooks: both pictures with their boxes, above a caption."""
        height, width = self.before.image.shape[:2]
        text, font = f"{self.id}: {(self.captions or [self.type])[0]}", ImageFont.load_default(14)
        sheet_width = max(2 * width + 4, int(font.getlength(text)) + 4)
        sheet = Image.new("RGB", (sheet_width, height + 22), "white")
        pen = ImageDraw.Draw(sheet)
        for left, view in ((0, self.before), (width + 4, self.after)):
            sheet.paste(Image.fromarray(view.image), (left, 0))
            for x, y, w, h in changed_boxes(view):
                pen.rectangle((left + x - 1, y - 1, left + x + w, y + h), outline="red")
        pen.text((2, height + 3), text, fill="black", font=font)
        sheet.save(buffer := io.BytesIO(), "PNG")
        return buffer.getvalue()


def make_pair(source: LabelSource, index: int, distractor: bool, reverse: bool = False) -> Pair:
    """Returns a sample's change pair or its distractor pair, forwards or in reverse."""
    changes = source.changes(index, distractor, reverse)
    second = "distractor" if distractor else "after"
    views = (second, "before") if reverse else ("before", second)
    images = source.folder.images
    before, after = (View(source, index, v, changes.positions, images(v)[index]) for v in views)
    name, split = names.pair_id(index, distractor), source.split_of.get(index)
    type_name, iou = pair_type(changes.types), source.iou(index, distractor)
    return Pair(source, changes, name, index, split, type_name, iou, reverse, before, after)


def pairs_of(source: LabelSource, samples: Iterable[int]) -> Iterator[Pair]:
    """Yields each sample's change pair, and then its distractor pair."""
    return (make_pair(source, k, distractor) for k in samples for distractor in (False, True))


def is_distractor(pair: Pair) -> bool:
    """Tells whether a pair is its sample's distractor, even if a context finds a change in it."""
    return "distractor" in (pair.before.name, pair.after.name)


def changed_boxes(view: View) -> list[Box]:
    """Returns the box of every changed object that a view has, with both of a swap's."""
    return [box for entry in view._box_entries if entry for box in entry.all_in_view(view.name)]


def language_of(pair: Pair) -> CaptionLanguage:
    """Returns the language of a pair's dataset and context. The dataset needs records."""
    return pair._source.captioner.language


def picture_size(pair: Pair) -> tuple[int, int]:
    """Returns the width and height of a pair's pictures, also before they are rendered."""
    if (manifest := pair._source.manifest) is None and pair.before.path.exists():
        height, width = pair.before.image.shape[:2]
        return width, height
    settings = manifest.settings if manifest else Settings()
    return settings.width, settings.height


def labels_of(pair: Pair) -> Json:
    """Returns a pair's id, sample, type, IoU, captions and boxes, for batches and exports."""
    labels = {name: getattr(pair, name) for name in ("id", "sample", "type", "iou", "captions")}
    labels |= {"before_box": pair.before.box, "after_box": pair.after.box}
    if pair._source.multi_change:
        rows = zip(pair.changes, pair.before.boxes, pair.after.boxes, strict=True)
        labels["changes"] = [{"type": t, "before_box": a, "after_box": b} for t, a, b in rows]
    if pair._source.has_swaps:
        partners = pair.before.partner_boxes, pair.after.partner_boxes
        for change, before, after in zip(labels["changes"], *partners, strict=True):
            change |= {"partner_before_box": before, "partner_after_box": after}
    if pair._source.context:
        labels["ignored"] = pair.ignored
    return labels | grading_of(pair)


def grading_of(pair: Pair) -> Json:
    """Returns a pair's `part` and its `magnitudes`, each only if its dataset stores such.

    In a merge, a pair without a part has the empty text, so that a column has one type.
    """
    labels: Json = {"part": pair.part or ""} if pair._source.part_of else {}
    return labels | ({"magnitudes": pair.magnitudes} if pair._source.stores_magnitudes else {})
