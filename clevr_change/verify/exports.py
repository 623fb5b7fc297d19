"""Checks that what was exported from a dataset still agrees with it."""

from clevr_change.storage.dependents import stale_features
from clevr_change.storage.folder import FEATURES_RECEIPT, RECEIPT
from clevr_change.storage.holdings import PARTS, SPLIT
from clevr_change.storage.listings import find_exports
from clevr_change.storage.staleness import stale_duda_files, stale_exports
from clevr_change.verify.evidence import Evidence
from clevr_change.verify.findings import KINDS, Fault

EXPORT_KINDS = frozenset({"stale_export", "stale_features"})
"""The errors that leave the dataset itself sound."""


def check_exports(evidence: Evidence) -> None:
    """Reports each export and feature file that no longer agrees with the dataset."""
    folder = evidence.folder
    # Where a sample is damaged, a difference from an export is not the export's fault.
    damaged = any(KINDS[fault.kind].damage for fault in evidence.faults)
    if damaged and find_exports(folder):
        evidence.note("truth.derived", "exports by their split alone: samples are damaged")
    found = evidence.try_read("bad_receipt", RECEIPT, stale_duda_files, folder) or []
    for stale in (*found, *stale_exports(folder, [SPLIT] if damaged else PARTS)):
        kind = "stale_export" if stale.certain else "unchecked_export"
        evidence.faults.append(Fault(kind, stale.place, stale.cause, remedy=stale.remedy))
    features = evidence.try_read("bad_receipt", FEATURES_RECEIPT, list, stale_features(folder))
    for name, cause in features or ():
        evidence.fault("stale_features", name, cause)
