"""Everything about a view that follows from its geometry, in CLEVR's scene format."""

import numpy as np

from clevr_change.geometry.camera import Camera
from clevr_change.geometry.sight import Sight
from clevr_change.scene import RELATION_MARGIN, RELATIONS, Json, Scene, directions, offset


def annotate(scene: Scene, sight: Sight) -> Json:
    height, width = sight.ids.shape
    camera = Camera.at(scene.camera, width, height)
    positions = [item.position for item in scene.objects]
    pixels, depths = camera.project(np.array(positions))
    data = scene.to_json()
    for item, (x, y), depth in zip(data["objects"], pixels.tolist(), depths.tolist(), strict=True):
        item["pixel_coords"] = [round(x), round(y), round(depth, 5)]
        item["bbox"] = sight.whole_box(item["id"])
        item["visible_bbox"] = sight.visible_box(item["id"])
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
