"""What verification returns, and every kind of fault that it can name."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from clevr_change.core.scene import Json
from clevr_change.storage.folder import FORMAT_VERSION, Folder


class RepairScope(Enum):
    """What `render --repair` has to redo."""

    RECORD = "the record alone"
    SAMPLE = "the record and all pictures"


class Kind(NamedTuple):
    check: str
    remedy: str
    """With `{render}`, `{repair}`, `{plan}`, and so on for those commands."""
    damage: RepairScope | None = None
    severity: str = "error"


CHECKS = {
    "balance.types": "Change types are even overall",
    "balance.distractors": "Each change has its distractor",
    "balance.membership": "Each sample is in exactly one split",
    "balance.splits": "Splits have their shares, and even types",
    "balance.duplicates": "No scene is in two splits",
    "balance.leaks": "No scene is in the other datasets",
    "difficulty.splits": "Splits are equally hard",
    "truth.changes": "Scenes differ by exactly the recorded change",
    "truth.rules": "Placement, visibility and jitter keep the settings",
    "truth.geometry": "Boxes, cameras and IoU follow from the geometry",
    "truth.masks": "Masks agree with the geometry",
    "truth.captions": "Captions are true and unambiguous",
    "truth.contexts": "Each context's captions tell what it detects, and no more",
    "truth.derived": "The JSON files and exports agree with the records",
    "files.schemas": "JSON files are there and fit their schemas",
    "files.images": "Each image is the picture of its own record",
    "files.listing": "Image folders have no gap or stray file",
    "shortcuts.camera": "The camera shift does not give the change away",
    "shortcuts.uniformity": "Camera shifts and object counts are uniform",
}

_REPAIR = "Run {repair}."
_REPLAN = "Plan a new folder, with settings that are easier to meet if you changed them."
_RESEED = "Make one of the datasets again in a new folder, with a --seed that no other has."
_FOREIGN = "Restore the file from where the dataset came from."
KINDS = {
    "bad_manifest": Kind("files.schemas", "Restore the file from a copy."),
    "bad_templates": Kind("truth.captions", "Mend or restore the templates, then run {caption}."),
    "bad_index_file": Kind("files.schemas", "Run {plan}, which writes it again from the records."),
    "stale_index_file": Kind(
        "truth.derived", "Run {plan}, which writes it again from the records."
    ),
    "bad_split_file": Kind("files.schemas", "Restore the file, or split anew with {resplit}."),
    "missing_record": Kind("files.schemas", "Run {plan} or {render}."),
    "bad_record": Kind("files.schemas", _REPAIR, RepairScope.SAMPLE),
    "stray_record": Kind("files.schemas", "Move it out of the folder.", severity="warning"),
    "wrong_change": Kind("truth.changes", _REPAIR, RepairScope.SAMPLE),
    "broken_rule": Kind("truth.rules", _REPAIR, RepairScope.SAMPLE),
    "wrong_geometry": Kind("truth.geometry", _REPAIR, RepairScope.SAMPLE),
    "false_caption": Kind("truth.captions", "Run {caption}.", RepairScope.RECORD),
    "bad_context": Kind("truth.contexts", "Run {context} with its name or file."),
    "box_against_type": Kind("truth.geometry", _FOREIGN),
    "caption_against_type": Kind("truth.captions", _FOREIGN),
    "missing_picture": Kind("files.listing", "Run {render}.", RepairScope.SAMPLE),
    "stray_file": Kind("files.listing", "Move it out: readers number images by their position."),
    "bad_image": Kind("files.images", _REPAIR, RepairScope.SAMPLE),
    "bad_pass": Kind("files.images", "Delete it and run {render}.", RepairScope.SAMPLE),
    "missing_pass": Kind("files.listing", "Run {render}."),
    "stale_export": Kind("truth.derived", "Export it again."),
    "unchecked_export": Kind("truth.derived", "Export it again.", severity="warning"),
    "stale_features": Kind("truth.derived", "Run {features}."),
    "bad_receipt": Kind(
        "files.schemas", "Delete it and the files it lists, then export them again."
    ),
    "bad_mask": Kind("truth.masks", _REPAIR, RepairScope.SAMPLE),
    "uneven_types": Kind("balance.types", _REPAIR),
    "no_distractor": Kind("balance.distractors", "Run {plan}."),
    "unsplit_sample": Kind("balance.membership", "Run {split}, which adds it and moves no other."),
    "wrong_membership": Kind("balance.membership", "Mend the file, or split anew with {resplit}."),
    "uneven_split": Kind("balance.splits", "Split anew with {resplit}."),
    "duplicate_scene": Kind("balance.duplicates", "Delete the later record, then run {repair}."),
    "shared_scene": Kind("balance.leaks", _RESEED),
    "shared_seed": Kind("balance.leaks", _RESEED, severity="warning"),
    "uncompared_sample": Kind(
        "balance.leaks", "Finish or repair the dataset that holds it: `verify` on it says how."
    ),
    "uncompared_scenes": Kind(
        "balance.leaks", "Compare folders that have their records.", severity="warning"
    ),
    "uneven_difficulty": Kind("difficulty.splits", "Split anew with {resplit}."),
    "camera_shortcut": Kind("shortcuts.camera", _REPLAN),
    "not_uniform": Kind("shortcuts.uniformity", _REPLAN),
}


class Fault(NamedTuple):
    """A finding before it is worded for one folder."""

    kind: str
    file: Path
    cause: str
    sample: int | None = None
    remedy: str | None = None
    """It takes the place of the kind's remedy."""

    @classmethod
    def from_error(
        cls, kind: str, file: Path, error: Exception, sample: int | None = None
    ) -> "Fault":
        return cls(kind, file, str(error).removeprefix(str(file)).lstrip(": ").rstrip("."), sample)


@dataclass(frozen=True, kw_only=True)
class Finding:
    check: str
    kind: str
    severity: str
    """`error` or `warning`."""
    file: str
    """Relative to the dataset folder, or absolute for a file outside it."""
    sample: int | None
    cause: str
    remedy: str


@dataclass(frozen=True, kw_only=True)
class Check:
    name: str
    title: str
    status: str
    """`passed`, `failed` or `skipped`."""
    note: str = ""
    """Why it was skipped, or how far it went."""


@dataclass(frozen=True, kw_only=True)
class Verification:
    """It is truthy exactly when `ok` is."""

    samples: int
    checks: tuple[Check, ...]
    findings: tuple[Finding, ...]
    statistics: Json

    @property
    def ok(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)

    def __bool__(self) -> bool:
        return self.ok

    def to_json(self) -> Json:
        return {"format_version": FORMAT_VERSION, "ok": self.ok} | asdict(self)


def word(
    faults: list[Fault], folder: Folder, ours: bool, tolerated: Collection[str] = ()
) -> tuple[Finding, ...]:
    """Returns the findings. Those of the `tolerated` kinds are only warnings."""
    commands = {name: folder.command(name) for name in ("render", "plan", "caption", "split")}
    commands["repair"] = folder.command("render", "--repair")
    commands["context"] = folder.command("caption", "--context")
    commands["features"] = folder.command("features", "--released")
    commands["resplit"] = folder.command("split", "--fresh")

    def remedy(kind: Kind) -> str:
        needs_records = any(
            f"{{{n}}}" in kind.remedy for n in ("render", "repair", "plan", "caption")
        )
        if needs_records and not ours:
            return _FOREIGN
        return kind.remedy.format_map(commands)

    remedies = {name: remedy(kind) for name, kind in KINDS.items()}
    return tuple(
        Finding(
            check=KINDS[fault.kind].check,
            kind=fault.kind,
            severity="warning" if fault.kind in tolerated else KINDS[fault.kind].severity,
            file=_shown(fault.file, folder.root),
            sample=fault.sample,
            cause=fault.cause,
            remedy=fault.remedy or remedies[fault.kind],
        )
        for fault in faults
    )


def _shown(file: Path, root: Path) -> str:
    return str(file.relative_to(root) if file.is_relative_to(root) else file)


def grouped(findings: tuple[Finding, ...]) -> list[list[Finding]]:
    """Findings of one kind and with one remedy together, errors first."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.kind, finding.remedy), []).append(finding)
    return sorted(groups.values(), key=lambda group: group[0].severity)
