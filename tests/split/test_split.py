import itertools
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from clevr_change import ClevrChangeError, UsageError, plan_dataset, split_dataset, verify_dataset
from clevr_change.core.changes import CLASSIC_TYPES
from clevr_change.split.assign import assign
from clevr_change.split.ratios import DEFAULT_RATIOS, parse_ratios
from tests.support.files import editing, load
from tests.support.release import twin_first
from tests.support.running import cli

RATIOS = st.sampled_from(
    ["85/5/10", "80/20", "98/1/1", "1/1/8", "50/50/0", "0/0/100", "34/33/33"]
).map(parse_ratios)


def type_of(index):
    return CLASSIC_TYPES[index % 5]


def run(count, ratios=DEFAULT_RATIOS, seed=0, kept=None):
    ious = dict(enumerate(np.random.default_rng(0).random(count)))
    return assign({index: type_of(index) for index in range(count)}, ious, ratios, seed, kept or {})


def totals(assigned):
    return [Counter(assigned.values())[split] for split in range(3)]


@pytest.mark.parametrize("seed", [0, 1])
def test_the_releases_files_give_the_papers_split(any_release, seed):
    release, figures = any_release
    (release / "splits.json").unlink()
    splits = split_dataset(release, seed=seed)
    assert [len(ids) for ids in splits.values()] == list(figures.in_split)
    ious = load(release / "change_captions_by_IOU.json")
    groups = [[ious[str(index)] for index in ids] for ids in splits.values()]
    gaps = [ks_2samp(a, b, method="asymp").statistic for a, b in itertools.combinations(groups, 2)]
    print("KS between splits:", gaps)
    assert max(gaps) < figures.ks_between_splits


@pytest.mark.parametrize(
    ("count", "expected"),
    [
        (39_803, [33_830, 1_990, 3_983]),
        (1000, [850, 50, 100]),
        (100, [85, 5, 10]),
        (10, [8, 1, 1]),
        (3, [1, 1, 1]),
    ],
)
def test_sizes(count, expected):
    assert totals(run(count)) == expected


@settings(max_examples=200)
@given(st.integers(3, 999), RATIOS, st.integers(0, 99))
def test_small_splits_are_near_their_shares_with_even_types(count, ratios, seed):
    assigned = run(count, ratios, seed)
    assert sorted(assigned) == list(range(count))
    for split, (total, share) in enumerate(zip(totals(assigned), ratios, strict=True)):
        assert bool(total) == bool(share)
        assert abs(total - share * count) < 2
        cells = Counter(type_of(index) for index in assigned if assigned[index] == split)
        assert all(abs(cells[type_of(k)] - total / 5) < 2 for k in range(5))


@settings(max_examples=150)
@given(
    st.lists(st.integers(1, 30) | st.integers(1, 1300), min_size=2, max_size=6, unique=True), RATIOS
)
def test_growing_moves_no_sample_and_keeps_the_shares(counts, ratios):
    assigned = {}
    for count in sorted(counts):
        earlier, assigned = assigned, run(count, ratios, kept=assigned)
        assert earlier.items() <= assigned.items()
        assert len(assigned) == count
        for split, (total, share) in enumerate(zip(totals(assigned), ratios, strict=True)):
            assert count < 3 or bool(total) == bool(share)
            assert abs(total - share * count) <= (10 if count >= 1000 else 5)
            cells = Counter(type_of(index) for index in assigned if assigned[index] == split)
            assert all(abs(cells[type_of(k)] - total / 5) < 3 for k in range(5))


@settings(max_examples=30)
@given(st.integers(3, 100), st.integers(1, 7), RATIOS)
def test_growing_in_small_steps_does_not_fill_a_split_with_one_type(first, step, ratios):
    assigned = {}
    for count in range(first, first + 60 * step, step):
        assigned = run(count, ratios, kept=assigned)
    cells = Counter((index % 5, split) for index, split in assigned.items())
    for split, share in enumerate(ratios):
        assert all(abs(cells[kind, split] - share * count / 5) < 2 for kind in range(5))


def test_a_lost_split_is_not_drawn_again_in_silence(five_copy, capsys):
    (five_copy / "splits.json").unlink()
    assert "Restore the file" in verify_dataset(five_copy).findings[0].remedy
    plan_dataset(five_copy)
    assert "samples can change sides" in capsys.readouterr().err


def test_the_seed_decides():
    assert run(100, seed=1) == run(100, seed=1) != run(100, seed=2)


@pytest.mark.parametrize(
    "given", ["85/5/10", "0.85,0.05,0.1", " 85% 5% 10% ", ".85 : .05 : .1", (0.85, 0.05, 0.1)]
)
def test_ratios_as_people_type_them(given):
    assert parse_ratios(given) == DEFAULT_RATIOS


def test_two_ratios_are_train_and_test():
    assert parse_ratios("80/20") == (Fraction(4, 5), 0, Fraction(1, 5))


@pytest.mark.parametrize(
    "given", ["85/5/5", "100", "0/0/0", "110/-5/-5", "a/b", "1/2/3/4", "nan/1", "0,8/0,2", ""]
)
def test_bad_ratios_are_refused(given):
    with pytest.raises(UsageError, match="--ratios"):
        parse_ratios(given)


def test_the_default_split_gives_way_and_a_chosen_one_takes_fresh(planned_copy):
    file = planned_copy / "splits.json"
    default = file.read_bytes()
    assert "Replaced" not in cli("split", planned_copy).stderr
    assert file.read_bytes() == default

    done = cli("split", planned_copy, "--ratios", "80/20")
    assert "Replaced the default split" in done.stderr
    assert done.stdout.splitlines()[-1].split() == ["all", "32", "0", "8", "40"]
    assert (planned_copy / "splits.old-1.json").read_bytes() == default

    chosen = file.read_bytes()
    split_dataset(planned_copy, ratios="0.8,0.2")
    assert "--fresh" in cli("split", planned_copy, "--seed", 5, status=2).stderr
    assert file.read_bytes() == chosen
    assert len(split_dataset(planned_copy, seed=5, fresh=True)["test"]) == 8
    assert (planned_copy / "splits.old-2.json").read_bytes() == chosen != file.read_bytes()


def test_a_grown_dataset_remembers_its_ratios_and_its_samples_splits(planned_copy):
    before = split_dataset(planned_copy, ratios="50/25/25")
    plan_dataset(planned_copy, scenes=48)
    after = load(planned_copy / "splits.json")
    assert [len(ids) for ids in after.values()] == [24, 12, 12]
    assert all(set(before[name]) <= set(after[name]) for name in after)
    assert verify_dataset(planned_copy).ok


@twin_first
def test_the_releases_own_split_is_not_replaced_by_accident(any_release):
    release, figures = any_release
    original = (release / "splits.json").read_bytes()
    assert len(split_dataset(release)["val"]) == figures.in_split[1]
    with pytest.raises(UsageError, match="--fresh"):
        split_dataset(release, ratios="85/5/10")
    assert (release / "splits.json").read_bytes() == original


def test_a_damaged_split_is_named_and_kept(five_copy):
    with editing(five_copy / "splits.json") as splits:
        splits["test"].append(splits["train"][0])
    with pytest.raises(ClevrChangeError, match=r"twice.*--fresh"):
        split_dataset(five_copy)
    split_dataset(five_copy, fresh=True)
    assert load(five_copy / "splits.old-1.json") == splits
    assert verify_dataset(five_copy).ok
