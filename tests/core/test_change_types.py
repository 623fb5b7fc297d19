"""Every entry in the table of change types has all its other parts."""

import pytest

from clevr_change.captions import DEFAULT_TEMPLATES
from clevr_change.core.changes import CHANGE_TYPES, CLASSIC_TYPES, reverse_of
from clevr_change.planning.proposals import PROPOSERS
from clevr_change.verify.changes import CHANGE_CHECKS
from tests.support.files import load


@pytest.mark.parametrize("name", CHANGE_TYPES)
def test_a_type_is_proposed_checked_told_and_detected(name):
    assert name in PROPOSERS, "Add it to PROPOSERS in clevr_change/planning/proposals.py."
    assert name in CHANGE_CHECKS, "Add it to CHANGE_CHECKS in clevr_change/verify/changes.py."
    files = ["changes.json"] if name in CLASSIC_TYPES else ["several.json", "more_changes.json"]
    told = {key.partition("_")[0] for file in files for key in load(DEFAULT_TEMPLATES / file)}
    assert name in told, f"Add its sentences to templates/{files[-1]}."
    detect = load(DEFAULT_TEMPLATES / "contexts" / "objects.json")["detect"]
    detected = {change for rule in detect["rules"] for change in rule["changes"]}
    assert name in detected | detect["if_used"].keys(), "Add it to templates/contexts/objects.json."
    assert reverse_of(name) in CHANGE_TYPES
    assert reverse_of(reverse_of(name)) == name


def test_nothing_is_proposed_or_checked_that_the_table_lacks():
    assert PROPOSERS.keys() | CHANGE_CHECKS.keys() <= CHANGE_TYPES.keys()
