import shutil

import numpy as np
import pytest
import timm
import torch
from PIL import Image

from clevr_change import ClevrChangeError, UsageError, extract_features, train_model, verify_dataset
from clevr_change.baselines.backbone import DEFAULT
from clevr_change.baselines.store import ROW_BYTES
from tests.baselines.conftest import BACKBONE, NARROW
from tests.support.files import fingerprint, image_path, pixels, save
from tests.support.running import python


def test_released_files_are_layer3_and_verify_sees_them_go_stale(featured_copy):
    extract_features(featured_copy, released=True)
    network = timm.create_model("resnet50.a1_in1k", pretrained=True).eval()
    picture = Image.open(image_path(featured_copy, 3, "after")).resize((224, 224), Image.BICUBIC)
    x = (np.array(picture) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    x = torch.tensor(x.transpose(2, 0, 1)[None], dtype=torch.float)
    for name in ("conv1", "bn1", "act1", "maxpool", "layer1", "layer2", "layer3"):
        x = getattr(network, name)(x)
    stored = np.load(path := featured_copy / "sc_features" / "CLEVR_semantic_000003.png.npy")
    assert (stored.shape, stored.dtype) == ((1024, 14, 14), np.float32)
    assert np.allclose(stored, x[0].detach(), rtol=1e-3, atol=1e-3)
    assert [len(list(folder.iterdir())) for folder in featured_copy.glob("*features")] == [10] * 3
    assert verify_dataset(featured_copy).ok

    shutil.copyfile(path.with_name("CLEVR_semantic_000004.png.npy"), path)
    assert [f.kind for f in verify_dataset(featured_copy).findings] == ["stale_features"]
    extract_features(featured_copy, released=True)
    assert np.array_equal(np.load(path), stored)


def test_a_killed_run_continues_to_the_same_store(featured, featured_copy):
    for name, size in (("rows.f16", 29 * ROW_BYTES + 100), ("pictures.sha256", 28 * 32 + 5)):
        with (featured_copy / "feature_store" / name).open("rb+") as file:
            file.truncate(size)
    extract_features(featured_copy)
    stores = [folder / "feature_store" for folder in (featured, featured_copy)]
    assert fingerprint(stores[0], ["pictures.*"]) == fingerprint(stores[1], ["pictures.*"])
    assert np.allclose(*(np.fromfile(s / "rows.f16", "<f2") for s in stores), rtol=2e-3, atol=1e-3)


def test_a_changed_picture_makes_features_stale_and_a_swapped_one_is_refused(
    featured_copy, tmp_path
):
    path = image_path(featured_copy, 0)
    Image.fromarray(255 - pixels(path)).save(path)
    with pytest.raises(ClevrChangeError, match=r"stale or unfinished: 1 pictures.*default_000000"):
        train_model(featured_copy, to=tmp_path / "run", **NARROW)
    shutil.copyfile(image_path(featured_copy, 1), path)
    with pytest.raises(ClevrChangeError, match="picture of another scene"):
        train_model(featured_copy, to=tmp_path / "run", **NARROW)


def test_the_disk_is_checked_before_any_work(rendered_copy, monkeypatch):
    usage = shutil.disk_usage(rendered_copy)._replace(free=105_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(ClevrChangeError, match="Free some space"):
        extract_features(rendered_copy, backbone=BACKBONE)
    assert not list(rendered_copy.glob("feature_store/[!.]*"))


def test_refusals(featured_copy, planned, tmp_path):
    assert timm.create_model(DEFAULT, features_only=True).feature_info.channels()[3] == 1024
    for options, message in (
        ({"backbone": "resnet5O"}, "timm has no model"),
        ({"backbone": "resnet18.a1_in1k"}, "gives 256x14x14"),
        ({"to": save(tmp_path / "mine" / "a.json", 1).parent}, "holds other files"),
        ({"device": "tpu"}, "takes auto, cpu"),
    ):
        with pytest.raises(UsageError, match=message):
            extract_features(featured_copy, **options)
    save(featured_copy / "features" / "theirs.npy", 1)
    with pytest.raises(UsageError, match="features from elsewhere"):
        extract_features(featured_copy, released=True)
    with pytest.raises(ClevrChangeError, match=r"is missing\. Run `clevr-change render"):
        extract_features(planned)


def test_nothing_else_needs_the_extras():
    script = """if True:
        import sys
        class Absent:
            def find_spec(self, name, *_):
                if name in ("torch", "timm", "openai"):
                    raise ModuleNotFoundError(name)
        sys.meta_path.insert(0, Absent())
        import clevr_change.cli
        from clevr_change import *
        options = {"endpoint": "http://127.0.0.1/v1", "model": "m", "to": "a.json"}
        for function in (train_model, ask_model):
            try:
                function("data", **options)
            except ClevrChangeError as error:
                print(str(error).partition(" -m ")[2])
    """
    assert python(script).splitlines() == [
        "pip install torch timm safetensors",
        "pip install openai",
    ]
