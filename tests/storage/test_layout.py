"""The folder is the released layout, under the assumptions of the code that reads it."""

import shutil
from pathlib import Path

import pytest

import clevr_change
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.storage import atomic
from clevr_change.storage.shards import Shard
from tests.support.files import IMAGES, VIEWS, editing, load, mask_path, pixels, records

STORED = Path(__file__).parent / "format-1"


def test_an_id_is_a_position_in_the_sorted_listing(rendered):
    for view, pattern in IMAGES.items():
        expected = [rendered / pattern.format(index) for index in range(10)]
        assert sorted(expected[0].parent.iterdir()) == expected
        assert {pixels(path).shape for path in expected} == {(64, 96, 3)}
        assert pixels(mask_path(rendered, 9, view)).shape == (64, 96)


def test_the_index_files(planned):
    samples = list(records(planned))
    names = [f"CLEVR_default_{index:06d}.png" for index in range(40)]
    for file, kind in [
        ("change", "change"),
        ("no_change", "distractor"),
        ("reverse_change", "reverse"),
    ]:
        expected = {name: r["captions"][kind] for name, r in zip(names, samples, strict=True)}
        assert load(planned / f"{file}_captions.json") == expected
    types = load(planned / "type_mapping.json")
    assert list(types) == ["color", "material", "add", "drop", "move"]
    assert types["add"] == [f"{index:06d}.png" for index in range(2, 40, 5)]
    splits = load(planned / "splits.json")
    assert {name: len(ids) for name, ids in splits.items()} == {"train": 34, "val": 2, "test": 4}
    assert load(planned / "change_captions_by_IOU.json")["7"] == samples[7]["iou"]["change"]
    coco = load(planned / "total_change_captions_reformat.json")
    assert set(coco) == {"info", "licenses", "type", "images", "annotations"}
    assert [image["id"] for image in coco["images"][:3]] == [
        "000000.png",
        "000000.png_n",
        "000001.png",
    ]
    assert len({a["id"] for a in coco["annotations"]}) == len(coco["annotations"])
    assert len(coco["annotations"]) == sum(len(r["captions"]["change"]) + 5 for r in samples)
    of_3 = [a["caption"] for a in coco["annotations"] if a["image_id"] == "000003.png_n"]
    assert of_3 == samples[3]["captions"]["distractor"]


def test_boxes_are_whole_numbers_and_null_where_the_object_is_absent(planned):
    boxes = load(planned / "change_captions_with_bbox.json")
    for record in records(planned):
        change, entry = record["changes"][0], boxes[str(record["index"])]
        assert (entry["bbox_before"] is None) == (change["type"] == "add")
        assert (entry["bbox_after"] is None) == (change["type"] == "drop")
        for view in ("before", "after"):
            for item in (o for o in record[view]["objects"] if o["id"] == change["object"]):
                x, y, w, h = entry[f"bbox_{view}"]
                assert [x, y, w, h] == item["bbox"]
                assert all(type(value) is int for value in (x, y, w, h))
                assert 0 <= x < x + w <= 480
                assert 0 <= y < y + h <= 320


def test_relationships_are_clevrs(planned):
    """`relationships["left"][i]` lists the objects that are left of object i."""
    for scene in (record[view] for record in records(planned) for view in VIEWS):
        places, (dx, dy, _) = (
            [o["3d_coords"] for o in scene["objects"]],
            scene["directions"]["left"],
        )
        assert scene["relationships"]["left"] == [
            [j for j, b in enumerate(places) if (b[0] - a[0]) * dx + (b[1] - a[1]) * dy > 0.2]
            for a in places
        ]


def test_a_stored_dataset_still_verifies_and_its_seed_still_means_the_same(tmp_path):
    assert clevr_change.verify_dataset(STORED).findings == ()
    folder = shutil.copytree(STORED, tmp_path / "copy")
    shutil.rmtree(folder / "scenes")
    clevr_change.plan_dataset(folder)
    assert list(records(folder)) == list(records(STORED))


@pytest.mark.parametrize("name", ["dataset.json", "scenes/000001.json"])
def test_a_later_format_is_refused_and_never_repaired(five_copy, name):
    with editing(five_copy / name) as data:
        data["format_version"] = 2
    for command in (clevr_change.verify_dataset, clevr_change.plan_dataset):
        with pytest.raises(ClevrChangeError, match=r"format version 2.*Upgrade"):
            command(five_copy)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic.replacing(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_committed_transaction_is_finished_by_the_next_run(tmp_path, monkeypatch):
    work = tmp_path / ".work"
    with monkeypatch.context() as patch:
        patch.setattr(atomic, "finish_transactions", lambda *_: None)  # as if killed here
        with atomic.transaction(tmp_path, work) as draft:
            atomic.write_bytes(draft / "a" / "b", b"new")
    assert not (tmp_path / "a").exists()
    atomic.finish_transactions(tmp_path, work)
    assert ((tmp_path / "a" / "b").read_bytes(), list(work.iterdir())) == (b"new", [])


@pytest.mark.parametrize(("count", "shards"), [(100, 5), (39_803, 8), (7, 3), (50, 1)])
def test_shards_cover_the_samples_once_and_get_all_types_alike(count, shards):
    parts = [Shard(number, shards).samples(count, 5) for number in range(1, shards + 1)]
    assert sorted(index for part in parts for index in part) == list(range(count))
    for part in parts:
        of_type = [sum(index % 5 == kind for index in part) for kind in range(5)]
        assert max(of_type) - min(of_type) <= 1


@pytest.mark.parametrize("text", ["0/4", "5/4", "2", "a/b", "1/0", "1/10001", ""])
def test_a_bad_shard_is_refused(text):
    with pytest.raises(UsageError, match="I from 1 to N"):
        Shard.parse(text)
