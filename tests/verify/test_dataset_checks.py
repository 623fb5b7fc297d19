"""A check across samples is an entry in a table, and a newer file is never taken for damage."""

import pytest

from clevr_change import verify_dataset
from clevr_change.errors import ClevrChangeError
from clevr_change.storage.folder import NewerFormatError
from clevr_change.verify import run
from clevr_change.verify.findings import CHECKS, KINDS, Fault, Kind, errors_as_faults


def test_every_kind_of_fault_fails_a_listed_check_and_every_check_can_fail():
    assert {kind.check for kind in KINDS.values()} == set(CHECKS)


def test_a_new_check_needs_only_its_entries_in_the_tables(planned, monkeypatch):
    def check_last(evidence):
        index = max(evidence.summaries)
        evidence.fault("last_sample", "dataset.json", "has a last sample", index)

    monkeypatch.setattr(run, "DATASET_CHECKS", [check_last])
    monkeypatch.setitem(CHECKS, "balance.endless", "There is no last sample")
    monkeypatch.setitem(KINDS, "last_sample", Kind("balance.endless", "Run {plan}."))
    verification = verify_dataset(planned)
    (finding,) = verification.findings
    assert (finding.file, finding.sample) == ("dataset.json", verification.samples - 1)
    assert str(planned) in finding.remedy
    assert [c.name for c in verification.checks if c.status == "failed"] == ["balance.endless"]


def test_an_error_becomes_a_fault_unless_the_file_is_from_a_later_release(tmp_path):
    faults, file = [], tmp_path / "a.png"
    with errors_as_faults(faults, "bad_image", file, 3):
        raise ClevrChangeError(f"{file} is blank.")
    with pytest.raises(NewerFormatError), errors_as_faults(faults, "bad_image", file, 3):
        raise NewerFormatError(f"{file} has format 99.")
    assert faults == [Fault("bad_image", file, "is blank", 3)]
