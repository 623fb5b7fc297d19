"""A pair and its two views. Nothing is read from disk until it is asked for."""

import copy
import io
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from clevr_change.core.scene import Json, Scene
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.visibility import Box
from clevr_change.reader.source import LabelSource, PairChanges
from clevr_change.storage import folder as names
from clevr_change.storage.passes import Arrays, pass_stamp, read_pass
from clevr_change.storage.pictures import Pixels, read_png, require_scene
from clevr_change.storage.records import changed_ids, changes_with_boxes


@dataclass(frozen=True)
class View:
    """One picture of a pair. What the folder cannot give, as in the release, is None."""

    _source: LabelSource = field(repr=False, compare=False)
    _index: int = field(repr=False)
    _name: str = field(repr=False)
    _changes: list[int | None] = field(repr=False, compare=False)
    path: Path

    @cached_property
    def image(self) -> Pixels:
        """(height, width, 3) RGB."""
        pixels = self._picture(self.path)
        return np.array(Image.fromarray(pixels).convert("RGB"))

    @cached_property
    def mask(self) -> Pixels | None:
        """(height, width) object ids; 0 is the floor."""
        path = self._source.folder.masks(self._name)[self._index]
        return self._picture(path).copy() if self._source.manifest else None

    @property
    def change_mask(self) -> NDArray[np.bool_] | None:
        """Where the changed object shows. All false where it is absent, or nothing changed."""
        record = self._source.record(self._index)
        if record is None or self.mask is None:
            return None
        told = [record["changes"][k] for k in self._changes if k is not None]
        return np.isin(self.mask, list(changed_ids({"changes": told})))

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
        record = self._source.record(self._index)
        released = self._source.table
        entries = (
            changes_with_boxes(record)
            if record
            else [released(names.BOXES).get(str(self._index), {})]
        )
        key = f"bbox_{self._name}"
        return [None if k is None else copy.copy(entries[k].get(key)) for k in self._changes]

    @property
    def scene(self) -> Json | None:
        """The CLEVR scene, as `CaptionEngine` takes it."""
        record = self._source.record(self._index)
        return copy.deepcopy(record[self._name]) if record else None

    @property
    def camera(self) -> dict[str, NDArray[np.float64]] | None:
        """`position`, and OpenCV's `K`, `R` and `t`."""
        record = self._source.record(self._index)
        return {k: np.array(v) for k, v in record[self._name]["camera"].items()} if record else None

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        """(height, width), along the camera's axis. It needs the `depth` pass."""
        return self._pass("depth")["depth"]

    @cached_property
    def normal(self) -> NDArray[np.float32]:
        """(height, width, 3), in world coordinates. It needs the `normal` pass."""
        return self._pass("normal")["normal"].astype(np.float32)

    def _picture(self, path: Path) -> Pixels:
        folder, record = self._source.folder, self._source.record(self._index)
        if not path.exists():
            remedy = f" Run {folder.command('render')}." if record else ""
            raise ClevrChangeError(f"{path} is missing.{remedy}")
        pixels, stamp = read_png(path)
        if record:
            require_scene(path, stamp, Scene.from_json(record[self._name]))
        return pixels

    def _pass(self, name: str) -> Arrays:
        folder, record = self._source.folder, self._source.record(self._index)
        path = folder.passes(name, self._name)[self._index]
        if record is None:
            raise ClevrChangeError(f"{folder.root} has no records, and so no {name}.")
        if not path.exists():
            raise ClevrChangeError(
                f"{path} is missing. Run {folder.command('render', f'--passes {name}')}."
            )
        scene, before = (Scene.from_json(record[view]) for view in (self._name, "before"))
        return read_pass(path, pass_stamp(name, scene, before))


@dataclass(frozen=True)
class Pair:
    """Two pictures, and what changed from `before` to `after`."""

    _source: LabelSource = field(repr=False, compare=False)
    _answer: PairChanges = field(repr=False, compare=False)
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
        return list(self._answer.types)

    @property
    def ignored(self) -> list[str]:
        """The type of each change that the context leaves out."""
        return list(self._answer.ignored)

    @property
    def _is_distractor(self) -> bool:
        return "distractor" in (self.before._name, self.after._name)

    @property
    def captions(self) -> list[str]:
        kinds = (
            ("distractor", "reverse_distractor") if self._is_distractor else ("change", "reverse")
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
        return self.after._pass("flow")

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

    def _labels(self) -> dict[str, Any]:
        """What batches and exports carry besides pixels."""
        labels: dict[str, Any] = {
            "id": self.id,
            "sample": self.sample,
            "type": self.type,
            "iou": self.iou,
            "captions": self.captions,
            "before_box": self.before.box,
            "after_box": self.after.box,
        }
        if self._source.several:
            rows = zip(self.changes, self.before.boxes, self.after.boxes, strict=True)
            labels["changes"] = [{"type": t, "before_box": a, "after_box": b} for t, a, b in rows]
        if self._source.context:
            labels["ignored"] = self.ignored
        return labels
