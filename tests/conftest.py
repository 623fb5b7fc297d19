import os
import shutil

import pytest
from hypothesis import HealthCheck, settings
from PIL import Image
from selenium import webdriver

import clevr_change
from tests.support.files import editing, pixels
from tests.support.running import SHARED, TINY, program

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if "rendered" in item.fixturenames:
            item.add_marker("render")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return SHARED


@pytest.fixture(scope="session")
def planned(tmp_path_factory):
    """40 samples. Tests that change anything take `planned_copy`."""
    return clevr_change.plan_dataset(tmp_path_factory.mktemp("planned"), scenes=40).folder


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    """10 tiny samples from one unbroken run with one worker."""
    folder = tmp_path_factory.mktemp("rendered")
    return clevr_change.render_dataset(folder, workers=1, **TINY).folder


@pytest.fixture(scope="session", params=[250, pytest.param(10_000, marks=pytest.mark.acceptance)])
def many(request, tmp_path_factory):
    """A plan that is large enough for statistics."""
    return clevr_change.plan_dataset(tmp_path_factory.mktemp("many"), scenes=request.param).folder


@pytest.fixture
def planned_copy(planned, tmp_path):
    return shutil.copytree(planned, tmp_path / "copy")


@pytest.fixture
def rendered_copy(rendered, tmp_path):
    return shutil.copytree(rendered, tmp_path / "copy")


@pytest.fixture
def release(shared, tmp_path):
    """The three index files of the released CLEVR-Change."""
    folder = tmp_path / "release"
    folder.mkdir()
    for name in ("splits.json", "type_mapping.json", "change_captions_by_IOU.json"):
        shutil.copyfile(shared / "release" / name, folder / name)
    return folder


@pytest.fixture
def released_layout(rendered_copy):
    """Pictures and index files as the release has them: no records or masks, and an id left out."""
    for name in ("scenes", "masks", "templates"):
        shutil.rmtree(rendered_copy / name)
    for name in (
        "dataset",
        "split_settings",
        "reverse_change_captions",
        "no_change_captions_by_IOU",
    ):
        (rendered_copy / f"{name}.json").unlink()
    with editing(rendered_copy / "type_mapping.json") as types:
        types["color"].remove("000005.png")
    with editing(rendered_copy / "splits.json") as splits:
        splits.update({name: [k for k in ids if k != 5] for name, ids in splits.items()})
    for path in rendered_copy.glob("*images/*"):
        Image.fromarray(pixels(path)).convert("RGBA").save(path)
    return rendered_copy


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
    flags += ["disable-background-networking", "disable-component-update", "window-size=1280,900"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver
