import shutil

import pytest

from clevr_change import extract_features, train_model

BACKBONE = "timm/resnet50.a1_in1k"
NARROW = {"hidden_size": 32, "word_size": 16, "attention_size": 32, "batch_size": 4}


@pytest.fixture(scope="session")
def featured(rendered, tmp_path_factory):
    """`rendered`, with features. Tests that change anything take `featured_copy`."""
    folder = shutil.copytree(rendered, tmp_path_factory.mktemp("featured") / "data")
    extract_features(folder, backbone=BACKBONE)
    return folder


@pytest.fixture
def featured_copy(featured, tmp_path):
    return shutil.copytree(featured, tmp_path / "data")


@pytest.fixture(scope="session")
def trained(featured, tmp_path_factory):
    return train_model(featured, to=tmp_path_factory.mktemp("run"), epochs=4, **NARROW)
