"""Floors and environment maps are drawn apart from the label, stand out, and can be held out."""

import math
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clevr_change import plan_dataset, verify_dataset
from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.conditions import read_conditions
from clevr_change.captions.scenes import CaptionObject
from clevr_change.config.floor_colors import floor_colors
from clevr_change.config.jitter import shade_ranges
from clevr_change.config.qualities import GPU_QUALITIES, QUALITIES, TEXTURED_QUALITIES
from clevr_change.config.resolving import resolve, with_recipe_for
from clevr_change.core.colors import color_difference
from clevr_change.core.scene import Scene
from clevr_change.errors import UsageError
from clevr_change.exports.invented_changes import ChangeInventor
from clevr_change.geometry.flatness import is_flat_faced
from clevr_change.planning.sampler import plan_sample
from clevr_change.planning.suitability import materials_of
from clevr_change.planning.surroundings import draw_floor, shapes_on_floor
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import read_manifest
from clevr_change.storage.records import read_record
from clevr_change.verify.surroundings import surrounding_faults
from tests.support.files import load, record_path
from tests.support.running import cli

BOTH = {"floors": ["all"], "environments": ["all"]}


def records(root):
    manifest = read_manifest(Folder(root))
    return [read_record(Folder(root), manifest, index) for index in range(manifest.count)]


@pytest.fixture(scope="module")
def held_out(tmp_path_factory):
    return plan_dataset(
        tmp_path_factory.mktemp("held-out") / "data",
        scenes=10,
        floors="Wood, tiles,carpet",
        environments="all",
        held_out_floors="tiles",
        held_out_environments="night,city",
        held_out_split=[3, 1, 1],
        light_jitter_per_view=True,
        light_power=2,
        max_objects=4,
    ).folder


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_the_floor_and_the_maps_are_the_same_whatever_changes(index):
    def drawn(change):
        values = BOTH | {"changes": [change], "light_jitter_per_view": True, "max_objects": 4}
        scenes = plan_sample(resolve(values), index).scenes.values()
        return [(scene.floor_texture, scene.environment) for scene in scenes]

    assert drawn("color") == drawn("add")


@pytest.mark.parametrize(
    ("surroundings", "shapes"),
    [({"floors": ["all"]}, ["cube", "sphere", "cylinder"]), (BOTH, ["sphere", "cylinder", "mug"])],
)
def test_a_floor_leaves_the_objects_and_the_change_as_they_are_in_the_studio(surroundings, shapes):
    """So does a map, but for the material of flat shapes."""
    few = {"max_objects": 4, "changes": ["color", "add", "drop", "move"], "shapes": shapes}
    for index in range(4):
        plain, textured = (plan_sample(resolve(v | few), index) for v in ({}, surroundings))
        assert plain.changes == textured.changes
        assert (
            plain.scenes["after"].to_json()["objects"]
            == textured.scenes["after"].to_json()["objects"]
        )
        assert not {"floor_texture", "environment"} & plain.scenes["after"].to_json().keys()


def test_only_cubes_books_and_chairs_are_flat_faced():
    shapes = {**resolve({}).world.shapes, **resolve({"preset": "realistic"}).world.shapes}
    assert {name for name in shapes if is_flat_faced(shapes[name])} == {"cube", "book", "chair"}


def test_under_a_map_only_a_curved_object_changes_its_material_and_every_scene_has_one(tmp_path):
    values = {"shapes": "cube,book,sphere", "changes": "material,drop", "max_objects": 3}
    data = plan_dataset(tmp_path / "data", scenes=12, environments="city", **values).folder
    chosen = read_manifest(Folder(data)).settings
    for record in records(data):
        (change,), objects = record.changes, record.scenes["before"].objects
        assert "sphere" in {item.shape for item in objects}
        for item in objects if change.type == "material" else ():
            assert item.id != change.object or item.shape == "sphere"
            moved = replace(record, changes=(replace(change, object=item.id),))
            assert any(surrounding_faults(moved, chosen)) == (item.shape != "sphere")
        inventor = ChangeInventor(chosen, record, ("before", "after"), Random(0))
        for item in objects:
            told = CaptionObject(item.attributes, item.position, None)
            assert bool(inventor.altered(told, "material")) == (item.shape == "sphere")


def test_under_a_map_a_flat_object_is_never_called_metal(tmp_path):
    values = {"shapes": "book,sphere", "changes": "add,replace", "environments": "city"}
    data = plan_dataset(tmp_path / "data", scenes=12, **values).folder
    chosen, kinds, invented = read_manifest(Folder(data)).settings, set(), set()
    for record in records(data):
        kinds |= {(o.material, o.shape) for scene in record.scenes.values() for o in scene.objects}
        inventor = ChangeInventor(chosen, record, ("before", "after"), Random(0))
        additions = inventor.targets(ObservedChange("add", ()))
        invented |= {each.objects[each.target].attributes[2:] for each in additions}
        assert not any(surrounding_faults(record, chosen))
    assert kinds == invented == {("rubber", "book"), ("rubber", "sphere"), ("metal", "sphere")}

    index = next(r.index for r in records(data) if r.scenes["after"].objects[0].shape == "book")
    path = record_path(data, index)
    path.write_text(path.read_text().replace('"rubber"', '"metal"'))
    assert "do not look metal" in str(list(surrounding_faults(records(data)[index], chosen)))


def test_a_flat_object_is_metal_in_the_studio_and_where_no_material_is_matte():
    def materials(**values):
        chosen = resolve({"changes": ["add"]} | values)
        return set(materials_of(chosen, chosen.world.shapes["cube"]))

    assert materials(floors=["wood"]) == {"rubber", "metal"}
    assert materials(environments=["city"], materials=["metal"]) == {"metal"}


@pytest.mark.parametrize("preset", ["clevr-change", "subtle"])
def test_every_floor_stands_out_from_every_colour_and_shade(preset):
    chosen = resolve(BOTH | {"preset": preset})
    floors = [color for name in chosen.floors for color in floor_colors(chosen, name)]
    assert len(set(floors)) > 20
    for name, (low, high) in shade_ranges(chosen).items():
        for shade in {low + (high - low) * step / 21 for step in range(22)}:
            rgb = [shade * channel for channel in chosen.world.colors[name]]
            assert min(color_difference(rgb, floor) for floor in floors) >= 15


def test_a_model_is_left_out_only_on_a_floor_that_hides_it():
    chosen = resolve({"floors": ["concrete"]})
    cube = chosen.world.shapes["cube"]._replace(painted=False)
    grays = {f"model_{k}": cube._replace(mean_color=(k * k / 100,) * 3) for k in range(1, 10)}
    vars(chosen)["world"] = replace(chosen.world, source="nine grays", shapes=grays)
    seen = set()
    for index in range(30):
        floor, shapes = draw_floor(chosen, index).color, shapes_on_floor(chosen, index)
        clear = [n for n, shape in grays.items() if color_difference(shape.mean_color, floor) >= 15]
        assert shapes == clear
        assert len(clear) < len(grays)
        seen.update(shapes)
    assert len(seen) >= 7


def test_held_out_floors_and_maps_are_in_the_test_split_and_only_there(held_out):
    test = load(held_out / "splits.json")["test"]
    assert len(test) == 2
    for record in records(held_out):
        for scene in record.scenes.values():
            assert (scene.floor_texture.name == "tiles") == (record.index in test)
            assert (scene.environment.name in ("night", "city")) == (record.index in test)
    assert verify_dataset(held_out).ok
    assert "part of its plan" in cli("split", held_out, "--ratios", "50/0/50", status=2).stderr


def test_the_light_changes_in_both_pairs_or_in_neither(held_out):
    for record in records(held_out):
        before, *others = record.views.values()
        for other in others:
            assert read_conditions(before, other)["lighting"]
            turn = other.scene.environment.azimuth - before.scene.environment.azimuth
            assert abs(math.remainder(turn, math.tau)) > math.radians(44.9)
    steady = [scene.to_json() for scene in plan_sample(resolve(BOTH), 0).scenes.values()]
    assert [read_conditions(steady[0], other)["lighting"] for other in steady[1:]] == [None, None]


def test_verify_finds_a_floor_or_a_map_that_breaks_the_settings(held_out):
    record, chosen = records(held_out)[0], read_manifest(Folder(held_out)).settings
    after, before = record.scenes["after"], record.scenes["before"]
    floor, light = after.floor_texture, after.environment
    for fault, wrong in {
        "less than min_floor_contrast": {
            "floor_texture": replace(floor, color=after.objects[0].rgb)
        },
        "floor differs from the before": {"floor_texture": replace(floor, angle=9)},
        "tiles is for the test split": {"floor_texture": replace(floor, name="tiles")},
        "concrete is not one of floors": {"floor_texture": replace(floor, name="concrete")},
        "night is for the test split": {"environment": replace(light, name="night")},
        "has none of environments": {"environment": None},
        "turned too little": {"environment": before.environment},
        "beyond light_power": {"environment": replace(light, factors=(2, 2, 2))},
        "beyond light_tint": {"environment": replace(light, factors=(1, 1, 0.9))},
    }.items():
        view = replace(record.views["after"], scene=replace(after, **wrong))
        damaged = replace(record, views={**record.views, "after": view})
        assert fault in "\n".join(surrounding_faults(damaged, chosen))


@pytest.mark.parametrize(
    "values",
    [{"floors": ["wood"], "camera": "orbit"}, {"environments": ["city"], "layout": "dense"}],
)
def test_either_setting_works_alone_and_its_scenes_read_back(values):
    chosen = resolve(values)
    scene = plan_sample(chosen, 0).scenes["after"]
    assert Scene.from_json(scene.to_json(), chosen.world) == scene
    assert (bool(scene.floor_texture), bool(scene.lights)) == ("floors" in values,) * 2
    assert (scene.world.flat_floor, scene.world.relations) == (True, "camera" not in values)


def test_the_qualities_suit_textured_scenes():
    for name, params in TEXTURED_QUALITIES.items():
        assert resolve(BOTH | {"quality": name}).render == params
        assert not params.coarse_floor
    assert with_recipe_for(resolve(BOTH), gpu=True).render == GPU_QUALITIES["standard"]
    assert resolve({"floors": ["none"]}).render == QUALITIES["standard"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"floors": "woood"}, "unknown floor 'woood'. Did you mean 'wood'"),
        ({"floors": {"oak": {}}}, "needs `file`"),
        ({"floors": "wood", "held_out_floors": "wood"}, "leaves none of floors"),
        ({"floors": "wood,tiles", "held_out_floors": "tile"}, "Did you mean 'tiles'"),
        ({"held_out_environments": "night"}, "environments, which is not set"),
        ({"floors": "all", "held_out_floors": "wood", "held_out_split": [1, 1, 0]}, "for test"),
        ({"floors": "all", "held_out_floors": "wood", "ratios": "50/50"}, "part of the plan"),
        ({"floors": "wood", "min_floor_contrast": 60}, "at no brightness does wood stand out"),
        ({"floors": "wood", "render": {"coarse_floor": True}}, "would blur"),
        ({"environments": "city", "shapes": "cube,book"}, "look alike on flat faces"),
    ],
)
def test_what_cannot_work_is_refused_before_a_folder_is_made(tmp_path, values, message):
    with pytest.raises(UsageError, match=message):
        plan_dataset(tmp_path / "data", **values)
    assert not (tmp_path / "data").exists()
