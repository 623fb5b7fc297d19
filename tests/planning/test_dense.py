"""Dense scenes, checked from their records with none of the planner's code where that can be."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clevr_change import UsageError, plan_dataset, render_dataset, verify_dataset
from clevr_change.captions import CaptionEngine
from clevr_change.captions.clauses import clauses_of
from clevr_change.config.layouts import home_camera
from clevr_change.config.resolving import resolve
from clevr_change.core.scene import VIEWS
from clevr_change.geometry.camera import Camera
from clevr_change.planning.attributes import AttributeSampler
from clevr_change.planning.dense import DensePlacer
from clevr_change.planning.feasibility import probe
from clevr_change.planning.sampler import plan_sample, tries_at
from clevr_change.storage.manifest import Manifest
from clevr_change.storage.records import build_record
from clevr_change.verify.scenes import rule_faults
from tests.support import sightlines
from tests.support.files import image_path, load, pixels, records
from tests.support.running import sizes
from tests.support.variants import EXAMPLE

DENSE = {"preset": "dense"}
SIXTY = {"min_objects": 60, "max_objects": 60}
MOST_LOOKED_AT = 100  # records, by the slow outlines of `sightlines`


@pytest.fixture(scope="module", params=sizes(12, 2000))
def dense(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dense")
    assert plan_dataset(folder, scenes=request.param, **DENSE).samples == request.param
    return folder


def faults(record, chosen):
    return "\n".join(rule_faults(record, chosen))


def planned(chosen, index=0):
    sample = plan_sample(chosen, index)
    return build_record(index, sample.changes, sample.scenes, Manifest.new(chosen, 1))


def with_scenes(record, change):
    views = {name: replace(view, scene=change(view.scene)) for name, view in record.views.items()}
    return replace(record, views=views)


def test_planned_samples_verify(dense):
    assert verify_dataset(dense).findings == ()
    every = list(records(dense))
    assert {len(record["before"]["objects"]) for record in every} <= set(range(30, 41))
    assert Counter(len(r["changes"]) for r in every) == dict.fromkeys((1, 2, 3, 4), len(every) // 4)
    stored = load(dense / "dataset.json")["settings"]
    assert (stored["width"], stored["height"]) == (768, 768)


def test_every_object_is_in_the_frame_and_mostly_unhidden(dense):
    every = list(records(dense))
    for record, name in itertools.product(every[: min(len(every) // 6, MOST_LOOKED_AT)], VIEWS):
        view = record[name]
        outlines = np.concatenate([sightlines.outline(view, item) for item in view["objects"]])
        assert 0 < outlines.min() < outlines.max() < 768 * sightlines.FINER
        assert min(sightlines.visibility(view).values()) > 0.57  # 0.6, on another grid


def test_no_small_object_looks_as_large_as_a_large_one(dense):
    for record, name in itertools.product(records(dense), VIEWS):
        looks = {"small": [0], "large": [math.inf]}
        for item in record[name]["objects"]:
            looks[item["size"]].append(sightlines.SCALES[item["size"]] / item["pixel_coords"][2])
        assert max(looks["small"]) < min(looks["large"])


def test_the_objects_placed_last_stand_as_free_as_the_first(dense):
    """An added object comes last of all, and would otherwise stand out."""
    leads = []
    for record in records(dense):
        objects = record["before"]["objects"]
        spots = np.array([item["3d_coords"][:2] for item in objects])
        scales = np.array([sightlines.SCALES[item["size"]] for item in objects])
        gaps = np.linalg.norm(spots - spots[:, None], axis=2) - scales - scales[:, None]
        nearest = np.sort(gaps, axis=1)[:, 1]  # the least is that of an object to itself
        leads.append(nearest[:5].mean() - nearest[-5:].mean())
    assert abs(np.mean(leads)) < 0.02 + 3 * np.std(leads) / math.sqrt(len(leads))


def test_a_relation_is_clear_for_its_object_and_for_every_lookalike(dense):
    engine, relations = CaptionEngine(several=True, reading="strict"), 0

    def fitting(description, view):
        return [o for o in view["objects"] if description.stated().items() <= o.items()]

    for record in records(dense):
        claims = (clauses_of(engine.parse(caption)) for caption in record["captions"]["change"])
        for claim in (each for each in itertools.chain(*claims) if each.relation):
            relations += 1
            for name in ["after"] if claim.type == "add" else ["before", "distractor"]:
                view = record[name]
                (landmark,) = fitting(claim.landmark, view)
                spots = [o["3d_coords"] for o in fitting(claim.referent, view) if o != landmark]
                leads = (
                    np.subtract(spots, landmark["3d_coords"]) @ view["directions"][claim.relation]
                )
                assert (leads > 0.7).sum() == 1
                assert (np.abs(leads) < 0.7).sum() == 0
    assert relations > 20


def test_a_label_with_a_lookalike_in_line_with_its_landmark_is_refused():
    def scene(lookalike_y, color):
        small = {"size": "small", "material": "rubber"}
        objects = [
            small | {"color": "blue", "shape": "sphere", "3d_coords": [0, 0, 0.35]},
            small | {"color": color, "shape": "cube", "3d_coords": [0, -3, 0.35]},
            small | {"color": "red", "shape": "cube", "3d_coords": [3, lookalike_y, 0.35]},
        ]
        dense = {"floor": "flat", "relations": True, "rules": 2}
        return {"objects": objects, "camera": {"position": [10, 0, 14]}} | dense

    engine, caption = CaptionEngine(), "the red cube to the left of the blue ball turned green"
    clear, close = ((scene(y, "red"), scene(y, "green")) for y in (1, 0.4))
    assert engine.check(caption, *clear, margin=0.2).ok
    assert engine.check(caption, *close, margin=0.2).reason == "ambiguous_object"
    assert engine.check(caption, *close).ok  # a model that sees it is still right


@pytest.mark.usefixtures("unprobed")
@pytest.mark.parametrize("count", sizes(2, 100))
@pytest.mark.parametrize(
    "options",
    [
        SIXTY,
        {"max_objects": 60, "min_changes": 6, "max_changes": 6},
        {"width": 768, "height": 512},
        {"width": 800, "height": 200},
        {"width": 200, "height": 800},
        {"camera": "still", "light_power": 2, "light_tint": 0.3, "light_jitter_per_view": True},
        {"camera": "orbit"},
        {"iou": "0.1-0.3"},
        {"held_out": {"cube": ["red", "green", "purple", "cyan"]}},
        {"config": EXAMPLE, "min_objects": 30, "max_objects": 40},
        {"changes": ["size", "rotation", "swap", "shade"], "min_changes": 4},
        {"preset": "realistic", "layout": "dense", "min_objects": 30, "max_objects": 30},
        {"colors": ["red", "blue", "green"], "sizes": ["small"], "min_changes": 4},
        {"min_objects": 5, "max_objects": 5},
        {"preset": "subtle", "layout": "dense", "min_objects": 30, "max_objects": 40},
    ],
    ids=lambda options: "-".join(options),
)
def test_it_goes_with_other_settings(tmp_path, options, count):
    plan_dataset(tmp_path, scenes=count, **DENSE | options)
    assert verify_dataset(tmp_path).findings == ()


def test_a_preview_keeps_the_proportions_and_the_scenes():
    full, narrow, low = (resolve(DENSE | size) for size in ({}, {"width": 96}, {"height": 50}))
    assert [(each.width, each.height) for each in (narrow, low)] == [(96, 96), (50, 50)]
    assert plan_sample(narrow, 3) == plan_sample(full, 3) == plan_sample(low, 3)


def test_the_floor_follows_the_count_unless_it_is_given():
    extents = [resolve({"layout": "dense", "max_objects": n}).extent for n in (10, 20, 40, 60)]
    assert extents == sorted(set(extents))
    own = resolve(DENSE | {"extent": 9, "min_pixels": 30, "direction_margin": 0.1})
    assert (own.extent, own.min_pixels, own.direction_margin) == (9, 30, 0.1)
    assert resolve(DENSE, own) == own  # a folder keeps its own


def test_fewer_objects_on_one_floor_have_the_same_cameras_and_lights():
    most = resolve(DENSE | SIXTY)
    few, many = (plan_sample(replace(most, min_objects=n, max_objects=n), 0) for n in (5, 60))
    for view in VIEWS:
        assert replace(few.scenes[view], objects=()) == replace(many.scenes[view], objects=())


def test_the_before_scene_and_the_cameras_do_not_depend_on_the_changes():
    chosen = resolve(DENSE)
    for index in range(2):
        mixes = [["drop"], ["add"] * 4, ["move", "replace", "color"]]
        samples = [[*tries_at(chosen, index, types, None, [20])][-1].scenes for types in mixes]
        for scenes in samples[1:]:
            assert scenes["before"] == samples[0]["before"]
            assert scenes["after"].camera == samples[0]["after"].camera


@settings(max_examples=25)
@given(
    height=st.integers(120, 1920),
    count=st.integers(5, 60),
    jitter=st.sampled_from([0, 0.5, 2]),
)
def test_no_camera_sees_the_horizon_or_passes_over_the_middle(height, count, jitter):
    given_values = {"min_objects": count, "max_objects": count, "camera_jitter": jitter}
    chosen = resolve(DENSE | given_values | {"width": 480, "height": height})
    for shift in itertools.product((-2 * jitter, 2 * jitter), repeat=3):
        camera = Camera.at(tuple(np.add(home_camera(chosen), shift)), 480, height)
        top = np.linalg.inv(camera.K).dot([0, 0, 1]) @ camera.R
        assert top[2] < -0.05
        assert camera.position[0] > 2.99


def test_objects_make_way_on_a_crowded_floor():
    chosen = resolve(DENSE)
    near = tuple(np.subtract(home_camera(chosen), (3.6, 0, 3.6)))
    placer, rng = DensePlacer(chosen, dict.fromkeys(VIEWS, near)), np.random.default_rng(0)
    items = [AttributeSampler(chosen, 0).draw(k, rng) for k in range(1, 41)]
    place, standing = placer.place, []

    def counted(item, others, *arguments):
        standing.append(len(others))
        return place(item, others, *arguments)

    placer.place = counted
    objects = placer.arrange(items, rng)
    assert [(o.id, o.attributes) for o in objects] == [(o.id, o.attributes) for o in items]
    steps = np.diff(standing[: standing.index(39)])
    assert steps.min() == -1  # one was lifted, and never more at once


def test_verify_finds_each_broken_rule():
    chosen = resolve(DENSE | {"changes": ["color"], "max_changes": 1})
    record = planned(chosen)
    assert faults(record, chosen) == ""

    def camera_at(*factors):
        return with_scenes(
            record, lambda s: replace(s, camera=tuple(np.multiply(s.camera, factors)))
        )

    assert "cut by the frame, in a dense scene" in faults(camera_at(0.7, 0.7, 0.7), chosen)
    assert "less than 60% of object" in faults(camera_at(2.2, 1, 0.4), chosen)
    assert "before camera is shifted by more" in faults(camera_at(1, 1, 1.5), chosen)
    dim = with_scenes(record, lambda scene: replace(scene, light_factors={}))
    assert "power is beyond light_power" in faults(dim, chosen)
    lights = plan_sample(resolve({}), 0).scenes["before"].lights
    near = with_scenes(record, lambda scene: replace(scene, lights=lights))
    assert "light is shifted by more" in faults(near, chosen)
    curved = with_scenes(record, lambda s: replace(s, world=replace(s.world, flat_floor=False)))
    assert "wrong floor" in faults(curved, chosen)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"max_objects": 31}, r"max_objects \(31\) is above 30.*--preset dense"),
        ({"extent": 5}, r"extent \(5\) is above 4.*layout=dense"),
        ({"camera": "orbit", "distance": [10, 25]}, r"distance \(25\) is above 20"),
        (DENSE | {"max_objects": 61}, "max_objects.*60"),
        (DENSE | {"extent": 4}, "40 objects do not fit.*Raise extent to 7"),
        (
            DENSE | SIXTY | {"min_gap": 4, "width": 800, "height": 200},
            "Lower max_objects or min_gap",
        ),
        (DENSE | {"direction_margin": 0.4}, "cannot hold between every two of 40"),
        (DENSE | {"rules": 1}, "Leave rules out"),
    ],
)
def test_what_cannot_be_combined_is_refused(values, message):
    with pytest.raises(UsageError, match=message):
        resolve(values)


@pytest.mark.usefixtures("probe_tries")
def test_a_crowded_classic_floor_points_to_the_dense_layout():
    with pytest.raises(UsageError, match="use --preset dense"):
        probe(resolve({"max_objects": 25}))


def test_the_probe_names_min_pixels_if_that_is_the_cause():
    with pytest.raises(UsageError, match="lower min_pixels"):
        probe(resolve({"layout": "dense", "min_objects": 10, "min_pixels": 30_000}))


@pytest.mark.render
def test_the_whole_floor_is_lit_and_no_horizon_shows(tmp_path):
    render_dataset(tmp_path, scenes=1, width=64, quality="draft", **DENSE | SIXTY)
    assert verify_dataset(tmp_path).findings == ()
    image = pixels(image_path(tmp_path, 0))[..., :3]
    assert image.shape == (64, 64, 3)
    assert image[0].min() > 60
    assert 90 < np.median(image) < 140
