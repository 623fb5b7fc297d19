"""Every path in a dataset folder."""

import os
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clevr_change import schemas
from clevr_change.core.scene import VIEWS
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.plumbing.reading import PathLike, read_data, user_path
from clevr_change.plumbing.terminal import notice
from clevr_change.storage import atomic

FORMAT_VERSION = 1

MANIFEST = "dataset.json"
SPLITS = "splits.json"
SPLIT_CHOICE = "split_settings.json"
TYPES = "type_mapping.json"
IOU = "change_captions_by_IOU.json"
NO_CHANGE_IOU = "no_change_captions_by_IOU.json"
BOXES = "change_captions_with_bbox.json"
CAPTIONS = "change_captions.json"
NO_CHANGE_CAPTIONS = "no_change_captions.json"
REVERSE_CAPTIONS = "reverse_change_captions.json"
REVERSE_NO_CHANGE_CAPTIONS = "reverse_no_change_captions.json"
COCO_CAPTIONS = "total_change_captions_reformat.json"
CHANGES = "changes.json"
RECEIPT = "duda_export.json"
FEATURES_RECEIPT = "features_export.json"
REPORT = "report.html"

CAPTION_FILES = {
    "change": CAPTIONS,
    "distractor": NO_CHANGE_CAPTIONS,
    "reverse": REVERSE_CAPTIONS,
    "reverse_distractor": REVERSE_NO_CHANGE_CAPTIONS,
}
"""Only a context has the last."""

_SCHEMAS = {
    MANIFEST: "manifest",
    SPLITS: "splits",
    SPLIT_CHOICE: "split_choice",
    TYPES: "type_mapping",
    IOU: "iou",
    NO_CHANGE_IOU: "iou",
    RECEIPT: "receipt",
    FEATURES_RECEIPT: "features_receipt",
    CHANGES: "changes",
    BOXES: "boxes",
    CAPTIONS: "captions",
    NO_CHANGE_CAPTIONS: "captions",
    REVERSE_CAPTIONS: "captions",
    COCO_CAPTIONS: "coco",
}
_IMAGES = {
    "before": ("images", "CLEVR_default_"),
    "distractor": ("nsc_images", "CLEVR_nonsemantic_"),
    "after": ("sc_images", "CLEVR_semantic_"),
}


def image_name(index: int, view: str = "before") -> str:
    return f"{_IMAGES[view][1]}{index:06d}.png"


def views_of_pass(name: str) -> tuple[str, ...]:
    """Flow leads from the before picture to each of the other two."""
    return VIEWS[1:] if name == "flow" else VIEWS


def pair_id(index: int, distractor: bool = False) -> str:
    """How `type_mapping.json`, the COCO file and predictions name a pair."""
    return f"{index:06d}.png" + ("_n" if distractor else "")


@dataclass(frozen=True)
class NumberedFiles:
    """A folder of numbered files, one for each sample."""

    folder: Path
    prefix: str
    suffix: str

    def __getitem__(self, index: int) -> Path:
        return self.folder / f"{self.prefix}{index:06d}{self.suffix}"

    def scan(self) -> tuple[set[int], list[str]]:
        """The indices that are there, and the names of all other entries."""
        pattern = re.compile(f"{re.escape(self.prefix)}([0-9]{{6}}){re.escape(self.suffix)}")
        indices, others = set(), []
        for name in os.listdir(self.folder) if self.folder.is_dir() else ():  # noqa: PTH208
            if match := pattern.fullmatch(name):
                indices.add(int(match[1]))
            else:
                others.append(name)
        return indices, sorted(others)

    def present(self) -> set[int]:
        return self.scan()[0]


@dataclass(frozen=True)
class Folder:
    root: Path

    @classmethod
    def at(cls, path: PathLike) -> "Folder":
        if not os.fspath(path):
            raise UsageError("The dataset folder's name is empty.")
        return cls(user_path(path))

    @classmethod
    def existing(cls, path: PathLike) -> "Folder":
        """One of ours, or one in the released layout."""
        folder = cls.at(path)
        if not folder.root.is_dir():
            raise UsageError(f"{folder.root} is not a folder.")
        if not (folder.has(MANIFEST) or folder.has(TYPES)):
            raise UsageError(f"{folder.root} is not a dataset: it has no {MANIFEST} or {TYPES}.")
        return folder

    @property
    def records(self) -> NumberedFiles:
        return NumberedFiles(self.root / "scenes", "", ".json")

    def images(self, view: str) -> NumberedFiles:
        name, prefix = _IMAGES[view]
        return NumberedFiles(self.root / name, prefix, ".png")

    def features(self, view: str) -> NumberedFiles:
        name, prefix = _IMAGES[view]
        return NumberedFiles(self.root / name.replace("images", "features"), prefix, ".png.npy")

    def masks(self, view: str) -> NumberedFiles:
        return NumberedFiles(self.root / "masks" / view, "", ".png")

    def passes(self, name: str, view: str) -> NumberedFiles:
        return NumberedFiles(self.root / "passes" / name / view, "", ".npz")

    def picture_series(self, passes: Iterable[str] = ()) -> list[NumberedFiles]:
        """Images, masks, and the files of those passes."""
        pictures = [series(view) for series in (self.images, self.masks) for view in VIEWS]
        return pictures + [
            self.passes(name, view) for name in passes for view in views_of_pass(name)
        ]

    def rendered(self) -> dict[str, set[int]]:
        """For each view, the samples that have both their image and their mask."""
        return {view: self.images(view).present() & self.masks(view).present() for view in VIEWS}

    @property
    def templates(self) -> Path:
        return self.root / "templates"

    @property
    def contexts(self) -> Path:
        return self.root / "contexts"

    def mesh(self, shape: str) -> Path:
        return self.root / "meshes" / f"{shape}.json"

    @property
    def exports(self) -> Path:
        return self.root / "exports"

    @property
    def exported_to(self) -> Path:
        """A note of each export that was written to another place than `exports`."""
        return self.root / "exported_to"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def statuses(self) -> Path:
        return self.root / "status"

    @property
    def work(self) -> Path:
        """Locks, and files on their way in."""
        return self.root / ".work"

    def command(self, name: str, options: str = "") -> str:
        """A command on this folder, quoted for a message."""
        return f"`clevr-change {name} {shlex.quote(str(self.root))} {options}".strip() + "`"

    def has(self, name: str) -> bool:
        return (self.root / name).exists()

    def read(self, name: str) -> Any:
        """One of the JSON files at the top, checked against its schema."""
        return read_stored(self.root / name, f"folder#{_SCHEMAS[name]}")

    def write(self, path: Path | str, data: Any, indent: int | None = None) -> None:
        """JSON, to a name at the top or to one of this folder's paths."""
        target = self.root / path if isinstance(path, str) else path
        atomic.write_bytes(target, atomic.encode_json(data, indent), self.work)


def note_stale_report(folder: Folder) -> None:
    if folder.has(REPORT):
        notice(f"{REPORT} still shows the earlier state. {folder.command('report')} renews it.")


class NewerFormatError(ClevrChangeError):
    """The file is sound, as far as can be told, but from a later release."""


def require_readable_version(data: Any, path: Path) -> None:
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade clevr-change."
        )


def read_stored(path: Path, schema: str) -> Any:
    data = read_data(path, ClevrChangeError, limit=None)
    require_readable_version(data, path)
    schemas.require(data, schema, path, ClevrChangeError)
    return data
