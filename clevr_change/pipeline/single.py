"""`render-scene`: one picture from a record or a scene file."""

import math
import os
import shutil
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from clevr_change import schemas
from clevr_change.dataset.folder import MANIFEST, Folder
from clevr_change.dataset.manifest import read_manifest
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.pipeline import devices
from clevr_change.pipeline.supervisor import Supervisor
from clevr_change.pipeline.worker import Shot
from clevr_change.processes.parent import usable_cores
from clevr_change.reading import fold_keys, read_data, user_path
from clevr_change.scene import VIEWS, Scene
from clevr_change.settings import PathLike, Settings, read_request, resolve
from clevr_change.terminal import notice
from clevr_change.world import TABLES, World


def render_scene(
    file: PathLike,
    output: PathLike,
    *,
    view: str | None = None,
    quality: str | None = None,
    width: int | None = None,
    height: int | None = None,
    device: str = "auto",
    blend: PathLike | None = None,
) -> Path:
    """Draws one PNG, and saves the Blender scene too if `blend` names a file.

    `view` picks a record's scene (default `before`). A record inside its dataset is drawn with that
    dataset's settings, and gives that dataset's picture.
    """
    source, image = user_path(file), _output(output, ".png")
    blend_file = None if blend is None else _output(blend, ".blend")
    device = devices.check_options(device, None)
    request = read_request(quality=quality, width=width, height=height)
    data = read_data(source)
    settings = resolve(request.values, _own_settings(source, data))
    shot = Shot(_read_scene(data, source, view, settings.world), image, blend=blend_file)
    hardware = devices.find_hardware(device)
    notice(f"Rendering ({settings.quality}) on {hardware} with Blender {hardware.blender}.")
    render_shot(shot, settings, hardware)
    return image


def render_shot(shot: Shot, settings: Settings, hardware: devices.Hardware) -> None:
    slots = devices.share_out(hardware, 1, 1, usable_cores(), os.environ)
    logs = Path(tempfile.mkdtemp(prefix="clevr-change-logs-"))  # kept if anything fails
    supervisor = Supervisor(slots, settings.render, (settings.width, settings.height), logs)
    with closing(supervisor.run([(0, "scene")], lambda _: shot)) as events:
        for _ in events:
            pass
    if supervisor.failures:
        raise ClevrChangeError(f"The picture could not be rendered. {supervisor.failures[0]}")
    shutil.rmtree(logs)


def _output(name: PathLike, suffix: str) -> Path:
    path = user_path(name)
    if path.suffix.lower() != suffix or path.is_dir():
        raise UsageError(f"{path} has to be the name of a {suffix} file.")
    return path


def _own_settings(source: Path, data: Any) -> Settings | None:
    if not isinstance(data, dict) or "plan_id" not in data:
        return None
    folder = Folder(source.absolute().parent.parent)
    if folder.has(MANIFEST) and (manifest := read_manifest(folder)).plan_id == data["plan_id"]:
        return manifest.settings
    schemas.require(data, "record#record", source)
    (_, _, centre_x), (_, _, centre_y), _ = data["before"]["camera"]["K"]
    return replace(Settings(), width=round(2 * centre_x + 1), height=round(2 * centre_y + 1))


def _read_scene(data: Any, source: Path, view: str | None, world: World) -> Scene:
    data, name = fold_keys(data, str(source)), (view or VIEWS[0]).strip().lower()
    if name not in VIEWS:
        raise UsageError(f"--view: {schemas.unknown('view', name, VIEWS)}")
    if isinstance(data, dict) and name in data:
        data = data[name]
    elif view is not None:
        raise UsageError(f"--view picks one of a record's scenes, and {source} is not a record.")
    elif isinstance(data, dict) and isinstance(scenes := data.get("scenes"), list):
        if len(scenes) != 1:
            raise UsageError(f"{source} holds {len(scenes)} scenes. Save one of them as a file.")
        data = fold_keys(scenes[0], str(source))
    if isinstance(data, dict) and isinstance(data.get("objects"), list):
        data["objects"] = [fold_keys(item, str(source)) for item in data["objects"]]
    schemas.require(data, "record#scene_file", source)
    for number, item in enumerate(data["objects"]):
        for attribute in TABLES:
            values = world.values(attribute)
            item[attribute] = item[attribute].strip().lower()
            if item[attribute] not in values:
                problem = schemas.unknown(attribute, item[attribute], values)
                raise UsageError(f"{source}: objects[{number}]: {problem}")
    scene = Scene.from_json(data, world)
    for viewer, position in {"camera": scene.camera, **scene.lights}.items():
        if math.hypot(*position) < 1e-3:
            raise UsageError(f"{source}: {viewer} aims at the origin, so it cannot stand there.")
    return scene
