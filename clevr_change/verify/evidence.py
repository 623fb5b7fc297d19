"""What verification has read from a folder, and what it has found so far."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from clevr_change.captions.contexts import Context
from clevr_change.core.record import Origin
from clevr_change.core.scene import Json
from clevr_change.split.choice import SplitChoice
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import Manifest
from clevr_change.verify.findings import CHECKS, Check, Fault, errors_as_faults
from clevr_change.verify.samples import SampleResult, SampleSummary


@dataclass
class Evidence:
    """All that the checks across samples need of a dataset, and the faults that they report.

    The folder is read once to fill it. Samples that cannot be read are missing from its tables.
    """

    folder: Folder
    ours: bool
    """Whether it has records or a `dataset.json`, which a folder in the released layout lacks."""
    trial_context: Context | None = None
    """A context that is not stored in the folder, but is to be tried on every sample."""
    against: Sequence[Folder] = ()
    """The other datasets, with which this one must share no scene."""
    manifest: Manifest | None = None
    samples: list[int] = field(default_factory=list)
    """The index of every sample that the dataset should have."""
    origins: list[Origin] = field(default_factory=list)
    """Where each sample was planned. It is empty if that cannot be read."""
    types: dict[int, str] = field(default_factory=dict)
    """The type of each sample's change pair."""
    ious: dict[int, float] = field(default_factory=dict)
    """The IoU of each sample's change pair."""
    summaries: dict[int, SampleSummary] = field(default_factory=dict)
    """The summary of each sample's record. It is empty for the released layout."""
    scene_hashes: dict[int, str] = field(default_factory=dict)
    """A hash of each sample's before scene, or of its picture if it has no record."""
    files: dict[str, Any] = field(default_factory=dict)
    """The content of the caption, box and IoU files of a folder that has no records, by name."""
    splits: dict[str, list[int]] | None = None
    split_choice: SplitChoice | None = None
    shortcuts: list[Json] = field(default_factory=list)
    """For a benchmark, the score of each classifier that looks for a shortcut."""
    faults: list[Fault] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason for each check that could not run, by its name in `CHECKS`."""
    notes: dict[str, str] = field(default_factory=dict)
    """How far a check went, by its name in `CHECKS`."""

    def fault(self, kind: str, file: str | Path, cause: str, sample: int | None = None) -> None:
        """Reports a fault of one of the `KINDS`, in a file given by its name or its whole path."""
        self.faults.append(Fault(kind, self._path(file), cause, sample))

    def skip(self, checks: Iterable[str], reason: str) -> None:
        """Marks the named checks as skipped. A check that already is keeps its first reason."""
        self.skipped = dict.fromkeys(checks, reason) | self.skipped

    def note(self, check: str, text: str) -> None:
        """Adds to the note that says how far the named check went."""
        if text not in (said := self.notes.get(check, "")).split("; "):
            self.notes[check] = "; ".join(filter(None, (said, text)))

    def outcome(self, check: str, failed: bool) -> Check:
        """Returns the named check's status and note. One that `failed` never counts as skipped."""
        status, note = "failed" if failed else "passed", self.notes.get(check, "")
        if check in self.skipped and not failed:
            status, note = "skipped", self.skipped[check]
        return Check(name=check, title=CHECKS[check], status=status, note=note)

    def try_read(self, kind: str, file: str | Path, read: Callable[..., Any], *args: Any) -> Any:
        """Returns `read(*args)`, or None after reporting its error as a fault in that file."""
        with errors_as_faults(self.faults, kind, self._path(file)):
            return read(*args)
        return None

    def read_json(self, name: str) -> Any:
        """Returns one of the folder's top JSON files, or None after reporting it as unreadable."""
        return self.try_read("bad_index_file", name, self.folder.read, name)

    def add_results(self, results: Iterable[SampleResult]) -> None:
        """Takes in the faults and summaries from checking each of `samples`, in that order."""
        for index, result in zip(self.samples, results, strict=True):
            self.faults += result.faults
            if result.scene_hash:
                self.scene_hashes[index] = result.scene_hash
            if summary := result.summary:
                self.summaries[index] = summary
                self.types[index], self.ious[index] = summary.labels.type, summary.labels.iou.change

    def _path(self, file: str | Path) -> Path:
        """Returns the path of a name in the dataset's folder. A Path is returned as it is."""
        return self.folder.root / file if isinstance(file, str) else file
