"""Each preset's own rules, checked from the records with none of the planner's code."""

import itertools
import math
import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from clevr_change import (
    ClevrChangeError,
    Dataset,
    UsageError,
    plan_dataset,
    split_dataset,
    verify_dataset,
)
from clevr_change.captions import CaptionEngine
from clevr_change.config.resolving import resolve
from clevr_change.planning.schedule import planned_split, planned_types, round_length
from clevr_change.storage.shards import Shard
from tests.support.files import VIEWS, editing, fingerprint, load, record_path, records, save
from tests.support.running import ROOT, sizes
from tests.support.variants import VARIANTS


@pytest.mark.parametrize("name", VARIANTS)
def test_a_plan_verifies(plan_of, name):
    verification = verify_dataset(plan_of(name))
    assert verification.findings == ()
    skipped = [check for check in verification.checks if check.status == "skipped"]
    assert {check.name for check in skipped if not check.note.startswith("too few samples")} == {
        "truth.masks",
        "files.images",
        "files.listing",
    }


@pytest.mark.usefixtures("unprobed")
def test_the_default_preset_gives_the_stored_samples(tmp_path):
    plan_dataset(tmp_path, scenes=5, width=48, preset="CLEVR-Change", rules=1)
    stored = ROOT / "tests" / "storage" / "format-1"
    assert fingerprint(tmp_path, ["scenes/*"]) == fingerprint(stored, ["scenes/*"])


@pytest.mark.usefixtures("unprobed")
def test_a_folder_keeps_its_preset(tmp_path):
    plan_dataset(tmp_path, scenes=2, preset="multi-change")
    plan_dataset(tmp_path, scenes=4)
    assert [len(record["changes"]) for record in records(tmp_path)] == [1, 2, 3, 4]
    with pytest.raises(UsageError, match="begun with preset multi-change"):
        plan_dataset(tmp_path, preset="clevr-change")


def test_several_changes_are_balanced_and_leave_the_released_files_unbent(plan_of):
    folder = plan_of("multi-change")
    rows = list(records(folder))
    rows = rows[: len(rows) // 24 * 24]
    cells = Counter((len(r["changes"]), c["type"]) for r in rows for c in r["changes"])
    assert {n: {v for (count, _), v in cells.items() if count == n} for n in range(1, 5)} == {
        n: {n * len(rows) // 24} for n in range(1, 5)
    }
    assert len(cells) == 24
    for record in rows:
        before, after = (
            {
                o["id"]: [o[k] for k in ("size", "color", "material", "shape", "3d_coords")]
                for o in record[v]["objects"]
            }
            for v in ("before", "after")
        )
        assert any(after.get(k) == look for k, look in before.items())
        assert max(len(before), len(after)) <= 11
        assert len({change["object"] for change in record["changes"]}) == len(record["changes"])
        for caption in record["captions"]["change"] + record["captions"]["reverse"]:
            clauses = caption.split(" and ")
            assert len(clauses) == len(record["changes"])
            assert max(len(clause.split()) for clause in clauses) <= 22
    listed = load(folder / "changes.json")["samples"]
    classic = {k for k, v in listed.items() if len(v) == 1 and v[0]["type"] != "replace"}
    mapping = load(folder / "type_mapping.json")
    assert list(mapping) == ["color", "material", "add", "drop", "move"]
    assert {str(int(name[:6])) for names in mapping.values() for name in names} == classic
    replaced = Dataset(folder, types="replace")
    assert len(replaced) == sum(any(c["type"] == "replace" for c in v) for v in listed.values())
    assert all(len(pair.before.boxes) == len(pair.changes) for pair in replaced)


def test_the_camera_goes_all_round_and_captions_need_no_viewpoint(plan_of):
    engine, turns = CaptionEngine(), []
    for record in records(plan_of("extreme-view")):
        places = [record[view]["camera"]["position"] for view in VIEWS]
        turns += [math.atan2(y, x) for x, y, _ in places[1:]]
        for place in places:
            assert 10 <= (distance := math.hypot(*place)) <= 13
            assert 25 <= math.degrees(math.asin(place[2] / distance)) <= 50
        for caption in record["captions"]["change"] + record["captions"]["reverse"]:
            assert engine.parse(caption).relation is None
    assert stats.kstest(turns, stats.uniform(-math.pi, math.tau).cdf).pvalue > 0.001


def test_lights_differ_in_every_picture_with_or_without_a_shift(plan_of):
    for name, cameras in (("lighting", 3), ("still-lighting", 1)):
        for record in records(plan_of(name)):
            assert len({str(record[view]["camera"]) for view in VIEWS}) == cameras
            for key in ("lights", "light_factors"):
                assert len({str(record[view][key]) for view in VIEWS}) == 3


def test_a_range_of_iou_holds_for_changes_and_distractors(plan_of):
    rows = list(records(plan_of("hard")))
    ious = np.array([list(record["iou"].values()) for record in rows])
    assert 0.1 <= ious.min() < 0.15 < 0.27 < ious.max() <= 0.3
    # With cameras alike, the two differ a little: a change's IoU leaves the changed object out.
    assert abs(np.subtract(*ious.mean(axis=0))) < 0.02
    for record in rows:
        before, *others = (np.array(record[view]["camera"]["position"]) for view in VIEWS)
        assert np.abs(others - before).max() <= 2.00001


@pytest.mark.usefixtures("unprobed")
@pytest.mark.parametrize("size", sizes((14, 0.12), (5000, 0.03)), ids=str)
def test_the_releases_histogram_on_request(tmp_path, size):
    count, distance = size
    verification = verify_dataset(plan_dataset(tmp_path, scenes=count, iou="Release").folder)
    print("KS distance to the release:", verification.statistics["iou"]["ks_to_release"])
    assert verification.ok
    assert verification.statistics["iou"]["ks_to_release"] <= distance


@pytest.mark.usefixtures("unprobed")
@pytest.mark.parametrize("count", sizes(10, 1000))
def test_a_uniform_iou(tmp_path, count):
    assert verify_dataset(plan_dataset(tmp_path, scenes=count, iou="uniform").folder).ok
    for kind in ("change", "distractor"):
        ious = [record["iou"][kind] for record in records(tmp_path)]
        assert stats.kstest(ious, stats.uniform(0.15, 0.7).cdf).statistic < 0.02 + 2 / count


def test_held_out_looks_are_in_test_alone_and_split_respects_that(plan_of, tmp_path):
    folder = shutil.copytree(plan_of("cogent"), tmp_path / "d")
    splits, seen = load(folder / "splits.json"), {True: set(), False: set()}
    for record in records(folder):
        looks = {(o["shape"], o["color"]) for view in VIEWS for o in record[view]["objects"]}
        seen[record["index"] in splits["test"]] |= looks
    assert {shape for shape, _ in seen[True] & seen[False]} == {"sphere"}
    assert {color for shape, color in seen[False] if shape == "cube"} == {
        "gray",
        "blue",
        "brown",
        "yellow",
    }
    assert split_dataset(folder) == split_dataset(folder, fresh=True, ratios="85/5/10") == splits
    for options in ({"ratios": "80/20"}, {"seed": 1}):
        with pytest.raises(UsageError, match="part of its plan"):
            split_dataset(folder, fresh=True, **options)
    with editing(folder / "splits.json") as edited:
        edited["train"].append(edited["test"].pop())
    assert [finding.kind for finding in verify_dataset(folder).findings] == ["wrong_membership"]
    with pytest.raises(ClevrChangeError, match="another split than the plan's"):
        split_dataset(folder)


@pytest.mark.usefixtures("unprobed")
@pytest.mark.parametrize(
    ("name", "damage", "kind"),
    [
        ("multi-change", lambda r: r["changes"].pop(), "wrong_change"),
        (
            "multi-change",
            lambda r: r["captions"].update(
                change=[r["captions"]["change"][0].partition(" and ")[2]]
            ),
            "false_caption",
        ),
        ("extreme-view", lambda r: [r[view].pop("floor") for view in VIEWS], "broken_rule"),
        ("extreme-view", lambda r: r["after"]["camera"].update(position=[0, 11, 2]), "broken_rule"),
        ("lighting", lambda r: r["after"]["light_factors"].update(key=[1, 0.2, 1]), "broken_rule"),
        ("still-lighting", lambda r: r["after"]["camera"]["position"].reverse(), "broken_rule"),
        ("hard", lambda r: r["iou"].update(change=0.5), "broken_rule"),
    ],
)
def test_verify_knows_the_new_rules(tmp_path, name, damage, kind):
    plan_dataset(tmp_path, scenes=4, **VARIANTS[name])
    with editing(record_path(tmp_path, 3)) as record:
        damage(record)
    assert (kind, 3) in {(f.kind, f.sample) for f in verify_dataset(tmp_path).findings}


@pytest.mark.parametrize("values", [{"changes": {"add": 3, "move": 1}}, {"preset": "multi-change"}])
def test_every_shard_gets_the_whole_mix(values):
    settings = resolve(values)
    for number, of in itertools.product((1, 2), (2, 4)):
        own = [
            planned_types(settings, k)
            for k in Shard(number, of).samples(160, round_length(settings))
        ]
        counts = Counter(types[0] if settings.max_changes == 1 else len(types) for types in own)
        assert sorted(n * of // 40 for n in counts.values()) in ([1, 3], [1, 1, 1, 1])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"preset": "multichange"}, "Did you mean 'multi-change'"),
        ({"iou": "0.3-0.1"}, "iou takes uniform"),
        ({"iou": "uniform", "camera_jitter": 0.5}, "no camera within the jitter gives the IoU"),
        pytest.param(
            {"iou": [0, 0.02]}, "no camera within the jitter", marks=pytest.mark.acceptance
        ),
        ({"iou": "release", "preset": "extreme-view"}, "camera = 'jitter'"),
        ({"preset": "multi-change", "min_objects": 4}, "at least 5"),
        ({"camera": "orbit", "elevation": [10, 40]}, "start at 20"),
        ({"azimuth": [90, -90]}, "lowest, highest"),
        ({"changes": {"colour": 1}}, "Did you mean 'color'"),
        ({"changes": []}, "a weight above 0"),
        ({"materials": ["metal"]}, "needs two materials"),
        ({"held_out": {"cube": ["red", "gren"]}}, "Did you mean 'green'"),
        ({"held_out": {"cube": ["red"]}}, "at least 2 colours"),
    ],
)
def test_what_cannot_be_met_is_refused_and_leaves_no_folder(tmp_path, probe_tries, values, message):
    with pytest.raises(UsageError, match=message):
        plan_dataset(tmp_path / "out", config=save(tmp_path / "c.json", values))
    assert not (tmp_path / "out").exists()


@given(
    st.integers(1, 40), st.integers(1, 40), st.sampled_from([(85, 5, 10), (98, 1, 1), (3, 0, 1)])
)
def test_a_planned_split_has_its_shares_with_any_mix(adds, moves, shares):
    settings = resolve(
        {"preset": "cogent", "changes": {"add": adds, "move": moves}, "held_out_split": shares}
    )
    splits = [planned_split(settings, index) for index in range(500)]
    assert set(splits[:3]) == {k for k in range(3) if shares[k]}
    assert [splits.count(k) for k in range(3)] == [500 * share // sum(shares) for share in shares]
