"""Everything about a view that follows from its geometry, in CLEVR's scene format."""

import numpy as np

from clevr_change.config.settings import judging_size
from clevr_change.core.rules import RULES
from clevr_change.core.scene import RELATION_MARGIN, RELATIONS, Json, Scene, directions, offset
from clevr_change.geometry.camera import Camera
from clevr_change.geometry.visibility import Visibility, find_visibility


def with_visibility(scene: Scene, size: tuple[int, int]) -> Json:
    """Returns the scene as JSON, with each object's `visibility` if its rules have a use for it."""
    data = scene.to_json()
    if RULES[scene.world.rules].true_in_picture:
        visibility = find_visibility(scene.objects, scene.camera, size)
        for item in data["objects"]:
            item["visibility"] = visibility.visible_share(item["id"])
    return data


def annotate(scene: Scene, visibility: Visibility) -> Json:
    height, width = visibility.ids.shape
    camera = Camera.at(scene.camera, width, height)
    positions = [item.position for item in scene.objects]
    pixels, depths = camera.project(np.array(positions))
    data = with_visibility(scene, judging_size(width, height))
    for item, (x, y), depth in zip(data["objects"], pixels.tolist(), depths.tolist(), strict=True):
        item["pixel_coords"] = [round(x), round(y), round(depth, 5)]
        item["bbox"] = visibility.whole_box(item["id"])
        item["visible_bbox"] = visibility.visible_box(item["id"])
    data["camera"] |= {name: getattr(camera, name).round(9).tolist() for name in "KRt"}
    axes = directions(scene.camera)
    data["directions"] = {name: list(axis) for name, axis in axes.items()}
    data["relationships"] = {
        name: [
            [
                k
                for k, other in enumerate(positions)
                if offset(other, own, axes[name]) > RELATION_MARGIN
            ]
            for own in positions
        ]
        for name in RELATIONS
    }
    return data
