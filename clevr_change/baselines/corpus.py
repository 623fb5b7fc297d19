"""Pictures and captions to learn from: one of our datasets, the release, or Spot-the-Diff."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from clevr_change.core.record import Record
from clevr_change.core.scene import VIEWS
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.evaluation.caption_files import read_info, read_rows
from clevr_change.plumbing.reading import PathLike
from clevr_change.plumbing.terminal import Progress
from clevr_change.reader.source import LabelSource
from clevr_change.split import SPLIT_NAMES, read_split
from clevr_change.storage import folder as names
from clevr_change.storage.folder import Folder, pair_id
from clevr_change.storage.manifest import digest
from clevr_change.storage.pictures import read_undecoded, require_scene

_LIST_FOLDERS = (".", "annotations", "data/annotations")
_IMAGE_FOLDERS = (".", "images", "resized_images", "data/resized_images")


class Sample(NamedTuple):
    name: str
    """What its attention maps are called."""
    number: int | None
    """None outside the released layout."""
    split: str | None
    paths: dict[str, Path]
    """By view. Spot-the-Diff has no `distractor`."""

    def pair_id(self, second_view: str) -> str:
        return self.name if self.number is None else pair_id(self.number, second_view != "after")


@dataclass
class Corpus:
    root: Path
    samples: list[Sample]
    source: LabelSource | None = None
    sentences: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def at(cls, path: PathLike) -> "Corpus":
        folder = Folder.at(path)
        if folder.root.is_dir() and not (folder.has(names.MANIFEST) or folder.has(names.TYPES)):
            return _spot_the_diff(folder.root)
        source = LabelSource(path)
        series = {view: source.folder.images(view) for view in VIEWS}
        samples = [
            Sample(f"{k:06d}", k, source.split_of.get(k), {v: series[v][k] for v in VIEWS})
            for k in source.samples()
        ]
        return cls(folder.root, samples, source)

    def split(self, given: str) -> list[Sample]:
        if given.strip().lower() == "all":
            return self.samples
        name = read_split(given)
        if self.source:
            self.source.require_split()
        return [sample for sample in self.samples if sample.split == name]

    def captions(self, sample: Sample) -> dict[str, list[str]]:
        """For the `change`, and where there are any, the `distractor` and the `reverse`."""
        if self.source is None or sample.number is None:
            return {"change": self.sentences[sample.name]}
        found = {
            k: self.source.captions(sample.number, k) for k in ("change", "distractor", "reverse")
        }
        if not (found["change"] and found["distractor"]):
            raise ClevrChangeError(f"{self.root} lacks captions for sample {sample.number}.")
        return {kind: captions for kind, captions in found.items() if captions}

    def _record(self, sample: Sample) -> Record | None:
        if self.source is None or sample.number is None:
            return None
        return self.source.record(sample.number)

    def identity(self, sample: Sample, fingerprints: Mapping[Path, bytes]) -> str:
        """The same for the same sample in another split or, with records, at another quality."""
        if record := self._record(sample):
            return digest([item.to_json() for item in record.scenes["before"].objects])
        return digest([fingerprints[path].hex() for path in sample.paths.values()])

    def fingerprints(self, samples: Sequence[Sample]) -> dict[Path, bytes]:
        """A hash of each picture, after checking that it is the picture of its record."""
        found = {}
        with Progress("Checking pictures", len(samples), "samples") as progress:
            for sample in samples:
                for view, path in sample.paths.items():
                    found[path] = self._fingerprint(sample, view, path)
                progress.advance()
        return found

    def _fingerprint(self, sample: Sample, view: str, path: Path) -> bytes:
        record = self._record(sample)
        if not path.is_file():
            remedy = (
                f" Run {self.source.folder.command('render')}." if self.source and record else ""
            )
            raise ClevrChangeError(f"{path} is missing.{remedy}")
        if record:
            content, stamp = read_undecoded(path)
            require_scene(path, stamp, record.views[view].scene)
            return fingerprint(content)
        return fingerprint(path.read_bytes())


def fingerprint(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _spot_the_diff(root: Path) -> Corpus:
    lists: dict[str, Path] = {}
    for path in (path for place in _LIST_FOLDERS for path in sorted((root / place).glob("*"))):
        split = path.stem.lower()
        if path.suffix.lower() != ".json" or split not in SPLIT_NAMES or "model" in read_info(path):
            continue  # with a "model", it holds predictions
        if lists.setdefault(split, path) != path:
            raise UsageError(f"Both {lists[split]} and {path} list the {split} split. Keep one.")
    if not lists:
        raise UsageError(
            f"{root} is not a dataset: it has no {names.MANIFEST}, no {names.TYPES}, and no "
            "train.json or test.json as Spot-the-Diff has."
        )
    split_of: dict[str, str] = {}
    sentences: dict[str, list[str]] = {}
    for split, path in sorted(lists.items()):
        for name, sentence in read_rows(path):
            if not re.fullmatch(r"\w[\w .-]*", name):
                raise UsageError(f"{path}: the img_id {name[:60]!r} is not a plain file name.")
            if (earlier := split_of.setdefault(name, split)) != split:
                raise UsageError(f"{root}: the pair {name!r} is in both {earlier} and {split}.")
            sentences.setdefault(name, [])
            if words := re.findall(r"\w+(?:['-]\w+)*", sentence.lower()):
                sentences[name].append(" ".join(words))
    if not any(sentences.values()):
        raise UsageError(f"{root}: no pair has a sentence.")
    example = f"{next(iter(sentences))}.png"
    home = next((root / p for p in _IMAGE_FOLDERS if (root / p / example).is_file()), None)
    if home is None:
        raise ClevrChangeError(f"{root} has no {example}, nor has its images or resized_images.")
    samples = [
        Sample(k, None, split_of[k], {"before": home / f"{k}.png", "after": home / f"{k}_2.png"})
        for k in sentences
    ]
    return Corpus(root, samples, sentences=sentences)
