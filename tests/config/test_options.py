"""Settings given as `--set` or as keyword arguments, alone and over a settings file."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from clevr_change import UsageError, plan_dataset, schemas
from clevr_change.config.assignments import read_assignments
from clevr_change.config.presets import PRESETS
from clevr_change.config.qualities import QUALITIES
from clevr_change.config.request import read_request
from clevr_change.config.resolving import resolve
from clevr_change.config.settings import SETTING_NAMES
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import read_manifest

SCHEMA = json.loads(Path(schemas.__file__).with_name("settings.json").read_bytes())["properties"]


def toml_file(folder, text):
    (folder / "a.toml").write_text(text)
    return folder / "a.toml"


def resolved(config=None, **options):
    return resolve(read_request(config, **options).values)


@pytest.mark.parametrize(
    ("texts", "toml"),
    [
        (["Max-Objects = 5", "max_objects=5"], "max_objects = 5"),
        (["camera=Orbit"], 'camera = "orbit"'),
        (["light_jitter_per_view=True"], "light_jitter_per_view = true"),
        (
            ["render.Object-Samples=2", "render={clip=false}"],
            "render={object_samples=2,clip=false}",
        ),
        (['changes=["add","drop"]', "changes=Add,drop"], "changes = { drop = 1, add = 1 }"),
        (["held_out.cube=red,green"], 'held_out.cube = ["green", "red"]'),
        (["iou=0.1-0.3"], "iou = [0.1, 0.3]"),
    ],
)
def test_assignments_mean_what_a_file_means(tmp_path, texts, toml):
    settings = resolved(**read_assignments(texts, {}))
    assert repr(settings) == repr(resolved(toml_file(tmp_path, toml))) != repr(resolved())


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["max_object=5"], "Did you mean 'max_objects'"),
        (["render.sample=5"], "Did you mean 'samples'"),
        (["max_objects"], "takes KEY=VALUE"),
        (["seed=2"], "seed is given twice, as 1 and 2"),
        (["render.samples=2", "render={samples=4}"], "render.samples is given twice"),
        (["device=cpu"], "device is not a setting"),
        (["changes=[add,drop]"], "not a TOML value"),
        (["extent=nan"], "extent: nan is not a finite number"),
        (["max_objects=5\nseed=3"], "max_objects: .* not of type"),
    ],
)
def test_a_bad_assignment_is_refused_with_its_cause(texts, message):
    with pytest.raises(UsageError, match=message):
        read_assignments(texts, {"seed": 1, "device": None})


def test_an_option_and_an_assignment_may_agree():
    assert read_assignments(["quality=high"], {"quality": "HIGH"}) == {"quality": "high"}


def test_tables_are_merged_with_the_files(tmp_path):
    config = toml_file(tmp_path, 'changes = ["add", "drop"]\n[render]\nsamples = 3\nmargin = 1')
    settings = resolved(config, quality="high", render={"margin": 0.5}, changes={"move": 2})
    assert settings.render == replace(QUALITIES["high"], samples=3, margin=0.5)
    assert settings.changes == {"add": 1, "drop": 1, "move": 2}


def test_python_values_are_taken_and_left_as_they_are(tmp_path):
    config = toml_file(tmp_path, '[shapes]\ncone = { mesh = "cone.obj" }')
    options = {
        "shapes": {"Torus": {"mesh": Path("torus.obj")}},
        "changes": ["ADD", "drop"],
        "azimuth": (np.int64(-30), 30),
        "held_out_split": np.array([80, 0, 20]),
    }
    before = repr(options)
    assert read_request(config, **options).values == {
        "shapes": {"cone": {"mesh": str(tmp_path / "cone.obj")}, "torus": {"mesh": "torus.obj"}},
        "changes": ["add", "drop"],
        "azimuth": [-30, 30],
        "held_out_split": [80, 0, 20],
    }
    assert repr(options) == before


def test_a_folder_that_was_begun_without_the_files_table_goes_on(tmp_path, capsys):
    config = toml_file(tmp_path, "[render]\nsamples = 3")
    folder = Folder(plan_dataset(tmp_path / "d", scenes=1, quality="draft").folder)
    folder.images("before").folder.mkdir(exist_ok=True)
    folder.images("before")[0].touch()
    plan_dataset(folder.root, quality="draft", config=config)
    assert read_manifest(folder).settings.render == QUALITIES["draft"]
    assert "without the file's [render] table" in capsys.readouterr().err
    with pytest.raises(UsageError, match=r"begun with render\.samples 2 \(asked for: 3\)"):
        plan_dataset(folder.root, quality="draft", render={"samples": 3})
    folder.images("before")[0].unlink()
    plan_dataset(folder.root, quality="draft", config=config)
    assert read_manifest(folder).settings.render.samples == 3


def test_the_schema_describes_every_setting():
    parameters = SCHEMA["render"]["properties"]
    assert (set(SCHEMA), set(parameters)) == (set(SETTING_NAMES), set(vars(QUALITIES["draft"])))
    assert all(entry["description"].endswith(".") for entry in (SCHEMA | parameters).values())
    assert sorted(SCHEMA["preset"]["enum"]) == sorted(PRESETS)
    assert SCHEMA["quality"]["enum"] == [*QUALITIES]
