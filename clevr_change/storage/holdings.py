"""The parts of a dataset that each export format holds, and digests that show when one changes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from clevr_change.captions.contexts import Context
from clevr_change.core.scene import VIEWS, Json
from clevr_change.plumbing.processes.pool import map_samples
from clevr_change.storage import folder as names
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.dependents import file_hash
from clevr_change.storage.derived import read_types
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import Manifest, digest, read_manifest
from clevr_change.storage.records import read_record

SPLIT = "split"
CRITERIA = "criteria"
CAPTIONS = ("captions", "reverse captions", CRITERIA)
"""The parts that captioning can change."""
_ALL_BUT_CRITERIA = (SPLIT, "captions", "reverse captions", "labels", "scenes", "images", "masks")
HOLDINGS = {
    "parquet": _ALL_BUT_CRITERIA,
    "webdataset": _ALL_BUT_CRITERIA,
    "coco": (SPLIT, "scenes", "masks"),
    "chat": (SPLIT, CRITERIA, "captions", "labels"),
    "clevr": (SPLIT, "scenes"),
    "c3": (SPLIT, CRITERIA, "captions", "images"),
}
"""The parts in each format that has a folder of its own. A path to a picture is not a picture."""
PARTS = (CRITERIA, *_ALL_BUT_CRITERIA)

SPLIT_MARKS = {"train": "0", "val": "1", "test": "2"}
NO_SPLIT = "-"


def split_marks(split_of: Mapping[int, str]) -> str:
    """Returns a split as text, with one character for each sample index."""
    marks = {index: SPLIT_MARKS[name] for index, name in split_of.items()}
    return "".join(marks.get(index, NO_SPLIT) for index in range(max(marks, default=-1) + 1))


def marked_splits(marks: str) -> dict[int, str]:
    """Returns the split of each sample, from the text that `split_marks` gives."""
    split_names = {mark: name for name, mark in SPLIT_MARKS.items()}
    return {index: split_names[mark] for index, mark in enumerate(marks) if mark != NO_SPLIT}


def part_digest(sample_digests: Iterable[str]) -> str:
    """Returns the digest of a part, from that of each sample in order of index."""
    return digest(list(sample_digests))


class Holdings:
    """A dataset's parts at one moment. Each is read when it is first asked for."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._known: dict[tuple[str, str], Json] = {}

    @cached_property
    def manifest(self) -> Manifest | None:
        return read_manifest(self.folder) if self.folder.has(names.MANIFEST) else None

    @cached_property
    def split(self) -> str:
        """The split as `split_marks` gives it, whatever the order within its file."""
        splits = self.folder.read(names.SPLITS)
        return split_marks({int(index): name for name in SPLIT_MARKS for index in splits[name]})

    def digests(self, parts: Sequence[str], context: Context | None, split: str) -> dict[str, str]:
        """Returns a digest of each part, over the samples that `split` lists."""
        known = self._known.setdefault((digest(context and context.data), split), {})
        known[CRITERIA] = digest(context and context.criteria.text())
        if SPLIT in parts:
            known[SPLIT] = self.split
        if wanted := [part for part in parts if part not in known]:
            work = partial(_sample_digests, self._reader(context), wanted)
            rows = map_samples(work, list(marked_splits(split)), "Hashing for exports")
            known |= {part: part_digest(row[part] for row in rows) for part in wanted}
        return {part: known[part] for part in parts}

    def _reader(self, context: Context | None) -> "_Reader":
        folder, manifest = self.folder, self.manifest
        files = [names.IOU, names.NO_CHANGE_IOU]
        if manifest is None:
            files += [names.CAPTIONS, names.NO_CHANGE_CAPTIONS, names.BOXES]
        return _Reader(
            folder,
            manifest,
            Captioner.of(folder, manifest.settings, context) if manifest and context else None,
            {name: folder.read(name) if folder.has(name) else {} for name in files},
            {} if manifest else read_types(folder),
        )


@dataclass(frozen=True)
class _Reader:
    """Reads a sample's parts from where an export takes them."""

    folder: Folder
    manifest: Manifest | None
    captioner: Captioner | None
    tables: Mapping[str, Json]
    types: Mapping[int, str]

    def labels(self, index: int) -> Json:
        """Returns every part but the pictures. A folder with no records lacks some."""
        ious = [self.tables[name].get(str(index)) for name in (names.IOU, names.NO_CHANGE_IOU)]
        if self.manifest is None:
            files, key = (names.CAPTIONS, names.NO_CHANGE_CAPTIONS), names.image_name(index)
            return {
                "captions": [self.tables[name].get(key) for name in files],
                "labels": [ious, self.types.get(index), self.tables[names.BOXES].get(str(index))],
            }
        record, captioner = read_record(self.folder, self.manifest, index), self.captioner
        return {
            "captions": [
                captioner.describe(record, kind) if captioner else record.captions[kind]
                for kind in ("change", "distractor")
            ],
            "reverse captions": record.captions["reverse"],
            "labels": [ious, [boxes.to_json() for boxes in record.boxes]],
            "scenes": [view.to_json() for view in record.views.values()],
        }

    def pictures(self, index: int, part: str) -> list[str] | None:
        """Returns the hashes of a sample's `images` or `masks`."""
        if part == "masks" and self.manifest is None:
            return None
        series = self.folder.images if part == "images" else self.folder.masks
        return [file_hash(series(view)[index]) for view in VIEWS]


def _sample_digests(reader: _Reader, parts: Sequence[str], index: int) -> dict[str, str]:
    values: dict[str, Any] = reader.labels(index)
    values |= {part: reader.pictures(index, part) for part in parts if part in ("images", "masks")}
    return {part: digest(values.get(part)) for part in parts}
