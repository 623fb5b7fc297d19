"""`evaluate` on a sweep: the accuracy at each level, and the level at which it falls to half."""

import base64
import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import clevr_change
from clevr_change import Dataset, UsageError, evaluate_predictions
from clevr_change.config.factors import FACTORS
from clevr_change.evaluation import formats
from clevr_change.evaluation.curves import curve
from clevr_change.evaluation.shares import wilson
from clevr_change.exports.choice_questions import choice_rows
from clevr_change.reader.source import LabelSource
from tests.conftest import plan_once
from tests.support.files import save
from tests.support.pages import show
from tests.support.running import cli, sizes
from tests.support.simulated import logistic, simulate

OBJECTS, ANGLE = FACTORS["objects"], FACTORS["angle"]
ALL = {"split": "all", "metrics": "none"}


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """25 samples at each of four levels."""
    return plan_once(tmp_path_factory, "swept", scenes=100, sweep="objects=3,4,6,8")


@pytest.fixture(scope="module")
def sharp(swept):
    """The answers of a model that is right up to 4 objects, and wrong from 6."""
    return simulate(swept, lambda level: level < 5, 0)[0]


def score(folder, *answers, **options):
    return evaluate_predictions(folder, *answers, **ALL | options)


@pytest.mark.parametrize("size", sizes("small", "full"))
def test_a_simulated_model_gives_back_its_known_curve(size, request, tmp_path_factory):
    if size == "small":
        folder, half, width, runs = request.getfixturevalue("swept"), 5.2, 1.0, 2
    else:
        folder = plan_once(tmp_path_factory, "swept-full", scenes=2000, sweep="objects=5,10,20,40")
        half, width, runs = 16, 6, 10
    chance = logistic(half, width)
    answers, outcomes = zip(*(simulate(folder, chance, seed) for seed in range(runs)), strict=True)
    curves = [model.curves["objects"] for model in score(folder, *answers).models]
    at_levels, at_half = [], []
    for found, drawn in zip(curves, outcomes, strict=True):
        for level, accuracy in zip(found.levels, found.accuracy, strict=True):
            assert accuracy.value == np.mean(drawn[level])
            at_levels.append(accuracy.low <= chance(level) <= accuracy.high)
        at_half.append(found.half.low <= half <= found.half.high)
    print(f"In the intervals: {sum(at_levels)} of {len(at_levels)} levels, {sum(at_half)} halves.")
    # A 95% interval misses now and then: these limits are what chance exceeds once in a hundred.
    for covered in (at_levels, at_half):
        assert covered.count(False) <= stats.binom.ppf(0.99, len(covered), 0.05)


@pytest.mark.parametrize("runs", sizes(60, 2000))
@pytest.mark.parametrize("pairs", [25, 250])
def test_the_half_levels_interval_holds_the_truth_as_often_as_it_says(pairs, runs):
    levels, rng, covered = [5, 10, 20, 40], np.random.default_rng(pairs), 0
    chances = list(map(logistic(16, 6), levels))
    for _ in range(runs):
        half = curve(OBJECTS, levels, rng.binomial(pairs, chances).tolist(), [pairs] * 4).half
        covered += (half.low or 0) <= 16 <= (half.high or np.inf)
    print(f"{pairs} pairs a level: {covered} of {runs} intervals hold the truth.")
    assert covered >= stats.binom.ppf(0.001, runs, 0.95)


@pytest.mark.parametrize(
    ("factor", "right", "outcome", "value"),
    [
        (OBJECTS, [100, 75, 25, 0], "crosses", 15),
        (ANGLE, [0, 25, 75, 100], "crosses", 15),
        (OBJECTS, [90, 50, 50, 10], "crosses", 10),
        (ANGLE, [10, 50, 50, 90], "crosses", 20),
        (OBJECTS, [90, 80, 70, 50], "crosses", 40),
        (OBJECTS, [90, 45, 75, 40], "crosses", 30),  # the middle two are pooled to 60
        (OBJECTS, [90, 80, 70, 60], "above", None),
        (OBJECTS, [40, 30, 20, 0], "below", None),
        (OBJECTS, [0, 25, 75, 90], "unclear", None),
        (ANGLE, [100, 75, 25, 10], "unclear", None),
    ],
)
def test_the_half_level_is_the_first_fall_from_the_easy_end(factor, right, outcome, value):
    half = curve(factor, [5, 10, 20, 40], right, [100] * 4).half
    assert (half.outcome, half.value) == (outcome, value and pytest.approx(value))


def test_an_interval_that_reaches_past_the_levels_is_left_open():
    falling = curve(OBJECTS, [5, 10, 20], [20, 16, 9], [20] * 3).half
    rising = curve(ANGLE, [5, 10, 20], [9, 16, 20], [20] * 3).half
    assert (falling.low > 10, falling.high, rising.low, rising.high < 10) == (
        True,
        None,
        None,
        True,
    )


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)).filter(any), min_size=1, max_size=6),
    st.sampled_from([OBJECTS, ANGLE]),
)
def test_nothing_is_extrapolated(counts, factor):
    levels = [2.0**k for k in range(1, len(counts) + 1)]
    half = curve(factor, levels, [right for right, _ in counts], list(map(sum, counts))).half
    known = [each for each in (half.low, half.value, half.high) if each is not None]
    assert (every := [levels[0], *known, levels[-1]]) == sorted(every)
    assert (half.outcome == "crosses") == (half.value is not None)


@pytest.mark.parametrize(("right", "count"), [(0, 1), (0, 20), (7, 20), (20, 20), (499, 500)])
def test_the_intervals_are_wilsons(right, count):
    found, expected = wilson(right, count), stats.binomtest(right, count)
    assert (found.low, found.high) == pytest.approx(expected.proportion_ci(method="wilson"))


def test_every_format_has_the_levels_and_the_half_level(swept, sharp):
    result = score(swept, sharp, dict.fromkeys(sharp, "no change"))
    opening = formats.terminal(result).split("\n\n")[0].splitlines()
    assert opening[0] == "Accuracy on change pairs, by objects"
    assert opening[2].split()[:4] == ["3", "25", "100.0", "[86.7,"]
    assert opening[-1].split()[:3] == ["Half", "level", "5.00"]
    assert opening[-1].endswith("below 50 at every level")
    assert all("Half level" in text(result) for text in (formats.markdown, formats.latex))
    data = json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert data["models"][0]["curves"]["objects"]["half"]["value"] == 5
    assert [name for name in data["subsets"] if "=" in name] == [f"objects={n}" for n in "3468"]
    assert result.models[1].differences["objects=3"]["all_right"].value == -0.5


def test_other_datasets_get_nothing_new(planned, truthful, tmp_path):
    result = score(planned, truthful)
    assert (result.models[0].curves, result.models[0].benchmark) == ({}, None)
    assert result.to_json()["models"][0].keys().isdisjoint({"curves", "benchmark"})
    assert formats.terminal(result).startswith("Summary of")
    assert result.signature.startswith("references:")
    with pytest.raises(UsageError, match="--plot draws the change pairs of a sweep"):
        score(planned, truthful, plot=tmp_path / "curve.svg")


def test_partial_answers_give_the_levels_that_they_have(swept, sharp):
    some = {name: text for name, text in sharp.items() if int(name[:6]) in (0, 3, 4)}
    result = score(swept, some, partial=True)
    found = result.models[0].curves["objects"]
    assert (found.levels, found.pairs, found.half.value) == ((3, 8), (2, 1), 5.5)
    assert "No change pair was scored at 'objects=4', 'objects=6'." in result.notes
    result = score(swept, {"0_n": "no change"}, partial=True)
    assert result.models[0].curves == {}


def test_a_subset_and_a_merge_keep_their_levels(swept, tmp_path):
    small = clevr_change.subset_dataset(swept, tmp_path / "small", count=8)
    other = clevr_change.plan_dataset(tmp_path / "other", scenes=2, sweep="distance=1,2").folder
    plain = clevr_change.plan_dataset(tmp_path / "plain", scenes=1).folder
    merged = clevr_change.merge_datasets([other, small, plain], tmp_path / "merged")
    answers = {pair.id: pair.captions[0] for pair in Dataset(merged)}
    curves = score(merged, answers, plot=tmp_path / "both.svg").models[0].curves
    assert {name: each.pairs for name, each in curves.items()} == {
        "objects": (2, 2, 2, 2),
        "distance": (1, 1),
    }


def test_multiple_choice_gets_a_curve(swept, tmp_path):
    pairs, rows = list(Dataset(swept, "test")), []
    for pair, row in choice_rows(LabelSource(swept), pairs):
        wrong = "B" if row["answer"] == "A" else "A"
        choice = row["answer"] if pair.sample % 4 < 3 else wrong  # wrong at the last level
        rows.append({"image_id": pair.id, **row, "prediction": choice})
    result = evaluate_predictions(swept, save(tmp_path / "letters.json", rows))
    found = result.models[0].curves["objects"]
    assert ([each.value for each in found.accuracy], found.half.value) == ([1, 1, 1, 0], 7)


@pytest.mark.parametrize(("name", "start"), [("c.PDF", b"%PDF"), ("c.png", b"\x89PNG")])
def test_the_plot_is_saved_for_a_paper(swept, sharp, tmp_path, name, start):
    file = save(tmp_path / "model.json", dict(list(sharp.items())[:8]))
    options = ["--split=all", "--partial", "--metrics=none", "--plot"]
    cli("evaluate", swept, file, *options, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    assert "has to be the name of" in cli("evaluate", swept, file, *options, file, status=2).stderr


@pytest.mark.browser
def test_the_page_shows_the_plot_and_offers_it_with_its_numbers(swept, sharp, tmp_path, browser):
    odd = "<b>$\\bad$, model"
    files = save(tmp_path / "sharp.json", sharp), save(tmp_path / f"{odd}.json", sharp)
    score(swept, *files, html=tmp_path / "page.html", plot=tmp_path / "curve.svg")
    find = show(browser, tmp_path / "page.html")
    assert (len(find("#sweep")), find("b")) == (1, [])
    plot, numbers = (
        base64.b64decode(link.get_attribute("href").partition(",")[2])
        for link in find("a[download]")
    )
    assert plot == (tmp_path / "curve.svg").read_bytes()
    rows = list(csv.DictReader(io.StringIO(numbers.decode())))
    assert [(row["model"], row["level"], row["accuracy"], row["half"]) for row in rows[3:5]] == [
        ("sharp", "8", "0", "5"),
        (odd, "3", "1", "5"),
    ]
