"""A pair and its two views. Nothing is read from disk until it is asked for."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from clevr_change.config.settings import Settings
from clevr_change.core.changes import pair_type
from clevr_change.core.record import ChangeBoxes, as_lists
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.visibility import Box
from clevr_change.reader.source import LabelSource, PairChanges
from clevr_change.storage import folder as names
from clevr_change.storage.folder import pair_id
from clevr_change.storage.passes import Arrays
from clevr_change.storage.pictures import Pixels


@dataclass(frozen=True)
class View:
    """One picture of a pair. What the folder cannot give, as in the release, is None."""

    _source: LabelSource = field(repr=False, compare=False)
    _index: int = field(repr=False)
    name: str = field(repr=False)
    """`before`, `distractor` or `after`: which of its sample's three pictures it is."""
    _changes: list[int | None] = field(repr=False, compare=False)
    path: Path

    @cached_property
    def image(self) -> Pixels:
        """(height, width, 3) RGB."""
        pixels = self._source.pixels(self._index, self.name, self.path)
        return np.array(Image.fromarray(pixels).convert("RGB"))

    @cached_property
    def mask(self) -> Pixels | None:
        """(height, width) object ids; 0 is the floor."""
        path = self._source.folder.masks(self.name)[self._index]
        return (
            self._source.pixels(self._index, self.name, path).copy()
            if self._source.manifest
            else None
        )

    @property
    def change_mask(self) -> NDArray[np.bool_] | None:
        """Where the changed object shows. All false where it is absent, or nothing changed."""
        record = self._source.record(self._index)
        if record is None or self.mask is None:
            return None
        told = [record.changes[k] for k in self._changes if k is not None]
        return np.isin(self.mask, [k for change in told for k in change.object_ids])

    @property
    def box(self) -> Box | None:
        """The changed object's x, y, width and height, if this picture has it.

        With several changed objects there is no one box: see `boxes`.
        """
        # Objects come before the camera and the lights, which have no box.
        return self.boxes[0] if sum(k is not None for k in self._changes) == 1 else None

    @property
    def boxes(self) -> list[Box | None]:
        """One for each of the pair's `changes`; None where this picture lacks the object."""
        if not self._changes:
            return []
        if record := self._source.record(self._index):
            entries = record.boxes
        else:
            entry = self._source.table(names.BOXES).get(str(self._index), {})
            entries = (ChangeBoxes.from_json("", entry),)
        return [
            None if k is None else as_lists(entries[k].in_view(self.name)) for k in self._changes
        ]

    @property
    def scene(self) -> Json | None:
        """The CLEVR scene, as `CaptionEngine` takes it."""
        record = self._source.record(self._index)
        return record.views[self.name].to_json() if record else None

    @property
    def camera(self) -> dict[str, NDArray[np.float64]] | None:
        """`position`, and OpenCV's `K`, `R` and `t`."""
        scene = self.scene
        return (
            {name: np.array(values) for name, values in scene["camera"].items()} if scene else None
        )

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        """(height, width), along the camera's axis. It needs the `depth` pass."""
        return self._source.pass_arrays(self._index, self.name, "depth")["depth"]

    @cached_property
    def normal(self) -> NDArray[np.float32]:
        """(height, width, 3), in world coordinates. It needs the `normal` pass."""
        return self._source.pass_arrays(self._index, self.name, "normal")["normal"].astype(
            np.float32
        )


@dataclass(frozen=True)
class Pair:
    """Two pictures, and what changed from `before` to `after`."""

    _source: LabelSource = field(repr=False, compare=False)
    _changes: PairChanges = field(repr=False, compare=False)
    id: str
    """`000017.png`, or `000017.png_n` for the distractor, as predictions name them."""
    sample: int
    split: str | None
    type: str
    """`color`, `material`, `add`, `drop`, `move` or `no_change`, in the order shown. Harder
    datasets also have `replace`, and `2_changes` and so on; contexts `camera` and `lighting`."""
    iou: float | None
    reversed: bool
    before: View = field(repr=False)
    after: View = field(repr=False)

    @property
    def changes(self) -> list[str]:
        """The type of each change, in the order of each view's `boxes`."""
        return list(self._changes.types)

    @property
    def ignored(self) -> list[str]:
        """The type of each change that the context leaves out."""
        return list(self._changes.ignored)

    @property
    def captions(self) -> list[str]:
        kinds = (
            ("distractor", "reverse_distractor") if is_distractor(self) else ("change", "reverse")
        )
        return self._source.captions(self.sample, kinds[self.reversed])

    @property
    def flow(self) -> NDArray[np.float32]:
        """(height, width, 2): the step in x and y from a `before` pixel to its `after` place."""
        return self._correspondence["flow"]

    @property
    def occluded(self) -> NDArray[np.bool_]:
        """(height, width): the `before` pixels whose point `after` does not show."""
        return self._correspondence["occluded"]

    @cached_property
    def _correspondence(self) -> Arrays:
        if self.reversed:
            raise ClevrChangeError("Flow is stored for pairs in their own order, not reversed.")
        return self._source.pass_arrays(self.sample, self.after.name, "flow")

    def _repr_png_(self) -> bytes:
        """For a notebook: both pictures with their boxes, over a caption."""
        height, width = self.before.image.shape[:2]
        text, font = f"{self.id}: {(self.captions or [self.type])[0]}", ImageFont.load_default(14)
        sheet = Image.new(
            "RGB", (max(2 * width + 4, int(font.getlength(text)) + 4), height + 22), "white"
        )
        pen = ImageDraw.Draw(sheet)
        for left, view in ((0, self.before), (width + 4, self.after)):
            sheet.paste(Image.fromarray(view.image), (left, 0))
            for x, y, w, h in filter(None, view.boxes):
                pen.rectangle((left + x - 1, y - 1, left + x + w, y + h), outline="red")
        pen.text((2, height + 3), text, fill="black", font=font)
        sheet.save(buffer := io.BytesIO(), "PNG")
        return buffer.getvalue()


def make_pair(source: LabelSource, index: int, distractor: bool, reverse: bool = False) -> Pair:
    """Returns a sample's change pair or its distractor pair, forwards or in reverse."""
    changes, shown = (
        source.changes(index, distractor, reverse),
        "distractor" if distractor else "after",
    )
    before, after = (
        View(source, index, name, changes.positions, source.folder.images(name)[index])
        for name in ((shown, "before") if reverse else ("before", shown))
    )
    name, split = pair_id(index, distractor), source.split_of.get(index)
    kind, iou = pair_type(changes.types), source.iou(index, distractor)
    return Pair(source, changes, name, index, split, kind, iou, reverse, before, after)


def pairs_of(source: LabelSource, samples: Iterable[int]) -> Iterator[Pair]:
    """Yields each sample's change pair, and then its distractor pair."""
    return (make_pair(source, k, distractor) for k in samples for distractor in (False, True))


def is_distractor(pair: Pair) -> bool:
    """Tells whether a pair is its sample's distractor, even if a context finds a change in it."""
    return "distractor" in (pair.before.name, pair.after.name)


def picture_size(pair: Pair) -> tuple[int, int]:
    """Returns the width and height of a pair's pictures, also before they are rendered."""
    if (manifest := pair._source.manifest) is None and pair.before.path.exists():
        height, width = pair.before.image.shape[:2]
        return width, height
    settings = manifest.settings if manifest else Settings()
    return settings.width, settings.height


def labels_of(pair: Pair) -> Json:
    """Returns what batches and exports carry of a pair besides its pixels."""
    labels: Json = {
        name: getattr(pair, name) for name in ("id", "sample", "type", "iou", "captions")
    }
    labels |= {"before_box": pair.before.box, "after_box": pair.after.box}
    if pair._source.multi_change:
        rows = zip(pair.changes, pair.before.boxes, pair.after.boxes, strict=True)
        labels["changes"] = [{"type": t, "before_box": a, "after_box": b} for t, a, b in rows]
    if pair._source.context:
        labels["ignored"] = pair.ignored
    return labels
