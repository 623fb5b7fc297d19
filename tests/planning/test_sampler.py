import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import clevr_change
from clevr_change.config.resolving import resolve
from clevr_change.config.settings import Settings
from clevr_change.core.release import release
from clevr_change.core.scene import Scene
from clevr_change.errors import UsageError
from clevr_change.geometry.visibility import find_visibility
from clevr_change.planning.sampler import plan_sample
from tests.support.files import VIEWS, fingerprint, records, save
from tests.support.running import sizes

STUDIO = np.array([7.48113, -6.50764, 5.34367])
LIGHTS = {
    "key": [6.44671, -2.90517, 4.2584],
    "fill": [-4.67112, -4.0136, 3.01122],
    "back": [-1.1685, 2.64602, 5.81574],
}
TYPES = ["color", "material", "add", "drop", "move"]


def shifts(record):
    before, distractor, after = (np.array(record[v]["camera"]["position"]) for v in VIEWS)
    return np.array([before - STUDIO, distractor - before, after - before])


def radius(item):
    return item["3d_coords"][2] * (1.3414 if item["shape"] == "cube" else 1)


def test_no_rule_is_broken(some):
    for record in records(some):
        (change,) = record["changes"]
        assert change["type"] == TYPES[record["index"] % 5]
        assert 3 <= len(record["before"]["objects"]) <= 10
        assert np.abs(shifts(record)).max() <= 2.00001
        for name, position in record["before"]["lights"].items():
            assert np.abs(np.subtract(position, LIGHTS[name])).max() <= 1.00001
        if change["type"] == "move":
            assert math.dist(change["from"], change["to"]) >= 1
        axes = [record["before"]["directions"][name] for name in ("left", "front")]
        for view in VIEWS:
            assert record[view]["lights"] == record["before"]["lights"]
            objects = record[view]["objects"]
            assert all(abs(c) <= 3 for item in objects for c in item["3d_coords"])
            for a, b in itertools.combinations(objects, 2):
                step = np.subtract(a["3d_coords"], b["3d_coords"])
                assert math.hypot(*step[:2]) - a["3d_coords"][2] - b["3d_coords"][2] >= 0.24999
                assert math.hypot(*step[:2]) > radius(a) + radius(b)
                assert np.abs(axes @ step).min() >= 0.39999
            scene = Scene.from_json(record[view])
            shown = np.bincount(
                find_visibility(scene.objects, scene.camera, (480, 320)).ids.ravel(), minlength=12
            )
            assert all(shown[item["id"]] >= 200 for item in objects)
            for item in (o for o in scene.objects if o.id == change["object"]):
                alone = find_visibility([item], scene.camera, (480, 320))
                left, top, right, bottom = alone.silhouettes[item.id].extent
                assert -0.5 <= left < right <= 479.5
                assert -0.5 <= top < bottom <= 319.5
                assert shown[item.id] >= alone.visible_pixels(item.id) / 2


def test_difficulty_is_the_releases_and_draws_are_uniform(many):
    rows = [
        (r["iou"]["change"], len(r["before"]["objects"]), shifts(r).ravel()) for r in records(many)
    ]
    ious, counts, moves = (np.array(column) for column in zip(*rows, strict=True))
    p_counts = stats.chisquare([Counter(counts)[n] for n in range(3, 11)]).pvalue
    p_shifts = min(stats.kstest(axis, stats.uniform(-2, 4).cdf).pvalue for axis in moves.T)
    print(
        f"IoU {ious.mean():.4f} sd {ious.std():.4f}; p counts {p_counts:.3f} shifts {p_shifts:.3f}"
    )
    theirs = np.cumsum(release()["iou_histogram"])
    ours = np.cumsum(np.histogram(ious, len(theirs), (0, 1))[0])
    distance = np.abs(ours / ours[-1] - theirs / theirs[-1]).max()
    print(f"KS distance to the release {distance:.4f}")
    full_size = len(ious) >= 5000
    assert abs(ious.mean() - 0.508) <= (0.015 if full_size else 0.04)
    assert distance <= (0.04 if full_size else 0.12)
    assert abs(ious.std() - 0.144) <= 0.02
    assert p_counts > 0.001
    assert p_shifts > 0.001 / 9


def test_a_sample_is_the_same_alone_in_a_range_and_on_any_number_of_cores(many, planned):
    ours = fingerprint(planned)
    assert ours == fingerprint(many, ["scenes/0000[0-3]?.json"])
    record = next(itertools.islice(records(planned), 17, None))
    assert plan_sample(Settings(), 17).scenes == {v: Scene.from_json(record[v]) for v in VIEWS}


@settings(max_examples=10)
@given(st.integers(0, 2**53 - 1), st.integers(0, 999_999), st.integers(24, 2000))
def test_a_preview_plans_the_same_samples_and_another_seed_does_not(seed, index, width):
    full = plan_sample(Settings(seed=seed), index)
    assert plan_sample(resolve({"seed": seed, "width": width, "quality": "draft"}), index) == full
    assert plan_sample(Settings(seed=seed ^ 1), index).scenes != full.scenes
    assert len({scene.noise_seed for scene in full.scenes.values()}) == 3


@pytest.mark.parametrize("count", sizes(20, 2000))
def test_the_fullest_scenes_stay_far_from_the_retry_bound(count):
    tries = [plan_sample(Settings(min_objects=10), index).tries for index in range(count)]
    print(f"tries: mean {np.mean(tries):.1f}, most {max(tries)}")
    assert max(tries) < 200


def test_lights_can_move_between_views():
    scenes = plan_sample(Settings(light_jitter_per_view=True), 0).scenes
    assert len({scene.lights["key"] for scene in scenes.values()}) == 3


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"max_objects": 60}, "max_objects"),
        ({"max_objects": 25}, "do not fit: lower max_objects"),
        ({"min_pixels": 50_000, "max_objects": 3}, "too few pixels: lower min_pixels"),
        ({"min_move": 9, "min_objects": 2, "max_objects": 2}, "lower min_move"),
    ],
)
def test_impossible_settings_are_named_and_leave_no_folder(tmp_path, probe_tries, values, named):
    with pytest.raises(UsageError, match=named):
        clevr_change.plan_dataset(tmp_path / "out", config=save(tmp_path / "c.json", values))
    assert not (tmp_path / "out").exists()
