"""Small scenes, written by hand."""

import math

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
