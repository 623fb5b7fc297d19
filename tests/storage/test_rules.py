"""Datasets that were stored under rules 1 go on as they were begun, and new ones get rules 2."""

import shutil
from pathlib import Path

import pytest

from clevr_change import (
    ClevrChangeError,
    UsageError,
    caption_dataset,
    plan_dataset,
    render_dataset,
    verify_dataset,
)
from tests.support.files import (
    editing,
    fingerprint,
    image_path,
    load,
    pixels,
    psnr,
    record_path,
    records,
)
from tests.support.running import ROOT, cli

pytestmark = pytest.mark.usefixtures("unprobed")

STORED = Path(__file__).parent / "rules-1"
OPTIONS = {
    "context": {"seed": 3},
    "multi-change": {"preset": "multi-change"},
    "own-world": {"config": ROOT / "examples" / "own-world" / "world.toml"},
}
LABELS = ["scenes/*", "templates/*", "contexts/*/*", "*captions*.json", "splits.json"]
GROWING = ("templates/several.json", "contexts/everything/context.json")
"""The files that gain an entry with each new change type."""


def holds(new, old):
    """Tells whether a JSON value has all that another has, in the same order."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        rest = iter(new)
        return all(any(holds(item, wanted) for item in rest) for wanted in old)
    return new == old


def assert_same_labels(folder, stored):
    ours, theirs = fingerprint(folder, LABELS), fingerprint(stored, LABELS)
    for name in theirs.keys() & GROWING:
        assert holds(load(folder / name), load(stored / name)), name
        del ours[name], theirs[name]
    assert ours == theirs


@pytest.mark.parametrize("name", OPTIONS)
def test_rules_1_plans_the_stored_files_byte_for_byte(tmp_path, name):
    count = load(STORED / name / "dataset.json")["count"]
    plan_dataset(tmp_path, rules=1, scenes=count, width=48, quality="draft", **OPTIONS[name])
    if name == "context":
        caption_dataset(tmp_path, context="everything")
    assert_same_labels(tmp_path, STORED / name)


@pytest.mark.render
@pytest.mark.parametrize("name", OPTIONS)
def test_a_stored_dataset_verifies_extends_and_is_repaired(tmp_path, name):
    stored, folder = STORED / name, shutil.copytree(STORED / name, tmp_path / "copy")
    assert verify_dataset(folder).findings == ()
    count = load(folder / "dataset.json")["count"]
    record_path(folder, 1).write_text("{")
    result = render_dataset(folder, scenes=count + 1, repair=True, force=True, device="cpu")
    assert (result.rules, result.images_rendered) == (1, 6)
    assert fingerprint(stored, ["scenes/*"]).items() < fingerprint(folder).items()
    # Another processor or Blender line gives slightly different pixels.
    assert psnr(pixels(image_path(stored, 1)), pixels(image_path(folder, 1)) + 1e-9) > 35
    fresh = plan_dataset(tmp_path / "new", rules=1, scenes=count + 1, width=48, **OPTIONS[name])
    assert list(records(folder)) == list(records(fresh.folder))


def test_the_default_templates_caption_a_stored_dataset_as_before(tmp_path):
    folder = shutil.copytree(STORED / "context", tmp_path / "copy")
    caption_dataset(folder, templates="default")
    plan_dataset(folder, templates="default")
    assert_same_labels(folder, STORED / "context")


def test_a_new_folder_gets_rules_2_and_says_so(tmp_path):
    assert "Seed 7, rules 2." in cli("plan", tmp_path, "--seed=7").stdout
    assert load(tmp_path / "dataset.json")["settings"]["rules"] == 2
    objects = [item for record in records(tmp_path) for item in record["after"]["objects"]]
    assert {o["3d_coords"][2] for o in objects if o["shape"] == "cube"} == {0.35, 0.7}


def test_a_folder_never_mixes_rules(five_copy, tmp_path):
    with pytest.raises(UsageError, match=r"begun with rules 2 \(asked for: 1\)"):
        plan_dataset(five_copy, rules=1)
    with pytest.raises(UsageError, match=r"begun with rules 1 \(asked for: 2\)"):
        plan_dataset(shutil.copytree(STORED / "context", tmp_path / "old"), rules=2)
    with editing(record_path(five_copy, 0)) as record:
        for view in ("before", "distractor", "after"):
            del record[view]["rules"]
    assert any("has rules 1" in finding.cause for finding in verify_dataset(five_copy).findings)
    with editing(five_copy / "dataset.json") as manifest:
        del manifest["settings"]["rules"]
    with pytest.raises(ClevrChangeError, match="settings were edited"):
        plan_dataset(five_copy)


def test_rules_of_a_later_release_are_refused(five_copy, tmp_path):
    with pytest.raises(UsageError, match=r"rules: 3 .* maximum of 2"):
        plan_dataset(tmp_path / "new", rules=3)
    with editing(five_copy / "dataset.json") as manifest:
        manifest["settings"]["rules"] = 3
    with pytest.raises(ClevrChangeError, match=r"rules 3.*Upgrade"):
        verify_dataset(five_copy)
