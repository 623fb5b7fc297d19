"""`verify --against` names the scenes that two datasets share, and never passes in silence."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clevr_change import UsageError, plan_dataset, verify_dataset
from clevr_change.verify.leaks import shared_scenes
from tests.support.files import editing, image_path, load, record_path, records
from tests.support.running import cli

pytestmark = pytest.mark.usefixtures("unprobed")


def leak_check(verification):
    (check,) = (check for check in verification.checks if check.name == "balance.leaks")
    return check


def layouts(folder):
    return [{tuple(o["3d_coords"][:2]) for o in r["before"]["objects"]} for r in records(folder)]


@pytest.fixture(scope="module")
def separate(tmp_path_factory):
    return plan_dataset(tmp_path_factory.mktemp("separate"), scenes=5, seed=1).folder


def test_the_command_names_both_samples_whatever_the_size(planned, rendered, separate):
    options = ["--against", separate, "--against", planned, "--against", f"{planned}/."]
    result = json.loads(cli("verify", rendered, *options, "--json", status=1).stdout)
    here, there = (
        {k: name for name, ids in load(folder / "splits.json").items() for k in ids}
        for folder in (rendered, planned)
    )
    assert [f["cause"].partition(": ")[0] for f in result["findings"]] == [
        f"sample {k} ({here[k]}) is sample {k} ({there[k]}) of {planned}" for k in range(10)
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {"rules": 1},
        {"width": 64, "height": 48},
        {"preset": "lighting"},
        {"preset": "cogent"},
        {"preset": "multi-change"},
        {"camera": "still"},
    ],
    ids=str,
)
def test_the_same_layout_under_other_settings_is_shared(planned, tmp_path, settings):
    plan_dataset(tmp_path, scenes=6, **settings)
    pairs = enumerate(zip(layouts(tmp_path), layouts(planned), strict=False))
    due = [index for index, (own, theirs) in pairs if len(own & theirs) > 1]
    findings = verify_dataset(tmp_path, against=planned).findings
    assert due
    assert [(f.kind, f.sample) for f in findings] == [("shared_scene", index) for index in due]


def test_another_seed_passes_and_the_check_is_listed_only_on_request(planned, separate):
    verification = verify_dataset(separate, against=str(planned))
    assert (verification.findings, leak_check(verification).status) == ((), "passed")
    assert "balance.leaks" not in {check.name for check in verify_dataset(separate).checks}


def test_the_same_seed_is_a_warning_even_with_no_shared_scene(tmp_path):
    first, second = (plan_dataset(tmp_path / name, scenes=1).folder for name in "ab")
    with editing(record_path(second, 0)) as record:
        for item in record["before"]["objects"]:
            item["3d_coords"][0] += 0.5
    verification = verify_dataset(first, against=second)
    assert (verification.ok, [f.kind for f in verification.findings]) == (True, ["shared_seed"])


def test_records_that_cannot_be_compared_are_errors(planned_copy, separate):
    record_path(planned_copy, 3).write_text("{")
    record_path(planned_copy, 5).unlink()
    (planned_copy / "splits.json").unlink()
    verification = verify_dataset(separate, against=planned_copy)
    assert leak_check(verification).status == "failed"
    assert [f.file for f in verification.findings] == [
        str(record_path(planned_copy, index)) for index in (3, 5)
    ]


def test_folders_that_cannot_be_compared_are_refused(planned, planned_copy, tmp_path):
    (tmp_path / "link").symlink_to(planned)
    shutil.rmtree(planned_copy / "scenes")
    (planned_copy / "dataset.json").unlink()
    for other, cause in [
        (tmp_path / "link", "the dataset itself"),
        (tmp_path / "absent", "not a folder"),
        (tmp_path, "not a dataset"),
        ("", "name is empty"),
        (planned_copy, "no scene records"),
    ]:
        with pytest.raises(UsageError, match=cause):
            verify_dataset(planned, against=other)


def test_with_no_records_copied_pictures_are_found_and_the_rest_is_unknown(
    rendered, released_layout
):
    for folder, other in ((rendered, released_layout), (released_layout, rendered)):
        findings = verify_dataset(folder, against=other).findings
        assert [f.sample for f in findings] == [index for index in range(10) if index != 5]
    for index in range(10):
        shutil.copy(
            image_path(released_layout, index, "distractor"), image_path(released_layout, index)
        )
    verification = verify_dataset(rendered, against=released_layout)
    assert leak_check(verification).status == "skipped"
    assert [(f.kind, f.severity) for f in verification.findings] == [
        ("uncompared_scenes", "warning")
    ]


SCENES = st.dictionaries(st.integers(0, 20), st.lists(st.integers(0, 12), max_size=5), max_size=8)


@given(SCENES, SCENES, st.integers(1, 3))
def test_the_index_finds_what_comparing_every_pair_finds(own, theirs, least):
    every = [(a, b, len(set(own[a]) & set(theirs[b]))) for a in own for b in theirs]
    assert sorted(shared_scenes(own, theirs, least)) == sorted(p for p in every if p[2] >= least)
