"""Settings: the defaults or a folder's own, then one file, then options."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from clevr_change import schemas
from clevr_change.errors import UsageError
from clevr_change.reading import fold_keys, read_data, user_path
from clevr_change.resources import data_folder
from clevr_change.scene import Json

PathLike = str | os.PathLike[str]

DEFAULT_SCENES = 10
JUDGING_WIDTH = 480
PASSES = ("depth", "normal", "flow")


@dataclass(frozen=True)
class RenderParams:
    samples: int
    denoiser: str = "fast"
    """OpenImageDenoise's quality, or `none`."""
    prefilter: str = "fast"
    light_tree: bool = False
    """Cycles' default. At few samples it costs time, and the denoiser hides what it gains."""
    adaptive_threshold: float = 0.0
    """0 turns adaptive sampling off."""
    object_samples: int = 0
    """Further samples on each object and its contact shadow."""
    metal_samples: int = 0
    """Further samples still on each object that mirrors."""
    clip: bool = False
    """Whether a focused picture is cut off at white before it is denoised."""

    @property
    def focused(self) -> bool:
        return bool(self.object_samples or self.metal_samples)

    @property
    def ranges(self) -> list[range]:
        """The parts of each pixel's one sequence that the frame, objects and metal take.

        Each starts at a multiple of its length, where a Sobol sequence is evenly spread.
        """
        ranges = [range(self.samples)]
        for count in (self.object_samples, self.metal_samples):
            start = ranges[-1].stop + -ranges[-1].stop % (count or 1)
            ranges.append(range(start, start + count))
        return ranges

    def stamped(self) -> Json:
        """What a picture depends on."""
        idle = () if self.focused else ("object_samples", "metal_samples", "clip")
        return {name: value for name, value in vars(self).items() if name not in idle}


# Powers of two: with blue-noise sampling, the counts in between are barely better, or worse.
QUALITIES = {
    "draft": RenderParams(samples=2),
    "standard": RenderParams(4, "balanced", object_samples=8, metal_samples=16, clip=True),
    "high": RenderParams(16, "high", "none", object_samples=64, metal_samples=256),
    "classic": RenderParams(samples=512, denoiser="none", light_tree=True),
}


@dataclass(frozen=True)
class Settings:
    """All that decides a dataset's samples. `docs/settings.md` explains each."""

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
    quality: str = "standard"
    render: RenderParams = field(default=QUALITIES["standard"])

    @property
    def judging_size(self) -> tuple[int, int]:
        """The frame in which visibility is judged, so that a preview plans the same samples."""
        if self.height == _usual_height(self.width):
            return JUDGING_WIDTH, _usual_height(JUDGING_WIDTH)
        return JUDGING_WIDTH, round(JUDGING_WIDTH * self.height / self.width)

    def to_json(self) -> Json:
        return asdict(self)

    def plan_json(self) -> Json:
        """The settings that records depend on."""
        return {k: v for k, v in asdict(self).items() if k not in ("quality", "render")}


@dataclass(frozen=True)
class Request:
    """What the user set, and nothing else."""

    values: Mapping[str, Any]
    scenes: int | None = None
    templates: Path | None = None
    passes: tuple[str, ...] = ()


def read_request(config: PathLike | None = None, **options: Any) -> Request:
    """Checks the settings file and the options, and lays the options over the file."""
    values: Json = {}
    if config is not None:
        path = user_path(config)
        values = _checked(read_data(path), str(path))
        if "templates" in values:
            values["templates"] = path.parent / templates_folder(values["templates"])
    given = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in options.items()
        if value is not None
    }
    if "templates" in given:
        given["templates"] = os.fspath(given["templates"])
    if "quality" in given:
        values.pop("render", None)  # the option outranks the file's render parameters too
    values |= _checked(given, "Option")
    scenes, templates = values.pop("scenes", None), values.pop("templates", None)
    passes = tuple(values.pop("passes", ()))
    return Request(
        values,
        None if scenes is None else int(scenes),
        None if templates is None else templates_folder(templates),
        passes,
    )


def templates_folder(name: PathLike) -> Path:
    """The word `default` stands for the templates that ship with the package."""
    return data_folder("templates") if name == "default" else user_path(name)


def resolve(values: Mapping[str, Any], base: Settings | None = None) -> Settings:
    """`base`, or the defaults, with checked values laid over it."""
    base, values = base or Settings(), dict(values)
    if "height" not in values and values.get("width", base.width) != base.width:
        values["height"] = _usual_height(values["width"])
    if "width" not in values and values.get("height", base.height) != base.height:
        values["width"] = round(values["height"] * 3 / 2)
    # A folder keeps its own parameters under a quality's name, whatever that name means today.
    quality = values.get("quality", base.quality)
    render = base.render if quality == base.quality else QUALITIES[quality]
    render = replace(render, **_typed(values.pop("render", {}), render))
    settings = replace(base, render=render, **_typed(values, base))
    schemas.require(settings.to_json(), "settings", "Settings")
    if settings.min_objects > settings.max_objects:
        raise UsageError(
            f"min_objects ({settings.min_objects}) is above max_objects ({settings.max_objects})."
        )
    if not 1 / 4 <= settings.width / settings.height <= 4:
        raise UsageError(
            f"{settings.width}x{settings.height} is too narrow: "
            "one side may be at most 4 times the other."
        )
    return settings


def _usual_height(width: int) -> int:
    return round(width * 2 / 3)


def _typed(values: Mapping[str, Any], like: Any) -> Json:
    """2 and 2.0 are the same setting, and must be stored the same."""
    types = {f.name: type(getattr(like, f.name)) for f in fields(like)}
    return {name: types[name](value) for name, value in values.items()}


def _checked(data: Any, source: str) -> Json:
    values: Json = fold_keys(data, source)
    if isinstance(values, dict):
        if isinstance(passes := values.get("passes"), str):
            passes = passes.replace(",", " ").split()
        if isinstance(passes, list | tuple):
            values["passes"] = [str(name).strip().lower() for name in passes]
        for table in (values, values.get("render")):
            for name in ("quality", "denoiser", "prefilter"):
                if isinstance(table, dict) and isinstance(table.get(name), str):
                    table[name] = table[name].strip().lower()
    schemas.require(values, "settings", source)
    return values
