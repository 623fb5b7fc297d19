"""Reads the meshes and models that a request names, before any folder is made."""

import os
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from clevr_change.config.request import RequestedSettings, read_request
from clevr_change.errors import UsageError
from clevr_change.geometry import mesh_files
from clevr_change.pipeline.opening import is_new
from clevr_change.pipeline.surroundings import with_surrounding_files
from clevr_change.plumbing.processes.parent import Child
from clevr_change.plumbing.reading import PathLike, is_stream
from clevr_change.storage.folder import Folder
from clevr_change.storage.manifest import find_manifest, mesh_digest

_BLEND_TIMEOUT_S = 120


def read_request_with_meshes(
    config: PathLike | None, dataset: PathLike | None = None, /, **options: Any
) -> RequestedSettings:
    """Returns what `read_request` does, with the meshes and the models that it names read in.

    `dataset` is the folder that the request is for. The models that it has are not imported again.
    """
    request = _with_meshes(with_surrounding_files(read_request(config, **options)))
    if not request.objects:
        return request
    from clevr_change.pipeline.models.world import with_models  # late, since few runs need it

    folder = None if dataset is None else Folder.at(dataset)
    manifest = find_manifest(folder) if folder and not is_new(folder) else None
    return with_models(request, manifest.settings if manifest else None)


def _with_meshes(request: RequestedSettings) -> RequestedSettings:
    """Returns the request with a digest for each shape's `mesh`, under which `meshes` has it."""
    shapes, meshes = request.values.get("shapes"), {}
    if not isinstance(shapes, dict):
        return request
    for name, entry in shapes.items():
        if "mesh" not in entry:
            continue
        path = Path(entry["mesh"])
        try:
            mesh = _read_unit_shape(path, entry.pop("up", None))
        except OSError as cause:
            raise UsageError(f"shapes.{name}: {path} cannot be read: {cause.strerror}.") from None
        except UsageError as cause:
            raise UsageError(f"shapes.{name}: {path} {cause}.") from None
        entry["mesh"] = mesh_digest(mesh)
        meshes[entry["mesh"]] = mesh
    return replace(request, meshes=meshes)


def _read_unit_shape(path: Path, up: str | None) -> bytes:
    """Returns the mesh of a file, centred and scaled to unit size, as a dataset stores it.

    `up` is the file's upward axis, or None for its format's usual one. The message of a
    `UsageError` is worded to follow the file's name.
    """
    suffix = path.suffix.lower()
    if suffix not in mesh_files.SUFFIXES and (suffix or not is_stream(path)):
        raise UsageError(f"is none of {', '.join(mesh_files.SUFFIXES)}")
    if suffix != ".blend":
        return mesh_files.unit_shape(*mesh_files.read_exchange_file(path), up or "y")
    if is_stream(path):
        raise UsageError("has to be a plain file, since Blender opens it by its name")
    if path.stat().st_size > mesh_files.MAX_BYTES:
        raise UsageError(f"is larger than the limit of {mesh_files.MAX_BYTES:,} bytes")
    child = Child(_send_blend_shape, path.absolute(), up or "z", log=Path(os.devnull))
    try:
        if not child.connection.poll(_BLEND_TIMEOUT_S):
            raise UsageError(f"takes Blender more than {_BLEND_TIMEOUT_S} s to open")
        tag, content = child.receive()
    finally:
        child.stop()
    if tag == "error" and isinstance(content, UsageError):
        raise content
    if tag != "done":
        raise UsageError(f"cannot be opened: Blender {content}. An OBJ or glTF export may do")
    return bytes(content)


def _send_blend_shape(connection: Connection, path: Path, up: str) -> None:
    """Reads a .blend file's mesh in a child process, and sends its unit shape to the parent."""
    from clevr_change.rendering.blender.importing import read_blend

    connection.send(("done", mesh_files.unit_shape(*read_blend(path), up)))
