"""Reads the mesh files that a request names, before any folder is made."""

import os
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from clevr_change.config.settings import RequestedSettings, read_request
from clevr_change.errors import UsageError
from clevr_change.geometry import mesh_files as assets
from clevr_change.plumbing.processes.parent import Child
from clevr_change.plumbing.reading import PathLike
from clevr_change.storage.manifest import mesh_digest

_BLEND_SECONDS = 120


def full_request(config: PathLike | None, **options: Any) -> RequestedSettings:
    """What the user set, with each mesh's path replaced by the digest of its unit shape."""
    request = read_request(config, **options)
    shapes, meshes = request.values.get("shapes"), {}
    if not isinstance(shapes, dict):
        return request
    shapes = {name: dict(entry) for name, entry in shapes.items()}
    for name, entry in shapes.items():
        if "mesh" in entry:
            path = Path(entry["mesh"])
            try:
                mesh = _read(path, entry.pop("up", None))
            except OSError as cause:
                raise UsageError(
                    f"shapes.{name}: {path} cannot be read: {cause.strerror}."
                ) from None
            except UsageError as cause:
                raise UsageError(f"shapes.{name}: {path} {cause}.") from None
            entry["mesh"] = mesh_digest(mesh)
            meshes[entry["mesh"]] = mesh
    return replace(request, values={**request.values, "shapes": shapes}, meshes=meshes)


def _read(path: Path, up: str | None) -> bytes:
    if (suffix := path.suffix.lower()) not in assets.SUFFIXES:
        raise UsageError(f"is none of {', '.join(assets.SUFFIXES)}")
    if path.stat().st_size > assets.MAX_BYTES:
        raise UsageError(f"is larger than the limit of {assets.MAX_BYTES:,} bytes")
    if suffix != ".blend":
        return assets.unit_shape(*assets.read_exchange_file(path), up or "y")
    child = Child(_serve_blend, path.absolute(), up or "z", log=Path(os.devnull))
    try:
        if not child.connection.poll(_BLEND_SECONDS):
            raise UsageError(f"takes Blender more than {_BLEND_SECONDS} s to open")
        kind, content = child.receive()
    finally:
        child.stop()
    if kind == "error" and isinstance(content, UsageError):
        raise content
    if kind != "done":
        raise UsageError(f"cannot be opened: Blender {content}. An OBJ or glTF export may do")
    return bytes(content)


def _serve_blend(connection: Connection, path: Path, up: str) -> None:
    from clevr_change.rendering.blender.importing import read_blend

    connection.send(("done", assets.unit_shape(*read_blend(path), up)))
