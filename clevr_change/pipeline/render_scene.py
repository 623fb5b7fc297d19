"""`render-scene`: one picture from a record or a scene file."""

import os
import shutil
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from clevr_change import schemas
from clevr_change.config.settings import Settings, read_request, resolve
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.pipeline import scene_files
from clevr_change.plumbing.processes.parent import usable_cores
from clevr_change.plumbing.reading import PathLike, read_data, user_path
from clevr_change.plumbing.terminal import notice
from clevr_change.rendering import devices
from clevr_change.rendering.supervisor import Supervisor
from clevr_change.rendering.worker import RenderJob
from clevr_change.storage.folder import MANIFEST, Folder
from clevr_change.storage.manifest import read_manifest


def render_scene(
    file: PathLike,
    output: PathLike,
    *,
    view: str | None = None,
    index: int | None = None,
    quality: str | None = None,
    width: int | None = None,
    height: int | None = None,
    device: str = "auto",
    blend: PathLike | None = None,
) -> Path:
    """Draws one PNG, and saves the Blender scene too if `blend` names a file.

    `view` picks a record's scene (default `before`). A record inside its dataset is drawn with that
    dataset's settings, and gives that dataset's picture. `index` picks from a file of many scenes,
    counting from 0. A CLEVR scene gets the camera and the picture size of its `pixel_coords`.
    """
    source, image = user_path(file), _output(output, ".png")
    blend_file = None if blend is None else _output(blend, ".blend")
    device = devices.check_options(device, None)
    request = read_request(quality=quality, width=width, height=height)
    data = read_data(source, limit=scene_files.MAX_BYTES)
    settings = resolve(request.values, _own_settings(source, data))
    chosen = scene_files.pick_scene(data, source, view, index)
    scene, size = scene_files.read_scene(chosen, source, settings.world)
    if size and width is None and height is None:
        settings = resolve({"width": size[0], "height": size[1]}, settings)
    job = RenderJob(scene, image, blend=blend_file)
    hardware = devices.find_hardware(device)
    notice(
        f"Rendering ({settings.quality}, {settings.width}x{settings.height}) on {hardware} "
        f"with Blender {hardware.blender}."
    )
    render_one(job, settings, hardware)
    return image


def render_one(job: RenderJob, settings: Settings, hardware: devices.Hardware) -> None:
    slots = devices.share_out(hardware, 1, 1, usable_cores(), os.environ)
    logs = Path(tempfile.mkdtemp(prefix="clevr-change-logs-"))  # kept if anything fails
    supervisor = Supervisor(slots, settings.render, (settings.width, settings.height), logs)
    with closing(supervisor.run([(0, "scene")], lambda _: job)) as events:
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
