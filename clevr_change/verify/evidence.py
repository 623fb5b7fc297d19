"""Reads a folder once, and keeps what the checks across samples need."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from clevr_change.core.scene import VIEWS
from clevr_change.errors import ClevrChangeError
from clevr_change.plumbing.processes.pool import map_samples
from clevr_change.split.store import SplitChoice, read_choice
from clevr_change.storage import folder as names
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.derived import derived_files, read_types
from clevr_change.storage.folder import Folder, NewerFormatError
from clevr_change.storage.manifest import Manifest, read_manifest
from clevr_change.storage.pictures import read_png
from clevr_change.verify.findings import CHECKS, Fault
from clevr_change.verify.released import label_faults
from clevr_change.verify.samples import (
    SampleResult,
    SampleSummary,
    check_released_sample,
    check_sample,
)

_NEED_RECORDS = [name for name in CHECKS if name.startswith(("truth.", "shortcuts."))]
_NEED_SOUND_RECORDS = [
    *_NEED_RECORDS,
    *("balance.splits", "balance.duplicates", "difficulty.splits", "files.images"),
]
_NEED_PICTURES = ["truth.masks", "files.images", "files.listing"]
_NEED_SPLITS = ["balance.membership", "balance.splits", "balance.duplicates", "difficulty.splits"]


@dataclass
class Evidence:
    folder: Folder
    ours: bool
    """False for a folder in the released layout with no `dataset.json`."""
    manifest: Manifest | None = None
    samples: list[int] = field(default_factory=list)
    types: dict[int, str] = field(default_factory=dict)
    ious: dict[int, float] = field(default_factory=dict)
    summaries: dict[int, SampleSummary] = field(default_factory=dict)
    layouts: dict[int, str] = field(default_factory=dict)
    files: dict[str, Any] = field(default_factory=dict)
    """The caption and box files of a folder that has no records."""
    splits: dict[str, list[int]] | None = None
    choice: SplitChoice | None = None
    faults: list[Fault] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)

    def fault(self, kind: str, name: str, cause: str, sample: int | None = None) -> None:
        self.faults.append(Fault(kind, self.folder.root / name, cause, sample))

    def skip(self, checks: list[str], reason: str) -> None:
        self.skipped = dict.fromkeys(checks, reason) | self.skipped

    def note(self, check: str, text: str) -> None:
        """Adds to what is said about how far a check went."""
        self.notes[check] = "; ".join(filter(None, (self.notes.get(check), text)))

    def attempt(self, kind: str, name: str, read: Any = None) -> Any:
        """The file's content, or None after noting why it cannot be had."""
        try:
            return read() if read else self.folder.read(name)
        except NewerFormatError:
            raise
        except ClevrChangeError as error:
            self.faults.append(Fault.from_error(kind, self.folder.root / name, error))
            return None


def gather(folder: Folder) -> Evidence:
    evidence = Evidence(folder, ours=folder.has(names.MANIFEST) or bool(folder.records.present()))
    if evidence.ours:
        evidence.manifest = evidence.attempt(
            "bad_manifest", names.MANIFEST, partial(read_manifest, folder)
        )
        if evidence.manifest:
            gather_samples(evidence, evidence.manifest)
            _compare_derived(evidence, evidence.manifest)
    else:
        _gather_released(evidence)
    if not evidence.samples:
        evidence.skip(list(CHECKS), "the list of samples cannot be read")
        return evidence
    if evidence.ours or folder.has(names.SPLITS):
        ever_split = folder.has(names.SPLITS) or folder.has(names.SPLIT_CHOICE)
        kind = "bad_split_file" if ever_split else "bad_index_file"
        evidence.splits = evidence.attempt(kind, names.SPLITS)
    evidence.choice = evidence.attempt(
        "bad_split_file", names.SPLIT_CHOICE, partial(read_choice, folder)
    )
    if evidence.splits is None:
        evidence.skip(_NEED_SPLITS, f"no usable {names.SPLITS}")
    return evidence


def gather_samples(evidence: Evidence, manifest: Manifest) -> None:
    folder = evidence.folder
    evidence.samples = list(range(manifest.count))
    captioner = evidence.attempt(
        "bad_templates", folder.templates.name, partial(Captioner.of, folder, manifest.settings)
    )
    rendered = bool(manifest.rendered_by) or _has_pictures(folder)
    if rendered:
        _check_listing(evidence, manifest.count)
    else:
        evidence.skip(_NEED_PICTURES, "the dataset is planned, not rendered")
    present, others = folder.records.scan()
    beyond = [folder.records[index].name for index in sorted(present) if index >= manifest.count]
    for name in others + beyond:
        cause = "is not one of this dataset's records"
        evidence.faults.append(Fault("stray_record", folder.records.folder / name, cause))
    check = partial(check_sample, folder, manifest, captioner, rendered)
    outcomes = map_samples(check, evidence.samples, "Verifying")
    _absorb(evidence, outcomes)
    if (complete := sum(outcome.complete for outcome in outcomes)) < len(outcomes):
        reason = f"the records of {len(outcomes) - complete:,} samples are unusable"
        if complete:
            evidence.notes |= dict.fromkeys(_NEED_SOUND_RECORDS, f"in part: {reason}")
        else:
            evidence.skip(_NEED_SOUND_RECORDS, reason)


def _has_pictures(folder: Folder) -> bool:
    return any(series.present() for series in folder.picture_series())


def _absorb(evidence: Evidence, outcomes: list[SampleResult]) -> None:
    for index, outcome in zip(evidence.samples, outcomes, strict=True):
        evidence.faults += outcome.faults
        if outcome.layout:
            evidence.layouts[index] = outcome.layout
        if summary := outcome.summary:
            evidence.summaries[index] = summary
            evidence.types[index], evidence.ious[index] = (
                summary.labels.type,
                summary.labels.iou.change,
            )


def _check_listing(evidence: Evidence, count: int | None) -> None:
    """With no `count` the folder is the release's, which has images beyond its samples."""
    folder, passes = evidence.folder, evidence.manifest.passes if evidence.manifest else ()
    for series in folder.picture_series(passes) if count else map(folder.images, VIEWS):
        present, others = series.scan()
        # Readers number images by position, so even an id that is no sample must not be left out.
        for index in sorted(set(range(evidence.samples[-1] + 1)) - present):
            kind = "missing_picture" if series.suffix == ".png" else "missing_pass"
            evidence.faults.append(Fault(kind, series[index], "is missing", index))
        beyond = [series[index].name for index in sorted(present) if count and index >= count]
        for name in others + beyond:
            evidence.faults.append(
                Fault("stray_file", series.folder / name, "does not belong here")
            )


def _compare_derived(evidence: Evidence, manifest: Manifest) -> None:
    labels = [summary.labels for summary in evidence.summaries.values()]
    comparable = len(labels) == len(evidence.samples)
    if not comparable:
        evidence.skip(["truth.derived"], "some records are missing or unreadable")
    for name, build in derived_files(manifest.settings).items():
        found = evidence.attempt("bad_index_file", name)
        if found is not None and name == names.NO_CHANGE_CAPTIONS:
            _check_distractors(evidence, found)
        if found is not None and comparable and found != (expected := build(labels)):
            keys = [
                key for key in expected | found if found.get(key, ...) != expected.get(key, ...)
            ]
            more = f" and {len(keys) - 1:,} more" if len(keys) > 1 else ""
            evidence.fault(
                "stale_index_file", name, f"differs from the records at {keys[0]!r}{more}"
            )


def _check_distractors(evidence: Evidence, captions: dict[str, Any]) -> None:
    for index in evidence.samples:
        if names.image_name(index) not in captions:
            cause = f"has no distractor for sample {index}"
            evidence.fault("no_distractor", names.NO_CHANGE_CAPTIONS, cause, index)


def _gather_released(evidence: Evidence) -> None:
    folder = evidence.folder
    evidence.types = (
        evidence.attempt("bad_index_file", names.TYPES, partial(read_types, folder)) or {}
    )
    evidence.samples = list(evidence.types)
    if not evidence.samples:
        return
    evidence.skip(_NEED_RECORDS, "the folder has no records")
    for name in (
        names.IOU,
        names.BOXES,
        names.CAPTIONS,
        names.NO_CHANGE_CAPTIONS,
        names.REVERSE_CAPTIONS,
        names.COCO_CAPTIONS,
    ):
        if folder.has(name) and (content := evidence.attempt("bad_index_file", name)) is not None:
            evidence.files[name] = content
    evidence.files.pop(names.COCO_CAPTIONS, None)
    for name, key in ((names.IOU, str), (names.BOXES, str), (names.CAPTIONS, names.image_name)):
        for index in evidence.samples if name in evidence.files else ():
            if key(index) not in evidence.files[name]:
                evidence.fault("bad_index_file", name, f"has nothing for sample {index}", index)
    evidence.faults += label_faults(folder, evidence.types, evidence.files)
    for name, check_name in ((names.BOXES, "truth.geometry"), (names.CAPTIONS, "truth.captions")):
        if name in evidence.files:
            del evidence.skipped[check_name]
            evidence.notes[check_name] = "no records: only against the change types"
    ious = evidence.files.get(names.IOU, {})
    evidence.ious = {index: ious[str(index)] for index in evidence.samples if str(index) in ious}
    if not evidence.ious:
        evidence.skip(["difficulty.splits"], f"no usable {names.IOU}")
    if names.NO_CHANGE_CAPTIONS in evidence.files:
        _check_distractors(evidence, evidence.files[names.NO_CHANGE_CAPTIONS])
    else:
        evidence.skip(["balance.distractors"], f"no usable {names.NO_CHANGE_CAPTIONS}")
    if _has_pictures(folder):
        _check_listing(evidence, None)
        check = partial(check_released_sample, folder, _usual_size(folder))
        _absorb(evidence, map_samples(check, evidence.samples, "Verifying"))
        evidence.notes["files.images"] = "no records: only decoding, size, blanks and copies"
    else:
        evidence.skip([*_NEED_PICTURES, "balance.duplicates"], "the folder has no images")


def _usual_size(folder: Folder) -> tuple[int, int] | None:
    series = folder.images(VIEWS[0])
    sizes: Counter[tuple[int, int]] = Counter()
    for index in sorted(series.present())[:9]:
        with suppress(ClevrChangeError):
            height, width = read_png(series[index])[0].shape[:2]
            sizes[width, height] += 1
    return max(sizes, key=sizes.__getitem__, default=None)
