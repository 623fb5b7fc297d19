"""What a picture shows, worked out from a record's own camera matrices and CLEVR's dimensions.

It shares no code with the planner or the caption writer: outlines are convex hulls of points on
the true surfaces, and they are compared on a grid that is finer than the picture's.
"""

import itertools
import math
from functools import cache

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull

SCALES = {"large": 0.7, "small": 0.35}
FINER = 4


@cache
def surface(shape):
    """(n, 3) points on a unit shape: a ball of the edges' radius, swept round the shape's core."""
    heights = np.linspace(-1, 1, 300 if shape == "sphere" else 40)
    turns = np.arange(len(heights)) * math.pi * (3 - math.sqrt(5))
    radii = np.sqrt(1 - heights**2)
    ball = np.column_stack([radii * np.cos(turns), radii * np.sin(turns), heights])
    if shape == "sphere":
        return ball
    if shape == "cube":
        corners = np.array(list(itertools.product((-0.824, 0.824), repeat=3)))
        return (corners[:, None] + 0.176 * ball).reshape(-1, 3)
    rims = [(1, -0.95), (0.95, -1), (1, 0.95), (0.95, 1)]
    turns = np.linspace(0, math.tau, 48, endpoint=False)
    return np.array([(r * math.cos(t), r * math.sin(t), z) for r, z in rims for t in turns])


def project(view, points):
    """(n, 2) positions, in pixels of the record's picture."""
    intrinsics, turn, shift = (np.array(view["camera"][key]) for key in "KRt")
    seen = (np.atleast_2d(points) @ turn.T + shift) @ intrinsics.T
    return seen[:, :2] / seen[:, 2:]


def column(view, item):
    return project(view, item["3d_coords"])[0, 0]


def outline(view, item):
    cos, sin = math.cos(item["rotation"]), math.sin(item["rotation"])
    turned = surface(item["shape"]) @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    pixels = project(view, turned * SCALES[item["size"]] + item["3d_coords"]) + 0.5
    return pixels[ConvexHull(pixels).vertices] * FINER


def visibility(view):
    """For each object's id, the share of its outline that the frame and the others leave."""
    (_, _, x), (_, _, y), _ = view["camera"]["K"]
    canvas = Image.new("L", (round(2 * x + 1) * FINER, round(2 * y + 1) * FINER))
    camera, areas = view["camera"]["position"][:2], {}
    for item in sorted(view["objects"], key=lambda o: -math.dist(o["3d_coords"][:2], camera)):
        corners = outline(view, item)
        ImageDraw.Draw(canvas).polygon(corners.ravel().tolist(), fill=item["id"])
        corners -= np.floor(corners.min(axis=0))
        alone = Image.new("L", tuple(np.ceil(corners.max(axis=0) + 1).astype(int).tolist()))
        ImageDraw.Draw(alone).polygon(corners.ravel().tolist(), fill=1)
        areas[item["id"]] = alone.histogram()[1]
    shown = canvas.histogram()
    return {number: shown[number] / area for number, area in areas.items()}
