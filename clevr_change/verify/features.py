"""Describes one scene, or one pair of cameras, in numbers for a classifier that seeks shortcuts.

Only what a picture can show is described, and so neither the objects' ids nor their order.
"""

import math
from collections import Counter

import numpy as np
from scipy.spatial.distance import pdist, squareform

from clevr_change.core.record import AnnotatedScene, Record
from clevr_change.core.scene import Vector
from clevr_change.core.world import TABLES
from clevr_change.geometry.camera import Floats

_MOST_OBJECTS = 66


def sample_features(record: Record) -> dict[str, Floats]:
    """Returns the features of each view's scene by the view's name, and of each pair's cameras."""
    cameras = {view: scene.camera for view, scene in record.scenes.items()}
    return {name: _scene_features(view) for name, view in record.views.items()} | {
        "cameras": _camera_features(cameras["before"], cameras["after"]),
        "distractor cameras": _camera_features(cameras["before"], cameras["distractor"]),
    }


def _scene_features(view: AnnotatedScene) -> Floats:
    """Returns a scene's number of objects, their attributes, spacing and visibility, and its light.

    The length is the same for all scenes of one world.
    """
    scene, count = view.scene, len(view.scene.objects)
    objects, world = scene.objects, scene.world
    values = Counter((name, getattr(item, name)) for item in objects for name in TABLES)
    spots = np.array([item.position[:2] for item in objects])
    scales = np.array([item.scale for item in objects])
    gaps = squareform(pdist(spots)) - scales - scales[:, None]
    np.fill_diagonal(gaps, np.inf if count > 1 else 0)
    of_each_object = (
        gaps.min(axis=1),
        np.linalg.norm(spots, axis=1),
        *spots.T,
        [seen.visibility or 0 for seen in view.annotations],
        [math.sqrt(seen.bbox[2] * seen.bbox[3]) for seen in view.annotations],
        [math.log(item.size_factor) for item in objects],
        [math.log(item.shade) for item in objects],
    )
    return np.array(
        [
            *(np.arange(_MOST_OBJECTS + 1) == count),
            count,
            count - len({item.attributes for item in objects}),
            *(values[name, value] / count for name in TABLES for value in world.values(name)),
            *(figure for measure in of_each_object for figure in _spread(np.array(measure))),
            *(x for position in scene.lights.values() for x in position),
            *(x for name in scene.lights for x in scene.light_factors.get(name, (1, 1, 1))),
        ]
    )


def _camera_features(first: Vector, second: Vector) -> Floats:
    """Returns the positions of a pair's two cameras, and the size of the shift between them."""
    shift = np.subtract(second, first)
    lengths = [math.hypot(*point) for point in (first, second, shift)]
    return np.array([*first, *second, *np.abs(shift), *lengths])


def _spread(values: Floats) -> tuple[float, ...]:
    """Returns the least, the mean, the greatest and the standard deviation of some values."""
    return values.min(), values.mean(), values.max(), values.std()
