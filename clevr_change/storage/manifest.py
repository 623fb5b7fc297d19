"""Reads and writes `dataset.json`, which holds the settings that a later run continues with."""

import hashlib
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from clevr_change import schemas
from clevr_change._version import __version__
from clevr_change.config.bounds import BOUND_SETTINGS
from clevr_change.config.qualities import RenderParams
from clevr_change.config.resolving import resolve
from clevr_change.config.settings import PASSES, QUALITY_SETTINGS, Settings
from clevr_change.core.changes import CHANGE_TYPES
from clevr_change.core.record import Origin, Record
from clevr_change.core.rules import LATEST_RULES, UNSTATED_RULES
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.plumbing.reading import read_data
from clevr_change.storage import atomic
from clevr_change.storage.folder import (
    ASSEMBLED_VERSION,
    FORMAT_VERSION,
    MANIFEST,
    Folder,
    NewerFormatError,
    require_readable_version,
)
from clevr_change.storage.models import locate_models, write_models
from clevr_change.storage.surroundings import stored_files, write_files

_MAX_SPELLINGS = 2**12


def digest(data: Any) -> str:
    """Returns 16 hexadecimal digits of the SHA-256 hash of JSON data, whatever its keys' order."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True, order=True)
class RenderedBy:
    """A Blender version and a device that rendered some of a dataset's pictures."""

    blender: str
    device: str

    @property
    def release_line(self) -> str:
        """Blender's version without its last number, such as `4.5`. It decides the pixels."""
        return ".".join(self.blender.split(".")[:2])


@dataclass(frozen=True)
class Manifest:
    """The content of `dataset.json`: a dataset's settings, size and passes, and what made it."""

    settings: Settings
    """The settings. A subset or a merge has the `common_settings` of its plans."""
    count: int
    """The number of samples."""
    plan_id: str
    """The hash of the settings that records depend on. Each record carries it."""
    rendered_by: frozenset[RenderedBy] = frozenset()
    tool_version: str = __version__
    passes: tuple[str, ...] = ()
    plans: tuple["Manifest", ...] = ()
    """For a subset or a merge, the manifests of the datasets that its samples were planned in."""
    origins: str = ""
    """For a subset or a merge, the hash of `origins.json`."""
    hashed: Json = field(default_factory=dict, compare=False, repr=False)
    """The settings as they were spelt for `plan_id`. Earlier releases hashed 255.0 as it came."""

    @classmethod
    def new(cls, settings: Settings, count: int) -> "Manifest":
        """Returns the manifest of a new dataset with `count` samples."""
        return cls(settings, count, digest(settings.plan_json()))

    @property
    def seeds(self) -> list[int]:
        """The seed of each plan, once each."""
        return list(dict.fromkeys(plan.settings.seed for plan in self.plans or [self]))

    def settings_of(self, origin: Origin | None) -> Settings:
        """Returns the settings that the sample with this origin was planned and rendered with."""
        return self.plans[origin.plan].settings if origin and self.plans else self.settings

    def owns(self, record: Record) -> bool:
        """Tells whether a record was made for this dataset, from one of its plans."""
        if not (origin := record.origin):
            return record.plan_id == self.plan_id and not self.plans
        planned = origin.plan < len(self.plans) and self.settings_of(origin).seed == origin.seed
        return record.plan_id == self.plan_id and planned

    def with_quality(self, settings: Settings) -> "Manifest":
        """Returns a copy in which every sample has the `QUALITY_SETTINGS` of these settings."""
        own = replace(self.settings, **{name: getattr(settings, name) for name in QUALITY_SETTINGS})
        if own.floors:  # in a merge, the quality may have been chosen for the studio's floor
            own = replace(own, render=replace(own.render, coarse_floor=False))
        return replace(
            self, settings=own, plans=tuple(p.with_quality(settings) for p in self.plans)
        )

    def with_passes(self, names: Iterable[str]) -> "Manifest":
        """Returns a copy that has the named passes as well as its own."""
        wanted = {*self.passes, *names}
        return replace(self, passes=tuple(name for name in PASSES if name in wanted))

    def to_json(self) -> Json:
        """Returns the content of `dataset.json`."""
        values = self.settings.stored_json()
        values |= {key: spelt for key, spelt in self.hashed.items() if spelt == values.get(key)}
        assembled = {"plans": [plan.to_json() for plan in self.plans], "origins": self.origins}
        return {
            "format_version": ASSEMBLED_VERSION if self.plans else FORMAT_VERSION,
            "tool_version": self.tool_version,
            "plan_id": self.plan_id,
            "seed": self.settings.seed,
            "count": self.count,
            "settings": values,
            "passes": list(self.passes),
            "rendered_by": [vars(entry) for entry in sorted(self.rendered_by)],
        } | (assembled if self.plans else {})


def assembled_id(plans: Sequence[Manifest], places: Sequence[tuple[int, int]]) -> str:
    """Returns the `plan_id` of a subset or a merge, from each sample's plan and planned index."""
    return digest([[plan.plan_id for plan in plans], places])


def common_settings(plans: Sequence[Manifest]) -> Settings:
    """Returns the settings that stand for several plans of one world, picture size and rules.

    They are those of the first plan with the most changes to a pair, with the change types of all.
    So one caption language fits every sample.
    """
    every = [plan.settings for plan in plans]
    first = max(every, key=lambda settings: settings.max_changes)
    weights = {name: 1 for settings in every for name in settings.changes} | dict(first.changes)
    changes = {name: weights[name] for name in CHANGE_TYPES if name in weights}
    shared = all(settings.held_out == first.held_out for settings in every)
    if any((s.sweep, s.changes) != (first.sweep, first.changes) for s in every):
        # One plan's levels and bounds may rule out the types of another.
        bounds = {name for names in BOUND_SETTINGS.values() for name in names} - {"min_move"}
        first = replace(first, sweep="", **{name: getattr(Settings, name) for name in bounds})
    files = {key: path for settings in every for key, path in settings.files.items()}
    return replace(first, changes=changes, held_out=first.held_out if shared else {}, files=files)


def find_manifest(folder: Folder) -> Manifest | None:
    """Reads a dataset's manifest, or returns None if it has none, as in the released layout."""
    return read_manifest(folder) if folder.has(MANIFEST) else None


def read_manifest(folder: Folder) -> Manifest:
    """Reads a dataset's manifest, and raises if it is missing, edited or from a later release."""
    path = folder.root / MANIFEST
    if not path.exists():
        raise UsageError(f"{path} is missing. Only a folder that clevr-change made will do.")
    data = read_data(path, ClevrChangeError, limit=None)
    assembled = isinstance(data, dict) and "plans" in data
    require_readable_version(data, path, ASSEMBLED_VERSION if assembled else FORMAT_VERSION)
    schema = "folder#assembled_manifest" if assembled else "folder#manifest"
    schemas.require(data, schema, path, ClevrChangeError)
    return _assembled_manifest(folder, data) if assembled else _plan_manifest(folder, data)


def _assembled_manifest(folder: Folder, data: Json) -> Manifest:
    """Builds the manifest of a subset or a merge from data that fits its schema.

    Its `plan_id` and `count` follow from `origins.json`, and `read_origins` checks them.
    """
    plans = tuple(_plan_manifest(folder, plan) for plan in data["plans"])
    settings = common_settings(plans)
    schemas.require(data["settings"], "settings", f"{folder.root / MANIFEST}", ClevrChangeError)
    known = data["settings"].keys() <= settings.to_json().keys() and data["seed"] == settings.seed
    if not known or _stored_settings(folder, data["settings"]) != settings:
        raise ClevrChangeError(
            f"{folder.root / MANIFEST}: the settings were edited, and are no longer those of its "
            "plans. Put them back."
        )
    rendered_by = frozenset(RenderedBy(**entry) for entry in data["rendered_by"])
    count, version = int(data["count"]), data["tool_version"]
    manifest = Manifest(settings, count, data["plan_id"], rendered_by, version)
    return replace(manifest, plans=plans, origins=data["origins"]).with_passes(data["passes"])


def _plan_manifest(folder: Folder, data: Json) -> Manifest:
    """Builds the manifest of one plan from data that fits its schema, and checks its settings."""
    path = folder.root / MANIFEST
    if isinstance(rules := data["settings"].get("rules"), int) and rules > LATEST_RULES:
        raise NewerFormatError(
            f"{path} has rules {rules}, and this release knows up to {LATEST_RULES}. "
            "Upgrade clevr-change."
        )
    schemas.require(data["settings"], "settings", f"{path}: settings", ClevrChangeError)
    if strays := {"scenes", "templates", "passes", "ratios", "objects"} & data["settings"].keys():
        raise ClevrChangeError(f"{path}: settings: {min(strays)!r} does not belong here.")
    settings = _stored_settings(folder, data["settings"])
    stored = {key: value for key, value in settings.plan_json().items() if key in data["settings"]}
    spellings = _spellings(stored, data["settings"])
    hashed = next((each for each in spellings if digest(each) == data["plan_id"]), None)
    if hashed is None or data["seed"] != settings.seed:
        raise ClevrChangeError(
            f"{path}: the settings were edited after the samples were planned. Put them back, and "
            "use a new folder for other settings."
        )
    rendered_by = frozenset(RenderedBy(**entry) for entry in data["rendered_by"])
    count, version = int(data["count"]), data["tool_version"]
    manifest = Manifest(settings, count, data["plan_id"], rendered_by, version, hashed=hashed)
    return manifest.with_passes(data.get("passes", ()))


def _spellings(plan: Json, in_file: Json) -> Iterator[Json]:
    """Yields the ways in which a release may have spelt the settings `plan` when it hashed them.

    Earlier releases kept -0.0, and an `rgb` of 255.0, as the user wrote them. When a dataset was
    extended they stored the new spelling beside the old hash, so the file's is not the only one.
    """
    yield plan
    yield {key: in_file[key] if in_file[key] == plan[key] else plan[key] for key in plan}
    colors = {name: entry for name, entry in plan.get("colors", {}).items() if entry}
    if not colors:
        return
    choices = [(float(c), c) for entry in colors.values() for c in entry["rgb"]]
    for channels in itertools.islice(itertools.product(*choices), _MAX_SPELLINGS):
        spelt = {
            name: entry | {"rgb": list(channels[3 * k : 3 * k + 3])}
            for k, (name, entry) in enumerate(colors.items())
        }
        yield plan | {"colors": plan["colors"] | spelt}


def _stored_settings(folder: Folder, values: Json) -> Settings:
    """Builds the settings from a manifest's `values` and the dataset's mesh files.

    A setting that the manifest does not name is off, whatever its preset and quality mean today.
    """
    path, meshes = folder.root / MANIFEST, {}
    if "samples" not in values.get("render", {}):
        raise ClevrChangeError(f"{path}: settings has no render.samples. Restore the file.")
    shapes = values["shapes"] if isinstance(values.get("shapes"), dict) else {}
    for name, entry in shapes.items():
        if "mesh" in entry:
            file = folder.mesh(name)
            if not file.is_file() or mesh_digest(mesh := file.read_bytes()) != entry["mesh"]:
                raise ClevrChangeError(f"{file} is missing or was edited. Restore it from a copy.")
            meshes[entry["mesh"]] = mesh
    meshes |= locate_models(folder, shapes)
    render = vars(RenderParams(samples=1)) | values["render"]
    base = Settings(preset=values.get("preset", Settings.preset), rules=UNSTATED_RULES)
    return resolve(values | {"render": render, "files": stored_files(folder, values)}, base, meshes)


def mesh_digest(mesh: bytes) -> str:
    """Returns the short hash of a mesh file's content, by which the settings name the mesh."""
    return hashlib.sha256(mesh).hexdigest()[:16]


def write_meshes(folder: Folder, settings: Settings) -> None:
    """Writes the mesh file of each of the world's own shapes into the dataset.

    The user's floor images and environment maps are copied too.
    """
    write_files(folder, settings)
    for name, shape in settings.world.shapes.items():
        if shape.solid == "mesh":
            atomic.write_bytes(folder.mesh(name), shape.mesh)
    write_models(folder, settings.world)


def write_manifest(folder: Folder, manifest: Manifest) -> None:
    """Writes a dataset's `dataset.json`, atomically."""
    folder.write(MANIFEST, manifest.to_json(), indent=2)
