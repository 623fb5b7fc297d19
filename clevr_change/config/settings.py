"""`Settings`: everything that decides a dataset's samples and pictures, with the defaults."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path

from clevr_change.config.qualities import QUALITIES, RenderParams, quality_params
from clevr_change.core.changes import CLASSIC_TYPES, EXTRA_TYPES
from clevr_change.core.rules import LATEST_RULES, UNSTATED_RULES
from clevr_change.core.scene import Json
from clevr_change.core.world import TABLES, Table, World

DEFAULT_SCENES = 10
"""The number of samples in a new dataset, unless another is asked for."""
JUDGING_WIDTH = 480
"""The picture width at which visibility is judged, whatever width is rendered."""
PASSES = ("depth", "normal", "flow")
"""The kinds of ground truth for each pixel that a dataset can have besides its masks."""
QUALITY_SETTINGS = ("quality", "recipe", "render")
"""The settings that decide how pictures are rendered, and that no record depends on."""

_ORIGINAL_SETTINGS = {
    *("seed", "width", "height", "min_objects", "max_objects", "extent", "min_gap"),
    *("direction_margin", "camera_jitter", "light_jitter", "light_jitter_per_view"),
    *("min_pixels", "min_changed_visibility", "min_move"),
}
_ALWAYS_STORED = {
    *_ORIGINAL_SETTINGS,
    *("rules", "preset", "changes", "min_changes", "max_changes", "camera", "azimuth", "elevation"),
    *("distance", "light_power", "light_tint", "iou", "held_out", "held_out_split"),
    *TABLES.values(),
    *QUALITY_SETTINGS,
}


@dataclass(frozen=True)
class Settings:
    """All the settings that decide a dataset's samples and pictures.

    `schemas/settings.json` describes each, and has its limits.
    """

    seed: int = 0
    width: int = 480
    height: int = 320
    min_objects: int = 3
    max_objects: int = 10
    extent: float = 3.0
    min_gap: float = 0.25
    direction_margin: float = 0.4
    camera_jitter: float = 2.0
    light_jitter: float = 1.0
    light_jitter_per_view: bool = False
    min_pixels: int = 200
    min_changed_visibility: float = 0.5
    min_move: float = 1.0
    rules: int = LATEST_RULES
    preset: str = "clevr-change"
    changes: Mapping[str, int] = field(default_factory=lambda: dict.fromkeys(CLASSIC_TYPES, 1))
    min_changes: int = 1
    max_changes: int = 1
    camera: str = "jitter"
    azimuth: tuple[float, float] = (-180.0, 180.0)
    elevation: tuple[float, float] = (25.0, 50.0)
    distance: tuple[float, float] = (10.0, 13.0)
    light_power: float = 1.0
    light_tint: float = 0.0
    iou: str = ""
    held_out: Mapping[str, Sequence[str]] = field(default_factory=dict)
    held_out_split: tuple[int, ...] = (85, 5, 10)
    shapes: Table = field(default_factory=dict)
    sizes: Table = field(default_factory=dict)
    colors: Table = field(default_factory=dict)
    materials: Table = field(default_factory=dict)
    layout: str = "classic"
    max_move: float = 0.0
    min_turn: float = 20.0
    max_turn: float = 180.0
    min_size_ratio: float = 0.0
    max_size_ratio: float = 0.0
    min_color_difference: float = 0.0
    max_color_difference: float = 0.0
    min_changed_pixels: int = 0
    max_changed_pixels: int = 0
    size_jitter: float = 1.0
    shade_jitter: float = 1.0
    move_directions: bool = False
    magnitudes: bool = False
    bounded_counts: bool = False
    floors: Table = field(default_factory=dict)
    environments: Table = field(default_factory=dict)
    held_out_floors: tuple[str, ...] = ()
    held_out_environments: tuple[str, ...] = ()
    min_floor_contrast: float = 15.0
    sweep: str = ""
    benchmark: str = ""
    quality: str = "standard"
    recipe: str = "auto"
    render: RenderParams = field(default=QUALITIES["standard"])
    meshes: Mapping[str, bytes] = field(default_factory=dict, compare=False, repr=False)
    """The meshes of the user's own `shapes`, and the folders of its models, by digest."""
    files: Mapping[str, Path] = field(default_factory=dict, compare=False, repr=False)
    """Where the user's own `floors` and `environments` are, with their credits, by their `file`."""

    def __hash__(self) -> int:
        """Hashes a few of the plain settings, since the tables have no hash."""
        return hash((self.seed, self.preset, self.sweep))

    @property
    def tables(self) -> dict[str, Table]:
        """The settings `shapes`, `sizes`, `colors` and `materials`, by those names."""
        return {name: getattr(self, name) for name in TABLES.values()}

    @cached_property
    def world(self) -> World:
        """The shapes, sizes, colours, materials and floor that the scenes are made of."""
        world = World.of(self.tables, self.meshes).under(self.rules)
        return replace(
            world, flat_floor=self.flat_floor, relations=self.relations, files=self.files
        )

    @property
    def flat_floor(self) -> bool:
        """Whether the floor is an endless plane, and not CLEVR's sheet, which curves upward."""
        models = any("models" in entry for entry in self.shapes.values())  # a thin one would sink
        return models or self.camera == "orbit" or self.layout == "dense" or self.textured

    @property
    def textured(self) -> bool:
        """Whether scenes have a floor texture or an environment map."""
        return bool(self.floors or self.environments)

    def quality_params(self, recipe: str) -> RenderParams:
        """Returns the render parameters that its quality has for such scenes under that recipe."""
        return quality_params(self.quality, recipe, self.textured)

    @cached_property
    def records_magnitudes(self) -> bool:
        """Whether records store how large each change is.

        They do unless the dataset could be one of format 1, whose records have to stay as they are.
        """
        later_types = self.changes.keys() - {*CLASSIC_TYPES, "replace"}
        return bool(later_types) or self.stored_json().keys() > _ALWAYS_STORED

    @property
    def multi_change(self) -> bool:
        """Whether a pair can hold anything but a single change of a classic type."""
        return self.max_changes > 1 or not self.changes.keys() <= set(CLASSIC_TYPES)

    @property
    def extra_types(self) -> tuple[str, ...]:
        """The types beyond the classic five that captions with several clauses may tell."""
        return tuple(name for name in EXTRA_TYPES if name == "replace" or name in self.changes)

    @property
    def relations(self) -> bool:
        """Whether captions may use spatial relations, which mean nothing if the camera orbits."""
        return self.camera != "orbit"

    @property
    def plans_split(self) -> bool:
        """Whether each sample's split is part of the plan, in the shares of `held_out_split`."""
        return any(
            (self.held_out, self.held_out_floors, self.held_out_environments, self.benchmark)
        )

    @property
    def steady_objects(self) -> int:
        """The number of objects in each scene that have to stay unchanged."""
        return 2 if self.camera == "orbit" else 1

    @property
    def judging_size(self) -> tuple[int, int]:
        """The (width, height) at which visibility is judged, so a preview has the same samples."""
        return judging_size(self.width, self.height)

    def same_dataset(self, other: "Settings") -> bool:
        """Tells whether two settings differ at most in the names of the preset, quality and recipe,
        and in a common factor of the weights in `changes` or `held_out_split`.
        """
        return _in_lowest_terms(self) == _in_lowest_terms(other)

    def to_json(self) -> Json:
        """Returns every setting as JSON. The meshes and the places of files are left out."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.compare}
        data: Json = json.loads(json.dumps(values, default=vars))
        return data

    def stored_json(self) -> Json:
        """Returns the settings as `dataset.json` has them.

        Any but the `_ALWAYS_STORED` is left out while it is off, so that a new setting leaves the
        files of existing seeds as they are.
        """
        values, off = self.to_json(), Settings().to_json()
        return {k: v for k, v in values.items() if k in _ALWAYS_STORED or v != off[k]}

    def plan_json(self) -> Json:
        """Returns the settings that records depend on, from which a dataset's `plan_id` is made.

        The first datasets had only the `_ORIGINAL_SETTINGS`. To keep their ids valid, any other is
        listed only if it differs from what such a dataset means.
        """
        values, classic = self.to_json(), Settings(rules=UNSTATED_RULES).to_json()
        for name in QUALITY_SETTINGS:
            del values[name]
        return {k: v for k, v in values.items() if k in _ORIGINAL_SETTINGS or v != classic[k]}


SETTING_NAMES = (*Settings().to_json(), "scenes", "templates", "passes", "ratios", "objects")
"""All that a user can set. The last five are not in `Settings`: `objects` becomes `shapes`, and the
others can change later."""


def _in_lowest_terms(settings: Settings) -> Settings:
    """Returns the settings with the smallest weights, and no preset, quality or recipe by name."""
    weights, shares = settings.changes, settings.held_out_split
    return replace(
        settings,
        preset="",
        quality="",
        recipe="",
        changes={name: weight // math.gcd(*weights.values()) for name, weight in weights.items()},
        held_out_split=tuple(share // (math.gcd(*shares) or 1) for share in shares),
    )


def judging_size(width: int, height: int) -> tuple[int, int]:
    """Returns the (width, height) of the same proportions at which visibility is judged."""
    if height == usual_height(width):
        return JUDGING_WIDTH, usual_height(JUDGING_WIDTH)
    return JUDGING_WIDTH, round(JUDGING_WIDTH * height / width)


def usual_height(width: int) -> int:
    """Returns the height in pixels that makes a 3:2 picture of this width."""
    return round(width * 2 / 3)
