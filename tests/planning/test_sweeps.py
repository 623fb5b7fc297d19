"""Planned sweeps: each sample is at its level, and `verify` holds it to that."""

from collections import Counter, defaultdict

import pytest

from clevr_change import Dataset, UsageError, plan_dataset, split_dataset, verify_dataset
from tests.support.files import editing, load
from tests.support.running import cli, sizes
from tests.support.simulated import parts_of


def magnitude(name):
    return lambda record: record["changes"][0]["magnitude"][name]


SWEEPS = {
    "objects=4,14": (lambda record: len(record["before"]["objects"]), {}),
    "changes=1,3": (lambda record: len(record["changes"]), {}),
    "iou=0.4,0.8": (lambda record: record["iou"]["change"], {"abs": 0.0251}),
    "distance=0.3,2": (magnitude("distance"), {"abs": 0.001}),
    "angle=15,40": (magnitude("angle"), {"abs": 0.01}),
    "size_ratio=1.2,2": (magnitude("size_ratio"), {"abs": 0.001}),
    "color_difference=10,13": (magnitude("color_difference"), {"abs": 0.01}),
    "pixels=1200,4000": (magnitude("pixels"), {"rel": 0.1}),
}


@pytest.mark.usefixtures("unprobed")
@pytest.mark.parametrize("count", sizes(4, 400))
@pytest.mark.parametrize("sweep", SWEEPS)
def test_every_sample_is_at_its_level(sweep, count, tmp_path):
    measure, tolerance = SWEEPS[sweep]
    plan_dataset(tmp_path, scenes=count, sweep=sweep)
    types = defaultdict(Counter)
    for record in map(load, sorted((tmp_path / "scenes").glob("*.json"))):
        level = float(record["part"].partition("=")[2])
        assert measure(record) == pytest.approx(level, **tolerance)
        types[level].update(change["type"] for change in record["changes"])
    first, second = ({name: n / c.total() for name, n in c.items()} for c in types.values())
    assert first == pytest.approx(second) or count < 10  # too few for a round of several changes
    assert verify_dataset(tmp_path).findings == ()


@pytest.mark.usefixtures("unprobed")
def test_verify_finds_a_sample_that_is_not_at_its_level(tmp_path):
    cli("plan", tmp_path, "--scenes=4", "--sweep", "distance=1,2")
    paths = sorted((tmp_path / "scenes").glob("*.json"))
    other = load(paths[1])
    with editing(paths[0]) as record:  # a sound sample of the other level, under this one's name
        record |= other | {"index": 0, "part": record["part"]}
    with editing(paths[2]) as record:
        record["part"] = "distance=2"
    found = str(verify_dataset(tmp_path).findings)
    assert "says that it is of the part 'distance=2'" in found
    assert "max_move (1)" in found


def test_a_level_that_cannot_be_planned_is_refused_before_a_folder_is_made(tmp_path):
    with pytest.raises(UsageError, match=r"angle=60.*45 at most"):
        plan_dataset(tmp_path / "data", sweep="angle=20,60")  # a cube repeats every 90 degrees
    assert not (tmp_path / "data").exists()


@pytest.mark.usefixtures("unprobed")
def test_splits_and_folds_have_the_levels_evenly_as_the_sweep_grows(tmp_path):
    def levels_in(split):
        parts = parts_of(tmp_path)
        return sorted(Counter(parts[p.sample] for p in Dataset(tmp_path, split)).values())

    plan_dataset(tmp_path, scenes=9, sweep="objects=3,4,5", ratios="34/33/33")
    assert levels_in("test") == levels_in("val") == [2, 2, 2]
    plan_dataset(tmp_path, scenes=18)
    assert levels_in("test") == levels_in("val") == [4, 4, 4]
    split_dataset(tmp_path, folds=6, fresh=True)
    assert levels_in("test") == levels_in("val") == [2, 2, 2]
