"""What verification returns, and the tables of its checks and of the faults that they find."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError
from clevr_change.storage.folder import FORMAT_VERSION, Folder, NewerFormatError


class RepairScope(Enum):
    """How much of a damaged sample `render --repair` has to make again."""

    RECORD = "the record alone"
    SAMPLE = "the record and all pictures"


class Kind(NamedTuple):
    """A kind of fault: the check that it fails, and what the user can do about it."""

    check: str
    """The name of that check in `CHECKS`."""
    remedy: str
    """The advice to the user. `{render}`, `{repair}`, `{plan}` and so on stand for commands."""
    damage: RepairScope | None = None
    """What `render --repair` makes again of the sample. With None, it leaves the sample alone."""
    severity: str = "error"
    """`error`, or `warning` for a fault that does not fail the verification."""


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
    "truth.benchmark": "The benchmark has its published hash",
    "files.schemas": "JSON files are there and fit their schemas",
    "files.images": "Each image is the picture of its own record",
    "files.listing": "Image folders have no gap or stray file",
    "shortcuts.camera": "The camera shift does not give the change away",
    "shortcuts.uniformity": "Camera shifts and object counts are uniform",
    "shortcuts.classifiers": "Neither one scene nor the cameras give a tier's labels away",
}
"""The title of each check, by its name, in the order in which they are listed to the user."""

RECORD_CHECKS = [name for name in CHECKS if name.startswith(("truth.", "shortcuts."))]
"""The checks that are skipped for a folder that has no usable records."""

_REPAIR = "Run {repair}."
_REWRITE = "Run {plan}, which writes it again from the records."
_REPLAN = "Plan a new folder, with settings that are easier to meet if you changed them."
_RESEED = "Make one of the datasets again in a new folder, with a --seed that no other has."
_FOREIGN = "Restore the file from where the dataset came from."
_OWN_SPLIT = "None, if you meant it. Otherwise split anew with {resplit}."
_SELECTED = (
    "It comes from the choice of samples, and a model that is trained on them can learn it. A "
    "dataset that is planned with --iou has a chosen difficulty and no such shortcut."
)
KINDS = {
    "bad_manifest": Kind("files.schemas", "Restore the file from a copy."),
    "bad_model": Kind("files.schemas", "Restore it from a copy, or add --objects to {render}."),
    "bad_templates": Kind("truth.captions", "Mend or restore the templates, then run {caption}."),
    "misleading_templates": Kind(
        "truth.captions", "Unless you mean that, mend them, then run {caption}.", severity="warning"
    ),
    "edited_surrounding": Kind("files.schemas", "Restore the file from a copy."),
    "bad_index_file": Kind("files.schemas", _REWRITE),
    "stale_index_file": Kind("truth.derived", _REWRITE),
    "bad_split_file": Kind("files.schemas", "Restore the file, or split anew with {resplit}."),
    "missing_record": Kind("files.schemas", "Run {plan} or {render}."),
    "bad_record": Kind("files.schemas", _REPAIR, RepairScope.SAMPLE),
    "stray_record": Kind("files.schemas", "Move it out of the folder.", severity="warning"),
    "wrong_origin": Kind("files.schemas", "Delete the record, then run {repair}."),
    "wrong_change": Kind("truth.changes", _REPAIR, RepairScope.SAMPLE),
    "broken_rule": Kind("truth.rules", _REPAIR, RepairScope.SAMPLE),
    "wrong_geometry": Kind("truth.geometry", _REPAIR, RepairScope.SAMPLE),
    "false_caption": Kind("truth.captions", "Run {caption}.", RepairScope.RECORD),
    "bad_context": Kind("truth.contexts", "Run {context} with its name or file."),
    "other_benchmark": Kind(
        "truth.benchmark",
        "If it has your own templates, run {caption} --templates default. Otherwise delete "
        "the record and run {repair}.",
    ),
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
    "unsplit_sample": Kind(
        "balance.membership",
        "Run {split}, which adds it and moves no other. To leave it out, use {subset}.",
    ),
    "wrong_membership": Kind("balance.membership", "Mend the file, or split anew with {resplit}."),
    "uneven_split": Kind("balance.splits", "Split anew with {resplit}."),
    "uneven_own_split": Kind("balance.splits", _OWN_SPLIT, severity="warning"),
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
    "uneven_own_difficulty": Kind("difficulty.splits", _OWN_SPLIT, severity="warning"),
    "selected_shortcut": Kind("shortcuts.camera", _SELECTED, severity="warning"),
    "camera_shortcut": Kind("shortcuts.camera", _REPLAN),
    "learnable_shortcut": Kind(
        "shortcuts.classifiers",
        "Report the classifier's score beside a model's. The benchmark's datasheet lists what is "
        "known to leak.",
        severity="warning",
    ),
    "not_uniform": Kind("shortcuts.uniformity", _REPLAN),
}
"""Every kind of fault, by the name under which a check reports it."""


class Fault(NamedTuple):
    """A problem as a check reports it. `findings_of` adds the check, severity and remedy."""

    kind: str
    file: Path
    cause: str
    sample: int | None = None
    remedy: str | None = None
    """A remedy that takes the place of the one in `KINDS`."""

    @classmethod
    def from_error(cls, kind: str, file: Path, error: Exception, sample: int | None) -> "Fault":
        """Returns a fault whose cause is the error's message, less the file's name at its start."""
        return cls(kind, file, str(error).removeprefix(str(file)).lstrip(": ").rstrip("."), sample)


@contextmanager
def errors_as_faults(
    faults: list[Fault], kind: str, file: Path, sample: int | None = None
) -> Iterator[None]:
    """Catches a ClevrChangeError from the block, and appends it to `faults` as one in that file.

    A NewerFormatError is let through: that file is not damaged, and a repair must not delete it.
    """
    try:
        yield
    except NewerFormatError:
        raise
    except ClevrChangeError as error:
        faults.append(Fault.from_error(kind, file, error, sample))


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One problem that verification found in a dataset, with what to do about it."""

    check: str
    """The name of the check that found it, such as `files.images`."""
    kind: str
    """The kind of problem, such as `bad_image`."""
    severity: str
    """`error`, which fails the verification, or `warning`."""
    file: str
    """The file at fault: relative to the dataset folder, or absolute if it is outside."""
    sample: int | None
    """The index of the sample at fault, or None if it is not about one sample."""
    cause: str
    """What is wrong with the file."""
    remedy: str
    """What to do about it, often a command to run."""


@dataclass(frozen=True, kw_only=True)
class Check:
    """The outcome of one of verification's checks."""

    name: str
    """Its identifier, such as `truth.captions`."""
    title: str
    """What it checks, in words."""
    status: str
    """`passed`, `failed` or `skipped`."""
    note: str = ""
    """Why it was skipped, or how far it went."""


@dataclass(frozen=True, kw_only=True)
class Verification:
    """The result of `verify_dataset`. It is truthy exactly when `ok` is."""

    samples: int
    """The number of samples in the dataset."""
    checks: tuple[Check, ...]
    """The outcome of each check that applies to the dataset."""
    findings: tuple[Finding, ...]
    """Every error and warning. It is empty for a sound dataset."""
    statistics: Json
    """Figures that describe the dataset, under `table`, `types_by_split`, `iou` and `attributes`.

    A benchmark also has `shortcuts`.
    """

    @property
    def ok(self) -> bool:
        """Whether no finding is an error. Warnings and skipped checks do not count against it."""
        return all(finding.severity != "error" for finding in self.findings)

    def __bool__(self) -> bool:
        """Returns `ok`."""
        return self.ok

    def to_json(self) -> Json:
        """Returns the result as the JSON object that `verify --json` prints."""
        return {"format_version": FORMAT_VERSION, "ok": self.ok} | asdict(self)


def findings_of(
    faults: list[Fault], folder: Folder, ours: bool, tolerated: Collection[str] = ()
) -> tuple[Finding, ...]:
    """Returns the faults as findings, whose remedies name commands for this folder.

    Those of the `tolerated` kinds are only warnings. A folder that is not `ours` has no records to
    make a file from again, so the remedy there is to restore the file.
    """
    commands = {name: folder.command(name) for name in ("render", "plan", "caption", "split")}
    commands["repair"] = folder.command("render", "--repair")
    commands["context"] = folder.command("caption", "--context")
    commands["features"] = folder.command("features", "--released")
    commands["subset"] = folder.command("subset", "--split train,val,test --to NEW")
    commands["resplit"] = folder.command("split", "--fresh")

    remedies = {name: kind.remedy.format_map(commands) for name, kind in KINDS.items()}
    if not ours:
        for name, kind in KINDS.items():
            if any(f"{{{n}}}" in kind.remedy for n in ("render", "repair", "plan", "caption")):
                remedies[name] = _FOREIGN
    return tuple(
        Finding(
            check=KINDS[fault.kind].check,
            kind=fault.kind,
            severity="warning" if fault.kind in tolerated else KINDS[fault.kind].severity,
            file=_relative_name(fault.file, folder.root),
            sample=fault.sample,
            cause=fault.cause,
            remedy=fault.remedy or remedies[fault.kind],
        )
        for fault in faults
    )


def _relative_name(file: Path, root: Path) -> str:
    """Returns the file's path relative to `root`, or its whole path if it lies outside."""
    return str(file.relative_to(root) if file.is_relative_to(root) else file)


def group_findings(findings: tuple[Finding, ...]) -> list[list[Finding]]:
    """Returns the findings in groups of the same kind and remedy, errors before warnings."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.kind, finding.remedy), []).append(finding)
    return sorted(groups.values(), key=lambda group: group[0].severity)
