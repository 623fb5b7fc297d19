"""Every preset through rendering, the reader, the exports, the report and `evaluate`."""

import json

import numpy as np
import pytest

from clevr_change import (
    Dataset,
    caption_dataset,
    evaluate_predictions,
    export_dataset,
    render_dataset,
    render_scene,
    split_dataset,
    verify_dataset,
)
from clevr_change.captions import CaptionEngine, CaptionError
from clevr_change.exports.run import FORMATS
from tests.support.files import image_path, load, pixels, record_path
from tests.support.pages import show
from tests.support.running import TINY
from tests.support.scenes import thing
from tests.support.variants import VARIANTS


@pytest.mark.render
@pytest.mark.parametrize(
    ("name", "full"),
    [(name, False) for name in ("multi-change", "extreme-view", "still-lighting", "own-world")]
    + [pytest.param(name, True, marks=pytest.mark.acceptance) for name in VARIANTS],
)
def test_everything_keeps_working(tmp_path, browser, datasets, name, full):
    count, picture = (10, {"device": "cpu"}) if full else (4, TINY)
    folder = render_dataset(tmp_path / "d", scenes=count, **picture, **VARIANTS[name]).folder
    captions = (folder / "change_captions.json").read_bytes()
    caption_dataset(folder, templates="default")
    assert (folder / "change_captions.json").read_bytes() == captions
    assert sum(map(len, split_dataset(folder).values())) == count

    pairs, reverse = Dataset(folder), Dataset(folder, reverse=True)
    for pair in (*pairs, *reverse):
        for view in (pair.before, pair.after):
            assert np.median(view.image[0]) > 20  # floor, not the dark beyond it
            inside = np.zeros_like(view.change_mask)
            for x, y, w, h in filter(None, view.boxes):
                inside[max(y - 1, 0) : y + h + 1, max(x - 1, 0) : x + w + 1] = True
            assert view.change_mask.any() == inside.any()
            assert not (view.change_mask & ~inside).any()
    said, backward = ({pair.id: pair.captions[-1] for pair in each} for each in (pairs, reverse))
    result = evaluate_predictions(folder, said, reversed=backward, split="all", metrics="none")
    scores = result.models[0].scores["all"]
    assert {scores[n].value for n in ("all_right", "type_right", "object_right", "reversible")} == {
        1
    }

    exports = {kind: export_dataset(folder, kind) for kind in FORMATS}
    assert verify_dataset(folder).findings == ()
    if name == "multi-change":
        for kind in ("parquet", "chat"):
            loaded = datasets.load_dataset(str(exports[kind]), cache_dir=str(tmp_path / "cache"))
            for row in (row for split in loaded.values() for row in split):
                changes = (json.loads(row["boxes"]) if kind == "chat" else row)["changes"]
                assert len(changes) == (0 if row["type"] == "no_change" else row["sample"] % 4 + 1)
    if name == "own-world":
        categories = load(exports["coco"] / "instances_train.json")["categories"]
        assert [c["name"] for c in categories] == ["cube", "sphere", "cone", "torus"]
        assert {"ring", "orange", "plastic"} <= load(folder / "vocab.json").keys()
    visible = show(browser, folder / "report.html")
    boxes = [box for pair in pairs for box in pair.before.boxes + pair.after.boxes if box]
    assert (len(visible("article")), len(visible(".box rect"))) == (count, len(boxes))
    if name in ("extreme-view", "lighting", "own-world"):
        alone = render_scene(record_path(folder, 3), tmp_path / "a.png", view="after", device="cpu")
        assert alone.read_bytes() == image_path(folder, 3, "after").read_bytes()
    if name == "still-lighting":
        one, other = (
            pixels(image_path(folder, 0, v)).astype(int) for v in ("before", "distractor")
        )
        assert np.abs(one - other).mean() > 3


def test_precision_and_recall_count_changes_in_any_order(plan_of, reading):
    folder = plan_of("multi-change")
    said = {p.id: " and ".join(p.captions[0].split(" and ")[::-1]) for p in Dataset(folder)}
    total = sum(len(pair.changes) for pair in Dataset(folder))
    first, _, rest = said["000003.png"].partition(" and ")
    said |= {
        "000003.png": rest,
        "000002.png": said["000002.png"] + " and so on",
        "000001.png": "gibberish",
        "000000.png": f"{said['000000.png']}, {said['000000.png']}.",
        "000000.png_n": first,
    }
    (model,) = evaluate_predictions(
        folder, said, split="all", metrics="none", reading=reading
    ).models
    wrong = {"strict": 4, "free": 3}[reading]  # "and so on" is no claim in free English
    assert model.scores["all"]["recall"].value == (total - 3) / total
    assert model.scores["all"]["precision"].value == (total - 3) / (total - 3 + wrong)
    assert {"incomplete", "repeated", "unread"} <= model.reasons.keys()
    assert model.confusion["4_changes"]["3_changes"] == 1


def scene(*things):
    return {"objects": [thing(*each) for each in things], "camera": {"position": [0, -10, 5]}}


def test_the_engine_on_several_changes(reading):
    engine, strict = CaptionEngine(several=True, reading=reading), reading == "strict"
    steady = "small gray rubber sphere", 0, 0
    before = scene(steady, ("large red metal cube", 2, 2), ("small blue metal cube", -2, 1))
    after = scene(steady, ("small green rubber cylinder", 2, 2), ("small blue metal cube", -1, -2))
    assert all(engine.check(caption, before, after) for caption in engine.describe(before, after))
    moved = "the blue cube moved"
    for caption, reason in {
        f"The red cube was replaced with a green cylinder. {moved}.": "right",
        f"{moved} and the red cube was replaced by the ball": "wrong_value",
        f"{moved} and the cube was replaced by the cylinder": "ambiguous_object",
        f"{moved} and the red cube is gone": "wrong_type" if strict else "incomplete",
        f"{moved} and {moved}": "repeated",
        f"{moved} and nothing has changed": "unread" if strict else "contradictory",
        moved: "incomplete",
        "nothing has changed": "wrong_type",
    }.items():
        assert engine.check(caption, before, after).reason == reason
    assert CaptionEngine(reading="strict").parse(f"{moved} and {moved}").type == "unread"

    came = (
        scene(steady, ("large red metal cube", 2, 2)),
        scene(steady, ("large blue metal cube", -2, 1)),
    )
    for caption in engine.describe(*came):  # never "the cube is gone and the cube has appeared"
        assert {clause.referent.color for clause in engine.parse(caption).clauses} == {
            "red",
            "blue",
        }

    swapped = scene(steady, ("small blue metal cube", 2, 2), ("large red metal cube", -2, 1))
    assert {engine.parse(caption).type for caption in engine.describe(before, swapped)} == {"swap"}
    one_took_the_others_spot = scene(steady, ("small blue metal cube", 2, 2))
    with pytest.raises(CaptionError, match="do not tell what became"):
        engine.describe(before, one_took_the_others_spot)
