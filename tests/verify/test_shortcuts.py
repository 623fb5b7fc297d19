"""The classifiers find a shortcut that is there, and none in noise."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clevr_change import plan_dataset, verify_dataset
from clevr_change.config.resolving import resolve
from clevr_change.core.record import Record
from clevr_change.errors import UsageError
from clevr_change.planning.schedule import object_counts
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import Manifest
from clevr_change.verify.evidence import Evidence
from clevr_change.verify.features import sample_features
from clevr_change.verify.shortcuts import check_shortcuts
from clevr_change.verify.text import shortcuts_text
from tests.support.files import records

TYPES = ["color", "material", "add", "drop", "move"]
SEEN = ["before", "distractor", "after", "cameras", "distractor cameras"]


def examined(tmp_path, samples):
    """Runs the check on (type, features) pairs, as one tier of a benchmark."""
    evidence = Evidence(Folder(tmp_path), True)
    evidence.manifest = Manifest.new(resolve({"preset": "bench-1"}), len(samples))
    for index, (name, features) in enumerate(samples):
        labels = SimpleNamespace(type=name, part="tier")
        evidence.summaries[index] = SimpleNamespace(labels=labels, features=features)
    check_shortcuts(evidence)
    return evidence


def noise(count=175, seed=0):
    rng = np.random.default_rng(seed)
    return [(TYPES[k % 5], {name: rng.normal(size=20) for name in SEEN}) for k in range(count)]


def test_noise_tells_nothing(tmp_path):
    """Of 95% intervals, 2.5% lie above the truth."""
    runs = [examined(tmp_path, noise(seed=seed)) for seed in range(20)]
    assert [fault for run in runs for fault in run.faults] == []
    assert [score["chance"] for score in runs[0].shortcuts] == [0.2, 0.2, 0.2, 0.5, 0.5]
    above = [score["interval"][0] > score["chance"] for run in runs for score in run.shortcuts]
    assert np.mean(above) <= 0.05
    assert len(shortcuts_text(runs[0].shortcuts).splitlines()) >= 6


@pytest.mark.parametrize("sees", ["before", "after", "cameras"])
def test_a_feature_that_tells_one_type_is_found(tmp_path, sees):
    samples = noise()
    for name, features in samples:
        features[sees][3] += {"add": 5, "drop": -5}.get(name, 0)
    (fault,) = examined(tmp_path, samples).faults
    assert f"sees only `{sees}` tells the type" in fault.cause


def test_an_odd_shade_in_the_after_scene_alone_is_found(tmp_path, planned):
    samples = []
    for record in map(Record.from_json, records(planned)):
        view = record.views["after"]
        first, *others = view.scene.objects
        scene = replace(view.scene, objects=(replace(first, shade=0.6), *others))
        views = {**record.views, "after": replace(view, scene=scene)}
        samples.append((record.type, sample_features(replace(record, views=views))))
    (fault,) = examined(tmp_path, samples).faults
    assert "sees only `after` tells the change" in fault.cause


def test_a_small_tier_is_skipped_and_not_passed(tmp_path):
    assert "too few samples" in examined(tmp_path, noise(29)).skipped["shortcuts.classifiers"]


@given(st.lists(st.sampled_from(TYPES), min_size=1, max_size=4))
def test_bounded_counts_are_all_those_that_keep_both_scenes_within_the_limits(types):
    values = {"min_objects": 5, "max_objects": 9, "max_changes": 4}
    gain = types.count("add") - types.count("drop")
    bounded = object_counts(resolve(values | {"bounded_counts": True}), types)
    assert [*bounded] == [n for n in range(5, 10) if 5 <= n + gain <= 9] != []
    assert object_counts(resolve(values), types) == range(5, 10)


def test_bounded_counts_need_room_for_an_add():
    with pytest.raises(UsageError, match=r"max_objects \(6\) has to be at least 1 above"):
        resolve({"min_objects": 6, "max_objects": 6, "bounded_counts": True})


def test_a_plan_with_bounded_counts_is_tried_and_drawn_within_them(tmp_path):
    """Four objects more than ten would not fit, and are never asked for."""
    options = {"changes": ["add", "drop"], "max_changes": 4, "min_objects": 5, "max_objects": 10}
    plan_dataset(tmp_path, scenes=8, seed=1, bounded_counts=True, **options)
    counts = {len(record[view]["objects"]) for record in records(tmp_path) for view in SEEN[:3]}
    assert counts <= set(range(5, 11))
    assert verify_dataset(tmp_path).findings == ()
