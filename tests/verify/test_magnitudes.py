"""`verify` catches graded changes and swaps that are not as recorded, and passes their pictures."""

from dataclasses import replace
from functools import cache

import pytest

from clevr_change import render_dataset, verify_dataset
from clevr_change.config.resolving import resolve
from clevr_change.core.changes import Magnitude
from clevr_change.core.scene import directions
from clevr_change.planning.sampler import plan_sample
from clevr_change.storage.manifest import Manifest
from clevr_change.storage.records import build_record
from clevr_change.verify.changes import change_faults
from tests.support.running import TINY, sizes


@cache
def sample_of(name):
    preset = "clevr-change" if name == "swap" else "subtle"
    settings = resolve({"preset": preset, "changes": [name], "max_objects": 4})
    sample = plan_sample(settings, 0)
    record = build_record(0, sample.changes, sample.scenes, Manifest.new(settings, 1))
    assert faults(record, settings) == ""
    return record, settings


def faults(record, settings):
    return "\n".join(change_faults(record, settings))


def edited(record, views, object_id, **fields):
    """Returns the record with other values for one object in those views."""

    def edit(view):
        objects = (replace(o, **fields) if o.id == object_id else o for o in view.scene.objects)
        return replace(view, scene=replace(view.scene, objects=tuple(objects)))

    return replace(record, views=record.views | {name: edit(record.views[name]) for name in views})


@pytest.mark.parametrize("name", ["move", "size", "rotation", "shade", "swap"])
def test_an_untrue_or_missing_magnitude_is_a_fault(name):
    record, settings = sample_of(name)
    (change,) = record.changes
    doubled = [{key: 2 * value} for key, value in change.magnitude.to_json().items()]
    for wrong in (None, Magnitude(), *(change.magnitude._replace(**each) for each in doubled)):
        damaged = replace(record, changes=(replace(change, magnitude=wrong),))
        assert "but the record has" in faults(damaged, settings)


@pytest.mark.parametrize(
    ("name", "bound"),
    [
        ("move", {"max_move": 0.11}),
        ("size", {"max_size_ratio": 1.06}),
        ("rotation", {"min_turn": 30}),
        ("shade", {"min_color_difference": 13}),
        ("swap", {"max_changed_pixels": 300}),
    ],
)
def test_a_magnitude_beyond_its_bounds_is_a_fault(name, bound):
    record, settings = sample_of(name)
    assert f"{next(iter(bound))} (" in faults(record, replace(settings, **bound))


@pytest.mark.parametrize("name", ["size", "rotation", "shade", "swap"])
def test_a_second_difference_in_the_object_is_a_fault(name):
    record, settings = sample_of(name)
    second = {"rotation": 7.0} if name == "shade" else {"shade": 0.987}
    damaged = edited(record, ["after"], record.changes[0].object_ids[-1], **second)
    assert "but the scenes show" in faults(damaged, settings)


def test_a_move_forwards_that_the_picture_shows_sideways_is_a_fault():
    record, settings = sample_of("move")
    (change,), axes = record.changes, directions(record.scenes["before"].camera)

    def moved(front, side):
        parts = zip(change.old, axes["front"], axes[side], strict=True)
        end = tuple(start + front * a + 0.25 * b for start, a, b in parts)
        damaged = edited(record, ["after"], change.object, position=end)
        return faults(replace(damaged, changes=(replace(change, new=end),)), settings)

    assert "in every picture" in moved(0.27, "left") + moved(0.27, "right")
    assert "in every picture" not in moved(0, "left")


def test_the_turn_of_a_round_object_is_a_fault():
    record, settings = sample_of("rotation")
    damaged = edited(record, record.views, record.changes[0].object, shape="cylinder")
    assert "has the angle 0, outside min_turn" in faults(damaged, settings)


@pytest.mark.parametrize("field", ["size_factor", "shade"])
def test_a_factor_that_belies_the_objects_name_is_a_fault(field):
    record, settings = sample_of("rotation")
    other = min({1, 2} - record.changed_ids)
    assert f"has the {field} 0.4" in faults(
        edited(record, record.views, other, **{field: 0.4}), settings
    )


@pytest.mark.render
@pytest.mark.usefixtures("unprobed")
@pytest.mark.parametrize("count", sizes(4, 60))
@pytest.mark.parametrize(
    "values", [{"preset": "subtle"}, {"changes": ["size", "rotation", "swap", "shade"]}]
)
def test_good_pictures_pass(tmp_path, values, count):
    looks = TINY if count < 10 else {"quality": "fast"}
    render_dataset(tmp_path, scenes=count, **values, **looks)
    assert verify_dataset(tmp_path).findings == ()
