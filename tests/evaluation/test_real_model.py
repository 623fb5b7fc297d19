"""A real chat model answers in its own words, and `evaluate` reads what it writes."""

import json

import pytest

from clevr_change import render_dataset
from clevr_change.config.benchmarks import benchmark, published_hashes
from clevr_change.storage.manifest import digest
from tests.support.environments import environment
from tests.support.files import load
from tests.support.running import cli
from tests.support.serving import served

pytestmark = [pytest.mark.acceptance, pytest.mark.render, pytest.mark.torch, pytest.mark.network]

MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"


def test_smolvlm2_on_forty_pairs(tmp_path):
    """The scores are printed as they come. What is checked is that the answers can be read."""
    folder = render_dataset(tmp_path / "data", scenes=20, width=480, quality="draft").folder
    answers, verdicts = tmp_path / "smolvlm2.json", tmp_path / "verdicts.jsonl"
    python = environment("smolvlm2", "num2words") / "python"  # the model's processor needs it
    with served(MODEL, tmp_path, python) as flags:
        print(cli("ask", folder, *flags, "--split=all", "--max-tokens=128", "--to", answers).stdout)
    scoring = ["evaluate", folder, answers, "--split=all", "--metrics=none"]
    print(cli(*scoring, "--verdicts", verdicts).stdout, cli(*scoring, "--reading=strict").stdout)

    said = {row["image_id"]: row["caption"] for row in load(answers)["annotations"]}
    rows = list(map(json.loads, verdicts.read_text("utf-8").splitlines()))
    assert {row["id"]: row["answer"] for row in rows} == said
    assert [row["type"] == "no_change" for row in rows].count(True) == 20 == len(rows) / 2
    assert any(said.values())
    assert sum(row["reason"] == "unread" for row in rows) <= len(rows) / 10


def test_a_part_of_the_benchmark_from_render_to_the_page(tmp_path):
    folder, answers, page = tmp_path / "suite", tmp_path / "smolvlm2.json", tmp_path / "scores.html"
    cli("render", folder, "--preset=bench-1", "--scenes=6", "--width=384", "--quality=draft")
    python = environment("smolvlm2", "num2words") / "python"
    with served(MODEL, tmp_path, python) as flags:
        cli("ask", folder, *flags, "--max-tokens=96", "--to", answers)
    print(scores := cli("evaluate", folder, answers, "--metrics=none", "--html", page).stdout)

    assert len(load(answers)["annotations"]) == 12
    label = f"bench-1/6-samples/384x256/draft:{digest(published_hashes('bench-1')[:6])[:12]}"
    for text in (scores, page.read_text("utf-8")):
        assert [word for word in (label, *benchmark("bench-1").tiers) if word not in text] == []
