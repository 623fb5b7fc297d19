"""A folder's labels, each file read when it is first needed."""

from functools import cached_property
from typing import Any

from clevr_change.changes import kind_of
from clevr_change.dataset import folder as names
from clevr_change.dataset.derived import own_record, read_ious, read_types
from clevr_change.dataset.folder import Folder
from clevr_change.dataset.manifest import read_manifest
from clevr_change.errors import ClevrChangeError
from clevr_change.scene import Json
from clevr_change.schedule import due_types
from clevr_change.split import SPLIT_NAMES
from clevr_change.split.store import read_assignment


class Source:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder) if folder.has(names.MANIFEST) else None
        self._files: dict[str, Any] = {}
        self._latest: Json | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Without what was read, so that a pair is small when it is sent between processes."""
        return {"folder": self.folder, "manifest": self.manifest, "_files": {}, "_latest": None}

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
        return due_types(self.manifest.settings, index) if self.manifest else (self.types[index],)

    @property
    def several(self) -> bool:
        return self.manifest is not None and self.manifest.settings.several

    @cached_property
    def split_of(self) -> dict[int, str]:
        stored = read_assignment(self.folder, self.types) if self.folder.has(names.SPLITS) else {}
        return {index: SPLIT_NAMES[number] for index, number in stored.items()}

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
