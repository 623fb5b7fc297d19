"""Everyone who makes a benchmark gets the same samples, and its hash shows any difference."""

import shutil
from collections import Counter
from functools import partial

import pytest
from scipy import stats

from clevr_change import plan_dataset, split_dataset, subset_dataset, verify_dataset
from clevr_change.config.benchmarks import benchmark, published_hashes
from clevr_change.errors import UsageError
from clevr_change.storage.benchmark import benchmark_label
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import digest, read_manifest
from clevr_change.verify.text import shortcuts_text
from tests.support.files import editing, load, record_path, records
from tests.support.running import ROOT
from tests.support.sharing import made_once

TIERS = ["classic", "viewpoint", "lighting", "multi-change", "dense", "subtle"]
plan = partial(plan_dataset, preset="bench-1")


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    return made_once(tmp_path_factory, "bench-1-start", partial(plan, scenes=12))


def label(folder):
    return benchmark_label(Folder(folder), read_manifest(Folder(folder)))


def hash_check(verification):
    (check,) = (each for each in verification.checks if each.name == "truth.benchmark")
    return check


def test_the_datasheet_has_the_hash_of_the_published_samples():
    hashes = published_hashes("bench-1")
    assert len(set(hashes)) == benchmark("bench-1").samples
    datasheet = (ROOT / "docs" / "reference" / "bench-1.md").read_text("utf-8")
    assert f"`bench-1:{digest(hashes)[:12]}`" in datasheet


def test_its_start_has_every_tier_and_the_published_samples(start):
    assert [record["part"] for record in records(start)] == TIERS * 2
    assert load(start / "splits.json") == {"train": [], "val": [], "test": [*range(12)]}
    verification, expected = verify_dataset(start), digest(published_hashes("bench-1")[:12])[:12]
    assert verification.findings == ()
    assert hash_check(verification).status == "passed"
    assert hash_check(verification).note == label(start) == f"bench-1/12-samples:{expected}"


def test_a_preview_has_the_same_hash_and_says_that_it_is_one(start, tmp_path):
    plan(tmp_path, scenes=12, width=96, quality="draft")
    assert label(tmp_path) == label(start).replace(":", "/96x64/draft:")


def test_another_seed_gives_a_twin_that_shares_no_scene_and_hides_its_seed(start, tmp_path):
    plan(tmp_path, scenes=12, seed=48151623)
    verification = verify_dataset(tmp_path, against=start)
    assert verification.findings == ()
    assert [record["part"] for record in records(tmp_path)] == TIERS * 2
    name, _, own = label(tmp_path).partition(":")
    assert (name, own in label(start)) == ("bench-1/twin/12-samples", False)
    assert hash_check(verification).status == "skipped"
    assert label(tmp_path) in hash_check(verification).note


def drop_a_caption(record):
    record["captions"]["reverse"].pop()


def other_noise(record):
    record["after"]["noise_seed"] ^= 1


@pytest.mark.parametrize("edit", [drop_a_caption, other_noise])
def test_an_edit_that_leaves_a_sample_true_still_breaks_the_hash(start, tmp_path, edit):
    folder = shutil.copytree(start, tmp_path / "copy")
    with editing(record_path(folder, 7)) as record:
        edit(record)
    found = [
        each.sample for each in verify_dataset(folder).findings if each.kind == "other_benchmark"
    ]
    assert (found, label(folder) == label(start)) == ([7], False)


def test_a_sample_cannot_claim_another_tier(start, tmp_path):
    folder = shutil.copytree(start, tmp_path / "copy")
    with editing(record_path(folder, 0)) as record:
        record["part"] = "dense"
    assert ("bad_record", 0) in [(f.kind, f.sample) for f in verify_dataset(folder).findings]


def test_a_subset_is_held_to_the_hashes_of_its_own_samples(start, tmp_path):
    folder = subset_dataset(start, tmp_path / "some", count=3)
    assert hash_check(verify_dataset(folder)).status == "passed"
    assert label(folder).startswith("bench-1/3-samples:")


def test_other_datasets_have_no_label_and_no_such_check(five):
    assert label(five) == ""
    assert "truth.benchmark" not in [check.name for check in verify_dataset(five).checks]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"max_objects": 12}, "frozen, so max_objects cannot be set"),
        ({"camera": "still"}, "frozen, so camera cannot be set"),
        ({"rules": 1}, "frozen, so rules cannot be set"),
        ({"sweep": "objects=4,8"}, "frozen|benchmark"),
        ({"width": 96, "height": 96}, "its pictures are 3:2"),
        ({"ratios": "80/10/10"}, "for testing alone"),
        ({"templates": ROOT / "examples"}, "so are its captions"),
        ({"preset": "dense", "benchmark": "bench-1"}, "set by the preset"),
    ],
)
def test_what_would_change_it_is_refused_before_a_folder_is_made(tmp_path, options, reason):
    with pytest.raises(UsageError, match=reason):
        plan(tmp_path / "suite", **options)
    assert not (tmp_path / "suite").exists()


def test_it_cannot_be_split_for_training(start, tmp_path):
    with pytest.raises(UsageError, match="for testing alone"):
        split_dataset(shutil.copytree(start, tmp_path / "copy"), ratios="85/5/10", fresh=True)


@pytest.mark.acceptance
def test_the_whole_has_its_hash_and_no_shortcut_and_can_grow_to_2000(tmp_path):
    assert plan(tmp_path).samples == 1020
    assert Counter(record["part"] for record in records(tmp_path)) == dict.fromkeys(TIERS, 170)
    verification = verify_dataset(tmp_path)
    assert verification.findings == ()
    assert hash_check(verification).note == f"bench-1:{digest(published_hashes('bench-1'))[:12]}"
    scores = verification.statistics["shortcuts"]
    assert len(scores) == 5 * len(TIERS)
    print(shortcuts_text(scores))
    above = sum(score["interval"][0] > score["chance"] for score in scores)
    assert above <= stats.binom.ppf(0.95, len(scores), 0.025)  # each is above by chance that often
    plan(tmp_path, scenes=2000)
    assert verify_dataset(tmp_path).findings == ()
