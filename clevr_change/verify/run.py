"""`verify`: runs every check that a folder's files allow."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from clevr_change.captions.contexts import Context
from clevr_change.plumbing.reading import PathLike
from clevr_change.storage.contexts import find_context, stored_contexts
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import Manifest
from clevr_change.verify.balance import check_balance
from clevr_change.verify.benchmark import BENCHMARK, check_benchmark, holds_benchmark
from clevr_change.verify.chance import check_chance
from clevr_change.verify.contexts import CONTEXTS, check_contexts
from clevr_change.verify.evidence import Evidence
from clevr_change.verify.exports import EXPORT_KINDS, check_exports
from clevr_change.verify.findings import CHECKS, KINDS, RepairScope, Verification, findings_of
from clevr_change.verify.gathering import gather, gather_samples
from clevr_change.verify.leaks import LEAKS, check_leaks, find_others
from clevr_change.verify.listing import has_records
from clevr_change.verify.models import check_models
from clevr_change.verify.origins import check_origins
from clevr_change.verify.shortcuts import SHORTCUTS, check_shortcuts
from clevr_change.verify.split_choice import check_split_choice
from clevr_change.verify.statistics import describe
from clevr_change.verify.surrounding_files import check_surrounding_files

DATASET_CHECKS: list[Callable[[Evidence], None]] = [
    check_exports,
    check_origins,
    check_models,
    check_surrounding_files,
    check_balance,
    check_split_choice,
    check_chance,
    check_contexts,
    check_leaks,
    check_benchmark,
    check_shortcuts,
]
"""The checks that run, in this order, once every sample has been read and checked on its own.

Each reports with `evidence.fault(kind, file, cause, sample)`. The kind is an entry of `KINDS`,
which names an entry of `CHECKS`. A check that lacks what it needs calls `evidence.skip`.
"""


class Examination(NamedTuple):
    """A verification together with all that was read for it, from which a report can be made."""

    verification: Verification
    evidence: Evidence


def verify_dataset(
    folder: PathLike,
    *,
    context: PathLike | None = None,
    against: PathLike | Iterable[PathLike] | None = None,
) -> Verification:
    """Checks a dataset's labels, pictures, balance and splits. It changes no file.

    The dataset may be rendered, only planned, or in the layout of the released CLEVR-Change. A
    check that its files do not allow is marked as skipped. Damage is not raised as an error, but
    returned as findings.

    Args:
        folder: The dataset's folder.
        context: The name or file of a caption context to try on every sample. The contexts that
            are stored in the dataset are always checked.
        against: Another dataset's folder, or several, with which this one must share no scene.

    Returns:
        The outcome of each check, every finding with its remedy, and the dataset's statistics.
        It is truthy if no finding is an error.

    Raises:
        UsageError: A folder is not a dataset, the context is unknown or invalid, or a dataset in
            `against` cannot be compared with this one.
        ClevrChangeError: A file was written by a later release, in a format that this one cannot
            read, or the list of samples of a dataset in `against` cannot be read.

    Example:
        >>> import clevr_change
        >>> verification = clevr_change.verify_dataset("data")
        >>> verification.ok, verification.samples
        (True, 10)
        >>> for finding in verification.findings:
        ...     print(finding.file, finding.cause, finding.remedy)
    """
    dataset = Folder.existing(folder)
    trial_context = None if context is None else find_context(dataset, context)
    return examine(dataset, trial_context, find_others(dataset, against)).verification


def examine(
    folder: Folder,
    trial_context: Context | None = None,
    against: Sequence[Folder] = (),
    *,
    exports_may_lag: bool = False,
) -> Examination:
    """Runs every check on a folder, and returns the verification with the evidence for it.

    `trial_context` is a further context to try, and `against` are datasets with which it must
    share no scene. With `exports_may_lag`, a stale export is only a warning.
    """
    evidence = Evidence(folder, has_records(folder), trial_context, against)
    gather(evidence)
    if evidence.samples:
        for check in DATASET_CHECKS:
            check(evidence)
    tolerated = EXPORT_KINDS if exports_may_lag else ()
    findings = findings_of(evidence.faults, folder, evidence.ours, tolerated)
    failed = {finding.check for finding in findings if finding.severity == "error"}
    applies = {CONTEXTS: bool(trial_context or stored_contexts(folder)), LEAKS: bool(against)}
    applies |= dict.fromkeys((BENCHMARK, SHORTCUTS), holds_benchmark(evidence))
    verification = Verification(
        samples=len(evidence.samples),
        checks=tuple(evidence.outcome(n, n in failed) for n in CHECKS if applies.get(n, True)),
        findings=findings,
        statistics=describe(evidence),
    )
    return Examination(verification, evidence)


def find_damage(folder: Folder, manifest: Manifest) -> dict[int, RepairScope]:
    """Returns the indices of the samples that a repair has to make again, and how much of each.

    A sample with no picture at all is not damaged, but merely not rendered yet.
    """
    evidence = Evidence(folder, ours=True)
    gather_samples(evidence, manifest)
    begun = set().union(*(series.present() for series in folder.picture_series()))
    damage: dict[int, RepairScope] = {}
    for fault in evidence.faults:
        if fault.sample is None or (fault.kind == "missing_picture" and fault.sample not in begun):
            continue
        if (scope := KINDS[fault.kind].damage) and damage.get(fault.sample) != RepairScope.SAMPLE:
            damage[fault.sample] = scope
    return damage
