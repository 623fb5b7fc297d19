"""Resizes, turns and swaps in a rendered sweep on a user's floor: boxes, flow and every export."""

import json
import math
import shutil
import tarfile

import numpy as np
import pytest
from PIL import Image

import clevr_change
from clevr_change import Dataset, UsageError, export_dataset
from clevr_change.exports.run import FORMATS
from clevr_change.geometry.visibility import box_of
from tests.pipeline.test_passes import points
from tests.support.files import load, record_path
from tests.support.pages import show
from tests.support.sharing import made_once

pytestmark = pytest.mark.render

LICENCE = "CC BY 4.0, by A. Mason"
SWAP = 4


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    def make(folder):
        (floors := folder / "floors").mkdir()
        grain = np.random.default_rng(0).integers(100, 130, (32, 32, 3), dtype=np.uint8)
        Image.fromarray(grain).save(floors / "slate.png")
        (floors / "LICENSE.txt").write_text(LICENCE)
        options = {"width": 144, "quality": "draft", "device": "cpu", "workers": 1}
        clevr_change.render_dataset(
            folder / "data",
            scenes=6,
            seed=3,  # gives a resize between named sizes, and one by a factor
            sweep="objects=4,5",
            changes="size,rotation,swap",
            size_jitter=1.2,
            floors=str(floors),
            ratios="0/0/100",
            passes="depth,flow",
            **options,
        )

    return made_once(tmp_path_factory, "later-types", make) / "data"


def objects(view):
    return {item["id"]: item for item in view.scene["objects"]}


def test_both_objects_of_a_swap_have_their_boxes_in_both_orders(swept):
    (change,) = load(record_path(swept, SWAP))["changes"]
    for reverse in (False, True):
        pair = Dataset(swept, types="swap", reverse=reverse)[0]
        for view in (pair.before, pair.after):
            one, other = (objects(view)[change[key]] for key in ("object", "by"))
            assert (view.boxes, view.partner_boxes) == ([one["bbox"]], [other["bbox"]])
            assert view.box is None
            assert set(view.mask[view.change_mask]) == {one["id"], other["id"]}
            for item in (one, other):
                assert list(box_of(view.mask == item["id"])) == pytest.approx(
                    item["visible_bbox"], abs=2
                )
    forward = Dataset(swept, types="swap")[0]
    entry = {f"bbox_{v.name}": v.boxes[0] for v in (forward.before, forward.after)}
    entry |= {f"partner_bbox_{v.name}": v.partner_boxes[0] for v in (forward.before, forward.after)}
    assert load(swept / "change_captions_with_bbox.json")[str(SWAP)] == entry
    listed = load(swept / "changes.json")["samples"]
    assert listed[str(SWAP)] == [{"type": "swap"} | entry]
    assert listed["0"][0].keys() == {"type", "bbox_before", "bbox_after"}


def test_pointing_at_the_second_object_of_a_swap_is_a_hit(swept, tmp_path):
    pairs = [pair for pair in Dataset(swept) if pair.changes]
    for pair in pairs:
        for side in ("before", "after"):
            view = getattr(pair, side)
            x, y, width, height = view.partner_boxes[0] or view.box
            attention = np.zeros(view.mask.shape)
            attention[y + height // 2, x + width // 2] = 1
            np.save(tmp_path / f"{pair.sample:06d}_{side}.npy", attention)
    answers = tmp_path / "answers.json"
    answers.write_text(json.dumps({pair.id: pair.captions[0] for pair in Dataset(swept)}))
    result = clevr_change.evaluate_predictions(swept, answers, metrics="none", attention=tmp_path)
    assert result.models[0].scores["swap"]["pointing"].value == 1


def test_flow_takes_each_point_of_a_changed_object_to_the_same_point_of_it(swept):
    def on_object(view, item, rows, columns):
        """Where pixels are on an object, in its own frame and in units of its half height."""
        x, y, z = (points(view)[rows, columns] - item["3d_coords"]).T / item["3d_coords"][2]
        turned = (x + 1j * y) * np.exp(-1j * item["rotation"])
        return np.stack([turned.real, turned.imag, z], axis=-1)

    kinds = set()
    for pair in Dataset(swept)[::2]:
        (change,) = load(record_path(swept, pair.sample))["changes"]
        kinds.add((change["type"], isinstance(change.get("to"), str)))
        for key in set(pair.before.mask[pair.before.change_mask]):
            old, new = objects(pair.before)[key], objects(pair.after)[key]
            rows, columns = np.nonzero((pair.before.mask == key) & ~pair.occluded)
            assert len(rows) > 0.4 * np.count_nonzero(pair.before.mask == key)
            x, y = np.rint(np.stack([columns, rows]) + pair.flow[rows, columns].T).astype(int)
            there, here = (
                on_object(pair.after, new, y, x),
                on_object(pair.before, old, rows, columns),
            )
            pixel = new["pixel_coords"][2] / pair.after.camera["K"][0, 0] / new["3d_coords"][2]
            assert np.median(np.linalg.norm(there - here, axis=-1)) < 0.7 * pixel
    assert kinds == {("size", True), ("size", False), ("rotation", False), ("swap", False)}


def rows_of(export):
    """The rows of an export in any format that has a table."""
    import pandas as pd

    if tables := sorted(export.rglob("*.parquet")):
        return pd.read_parquet(tables[-1]).to_dict("records")
    if tables := sorted(export.glob("*.tsv")):
        return pd.read_csv(tables[-1], sep="\t").to_dict("records")
    if tables := sorted(export.glob("*.jsonl")):
        return list(map(json.loads, tables[0].read_text().splitlines()))
    with tarfile.open(next(export.glob("*.tar"))) as shard:
        return [json.load(shard.extractfile(e)) for e in shard if e.name.endswith(".json")]


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"duda"}))
def test_every_export_has_the_credits_and_each_table_the_part_and_magnitude(swept, tmp_path, name):
    export = export_dataset(swept, name, to=tmp_path / "export")
    (credits,) = export.glob("*.md")
    assert LICENCE in credits.read_text()
    if name in ("c3", "coco", "clevr"):
        return
    rows = {row.get("id") or row["pair_id"]: row for row in rows_of(export)}
    for sample in range(6):
        record, row = load(record_path(swept, sample)), rows[f"{sample:06d}.png"]
        stated = row["magnitudes"]
        (stated,) = json.loads(stated) if isinstance(stated, str) else stated
        assert {k: v for k, v in stated.items() if v} == record["changes"][0]["magnitude"]
        assert row["part"] == record["part"] == f"objects={4 + sample % 2}"
    if name in ("chat", "parquet", "webdataset"):
        row, pair = rows[f"{SWAP:06d}.png"], Dataset(swept)[2 * SWAP]
        (change,) = json.loads(row["boxes"])["changes"] if name == "chat" else row["changes"]
        assert list(change["after_box"]) == pair.after.boxes[0]
        assert list(change["partner_after_box"]) == pair.after.partner_boxes[0]


def test_coco_and_clevr_tell_of_size_factors(swept, tmp_path, capsys):
    coco = load(export_dataset(swept, "coco", to=tmp_path / "coco") / "instances_test.json")
    first, item = coco["annotations"][0], objects(Dataset(swept)[0].before)[1]
    assert first["attributes"]["size_factor"] == item["size_factor"]
    swapped = [a for a in coco["annotations"] if a["image_id"] == 3 * SWAP + 3 and a["changed"]]
    assert (len(swapped), coco["images"][0]["part"]) == (2, "objects=4")
    export_dataset(swept, "clevr", to=tmp_path / "clevr")
    assert "does not read size_factor" in capsys.readouterr().err


def test_a_subset_takes_a_level_by_its_name_or_its_number(swept, five, tmp_path):
    for number, parts in enumerate(("Objects=5", [5])):
        subset = clevr_change.subset_dataset(swept, tmp_path / str(number), parts=parts)
        assert [pair.part for pair in Dataset(subset)] == ["objects=5"] * 6
    with pytest.raises(UsageError, match=r"no sample has '6'.*objects=4, objects=5"):
        clevr_change.subset_dataset(swept, tmp_path / "none", parts="5,6")
    with pytest.raises(UsageError, match="neither a sweep nor a benchmark"):
        clevr_change.subset_dataset(five, tmp_path / "none", parts="dense")


def test_a_record_away_from_its_floor_image_is_refused_before_blender_starts(swept, tmp_path):
    record = shutil.copy(record_path(swept, 0), tmp_path / "record.json")
    with pytest.raises(UsageError, match="needs its floor image, which only its own dataset has"):
        clevr_change.render_scene(record, tmp_path / "picture.png")


def test_the_report_shows_levels_magnitudes_and_both_boxes_of_a_swap(browser, swept):
    from selenium.webdriver.support.select import Select

    visible = show(browser, swept / "report.html")
    Select(visible("[name=part]")[0]).select_by_visible_text("objects=4")
    assert [int(card.text[:6]) for card in visible("article")] == [0, 2, SWAP]
    Select(visible("[name=type]")[0]).select_by_visible_text("swap")
    pair = Dataset(swept)[2 * SWAP]
    (change,) = load(record_path(swept, SWAP))["changes"]
    ends = (objects(view)[change["object"]]["3d_coords"][:2] for view in (pair.before, pair.after))
    assert visible(".magnitudes")[0].text.startswith(f"swap: {math.dist(*ends):.2f} units")
    assert len(visible(".box rect")) == 4
