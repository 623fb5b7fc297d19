"""`evaluate` on a named benchmark: the headline score, and the score of each tier."""

import json

import numpy as np
import pytest
from scipy import stats

import clevr_change
from clevr_change import Dataset, evaluate_predictions
from clevr_change.evaluation import formats
from clevr_change.evaluation.shares import mean_of, wilson
from clevr_change.storage.benchmark import benchmark_label
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import read_manifest
from tests.conftest import plan_once
from tests.support.pages import show
from tests.support.simulated import parts_of

TIERS = ["classic", "viewpoint", "lighting", "multi-change", "dense", "subtle"]


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    """The first 13 samples: three of the first tier, and two of each other."""
    return plan_once(tmp_path_factory, "bench-13", scenes=13, preset="bench-1")


@pytest.fixture(scope="module")
def right(bench):
    return {pair.id: pair.captions[0] for pair in Dataset(bench)}


def score(folder, *answers, **options):
    return evaluate_predictions(folder, *answers, metrics="none", **options)


def test_the_headline_is_the_mean_over_the_tiers(bench, right):
    parts = parts_of(bench)
    only_classic = {
        name: text if parts[int(name[:6])] == "classic" else "no change"
        for name, text in right.items()
    }
    result = score(bench, right, only_classic)
    perfect, narrow = (model.benchmark for model in result.models)
    assert (perfect.score.value, perfect.score.low < 1, list(perfect.tiers)) == (1, True, TIERS)
    assert [tier.score.value for tier in narrow.tiers.values()] == [1, 0, 0, 0, 0, 0]
    assert narrow.score.value == pytest.approx(1 / 6)  # and not 3 of 13
    assert (perfect.difference, narrow.difference.value) == (None, pytest.approx(-5 / 6))

    label = benchmark_label(Folder(bench), read_manifest(Folder(bench)))
    assert result.signature.startswith(f"benchmark:{label}|")
    opening = formats.terminal(result).split("\n\n")[0].splitlines()
    assert opening[0] == f"Benchmark {label}"
    assert [line.split()[0] for line in opening[2:9]] == ["Headline", *TIERS]
    data = json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert data["models"][1]["benchmark"]["tiers"]["dense"]["distractors"]["value"] == 1
    assert data["subsets"]["tier=classic"]["pairs"] == 6


def test_a_model_that_never_looks_at_the_second_picture_scores_nothing(bench, right):
    never = dict.fromkeys(right, "no change")
    always = {name: right[name.removesuffix("_n")] for name in right}  # it even knows the change
    for model in score(bench, never, always).models:
        assert model.scores["all"]["all_right"].value == 0.5
        assert (model.benchmark.score.value, model.benchmark.score.high > 0) == (0, True)


def test_unanswered_pairs_count_as_wrong_for_that_model_alone(bench, right):
    picky = {name: right[name] for name in ("000001.png", "000001.png_n", "000002.png")}
    result = score(bench, right, picky, partial=True)
    whole, part = (model.benchmark for model in result.models)
    assert (whole.score.value, part.score.value) == (1, pytest.approx(1 / 12))
    assert [tier.answered for tier in part.tiers.values()] == [0, 2, 1, 0, 0, 0]
    (warning,) = (note for note in result.notes if note.startswith("Warning"))
    assert "no answer for 23 of the 26 pairs" in warning


def test_a_context_that_changes_the_task_has_no_headline(bench):
    answers = {pair.id: pair.captions[0] for pair in Dataset(bench, context="spheres")}
    result = score(bench, answers, context="spheres")
    assert result.models[0].benchmark is None
    assert any(note.startswith("There is no headline score") for note in result.notes)
    assert result.models[0].scores["tier=dense"]["all_right"].value == 1


def test_a_subset_is_scored_on_the_tiers_that_it_has(bench, tmp_path):
    folder = clevr_change.subset_dataset(bench, tmp_path / "few", count=3)
    result = score(folder, {pair.id: pair.captions[0] for pair in Dataset(folder)})
    found = result.models[0].benchmark
    assert (len(found.tiers), found.score.value, "3-samples" in found.label) == (3, 1, True)


def test_the_headlines_interval_holds_the_truth_as_often_as_it_says():
    chances, rng, runs = [0.9, 0.4, 0.8, 0.3, 0.02, 0.1], np.random.default_rng(0), 2000
    draws = rng.binomial(167, chances, (runs, 6)).tolist()
    scores = [mean_of([wilson(count, 167) for count in row]) for row in draws]
    covered = sum(each.low <= np.mean(chances) <= each.high for each in scores)
    print(f"{covered} of {runs} intervals hold the truth.")
    assert stats.binom.ppf(0.001, runs, 0.95) <= covered <= 0.98 * runs


@pytest.mark.browser
def test_the_page_opens_with_the_headline_and_the_tiers(bench, right, tmp_path, browser):
    score(bench, right, dict.fromkeys(right, "no change"), html=tmp_path / "page.html")
    rows = show(browser, tmp_path / "page.html")("table")[0].text.splitlines()
    assert rows[1].startswith("Headline score 13 100.0 [")
    assert [row.split()[0] for row in rows[2:8]] == TIERS
