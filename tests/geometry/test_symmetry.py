"""A shape's symmetry follows from its mesh."""

import json
import math

import numpy as np
import pytest
import trimesh

from clevr_change.config.resolving import resolve
from clevr_change.core.world import CLEVR, Shape
from clevr_change.geometry.symmetry import ROUND, apparent_turn, pivots, symmetry_order


def shape_of(*parts):
    """Centres the parts by their box, as a user's mesh is."""
    mesh = trimesh.util.concatenate(parts)
    points = (mesh.vertices - mesh.bounds.mean(axis=0)) / mesh.extents.max() * 2
    data = {"vertices": points.tolist(), "triangles": mesh.faces.tolist()}
    return Shape("mesh", 1, half_height=points[:, 2].max(), mesh=json.dumps(data).encode())


def prism(sides):
    return trimesh.creation.cylinder(1, 1.5, sections=sides)


def test_clevrs_shapes():
    orders = {name: symmetry_order(shape) for name, shape in CLEVR.shapes.items()}
    assert orders == {"cube": 4, "sphere": ROUND, "cylinder": ROUND}


@pytest.mark.parametrize(("sides", "order"), [(3, 3), (5, 5), (6, 6), (7, 7), (12, 0), (24, 0)])
def test_a_prism_has_the_order_of_its_sides_until_it_looks_round(sides, order):
    assert symmetry_order(shape_of(prism(sides))) == order


def test_a_bowl_with_24_uneven_sides_is_round():
    profile = [(0, 0), (0.4, 0), (0.9, 0.3), (1, 0.7), (0.9, 0.7), (0.4, 0.1), (0, 0.1)]
    bowl = trimesh.creation.revolve(np.array(profile), sections=24)
    bowl.vertices += np.random.default_rng(0).uniform(-0.01, 0.01, bowl.vertices.shape)
    assert symmetry_order(shape_of(bowl)) == ROUND


def test_a_handle_breaks_the_symmetry_and_the_body_is_a_pivot():
    mug = shape_of(prism(24), trimesh.creation.box((1, 0.2, 0.7)).apply_translation((1.2, 0, 0)))
    assert symmetry_order(mug) == 1
    assert min(abs(point - (-0.35 / 1.35)) for point in pivots(mug)) < 0.01


def test_a_box_on_a_wide_disc_has_the_symmetry_of_the_box():
    box = trimesh.creation.box((1, 0.4, 1)).apply_translation((0, 0, 1.2))
    assert symmetry_order(shape_of(prism(32), box)) == 2


def test_everyday_objects():
    orders = {"bottle": ROUND, "bowl": ROUND, "vase": ROUND, "mushroom": ROUND, "mug": 1}
    shapes = resolve({"shapes": [*orders, "dumbbell"]}).world.shapes
    assert {name: symmetry_order(s) for name, s in shapes.items()} == orders | {"dumbbell": 2}


@pytest.mark.parametrize(("turn", "seen"), [(10, 10), (80, 10), (-100, 10), (90, 0), (225, 45)])
def test_a_cubes_turn_counts_modulo_a_right_angle(turn, seen):
    assert apparent_turn(CLEVR.shapes["cube"], math.radians(turn)) == pytest.approx(seen, abs=1e-9)
    assert apparent_turn(CLEVR.shapes["cylinder"], math.radians(turn)) == 0
