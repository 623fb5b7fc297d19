"""The command `render-scene`: renders one picture from a record or a scene file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from clevr_change import schemas
from clevr_change.config.qualities import quality_params
from clevr_change.config.request import read_request
from clevr_change.config.resolving import resolve
from clevr_change.config.settings import Settings
from clevr_change.core.scene import Json
from clevr_change.core.world import CLEVR
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.pipeline import scene_files
from clevr_change.plumbing.reading import PathLike, read_data, user_path
from clevr_change.plumbing.terminal import notice
from clevr_change.rendering import devices
from clevr_change.rendering.slots import assign_worker_slots
from clevr_change.rendering.supervisor import Supervisor
from clevr_change.rendering.worker import RenderJob
from clevr_change.storage.folder import MANIFEST, Folder
from clevr_change.storage.manifest import read_manifest
from clevr_change.storage.records import read_record_file
from clevr_change.storage.scratch import scratch_folder


def render_scene(
    file: PathLike,
    output: PathLike,
    *,
    view: str | None = None,
    index: int | None = None,
    quality: str | None = None,
    width: int | None = None,
    height: int | None = None,
    render: Json | None = None,
    device: str = "auto",
    blend: PathLike | None = None,
) -> Path:
    """Renders one picture from a sample's record or from a scene file in CLEVR's format.

    A record inside its dataset is rendered with that dataset's settings, and so gives the dataset's
    own picture. A CLEVR scene gets the camera and the picture size that fit its `pixel_coords`.

    Args:
        file: A record from a dataset's `scenes` folder, or a file of one or many CLEVR scenes.
        output: The .png file to write.
        view: Which of a record's scenes: `before`, `distractor` or `after`. None means `before`.
        index: Which scene of a file that has many, counting from 0.
        quality: `draft`, `fast`, `standard`, `high` or `classic`. None means the dataset's, or
            `standard`.
        width: The picture's width in pixels. None means the scene's own, or 480.
        height: The picture's height in pixels. One side given alone makes a 3:2 picture.
        render: Render parameters that go over the quality's, such as `{"samples": 8}`.
        device: `auto` (a GPU if there is one), `cpu`, `gpu`, or one of Cycles' backends: `optix`,
            `cuda`, `hip`, `oneapi` or `metal`.
        blend: A .blend file in which to save the scene as well, to open it in Blender.

    Returns:
        The path of the picture.

    Raises:
        UsageError: An argument is wrong, or the file holds no such scene.
        ClevrChangeError: Blender or the device is missing, or rendering fails.

    Example:
        >>> from clevr_change import render_scene
        >>> render_scene("data/scenes/000004.json", "after.png", view="after")  # doctest: +SKIP
        PosixPath('after.png')
    """
    source, image = user_path(file), _output_path(output, ".png")
    blend_file = None if blend is None else _output_path(blend, ".blend")
    device = devices.check_options(device, None)
    request = read_request(quality=quality, width=width, height=height, render=render)
    data = read_data(source, limit=scene_files.MAX_BYTES)
    settings = resolve(request.values, _record_settings(source, data))
    chosen = scene_files.pick_scene(data, source, view, index)
    scene, size = scene_files.read_scene(chosen, source, settings.world)
    if size and width is None and height is None:
        settings = resolve({"width": size[0], "height": size[1]}, settings)
    if not (scene.in_studio or settings.textured):  # a scene that came without its dataset
        usual = quality_params(settings.quality, settings.recipe, textured=True)
        settings = resolve(request.values, replace(settings, render=usual))
    hardware = devices.find_hardware(device)
    notice(
        f"Rendering ({settings.quality}, {settings.width}x{settings.height}) on {hardware} "
        f"with Blender {hardware.blender}."
    )
    _render_picture(RenderJob(scene, image, blend=blend_file), settings, hardware)
    return image


def _render_picture(job: RenderJob, settings: Settings, hardware: devices.Hardware) -> None:
    """Runs one job in a worker process, and raises `ClevrChangeError` if it fails."""
    slots = assign_worker_slots(hardware, 1, 1)
    with scratch_folder(keep_on_error=True) as logs:
        supervisor = Supervisor(slots, settings.render, (settings.width, settings.height), logs)
        list(supervisor.run([(0, "scene")], lambda _: job))  # runs it to its end
        if supervisor.failures:
            raise ClevrChangeError(f"The picture could not be rendered. {supervisor.failures[0]}")


def _output_path(name: PathLike, suffix: str) -> Path:
    """Returns the path of a file to write, and refuses a folder or a name with another suffix."""
    path = user_path(name)
    if path.suffix.lower() != suffix or path.is_dir():
        raise UsageError(f"{path} has to be the name of a {suffix} file.")
    return path


def _require_self_contained(source: Path, scene: Json) -> None:
    """Raises `UsageError` if a record outside its dataset needs that dataset's shapes or files."""
    shapes = (item["shape"].strip().lower() for item in scene["objects"])
    needed = [f"the shape {shape!r}" for shape in shapes if shape not in CLEVR.shapes]
    surroundings = {"floor_texture": "floor image", "environment": "environment map"}
    needed += [
        f"its {name}" for key, name in surroundings.items() if scene.get(key, {}).get("file")
    ]
    if needed:
        raise UsageError(
            f"{source} needs {needed[0]}, which only its own dataset has. Leave the record in that "
            "dataset's `scenes` folder."
        )


def _record_settings(source: Path, data: Any) -> Settings | None:
    """Returns the settings to render a record with, or None if `data` is not a record.

    They are its dataset's if the file `source` lies in that, and else the defaults at the record's
    picture size.
    """
    if not isinstance(data, dict) or "plan_id" not in data:
        return None
    folder = Folder(source.absolute().parent.parent)
    if folder.has(MANIFEST) and (manifest := read_manifest(folder)).plan_id == data["plan_id"]:
        record = read_record_file(source, manifest.settings.world) if manifest.plans else None
        return manifest.settings_of(record.origin if record and manifest.owns(record) else None)
    schemas.require(data, "record#record", source)
    _require_self_contained(source, data["before"])
    (_, _, centre_x), (_, _, centre_y), _ = data["before"]["camera"]["K"]
    return replace(Settings(), width=round(2 * centre_x + 1), height=round(2 * centre_y + 1))
