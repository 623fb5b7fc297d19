import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from benchmarks import baseline
from clevr_change import (
    ClevrChangeError,
    Dataset,
    UsageError,
    evaluate_predictions,
    extract_features,
    predict_pair,
    predict_split,
    split_dataset,
    train_model,
)
from clevr_change.baselines.checkpoint import Checkpoint
from tests.baselines.conftest import BACKBONE, NARROW
from tests.support.files import editing, image_path, load, pixels, save
from tests.support.running import ROOT, cli

SENTENCES = ["The car is gone.", "a man appeared", "The car moved, a little", "two men left"]


@pytest.fixture(scope="module")
def spot(featured, tmp_path_factory):
    """Spot-the-Diff's layout, with our pictures."""
    root = tmp_path_factory.mktemp("spot")
    (root / "resized_images").mkdir()
    for k in range(4):
        for view, suffix in (("before", ""), ("after", "_2")):
            shutil.copyfile(
                image_path(featured, k, view), root / "resized_images" / f"{k}{suffix}.png"
            )
    rows = [{"img_id": str(k), "sentences": [text]} for k, text in enumerate(SENTENCES)]
    save(root / "annotations" / "train.json", rows)
    shutil.copytree(featured / "feature_store", root / "feature_store")
    return root


@pytest.mark.parametrize(
    "model", ["duda", "capt-dual-att", "capt-att", "capt-rep-diff", "capt-pix-diff"]
)
def test_each_model_can_memorise(spot, tmp_path, model):
    options = NARROW | {"epochs": 70, "decay_every": 70, "learning_rate": 0.005, "dropout": 0}
    run = train_model(spot, to=tmp_path, model=model, **options)
    said = predict_split(run.checkpoint, spot, split="train", draw=1)
    assert list(said.captions.values()) == [
        s.lower().replace(".", "").replace(",", "") for s in SENTENCES
    ]
    assert (said.attention is None) == model.endswith("-diff")
    assert pixels(tmp_path / "train-figures" / "0.png").shape[0] == (
        600 if model == "duda" else 420
    )
    references = spot / "annotations" / "train.json"
    assert (
        evaluate_predictions(None, said.path, references=references, metrics="none").subsets["all"][
            "pairs"
        ]
        == 4
    )


def test_a_run_resumes_exactly_and_keeps_its_best_epoch(featured, trained, tmp_path):
    state = torch.get_rng_state()
    train_model(featured, to=tmp_path / "run", epochs=2, **NARROW)
    assert torch.equal(state, torch.get_rng_state())
    resumed = train_model(featured, to=tmp_path / "run", epochs=4)
    assert resumed.history == trained.history
    last = [run.checkpoint.with_name("last.safetensors").read_bytes() for run in (resumed, trained)]
    assert last[0] == last[1]
    other = train_model(
        featured, to=tmp_path / "other", epochs=8, seed=1, learning_rate=0.1, **NARROW
    )
    losses = [epoch["val_loss"] for epoch in other.history]
    assert (
        len(Checkpoint.read(other.checkpoint).history) == other.best_epoch == 1 + np.argmin(losses)
    )


def test_a_run_goes_on_only_as_it_began(featured_copy, trained, tmp_path):
    run = shutil.copytree(trained.checkpoint.parent, tmp_path / "run")
    with pytest.raises(UsageError, match="begun with model duda, not capt-att"):
        train_model(featured_copy, to=run, model="Capt_Att")
    with pytest.raises(UsageError, match="Did you mean 'duda'"):
        train_model(featured_copy, to=run, model="dudu")
    split_dataset(featured_copy, seed=5)
    with pytest.raises(ClevrChangeError, match="begun on other pictures, captions or splits"):
        train_model(featured_copy, to=run)
    with pytest.raises(ClevrChangeError, match="was trained on 1 of these 1 samples"):
        predict_split(run, featured_copy)
    with editing(featured_copy / "feature_store" / "store.json") as about:
        about["weights"] = "others"
    with pytest.raises(UsageError, match="holds features of"):
        predict_split(run, featured_copy)


def test_predictions_in_both_orders_are_read_by_evaluate_and_equal_those_from_files(
    featured, trained, tmp_path
):
    forward, backward = (
        predict_split(trained.checkpoint, featured, to=tmp_path / f"{r}.json", reversed=r)
        for r in (False, True)
    )
    result = evaluate_predictions(
        featured, forward.path, reversed=backward.path, attention=forward.attention, metrics="none"
    )
    assert {"pointing", "reversible"} <= result.models[0].scores["all"].keys()
    pair = Dataset(featured, "test")[0]
    files = pair.before.path, pair.after.path
    assert predict_pair(trained.checkpoint, *files, reversed=True) == backward.captions[pair.id]
    out = cli("predict", trained.checkpoint.parent, *files, "--to", tmp_path / "a.png").stdout
    assert (out.strip(), pixels(tmp_path / "a.png").std() > 10) == (forward.captions[pair.id], True)


def test_a_map_is_filed_under_the_picture_that_it_lies_on(featured, trained, tmp_path):
    run = Checkpoint.read(trained.checkpoint)
    run.model.encoder.attention.on_difference.weight.data.zero_()  # now it sees one picture alone
    run.write(path := tmp_path / "one.safetensors")
    folders = [predict_split(path, featured, reversed=r).attention for r in (False, True)]
    name = f"{Dataset(featured, 'test')[0].sample:06d}"
    before, again, after = (
        np.load(folders[k] / f"{name}_{s}.npy")
        for k, s in ((0, "before"), (1, "before"), (0, "after"))
    )
    assert (before.shape, np.allclose(before, again), np.allclose(before, after)) == (
        (14, 14),
        True,
        False,
    )


def test_nothing_of_another_origin_is_replaced(featured_copy, spot, trained, tmp_path):
    picture = image_path(featured_copy, 0)
    with pytest.raises(UsageError, match=r"a new \.png file"):
        predict_pair(trained.checkpoint, picture, picture, to=image_path(featured_copy, 1))
    (home := tmp_path / "kept").mkdir()
    shutil.copy(trained.checkpoint, home)
    with pytest.raises(UsageError, match="holds a model"):
        train_model(featured_copy, to=home, seed=1, **NARROW)

    own = shutil.copytree(spot, tmp_path / "spot")
    run = train_model(own, to=own, epochs=1, **NARROW)
    said = predict_split(run.checkpoint, own, split="train")
    assert (
        train_model(own, to=own).history == run.history
    )  # its predictions are not taken for labels
    with pytest.raises(UsageError, match="another 'run'"):
        predict_split(trained.checkpoint, own, split="train", to=said.path)
    assert (
        predict_split(own / "last.safetensors", own, split="train").path.name == "last-train.json"
    )


def test_the_released_layout(released_layout, tmp_path):
    extract_features(released_layout, backbone=BACKBONE, released=True)
    assert len(list((released_layout / "features").iterdir())) == 10  # one of them is no sample
    with pytest.raises(UsageError, match="needs reverse captions"):
        train_model(released_layout, to=tmp_path / "run", both_orders=True)
    run = train_model(released_layout, to=tmp_path / "run", epochs=1, **NARROW)
    said = predict_split(run.checkpoint, released_layout, split="all")
    result = evaluate_predictions(released_layout, said.path, split="all", metrics="none")
    assert result.subsets["all"]["pairs"] == 18


def test_only_a_sound_checkpoint_is_loaded(trained, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save(Trap(), tmp_path / "pickled")
    (tmp_path / "cut").write_bytes(trained.checkpoint.read_bytes()[:-9])
    with safe_open(trained.checkpoint, "pt") as file:
        about = file.metadata()["clevr-change"]
    for name, old, new in (
        ("wider", 'size": 16', 'size": 17'),
        ("newer", 'version": 1', 'version": 2'),
    ):
        save_file(
            load_file(trained.checkpoint),
            tmp_path / name,
            {"clevr-change": about.replace(old, new)},
        )
    for name, message in (
        ("pickled", "not from"),
        ("cut", "damaged"),
        ("wider", "do not fit"),
        ("newer", "Upgrade"),
    ):
        with pytest.raises(ClevrChangeError, match=message):
            Checkpoint.read(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_a_stored_checkpoint_still_says_the_same():
    home = Path(__file__).with_name("format-1")
    run, expected = Checkpoint.read(home / "duda.safetensors"), load(home / "expected.json")
    rows = torch.arange(2 * 196 * 1027).remainder(97).div(48).reshape(2, 1, 196, 1027)
    words, maps, weights = run.model.eval().speak(*map(run.model.inputs, rows), max_words=4)
    assert run.vocabulary.decode(words[0].tolist()) == expected["words"]
    assert maps[0, :, :3].flatten().tolist() == pytest.approx(expected["maps"], rel=1e-3)
    assert weights[0, 0].tolist() == pytest.approx(expected["weights"], rel=1e-3)


def test_make_baseline_in_short(featured_copy, tmp_path, monkeypatch):
    monkeypatch.setattr("clevr_change.evaluation.metrics.package.java", lambda: None)  # no METEOR
    scale = {
        "render": {},
        "backbone": BACKBONE,
        "models": "duda,capt-rep-diff",
        "train": NARROW | {"epochs": 1},
    }
    lines = baseline.run(tmp_path, scale, "cpu").splitlines()
    assert lines[1].split() == ["blind/test", "duda/test", "capt-rep-diff/test"]
    rows = {line[:19].strip(): line[19:].split() for line in reversed(lines)}
    assert (rows["All right"][0], rows["Pointing"][-1], len(rows["CIDEr"])) == ("50.0", "-", 9)
    assert (tmp_path / "results.html").exists()


@pytest.mark.acceptance
def test_duda_learns_from_our_data():
    """`make baseline`, whose folder it shares. Each interval has to be clear of chance."""
    out = ROOT / "baseline"
    print(baseline.run(out, baseline.SCALES["small"], "auto"))
    files = {"attention": out / "duda" / "test-attention", "metrics": "none"}
    scores = (
        evaluate_predictions(out / "data", out / "duda" / "test.json", **files).models[0].scores
    )
    assert scores["all"]["detected"].low > 1 / 2
    assert scores["all"]["type_right"].low > 1 / 2
    assert scores["changes"]["type_right"].low > 1 / 5
    assert scores["all"]["pointing"].low > baseline.any_object(out / "data")
