"""`merge` joins what fits together, refuses shared scenes, and keeps each sample as it was."""

import shutil

import pytest

from clevr_change import (
    Dataset,
    UsageError,
    caption_dataset,
    merge_datasets,
    plan_dataset,
    split_dataset,
    subset_dataset,
    verify_dataset,
)
from tests.support.files import editing, fingerprint, load, save
from tests.support.running import cli

pytestmark = pytest.mark.usefixtures("unprobed")


def content(*folders, **options):
    pairs = (pair for folder in folders for pair in Dataset(folder, **options))
    return [(pair.split, pair.changes, pair.iou, pair.captions) for pair in pairs]


def test_datasets_of_other_settings_are_joined_and_can_be_planned_again(five, tmp_path, capsys):
    sources = [five] + [
        plan_dataset(tmp_path / preset, scenes=3, seed=seed, preset=preset).folder
        for seed, preset in enumerate(("multi-change", "extreme-view", "cogent"), start=1)
    ]
    done = cli("merge", *sources, "--to", new := tmp_path / "new")
    assert "14 samples, verified" in done.stdout
    assert "do not hold out the same colours" in done.stderr
    assert content(new) == content(*sources)
    rows = load(new / "origins.json")["samples"]
    assert rows[6] == {"source": 1, "sample": 1, "plan": 1, "index": 1}

    labels = ["scenes/*", "*.json"]
    before = fingerprint(new, labels)
    shutil.rmtree(new / "scenes")
    plan_dataset(new)
    assert fingerprint(new, labels) == before
    with pytest.raises(UsageError, match="held-out set"):
        split_dataset(new, ratios="80/20", fresh=True)
    assert 13 in split_dataset(new, fresh=True)["test"]

    part = subset_dataset(new, tmp_path / "part", types="2_changes,3_changes")
    assert [plan["seed"] for plan in load(part / "dataset.json")["plans"]] == [1]
    assert [(row["sample"], row["index"]) for row in load(part / "origins.json")["samples"]] == [
        (6, 1),
        (7, 2),
    ]


def test_shared_scenes_are_refused_however_they_came_about(five, planned, tmp_path):
    part = subset_dataset(planned, tmp_path / "part", types="move", iou=(0, 1), count=8)
    lit = plan_dataset(tmp_path / "lit", scenes=1, preset="lighting").folder
    for other, message in (
        (five, "share 5 of"),
        (planned, "share 5 of"),
        (part, "share 1 of their scenes: sample 4 of the first is sample 0 of the second"),
        (lit, "share 1 of"),
    ):
        with pytest.raises(UsageError, match=message):
            merge_datasets([five, other], tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": 96}, "picture size: 480x320 and 96x64"),
        ({"rules": 1}, "rules: 2 and 1"),
        ({"colors": ["red", "blue", "green"]}, "differ in their colors"),
    ],
)
def test_another_world_or_size_is_refused(five, tmp_path, options, message):
    other = plan_dataset(tmp_path / "other", scenes=1, seed=1, **options).folder
    with pytest.raises(UsageError, match=message):
        merge_datasets([five, other], tmp_path / "new")
    assert list(tmp_path.iterdir()) == [other]


def test_one_dataset_or_a_plan_beside_pictures_is_refused(pictured, tmp_path):
    with pytest.raises(UsageError, match="two or more"):
        merge_datasets(pictured, tmp_path / "new")
    other = plan_dataset(tmp_path / "other", scenes=1, seed=1, rules=1, width=48).folder
    with pytest.raises(UsageError, match="other has no pictures yet"):
        merge_datasets([pictured, other], tmp_path / "new")


def test_other_templates_take_a_choice_and_contexts_reach_every_sample(five_copy, tmp_path):
    caption_dataset(five_copy, context="layout")
    lexicon = load(five_copy / "templates" / "lexicon.json")
    lexicon["shape"]["cube"] = ["die"]
    own = save(tmp_path / "own" / "lexicon.json", lexicon).parent
    other = plan_dataset(
        tmp_path / "other", scenes=2, seed=1, templates=own, quality="draft"
    ).folder
    with pytest.raises(UsageError, match="different templates"):
        merge_datasets([five_copy, other], tmp_path / "new")
    done = cli("merge", other, five_copy, "--to", new := tmp_path / "new", "--templates=default")
    assert content(new)[4:] == content(five_copy)
    assert " die" not in (new / "change_captions.json").read_text()
    file = "contexts/layout/change_captions.json"
    assert list(load(new / file).values())[2:] == list(load(five_copy / file).values())
    assert "rendered with those of the first" in done.stderr
    plan_dataset(new, quality="high")
    plans = load(new / "dataset.json")["plans"]
    assert [plan["settings"]["quality"] for plan in plans] == ["high", "high"]
    assert verify_dataset(new).ok


def test_passes_and_contexts_that_do_not_fit_all_are_left_out_with_a_notice(
    pictured, tmp_path, capsys
):
    parts = [subset_dataset(pictured, tmp_path / name, split=name) for name in ("val", "test")]
    for part in parts:
        caption_dataset(part, context="layout")
    with editing(parts[0] / "dataset.json") as manifest:
        manifest["passes"].remove("flow")
    with editing(parts[0] / "contexts" / "layout" / "context.json") as context:
        context["detect"]["prose"] = ["Something else."]
    new = merge_datasets(parts, tmp_path / "new")
    printed = capsys.readouterr().err
    assert "--passes flow" in printed
    assert "layout is left out" in printed
    assert sorted(path.name for path in new.glob("[pc]*s/*")) == ["depth", "normal"]


def test_swapped_words_and_another_blender_get_a_notice(pictured, tmp_path, capsys):
    parts = [subset_dataset(pictured, tmp_path / name, split=name) for name in ("val", "test")]
    for part, blender in zip(parts, ("4.5.3", "5.0.1"), strict=True):
        with editing(part / "dataset.json") as manifest:
            manifest["rendered_by"] = [{"blender": blender, "device": "cpu"}]
    lexicon = load(pictured / "templates" / "lexicon.json")
    colors = lexicon["color"]
    colors["red"], colors["blue"] = colors["blue"], colors["red"]
    own = save(tmp_path / "own" / "lexicon.json", lexicon).parent
    merge_datasets(parts, tmp_path / "new", templates=own)
    printed = capsys.readouterr().err
    assert "'red' stands for blue" in printed
    assert "Blender 4.5 and 5.0" in printed


def test_two_large_worlds_are_told_apart_by_their_names(five, tmp_path, unprobed):
    other = plan_dataset(tmp_path / "everyday", scenes=1, seed=1, preset="realistic").folder
    with pytest.raises(UsageError, match=r"shapes: \(.*\) and \(airplane, book, .*, vase\)\. A"):
        merge_datasets([five, other], tmp_path / "both")
