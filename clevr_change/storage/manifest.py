"""`dataset.json`: what a folder was made with, so that any later run continues it."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from clevr_change import schemas
from clevr_change._version import __version__
from clevr_change.config.qualities import RenderParams
from clevr_change.config.resolving import resolve
from clevr_change.config.settings import PASSES, Settings
from clevr_change.core.rules import LATEST_RULES, UNSTATED_RULES
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.storage import atomic
from clevr_change.storage.folder import FORMAT_VERSION, MANIFEST, Folder, NewerFormatError


def digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True, order=True)
class RenderedBy:
    blender: str
    device: str


@dataclass(frozen=True)
class Manifest:
    settings: Settings
    count: int
    plan_id: str
    """Names the settings that records depend on. Each record carries it."""
    rendered_by: frozenset[RenderedBy] = frozenset()
    tool_version: str = __version__
    passes: tuple[str, ...] = ()

    @classmethod
    def new(cls, settings: Settings, count: int) -> "Manifest":
        return cls(settings, count, digest(settings.plan_json()))

    def with_passes(self, names: Iterable[str]) -> "Manifest":
        wanted = {*self.passes, *names}
        return replace(self, passes=tuple(name for name in PASSES if name in wanted))

    def to_json(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "tool_version": self.tool_version,
            "plan_id": self.plan_id,
            "seed": self.settings.seed,
            "count": self.count,
            "settings": self.settings.to_json(),
            "passes": list(self.passes),
            "rendered_by": [vars(entry) for entry in sorted(self.rendered_by)],
        }


def read_manifest(folder: Folder) -> Manifest:
    if not folder.has(MANIFEST):
        raise UsageError(
            f"{folder.root / MANIFEST} is missing. Only a folder that clevr-change made will do."
        )
    data, path = folder.read(MANIFEST), folder.root / MANIFEST
    if isinstance(rules := data["settings"].get("rules"), int) and rules > LATEST_RULES:
        raise NewerFormatError(
            f"{path} has rules {rules}, and this release knows up to {LATEST_RULES}. "
            "Upgrade clevr-change."
        )
    schemas.require(data["settings"], "settings", f"{path}: settings", ClevrChangeError)
    if strays := {"scenes", "templates", "passes"} & data["settings"].keys():
        raise ClevrChangeError(f"{path}: settings: {min(strays)!r} does not belong here.")
    settings = _stored_settings(folder, data["settings"])
    stored = {
        name: value for name, value in settings.plan_json().items() if name in data["settings"]
    }
    if digest(stored) != data["plan_id"] or data["seed"] != settings.seed:
        raise ClevrChangeError(
            f"{path}: the settings were edited after the samples were planned. Put them back, and "
            "use a new folder for other settings."
        )
    rendered_by = frozenset(RenderedBy(**entry) for entry in data["rendered_by"])
    manifest = Manifest(
        settings, int(data["count"]), data["plan_id"], rendered_by, data["tool_version"]
    )
    return manifest.with_passes(data.get("passes", ()))


def _stored_settings(folder: Folder, values: Json) -> Settings:
    """What the folder does not name is off, whatever its preset and quality mean today."""
    path, meshes = folder.root / MANIFEST, {}
    if "samples" not in values.get("render", {}):
        raise ClevrChangeError(f"{path}: settings has no render.samples. Restore the file.")
    for name, entry in values["shapes"].items() if isinstance(values.get("shapes"), dict) else ():
        if "mesh" in entry:
            file = folder.mesh(name)
            if not file.is_file() or mesh_digest(mesh := file.read_bytes()) != entry["mesh"]:
                raise ClevrChangeError(f"{file} is missing or was edited. Restore it from a copy.")
            meshes[entry["mesh"]] = mesh
    render = vars(RenderParams(samples=1)) | values["render"]
    base = Settings(preset=values.get("preset", Settings.preset), rules=UNSTATED_RULES)
    return resolve(values | {"render": render}, base, meshes)


def mesh_digest(mesh: bytes) -> str:
    return hashlib.sha256(mesh).hexdigest()[:16]


def write_meshes(folder: Folder, settings: Settings) -> None:
    for name, shape in settings.world.shapes.items():
        if shape.mesh:
            atomic.write_bytes(folder.mesh(name), shape.mesh)


def write_manifest(folder: Folder, manifest: Manifest) -> None:
    folder.write(MANIFEST, manifest.to_json(), indent=2)
