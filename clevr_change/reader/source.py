"""`LabelSource`, which reads and checks the labels and pictures behind a dataset's pairs."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from clevr_change.captions.contexts import Context
from clevr_change.captions.prose import Prose
from clevr_change.config.settings import Settings
from clevr_change.core.changes import Magnitude, reverse_of
from clevr_change.core.record import Record
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.magnitudes import measure
from clevr_change.planning.schedule import planned_types
from clevr_change.plumbing.reading import PathLike
from clevr_change.split import SPLIT_NAMES, parse_split_name
from clevr_change.split.files import read_assignment
from clevr_change.storage import folder as names
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.contexts import default_context, find_context
from clevr_change.storage.derived import read_change_types, read_ious
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import find_manifest
from clevr_change.storage.origins import read_origins
from clevr_change.storage.passes import Arrays, pass_stamp, read_pass
from clevr_change.storage.pictures import Pixels, read_png, require_scene
from clevr_change.storage.records import read_record
from clevr_change.storage.sample_parts import read_sample_parts


class PairChanges(NamedTuple):
    """The changes of a pair, in the direction in which it is shown."""

    types: list[str]
    """The type of each change that its captions describe."""
    positions: list[int | None]
    """The position of each among the record's changes. None for the camera and the lights."""
    ignored: list[str]
    """The type of each change that the context leaves out."""


class LabelSource:
    """The labels of one dataset folder, in one context. Each file is read when first needed."""

    def __init__(self, folder: PathLike, context: Context | PathLike | None = None) -> None:
        self.folder = Folder(Folder.existing(folder).root.absolute())
        if not (context is None or isinstance(context, Context)):
            context = find_context(self.folder, context)
        self.context = context
        self.manifest = find_manifest(self.folder)
        self._files: dict[str, Any] = {}
        self._last_record: Record | None = None
        if self.context:
            _ = self.captioner  # building it refuses a context that does not fit the dataset

    def __getstate__(self) -> dict[str, Any]:
        """Returns the state to pickle, without the caches, so that a pickled pair is small."""
        kept = {name: getattr(self, name) for name in ("folder", "manifest", "context")}
        return kept | {"_files": {}, "_last_record": None}

    @cached_property
    def change_types(self) -> dict[int, tuple[str, ...]]:
        """The types of each sample's changes, by index, as the index files list them."""
        types = read_change_types(self.folder, self.manifest)
        if not self.manifest:
            return types
        # A filter by type reads no record, so only this check can notice an edited index file.
        for index, origin in enumerate(read_origins(self.folder, self.manifest)):
            if types[index] != planned_types(self.manifest.settings_of(origin), origin.index):
                raise ClevrChangeError(
                    f"{self.folder.root / names.TYPES} gives sample {index} the wrong type. "
                    f"Run {self.folder.command('plan')}, which writes it again from the records."
                )
        return types

    def samples(self, split: str | None = None) -> list[int]:
        """Returns the indices of a split's samples, or of all samples."""
        if split is None:
            return list(self.change_types)
        name = parse_split_name(split)
        self.require_split()
        return [index for index in self.change_types if self.split_of[index] == name]

    def changes(self, index: int, distractor: bool, reverse: bool) -> PairChanges:
        """Returns the changes of one of a sample's pairs. Only a context makes it read a record."""
        if not (self.context and (record := self.record(index))):
            types = () if distractor else self.change_types[index]
            shown = [reverse_of(name) if reverse else name for name in types]
            return PairChanges(shown, list(range(len(types))), [])
        views = [record.views["before"], record.views["distractor" if distractor else "after"]]
        first, second = views[::-1] if reverse else views
        described, ignored = self.captioner.language.changes(first, second)
        position_of = {k: n for n, change in enumerate(record.changes) for k in change.object_ids}
        objects, conditions = {}, []
        for change in described:
            if change.objects:
                scene = second.scene if change.type == "add" else first.scene
                objects[position_of[scene.objects[change.target].id]] = change.type
            else:
                conditions.append(change.type)
        order = sorted(objects)
        shown = [objects[position] for position in order] + conditions
        return PairChanges(shown, [*order, *[None] * len(conditions)], [c.type for c in ignored])

    def magnitude(self, index: int, position: int | None) -> Magnitude | None:
        """Returns the magnitude of the change at that position in a record, stored or measured now.

        It returns None without a position or a record.
        """
        if position is None or not (self.manifest and (record := self.record(index))):
            return None
        change = record.changes[position]
        size = self.manifest.settings.judging_size
        return change.magnitude or measure(change, record.scenes, size)

    def iou(self, index: int, distractor: bool) -> float | None:
        """Returns the IoU of one of a sample's pairs, if the folder has it."""
        return self.ious["distractor" if distractor else "change"].get(index)

    def pixels(self, index: int, view: str, path: Path) -> Pixels:
        """Reads the image or mask of a view, and refuses the picture of another scene."""
        record = self.record(index)
        if not path.exists():
            remedy = f" Run {self.folder.command('render')}." if record else ""
            raise ClevrChangeError(f"{path} is missing.{remedy}")
        pixels, stamp = read_png(path)
        if record:
            require_scene(path, stamp, record.views[view].scene)
        return pixels

    def pass_arrays(self, index: int, view: str, name: str) -> Arrays:
        """Reads the arrays of a view's `depth`, `normal` or `flow` pass."""
        path = self.folder.passes(name, view)[index]
        if (record := self.record(index)) is None:
            raise ClevrChangeError(f"{self.folder.root} has no records, and so no {name}.")
        if not path.exists():
            remedy = self.folder.command("render", f"--passes {name}")
            raise ClevrChangeError(f"{path} is missing. Run {remedy}.")
        return read_pass(path, pass_stamp(name, record.scenes[view], record.scenes["before"]))

    @cached_property
    def captioner(self) -> Captioner:
        """The captioner for this context, with the dataset's templates. It needs a manifest."""
        assert self.manifest
        return Captioner.of(self.folder, self.manifest.settings, self.context)

    @cached_property
    def prose(self) -> Prose:
        """The questions and tones of the dataset's own templates."""
        return Prose.stored_in(self.folder.templates)

    @cached_property
    def stated_context(self) -> Context:
        """The context that captions follow: the given one, or else the default, `objects`."""
        return self.context or default_context(self.folder)

    @property
    def multi_change(self) -> bool:
        """Whether a pair may have more than one change to describe."""
        return bool(self.context or (self.manifest and self.manifest.settings.multi_change))

    @property
    def plan_settings(self) -> list[Settings]:
        """The settings of each plan that the samples come from. The release has none."""
        plans = (self.manifest.plans or [self.manifest]) if self.manifest else []
        return [plan.settings for plan in plans]

    @property
    def has_swaps(self) -> bool:
        """Whether a change may have a second object, with boxes of its own."""
        return any("swap" in settings.changes for settings in self.plan_settings)

    @property
    def stores_magnitudes(self) -> bool:
        """Whether any record stores how large its changes are."""
        return any(settings.records_magnitudes for settings in self.plan_settings)

    @cached_property
    def part_of(self) -> dict[int, str]:
        """The name of each sample's level or tier, by index. It is empty if no sample has one."""
        return read_sample_parts(self.folder, self.manifest)

    @cached_property
    def split_of(self) -> dict[int, str]:
        """The name of each sample's split, by index. It is empty if the dataset is not split."""
        if not self.folder.has(names.SPLITS):
            return {}
        stored = read_assignment(self.folder, self.change_types)
        return {index: SPLIT_NAMES[number] for index, number in stored.items()}

    def require_split(self) -> None:
        """Raises `ClevrChangeError` unless every sample is in a split."""
        if unsplit := self.change_types.keys() - self.split_of.keys():
            raise ClevrChangeError(
                f"{self.folder.root / names.SPLITS} gives no split for sample {min(unsplit)}. "
                f"Run {self.folder.command('split')}."
            )

    def captions(self, index: int, kind: str) -> list[str]:
        """Returns the captions of one of a sample's pairs, or `[]` if the folder has none.

        `kind` is `change`, `distractor`, `reverse` or `reverse_distractor`.
        """
        record = self.record(index)
        if record and self.context:
            return list(self.captioner.describe(record, kind))
        kind = kind.removeprefix("reverse_")  # with no context, a distractor reads the same
        if record:
            return list(record.captions[kind])
        return list(self.table(names.CAPTION_FILES[kind]).get(names.image_name(index), ()))

    @cached_property
    def ious(self) -> dict[str, dict[int, float]]:
        """The IoUs by sample index, under `change` and `distractor`.

        The release lacks the latter.
        """
        files = {"change": names.IOU, "distractor": names.NO_CHANGE_IOU}
        return {
            kind: read_ious(self.folder, name) if self.manifest or self.folder.has(name) else {}
            for kind, name in files.items()
        }

    def record(self, index: int) -> Record | None:
        """Returns a sample's record, or None if the dataset has none. The last one is cached."""
        if self.manifest is None:
            return None
        record = self._last_record
        if record is None or record.index != index:
            self._last_record = record = read_record(self.folder, self.manifest, index)
        return record

    def table(self, name: str) -> Json:
        """Returns the cached content of a top-level JSON file, or `{}` if the folder lacks it."""
        if name not in self._files:
            self._files[name] = self.folder.read_optional(name)
        table: Json = self._files[name]
        return table
