"""The direction that a move's caption tells is the one that the pictures show."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from clevr_change.config.resolving import resolve
from clevr_change.core.scene import directions
from clevr_change.core.studio import CAMERA
from clevr_change.geometry.camera import Camera
from clevr_change.planning.clarity import heads
from clevr_change.planning.sampler import plan_sample


@pytest.fixture(scope="module")
def steps():
    """Each move's step in the before picture, as (right, down) in pixels."""
    settings = resolve({"preset": "subtle", "changes": ["move"]})
    settings, found = replace(settings, min_objects=3, max_objects=4), []
    for sample in (plan_sample(settings, index) for index in range(80)):
        (change,), camera = sample.changes, Camera.at(sample.scenes["before"].camera, 480, 320)
        (start, end), _ = camera.project(np.array([change.old, change.new]))
        found.append(end - start)
    return found


def test_every_move_runs_along_one_side_of_the_picture(steps):
    assert all(min(abs(step)) < 0.71 * max(abs(step)) for step in steps)


def test_no_direction_is_rare(steps):
    ways = Counter((abs(step).argmax(), step[abs(step).argmax()] > 0) for step in steps)
    assert len(ways) == 4
    assert min(ways.values()) >= 12


def test_a_move_forwards_that_looks_sideways_has_no_direction():
    camera = tuple(CAMERA["position"])
    front, left = (np.array(directions(camera)[way]) for way in ("front", "left"))
    start = (0, 0, 0.35)
    assert heads("front", start, tuple(start + 0.3 * front), [camera])
    slanting = tuple(start + 0.3 * front + 0.18 * left)  # 31 degrees off on the floor
    assert not any(heads(way, start, slanting, [camera]) for way in ("front", "left"))
