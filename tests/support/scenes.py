"""Small scenes, written by hand."""

import math

import numpy as np

from tests.support.resolver import along

AXES = {"left": [-1, 0, 0], "right": [1, 0, 0], "front": [0, -1, 0], "behind": [0, 1, 0]}


def thing(look, x, y, rotation=0.0):
    size, color, material, shape = look.split()
    z = {"large": 0.7, "small": 0.35}[size] / (math.sqrt(2) if shape == "cube" else 1)
    return {
        "size": size,
        "color": color,
        "material": material,
        "shape": shape,
        "3d_coords": [x, y, z],
        "rotation": rotation,
    }


def scene(*objects, angle=0.0):
    """A plain CLEVR scene. At angle 0, right is +x and behind is +y."""
    cos, sin = math.cos(angle), math.sin(angle)
    directions = {n: [x * cos - y * sin, x * sin + y * cos, 0] for n, (x, y, _) in AXES.items()}
    return {"objects": list(objects), "directions": directions}


def pixel_coords(item, camera, size):
    """By the formula of Blender's `world_to_camera_view`."""
    forward = -np.array(camera) / np.linalg.norm(camera)
    right = np.cross(forward, [0, 0, 1]) / np.hypot(*forward[:2])
    step = item["3d_coords"] - np.array(camera)
    zoom = size[0] * 35 / 32 / (depth := step @ forward)
    x, y = step @ right * zoom, step @ np.cross(forward, right) * zoom
    return [round(size[0] / 2 + x), round(size[1] / 2 + y), float(depth)]


def clevr_scene(camera, places, size=(480, 320), look="small red rubber sphere"):
    """A scene of like objects with their `pixel_coords`, and no camera."""
    objects = [thing(look, x, y) for x, y in places]
    return {"objects": [o | {"pixel_coords": pixel_coords(o, camera, size)} for o in objects]}


def clevr_scenes():
    """A file of one scene with the keys of CLEVR's generator, from a slightly shifted camera."""
    camera, size = (7.8, -6.3, 5.1), (320, 240)
    places = {
        "large gray metal cube": (2, -2),
        "small blue rubber cube": (-1, -2.5),
        "large green rubber sphere": (2.5, 2),
        "small purple metal cylinder": (-2, 1),
        "small cyan metal sphere": (0, 0.5),
    }
    objects = []
    for look, (x, y) in places.items():
        item = thing(look, x, y)
        item["3d_coords"][2] = {"large": 0.7, "small": 0.35}[item["size"]]
        objects.append(item | {"pixel_coords": pixel_coords(item, camera, size)})
    # Its directions are those of the studio's camera, which stands at 7.48113, -6.50764.
    twin = scene(*objects, angle=math.atan2(7.48113, 6.50764))
    twin["directions"] |= {"above": [0, 0, 1], "below": [0, 0, -1]}
    twin["relationships"] = {
        name: [[k for k, b in enumerate(objects) if along(b, a, twin, name) > 0.2] for a in objects]
        for name in AXES
    }
    twin |= {"split": "new", "image_index": 0, "image_filename": "CLEVR_new_000000.png"}
    return {"info": {"split": "new", "version": "1.0"}, "scenes": [twin]}
