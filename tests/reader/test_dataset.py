import io
import pickle
import shutil

import numpy as np
import pytest
from PIL import Image

from clevr_change import ClevrChangeError, Dataset, UsageError
from clevr_change.captions import CaptionEngine
from tests.support.files import editing, extent, image_path, load, mask_path, pixels, record_path
from tests.support.running import python


def test_every_pair_has_its_own_files_and_labels(rendered):
    pairs, boxes = Dataset(rendered), load(rendered / "change_captions_with_bbox.json")
    assert [pair.id for pair in pairs[:3]] == ["000000.png", "000000.png_n", "000001.png"]
    assert (len(pairs), pairs[-1].id, pairs[np.int64(2)].sample) == (20, "000009.png_n", 1)
    for pair in pairs:
        record, changed = load(record_path(rendered, pair.sample)), not pair.id.endswith("_n")
        kind, (change,) = "change" if changed else "distractor", record["changes"]
        assert pair.type == (change["type"] if changed else "no_change")
        assert (pair.captions, pair.iou) == (record["captions"][kind], record["iou"][kind])
        assert pair.sample in load(rendered / "splits.json")[pair.split]
        for view, name in ((pair.before, "before"), (pair.after, "after" if changed else kind)):
            assert (view.image == pixels(image_path(rendered, pair.sample, name))).all()
            assert (view.mask == pixels(mask_path(rendered, pair.sample, name))).all()
            assert view.box == (boxes[str(pair.sample)][f"bbox_{name}"] if changed else None)
            assert view.change_mask.any() == (view.box is not None)
            assert set(view.mask[view.change_mask]) <= {change["object"]}
            assert view.camera["K"].tolist() == record[name]["camera"]["K"]
            assert view.scene == record[name]


def test_filters(planned):
    everything, splits = list(Dataset(planned)), load(planned / "splits.json")
    assert [p.sample for p in Dataset(planned, "Test")] == sorted(splits["test"] * 2)
    assert {p.type for p in Dataset(planned, types=["TEXTURE", "distractor"])} == {
        "material",
        "no_change",
    }
    assert len(Dataset(planned, types="add, drop")) == 16
    assert (
        list(Dataset(planned, iou=(0.2, 0.4)))
        == [p for p in everything if 0.2 <= p.iou <= 0.4]
        != []
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "trian"}, "Did you mean 'train'"),
        ({"types": "colour"}, "'color'"),
        ({"iou": (20, 40)}, "0 to 1"),
        ({"iou": 0.3}, "lowest"),
    ],
)
def test_a_bad_filter_is_refused(planned, options, message):
    with pytest.raises(UsageError, match=message):
        Dataset(planned, **options)


def test_reversed_pairs_have_true_captions_and_swapped_types(planned):
    engine = CaptionEngine()
    for forward, pair in zip(Dataset(planned), Dataset(planned, reverse=True), strict=True):
        assert (pair.before.path, pair.before.box) == (forward.after.path, forward.after.box)
        for caption in pair.captions:
            verdict = engine.check(caption, pair.before.scene, pair.after.scene)
            assert (verdict.ok, verdict.claim.type) == (True, pair.type)
    assert {pair.sample % 5 for pair in Dataset(planned, types="add", reverse=True)} == {3}


def test_opening_reads_no_record_and_imports_no_torch(planned_copy):
    shutil.rmtree(planned_copy / "scenes")
    script = (
        "import sys, clevr_change as c; pair = c.Dataset(sys.argv[1], 'val', iou=(0, 1))[0]; "
        "print(pair.iou > 0, 'torch' in sys.modules)"
    )
    assert python(script, planned_copy).split() == ["True", "False"]
    with pytest.raises(ClevrChangeError, match="clevr-change plan"):
        Dataset(planned_copy)[0].captions  # noqa: B018


def test_what_is_missing_or_swapped_is_named(rendered_copy):
    image_path(rendered_copy, 0).unlink()
    shutil.copy(image_path(rendered_copy, 1), image_path(rendered_copy, 0, "after"))
    pair = Dataset(rendered_copy)[0]
    for view, name, message in [
        (pair.before, "image", "missing.*render"),
        (pair.after, "image", "another scene"),
        (pair.after, "depth", "--passes depth"),
    ]:
        with pytest.raises(ClevrChangeError, match=message):
            getattr(view, name)
    with editing(rendered_copy / "dataset.json") as manifest:
        manifest["count"] = 12
    with pytest.raises(ClevrChangeError, match="10 of its 12 samples"):
        Dataset(rendered_copy)


def test_a_pair_is_a_picture_in_a_notebook_and_survives_pickling(rendered):
    pair = pickle.loads(pickle.dumps(Dataset(rendered)))[4]
    sheet = np.array(Image.open(io.BytesIO(pickle.loads(pickle.dumps(pair))._repr_png_())))
    assert (sheet[:64, :96] == pair.before.image).all()
    x, y, w, h = pair.after.box
    assert extent((sheet == (255, 0, 0)).all(axis=-1)) == [x + 99, y - 1, w + 2, h + 2]


def test_the_released_layout(released_layout, rendered):
    pairs, ours = Dataset(released_layout), [p for p in Dataset(rendered) if p.sample != 5]
    assert len(pairs) == 18
    for pair, same in zip(pairs, ours, strict=True):
        assert (pair.id, pair.captions, pair.after.box) == (same.id, same.captions, same.after.box)
        assert (pair.after.image == same.after.image).all()
        assert (pair.before.mask, pair.before.change_mask, pair.before.camera) == (None,) * 3


def test_the_releases_index_files(any_release):
    release, figures = any_release
    counts = [len(Dataset(release, name)) for name in ("train", "val", "test")]
    assert counts == [2 * samples for samples in figures.in_split]
    listed = load(release / "type_mapping.json")["add"]
    assert [pair.id for pair in Dataset(release, types="add")] == listed


def test_the_releases_pictures(release, shared):
    for folder, kind in [("images", "default"), ("sc_images", "semantic")]:
        (release / folder).mkdir()
        shutil.copy(shared / "release" / "images" / f"CLEVR_{kind}_000000.png", release / folder)
    pair = Dataset(release)[0]
    assert (pair.type, pair.before.image.shape, pair.after.image.shape) == (
        "color",
        *[(320, 480, 3)] * 2,
    )


def test_edited_index_files_never_become_wrong_labels(planned_copy):
    with editing(planned_copy / "splits.json") as splits:
        splits["train"].append(splits["test"][0])
    with pytest.raises(ClevrChangeError, match="twice"):
        Dataset(planned_copy, "train")
    with editing(planned_copy / "type_mapping.json") as types:
        types["add"], types["drop"] = types["drop"], types["add"]
    with pytest.raises(ClevrChangeError, match="sample 2 the wrong type"):
        Dataset(planned_copy)
