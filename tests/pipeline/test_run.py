"""Starting, continuing, growing and refusing."""

import json
import os
import pty
import shutil
import subprocess
from contextlib import suppress
from dataclasses import replace

import pytest

import clevr_change
from clevr_change import ClevrChangeError, UsageError, caption_dataset, plan_dataset, render_dataset
from clevr_change.captions import DEFAULT_TEMPLATES
from clevr_change.config.qualities import QUALITIES
from clevr_change.storage import locks
from clevr_change.storage.folder import Folder
from tests.support.files import (
    editing,
    fingerprint,
    image_count,
    image_path,
    load,
    mask_path,
    record_path,
    records,
    save,
)
from tests.support.running import COMMAND, TINY, TINY_OPTIONS, cli, python, start


def test_dataset_json_records_what_rendered(rendered):
    manifest = load(rendered / "dataset.json")
    (renderer,) = manifest["rendered_by"]
    assert (renderer["device"], renderer["blender"][:4] in ("4.5.", "5.2.")) == ("CPU", True)
    assert (manifest["format_version"], manifest["count"], manifest["seed"]) == (1, 10, 0)
    assert manifest["settings"]["render"]["samples"] == QUALITIES["draft"].samples


def test_two_workers_and_growth_give_the_same_bytes(rendered, tmp_path):
    plan_dataset(tmp_path, scenes=3, width=96)  # the quality is still open after planning
    assert render_dataset(tmp_path, quality="draft", device="cpu", workers=2).images_rendered == 9
    assert render_dataset(tmp_path, scenes=10, device="cpu", workers=2).images_rendered == 21
    assert fingerprint(tmp_path) == fingerprint(rendered)


def test_a_folder_continues_with_its_own_parameters(rendered, rendered_copy, monkeypatch):
    monkeypatch.setitem(QUALITIES, "draft", replace(QUALITIES["draft"], samples=5))
    image_path(rendered_copy, 3).unlink()
    mask_path(rendered_copy, 4, "after").unlink()
    record_path(rendered_copy, 5).unlink()
    assert render_dataset(rendered_copy, **TINY).images_rendered == 2
    assert fingerprint(rendered_copy) == fingerprint(rendered)


def test_a_smaller_count_deletes_nothing(rendered, rendered_copy):
    result = render_dataset(rendered_copy, scenes=4)
    assert (result.samples, result.images_rendered) == (10, 0)
    assert fingerprint(rendered_copy) == fingerprint(rendered)


@pytest.mark.parametrize("option", [{"seed": 1}, {"width": 48}, {"quality": "high"}])
def test_settings_that_would_change_samples_are_refused(rendered_copy, option):
    before = fingerprint(rendered_copy, ["**/*"])
    with pytest.raises(UsageError, match=f"was begun with {next(iter(option))}"):
        render_dataset(rendered_copy, **option)
    assert fingerprint(rendered_copy, ["**/*"]) == before


def test_another_blender_line_takes_force(rendered_copy):
    shutil.rmtree(rendered_copy / "status")
    with editing(rendered_copy / "dataset.json") as manifest:
        manifest["rendered_by"][0]["blender"] = "4.2.1"
    image_path(rendered_copy, 0).unlink()
    with pytest.raises(UsageError, match=r"Blender 4\.2\.1.*--force"):
        render_dataset(rendered_copy, device="cpu")
    render_dataset(rendered_copy, device="cpu", force=True)
    assert len(load(rendered_copy / "dataset.json")["rendered_by"]) == 2


def test_render_ends_by_verifying(rendered_copy):
    image_path(rendered_copy, 1).write_bytes(b"")
    assert "images/CLEVR_default_000001.png" in cli("render", rendered_copy, status=1).stderr
    assert "FAILED" in (rendered_copy / "report.html").read_text()


def test_someone_elses_files_are_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    for command in ("plan", "render"):
        assert "thesis.tex" in cli(command, tmp_path, status=2).stderr
    assert "is a file" in cli("plan", tmp_path / "thesis.tex", status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]
    save(tmp_path / "dataset.json", {"name": "another tool's"})
    with pytest.raises(ClevrChangeError, match=r"dataset\.json"):
        plan_dataset(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dataset.json", "thesis.tex"]


def test_a_folder_in_use_is_refused(five_copy):
    with locks.exclusive(Folder(five_copy)):
        for command in (["plan"], ["split"], ["caption"], ["render", "--shard=1/2"]):
            assert "Another run" in cli(*command, five_copy, status=1).stderr


def test_two_runs_started_together_do_no_damage(rendered, tmp_path):
    runs = [start("render", tmp_path, *TINY_OPTIONS) for _ in range(2)]
    outcomes = [(run.communicate()[1], run.returncode) for run in runs]
    assert all(status == 0 or "Another run" in text for text, status in outcomes), outcomes
    assert fingerprint(tmp_path) == fingerprint(rendered)


def test_shards_that_start_together_fill_one_folder(rendered, tmp_path):
    runs = [
        start("render", tmp_path, f"--shard={n}/3", "--workers=1", *TINY_OPTIONS) for n in (1, 2, 3)
    ]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0, 0]
    assert not (tmp_path / "splits.json").exists()
    assert render_dataset(tmp_path).images_rendered == 0
    assert fingerprint(tmp_path) == fingerprint(rendered)
    assert load(tmp_path / "dataset.json") == load(rendered / "dataset.json")


def test_shards_from_separate_disks_and_their_status(rendered, tmp_path):
    one, two = (render_dataset(tmp_path / str(n), shard=f"{n}/2", **TINY).folder for n in (1, 2))
    assert (len(list(records(two))), image_count(two)) == (5, 15)
    rows = [line.split()[:4] for line in cli("status", two).stdout.splitlines()[2:]]
    assert rows == [["1/2", "0", "5", "not"], ["2/2", "5", "5", "finished"]]
    shutil.copytree(two, one, dirs_exist_ok=True)
    assert json.loads(cli("status", one, "--json").stdout)["rendered"] == 10
    assert render_dataset(one).images_rendered == 0
    assert fingerprint(one) == fingerprint(rendered)


def test_a_shard_that_has_stopped_reporting_is_silent(rendered_copy):
    image_path(rendered_copy, 0).unlink()
    with editing(rendered_copy / "status" / "1-of-1.json") as status:
        status.update(state="running", updated=status["updated"] - 3600)
    (shard,) = clevr_change.dataset_status(rendered_copy).shards
    assert (shard.state, shard.rendered, shard.devices) == ("silent", 9, ("CPU",))


def test_a_shard_with_another_seed_is_never_merged_in_silence(five_copy, tmp_path):
    other = plan_dataset(tmp_path / "other", scenes=1, seed=1).folder
    shutil.copy(record_path(other, 0), record_path(five_copy, 0))
    with pytest.raises(ClevrChangeError, match=r"000000\.json belongs to .* other settings"):
        plan_dataset(five_copy)


@pytest.mark.render
def test_a_terminal_gets_a_bar_and_blenders_output_goes_to_the_logs(tmp_path):
    ours, theirs = pty.openpty()
    arguments = ["render", tmp_path, "--scenes=1", "--width=48", "--quality=draft"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    screen = b""
    with subprocess.Popen(
        [*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=environment
    ) as run:
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    assert run.returncode == 0
    assert all(words in screen for words in (b"with Blender", b"3/3 images", b" left"))
    assert b"Saved" not in screen
    assert any("Saved" in log.read_text() for log in (tmp_path / "logs").iterdir())


def test_a_script_that_imported_bpy_first_can_render(rendered, tmp_path):
    script = (
        f"import bpy, sys, clevr_change as c; c.render_dataset(sys.argv[1], scenes=1, **{TINY})"
    )
    python(script, tmp_path)
    assert fingerprint(tmp_path).items() <= fingerprint(rendered).items()
    assert image_count(tmp_path) == 3


def own_templates(folder, **changes):
    save(folder / "changes.json", load(DEFAULT_TEMPLATES / "changes.json") | changes)
    return folder


def test_captioning_again_changes_captions_alone_and_is_remembered(
    rendered, rendered_copy, tmp_path
):
    templates = own_templates(tmp_path / "mine", drop=["{referent} was taken away"])
    printed = cli("caption", rendered_copy, "--templates", templates).stdout
    written = (
        r["captions"][kind] for r in records(rendered_copy) for kind in ("change", "distractor")
    )
    assert f" {sum(map(len, written))} captions" in f" {printed}"
    shutil.rmtree(templates)
    assert clevr_change.verify_dataset(rendered_copy).findings == ()
    for old, new in zip(records(rendered), records(rendered_copy), strict=True):
        assert old | {"captions": None} == new | {"captions": None}
    plan_dataset(rendered_copy, scenes=15)
    captions = load(rendered_copy / "change_captions.json")
    assert all(
        c.endswith("taken away") for k in (3, 13) for c in captions[f"CLEVR_default_{k:06d}.png"]
    )
    caption_dataset(rendered_copy, templates="default")
    assert fingerprint(rendered).items() <= fingerprint(rendered_copy).items()


def test_captioning_that_fails_half_way_changes_nothing(five_copy, tmp_path):
    templates = own_templates(tmp_path / "mine", move=["{referent}" + " really" * 22 + " moved"])
    before = fingerprint(five_copy, ["**/*"])
    assert "Sample 4" in cli("caption", five_copy, "--templates", templates, status=1).stderr
    assert fingerprint(five_copy, ["**/*"]) == before
    with pytest.raises(UsageError, match="other templates"):
        plan_dataset(five_copy, templates=templates)


def test_templates_that_lack_a_word_are_refused_before_planning(tmp_path):
    lexicon = load(DEFAULT_TEMPLATES / "lexicon.json")
    del lexicon["color"]["cyan"]
    with pytest.raises(UsageError, match="no word for the color 'cyan'"):
        plan_dataset(
            tmp_path / "data", templates=save(tmp_path / "t" / "lexicon.json", lexicon).parent
        )
    assert not (tmp_path / "data").exists()


@pytest.mark.render
def test_the_doctor_renders_and_estimates(rendered, tmp_path):
    found = {d.subject: d for d in clevr_change.diagnose(tmp_path, scenes=10_000, **TINY)}
    assert list(found) == [
        "Python",
        "bpy",
        "System libraries",
        "Devices",
        "Test frame",
        "Estimate",
        "Disk",
    ]
    assert all(entry.ok for entry in found.values())
    real = sum(
        (rendered / name).stat().st_size
        for name in fingerprint(rendered, ["*.json", "scenes/*", "**/*.png"])
    )
    megabytes = float(found["Estimate"].detail.split()[-2])
    assert megabytes == pytest.approx(real * 1000 / 1e6, rel=0.3)
