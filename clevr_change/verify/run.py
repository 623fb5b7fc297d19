"""`verify`: runs every check that a folder's files allow."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clevr_change.captions.contexts import Context
from clevr_change.plumbing.reading import PathLike
from clevr_change.storage.contexts import find_context, stored_contexts
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import Manifest
from clevr_change.verify.balance import check_balance
from clevr_change.verify.chance import check_chance
from clevr_change.verify.contexts import CONTEXTS, check_contexts
from clevr_change.verify.evidence import Evidence, gather, gather_samples
from clevr_change.verify.exports import EXPORT_KINDS, check_exports
from clevr_change.verify.findings import CHECKS, KINDS, Check, RepairScope, Verification, word
from clevr_change.verify.leaks import LEAKS, Other, check_leaks, open_others
from clevr_change.verify.statistics import describe


class Examination(NamedTuple):
    verification: Verification
    evidence: Evidence


def verify_dataset(
    folder: PathLike,
    *,
    context: PathLike | None = None,
    against: PathLike | Iterable[PathLike] | None = None,
) -> Verification:
    """Checks a rendered, planned or released dataset. It only reads.

    The captions of its stored contexts are always checked. `context` tries a further one.
    `against` is another dataset, or several, with which it must share no scene.
    """
    dataset = Folder.existing(folder)
    trial = None if context is None else find_context(dataset, context)
    return examine(dataset, trial, open_others(dataset, against)).verification


def examine(
    folder: Folder,
    trial: Context | None = None,
    others: Sequence[Other] = (),
    *,
    exports_may_lag: bool = False,
) -> Examination:
    """Runs every check. With `exports_may_lag`, a stale export is only a warning."""
    evidence = gather(folder)
    if evidence.samples:
        check_exports(evidence)
        check_balance(evidence)
        check_chance(evidence)
        check_contexts(evidence, trial)
        check_leaks(evidence, others)
    findings = word(evidence.faults, folder, evidence.ours, EXPORT_KINDS if exports_may_lag else ())
    failed = {finding.check for finding in findings if finding.severity == "error"}

    def check(name: str) -> Check:
        status, note = "passed", evidence.notes.get(name, "")
        if name in failed:
            status = "failed"
        elif name in evidence.skipped:
            status, note = "skipped", evidence.skipped[name]
        return Check(name=name, title=CHECKS[name], status=status, note=note)

    applies = {CONTEXTS: bool(trial or stored_contexts(folder)), LEAKS: bool(others)}
    verification = Verification(
        samples=len(evidence.samples),
        checks=tuple(check(name) for name in CHECKS if applies.get(name, True)),
        findings=findings,
        statistics=describe(evidence),
    )
    return Examination(verification, evidence)


def find_damage(folder: Folder, manifest: Manifest) -> dict[int, RepairScope]:
    """The samples that have to be made again, and how much of each."""
    evidence = Evidence(folder, ours=True)
    gather_samples(evidence, manifest)
    touched = set().union(*(series.present() for series in folder.picture_series()))
    damage: dict[int, RepairScope] = {}
    for fault in evidence.faults:
        extent = KINDS[fault.kind].damage
        not_begun = fault.kind == "missing_picture" and fault.sample not in touched
        if extent and fault.sample is not None and not not_begun:
            damage[fault.sample] = (
                RepairScope.SAMPLE if damage.get(fault.sample) is RepairScope.SAMPLE else extent
            )
    return damage
