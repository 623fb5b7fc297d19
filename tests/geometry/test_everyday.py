"""The meshes of the everyday objects, and the solids that they are made of."""

import hashlib
import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from clevr_change.config.resolving import resolve
from clevr_change.core import studio
from clevr_change.core.everyday import EVERYDAY
from clevr_change.core.scene import SceneObject, vector
from clevr_change.geometry.everyday import assemble
from clevr_change.geometry.meshes import unit_mesh
from clevr_change.geometry.visibility import find_visibility

WORLD = resolve({"shapes": [*EVERYDAY, *studio.SHAPES]}).world
HASHES = {
    "airplane": "2c36c7a16a18",
    "book": "9e22c918b8bf",
    "bottle": "8963469511df",
    "bowl": "5e610ee0888e",
    "bucket": "f02040d228b5",
    "car": "8f066ba216f8",
    "chair": "88058b2b52ba",
    "dumbbell": "870ddd6e89f6",
    "frying_pan": "6ee7219913d2",
    "goblet": "6b546d1b6188",
    "hat": "11506237307a",
    "lamp": "ee5bd0733bd4",
    "mug": "bb4a6377279f",
    "mushroom": "03310456d22c",
    "teapot": "848c19a07c9d",
    "vase": "3e1a86d267fa",
}
"""Stored datasets hold only an object's name, so a released object never changes."""


def assert_closed_and_outward(vertices, normals, triangles):
    mesh = trimesh.Trimesh(vertices, triangles, process=False)
    assert (mesh.is_watertight, mesh.is_winding_consistent) == (True, True)
    assert mesh.area_faces.min() > 0
    volumes = np.linalg.det(vertices[triangles])
    assert (
        np.bincount(trimesh.graph.connected_component_labels(mesh.face_adjacency), volumes).min()
        > 0
    )
    assert np.linalg.norm(normals, axis=1) == pytest.approx(1, abs=1e-5)
    assert (normals[triangles].mean(axis=1) * mesh.face_normals).sum(axis=1).min() > 0


def views(shape, size):
    """Returns what the studio's camera sees of an object in the middle, turned 12 ways."""
    item = SceneObject(1, shape, size, "red", "rubber", (0, 0, 0), 0, WORLD)
    turned = (
        replace(item, position=(0, 0, item.lift), rotation=k * math.tau / 12) for k in range(12)
    )
    return [
        find_visibility([each], vector(studio.CAMERA["position"]), (480, 320)) for each in turned
    ]


@pytest.mark.parametrize("name", EVERYDAY)
def test_each_part_is_closed_and_faces_outwards(name):
    mesh = unit_mesh(WORLD.shapes[name])
    assert_closed_and_outward(mesh.vertices, mesh.normals, mesh.triangles)
    assert len(mesh.triangles) <= 2500


@pytest.mark.parametrize("name", EVERYDAY)
def test_it_fits_clevrs_cylinder_and_stands_on_the_floor(name):
    shape = WORLD.shapes[name]
    mesh = unit_mesh(shape)
    x, y, z = mesh.vertices.T
    assert (z.min(), z.max()) == (-shape.half_height, shape.half_height)
    assert max(np.hypot(x, y).max(), z.max()) <= 1
    # It would not tip over: its centre of mass is over its feet, or between two of them.
    centre = trimesh.Trimesh(mesh.vertices, mesh.triangles, process=False).center_mass
    feet = mesh.vertices[z < z.min() + 0.01] - centre
    angles = np.sort(np.arctan2(feet[:, 1], feet[:, 0]))
    assert np.diff(angles, append=angles[0] + math.tau).max() < math.pi + 1e-9


@pytest.mark.parametrize("name", EVERYDAY)
def test_a_mesh_is_the_same_on_every_machine_and_in_every_release(name):
    mesh = unit_mesh(WORLD.shapes[name])
    arrays = mesh.vertices, mesh.normals, mesh.triangles, mesh.trim
    content = repr([WORLD.shapes[name].scale, *(array.tolist() for array in arrays)])
    assert hashlib.sha256(content.encode()).hexdigest()[:12] == HASHES[name]


def test_every_large_shape_looks_larger_than_every_small_one():
    """By area and by length, however it is turned. CLEVR's own shapes are among them."""
    areas, lengths = {}, {}
    for size in ("small", "large"):
        seen = [view for shape in WORLD.shapes for view in views(shape, size)]
        areas[size] = [view.visible_pixels(1) for view in seen]
        lengths[size] = [max(view.whole_box(1)[2:]) for view in seen]
    assert min(areas["small"]) > 300
    assert min(areas["large"]) > 1.25 * max(areas["small"])
    assert min(lengths["large"]) > max(lengths["small"])


def test_no_two_objects_share_a_word():
    words = [entry["words"] for entry in EVERYDAY.values()]
    assert [a for a, b in itertools.combinations(words, 2) if set(a) & set(b)] == []


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    radii=st.lists(st.floats(0.1, 1), min_size=2, max_size=5),
    bend=st.floats(0.01, 1),
    turn=st.tuples(*[st.integers(-180, 180)] * 3),
    stretch=st.tuples(*[st.floats(0.8, 1.25)] * 3),
)
def test_any_lathe_is_closed_and_as_high_as_asked(radii, bend, turn, stretch):
    profile = [[0, 0, 0], *([r, z, bend] for z, r in enumerate(radii)), [0, len(radii) - 1, 0]]
    part = {"solid": "lathe", "profile": profile, "turn": turn, "stretch": stretch}
    vertices, normals, triangles, _ = assemble([part], 1.5)
    assert_closed_and_outward(vertices, normals, triangles)
    assert (vertices[:, 2].min(), vertices[:, 2].max()) == (-0.75, 0.75)


def test_a_part_is_turned_about_x_then_y_then_z():
    part = {"solid": "box", "size": [1, 2, 4], "bevel": 0.01, "turn": [90, 90, 0]}
    assert np.ptp(assemble([part], 1)[0], axis=0) == pytest.approx([2, 4, 1])


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ({"solid": "lathe", "profile": [[0, 0, 0], [1, 0, 0.1], [1, 1, 0]]}, "touch the axis"),
        ({"solid": "lathe", "profile": [[0, 0, 0], [1, 0, 0], [0, 1, 0]]}, "a bend above 0"),
        ({"solid": "tube", "path": [[0, 0, 0.1, 0], [0, 0, 0.1, 0]]}, "lie apart"),
        (
            {
                "solid": "prism",
                "depth": 1,
                "bevel": 0.01,
                "outline": [[0, 0, 1], [0, 1, 1], [1, 0, 1]],
            },
            "anticlockwise",
        ),
    ],
)
def test_a_part_that_would_not_be_closed_is_refused(part, message):
    with pytest.raises(ValueError, match=message):
        assemble([part], 1)
