"""The setting `sweep`: how it can be written, what each level pins, and what is refused."""

import pytest

from clevr_change import UsageError
from clevr_change.config import jitter
from clevr_change.config.assignments import read_assignments
from clevr_change.config.factors import FACTORS
from clevr_change.config.parts import part_of, parts
from clevr_change.config.request import read_request
from clevr_change.config.resolving import resolve
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import Manifest, read_manifest, write_manifest

EXAMPLES = {
    "objects": "objects=5,10,20,40",
    "changes": "changes=1,2,4,6",
    "iou": "iou=0.3,0.6,0.9",
    "distance": "distance=0.5,1,2",
    "angle": "angle=15,30,45",
    "size_ratio": "size_ratio=1.15,1.3,2",
    "color_difference": "color_difference=10,13",
    "pixels": "pixels=800,1600",
}


def settings_of(config=None, **options):
    return resolve(read_request(config, **options).values)


@pytest.mark.parametrize(
    "text",
    [
        "sweep=objects=4,5,6",
        "sweep= Objects = 6, 5, 4,",
        "sweep=object-count:4 5 6",
        "sweep=objects=[4, 5.0, 6]",
        "sweep=objects=4-6",
        "sweep=objects=4..5;6",
        'sweep="objects=4,5,6"',
        "sweep.objects=4,5,6",
        "sweep={objects=[4,5,6]}",
        'sweep={factor="objects", levels=[4,5,6]}',
    ],
)
def test_every_spelling_gives_the_same_dataset(text):
    assert settings_of(**read_assignments([text], {})) == settings_of(sweep="objects=4,5,6")


def test_a_file_can_have_the_sweep_and_an_option_goes_over_it(tmp_path):
    (file := tmp_path / "s.toml").write_bytes(b"\xef\xbb\xbf[sweep]\r\nIoU = [0.60, 0.3]\r\n")
    assert settings_of(file).sweep == "iou=0.3,0.6"
    assert settings_of(file, sweep="changes=1,2").sweep == "changes=1,2"


@pytest.mark.parametrize("factor", FACTORS)
def test_levels_differ_in_the_factor_alone_and_come_back_from_the_folder(factor, tmp_path):
    settings = settings_of(sweep=EXAMPLES[factor])
    first, *others = (part.settings.to_json() for part in parts(settings))
    for other in others:
        assert {k for k in first if first[k] != other[k]} == {"seed", *FACTORS[factor].bounds}
    write_manifest(Folder(tmp_path), Manifest.new(settings, 10))
    assert read_manifest(Folder(tmp_path)).settings == settings
    assert resolve({"sweep": EXAMPLES[factor].upper()}, settings) == settings


def test_the_levels_take_turns():
    settings = settings_of(sweep="objects=7,3,5")
    names = [part_of(settings, index)[0].name for index in range(4)]
    assert names == ["objects=3", "objects=5", "objects=7", "objects=3"]


def test_every_level_gets_what_the_hardest_needs():
    for sweep, floor in {"changes=1,4": (5, 7, "classic"), "changes=1,6": (7, 7, "dense")}.items():
        own = parts(settings_of(sweep=sweep))[0].settings
        assert (own.min_objects, own.max_objects, own.layout) == floor
    assert settings_of(sweep="changes=1,4", max_objects=10).layout == "dense"
    fewest = parts(settings_of(sweep="objects=5,40"))[0].settings
    most = settings_of(layout="dense", max_objects=40)
    assert (fewest.layout, fewest.extent, fewest.max_objects) == ("dense", most.extent, 5)
    assert settings_of(sweep="objects=5,11").layout == "classic"


def test_sizes_vary_alike_at_every_level():
    sized = parts(settings_of(sweep="size_ratio=1.1,2"))  # alone, 2 would need no jitter
    assert {jitter.size_jitter(part.settings) for part in sized} == {1.25}


def test_only_named_colours_need_a_margin():
    for changes, band in {"shade": (13, 13), "color": (57, 63)}.items():
        levels = "10,13" if changes == "shade" else "40,60"
        own = parts(settings_of(sweep=f"magnitude={levels}", changes=changes))[-1].settings
        assert (own.min_color_difference, own.max_color_difference) == band


def test_a_layout_that_the_user_chose_stays_when_the_folder_is_opened(tmp_path):
    settings = settings_of(sweep="objects=5,14", layout="classic")
    write_manifest(Folder(tmp_path), Manifest.new(settings, 10))
    assert read_manifest(Folder(tmp_path)).settings.layout == "classic"
    assert resolve({"quality": "draft"}, settings).layout == "classic"


@pytest.mark.parametrize(
    ("options", "stored", "types"),
    [
        ({"sweep": "angle=20,40"}, "angle=20,40", ["rotation"]),
        ({"sweep": "colour difference=10,13"}, "color_difference=10,13", ["shade"]),
        ({"sweep": "distance=0.5,1", "preset": "subtle"}, "distance=0.5,1", ["move"]),
        ({"sweep": "magnitude=1,2", "changes": "move"}, "distance=1,2", ["move"]),
        ({"sweep": "magnitude=1.2,1.3", "changes": "resize"}, "size_ratio=1.2,1.3", ["size"]),
        ({"sweep": "magnitude=500,900", "changes": "add,drop"}, "pixels=500,900", ["add", "drop"]),
    ],
)
def test_a_magnitude_goes_with_its_types(options, stored, types):
    settings = settings_of(**options)
    assert (settings.sweep, list(settings.changes)) == (stored, types)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"sweep": "objects"}, "one factor and its levels, such as objects=5,10,20,40"),
        ({"sweep": "objects=4,5 iou=0.3,0.5"}, "one factor and its levels"),
        ({"sweep": {"objects": [4, 5], "iou": [0.3, 0.5]}}, "takes one factor"),
        ({"sweep": "objcts=4,5"}, "Did you mean 'objects'"),
        ({"sweep": "objects="}, "2 to 20 levels, and has 0"),
        ({"sweep": "objects=5"}, "has 1. For one value, set min_objects and max_objects"),
        ({"sweep": "objects=3-60"}, "2 to 20 levels, and has more"),
        ({"sweep": "objects=5,6,5.0"}, "the level 5 twice"),
        ({"sweep": "objects=5,61"}, "whole number from 2 to 60, and one is '61'"),
        ({"sweep": "objects=5,6.5"}, "whole number"),
        ({"sweep": "distance=1,nan"}, "one is 'nan'"),
        ({"sweep": "distance=-1,1"}, "one is '-1'"),
        ({"sweep": "angle=2,20"}, "at the level angle=2, .* noise"),
        ({"sweep": "size_ratio=1.2,1.7"}, "at the level size_ratio=1.7, no size change"),
        ({"sweep": "color_difference=10,40"}, "at the level color_difference=40, no shade"),
        ({"sweep": "iou=0.5,0.52"}, "0.5 and 0.52 overlap"),
        ({"sweep": "objects=4,8", "max_objects": 9}, "Leave out max_objects"),
        ({"sweep": "changes=1,2", "max_changes": 4}, "Leave out max_changes"),
        ({"sweep": "iou=0.3,0.6", "iou": "uniform"}, "Leave out iou"),
        ({"sweep": "distance=1,2", "min_move": 0.5}, "Leave out min_move"),
        ({"sweep": "iou=0.3,0.6", "camera": "orbit"}, "camera = 'jitter'"),
        ({"sweep": "objects=3,7", "preset": "multi-change"}, "at the level objects=3, .* least 5"),
        ({"sweep": "changes=1,4", "max_objects": 4}, "at the level changes=4"),
        ({"sweep": "objects=5,40", "layout": "classic"}, "at the level objects=40, .*dense"),
        ({"sweep": "distance=1,2", "changes": "move,add"}, "changes also has add"),
        ({"sweep": "magnitude=1,2"}, r"distance \(move\) or color_difference \(color\)"),
        ({"sweep": "objects=4,5", "preset": "bench-1"}, "bench-1 is frozen"),
    ],
)
def test_what_cannot_be_swept_is_refused_with_the_reason(options, reason):
    with pytest.raises(UsageError, match=reason):
        settings_of(**options)
