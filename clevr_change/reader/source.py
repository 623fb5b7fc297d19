"""A folder's labels, each file read when it is first needed."""

from functools import cached_property
from typing import Any, NamedTuple

from clevr_change.captions.contexts import Context, load_context
from clevr_change.core.changes import kind_of, reverse_of
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError
from clevr_change.planning.schedule import planned_types
from clevr_change.split import SPLIT_NAMES
from clevr_change.split.store import read_assignment
from clevr_change.storage import folder as names
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.derived import own_record, read_ious, read_types
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import read_manifest


class PairChanges(NamedTuple):
    """The changes of a pair, in the order in which it is shown."""

    types: list[str]
    positions: list[int | None]
    """Of each among the record's changes. None for the camera and the lights."""
    ignored: list[str]


class LabelSource:
    def __init__(self, folder: Folder, context: Context | None = None) -> None:
        self.context = context
        self.folder = folder
        self.manifest = read_manifest(folder) if folder.has(names.MANIFEST) else None
        self._files: dict[str, Any] = {}
        self._latest: Json | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Without what was read, so that a pair is small when it is sent between processes."""
        kept = {name: getattr(self, name) for name in ("folder", "manifest", "context")}
        return kept | {"_files": {}, "_latest": None}

    @cached_property
    def types(self) -> dict[int, str]:
        types = read_types(self.folder, self.manifest)
        if self.manifest and (
            wrong := [k for k, kind in types.items() if kind != kind_of(self.due(k))]
        ):
            raise ClevrChangeError(
                f"{self.folder.root / names.TYPES} gives sample {wrong[0]} the wrong type. "
                f"Run {self.folder.command('plan')}, which writes it again from the records."
            )
        return types

    def due(self, index: int) -> tuple[str, ...]:
        """The types of a sample's changes, with no record read."""
        return (
            planned_types(self.manifest.settings, index) if self.manifest else (self.types[index],)
        )

    def answer(self, index: int, distractor: bool, reverse: bool) -> PairChanges:
        """It reads the record only in a context."""
        if not (self.context and (record := self.record(index))):
            types = () if distractor else self.due(index)
            return PairChanges(
                [reverse_of(t) if reverse else t for t in types], [*range(len(types))], []
            )
        scenes = [record["before"], record["distractor" if distractor else "after"]]
        first, second = scenes[::-1] if reverse else scenes
        due, ignored = self.captioner.engine._changes(first, second)
        position_of = {
            change[key]: position
            for position, change in enumerate(record["changes"])
            for key in ("object", "by")
            if key in change
        }
        objects = {
            position_of[(second if c.type == "add" else first)["objects"][c.target]["id"]]: c.type
            for c in due
            if c.objects
        }
        conditions = [change.type for change in due if not change.objects]
        return PairChanges(
            [objects[position] for position in sorted(objects)] + conditions,
            [*sorted(objects), *[None] * len(conditions)],
            [change.type for change in ignored],
        )

    @cached_property
    def captioner(self) -> Captioner:
        assert self.manifest
        return Captioner.of(self.folder, self.manifest.settings, self.context)

    @cached_property
    def stated_context(self) -> Context:
        """With no context, the one that the dataset's own captions follow."""
        return self.context or load_context("objects")

    @property
    def several(self) -> bool:
        """Whether a pair may have more than one change to tell."""
        return bool(self.context or (self.manifest and self.manifest.settings.several))

    @cached_property
    def split_of(self) -> dict[int, str]:
        stored = read_assignment(self.folder, self.types) if self.folder.has(names.SPLITS) else {}
        return {index: SPLIT_NAMES[number] for index, number in stored.items()}

    def require_split(self) -> None:
        if unsplit := self.types.keys() - self.split_of.keys():
            raise ClevrChangeError(
                f"{self.folder.root / names.SPLITS} gives no split for sample {min(unsplit)}. "
                f"Run {self.folder.command('split')}."
            )

    def captions(self, index: int, kind: str) -> list[str]:
        """`kind` is a key of `CAPTION_FILES`."""
        record = self.record(index)
        if record and self.context:
            return self.captioner.describe(record, kind)
        kind = kind.removeprefix("reverse_")  # with no context, a distractor reads the same
        if record:
            return list(record["captions"][kind])
        return list(self.table(names.CAPTION_FILES[kind]).get(names.image_name(index), ()))

    @cached_property
    def ious(self) -> dict[str, dict[int, float]]:
        """For `change` and `distractor` pairs. The release has none for distractors."""
        files = {"change": names.IOU, "distractor": names.NO_CHANGE_IOU}
        return {
            kind: read_ious(self.folder, name) if self.manifest or self.folder.has(name) else {}
            for kind, name in files.items()
        }

    def record(self, index: int) -> Json | None:
        if self.manifest is None:
            return None
        record = self._latest
        if record is None or record["index"] != index:
            self._latest = record = own_record(self.folder, self.manifest.plan_id, index)
        return record

    def table(self, name: str) -> Json:
        """One of the released layout's files, or nothing if the folder lacks it."""
        if name not in self._files:
            self._files[name] = self.folder.read(name) if self.folder.has(name) else {}
        table: Json = self._files[name]
        return table
