import doctest
import re

import pytest

from clevr_change.cli import _commands
from clevr_change.config.qualities import QUALITIES
from clevr_change.config.settings import Settings
from tests.support.running import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_caption_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = str(ROOT / "docs" / "captions.md")
    result = doctest.testfile(
        page, module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8"
    )
    assert (result.failed, result.attempted > 20) == (0, True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_exist(page):
    text = page.read_text(encoding="utf-8")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", text):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
    for command, rest in re.findall(r"^clevr-change (\S+)(.*)", text, re.M):
        known = {
            name for parameter in _commands.commands[command].params for name in parameter.opts
        }
        assert set(re.findall(r"--[\w-]+", rest)) <= known


def test_the_readers_example_runs(rendered, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(rendered)
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    exec(re.findall(r"```python\n(.*?)```", page, re.S)[0], names := {})
    assert (len(names["pairs"]), names["image"].shape) == (16, (64, 96, 3))


def test_the_evaluation_example_runs(planned, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(planned)
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "evaluating.md").read_text(encoding="utf-8")
    exec(re.findall(r"```python\n(.*?)```", page, re.S)[0], names := {})
    assert names["result"].models[0].scores["all"]["all_right"].value == 0.5


def test_every_setting_and_quality_is_documented():
    text = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    text += (ROOT / "docs" / "harder-datasets.md").read_text(encoding="utf-8")
    assert [
        name for name in Settings().to_json() if name != "render" and f"`{name}`" not in text
    ] == []
    for name, params in QUALITIES.items():
        assert f"| `{name}` | {params.samples} | `{params.denoiser}` |" in text
