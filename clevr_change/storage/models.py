"""A dataset's own copies of its models, with their credits, in the folder `models`."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from clevr_change.core.models import Model
from clevr_change.core.world import World
from clevr_change.errors import ClevrChangeError
from clevr_change.geometry.model_meshes import is_intact
from clevr_change.storage import atomic
from clevr_change.storage.folder import FORMAT_VERSION, Folder, read_stored


@dataclass(frozen=True)
class Credit:
    """Where a model came from. An empty text means that nothing was said."""

    file: str
    """Its path within the folder of models."""
    licence: str
    credit: str
    origin: str
    texts: Mapping[str, str]
    """The content of each licence, readme or sources file beside it, by its path."""

    def write(self, path: Path) -> None:
        """Writes the credit as a JSON file."""
        data = {"format_version": FORMAT_VERSION, **asdict(self)}
        atomic.write_bytes(path, atomic.encode_json(data, indent=2))


def read_credit(model: Model) -> Credit:
    """Returns the credit that is stored with a model."""
    data = read_stored(model.credit_file, "models#credit")
    return Credit(data["file"], data["licence"], data["credit"], data["origin"], data["texts"])


def models_folder(folder: Folder) -> Path:
    """Returns the folder with a dataset's models. It is absolute, since workers are sent it."""
    return folder.root.absolute() / "models"


def locate_models(folder: Folder, shapes: Mapping[str, Any]) -> dict[str, bytes]:
    """Returns the folder of each model that a dataset's `shapes` list, as `World.of` takes it."""
    copies = (model["copy"] for entry in shapes.values() for model in entry.get("models", ()))
    return dict.fromkeys(copies, os.fsencode(models_folder(folder)))


def write_models(folder: Folder, world: World) -> None:
    """Copies the files of the world's models into a dataset, unless it has them as they are."""
    for _, model in world.models:
        for source in (model.copy_file, model.mesh_file, model.credit_file):
            target = models_folder(folder) / source.name
            if not source.is_file():
                raise ClevrChangeError(f"{source} is missing. Restore it from a copy.")
            if target.is_file() and target.samefile(source):
                continue
            content = source.read_bytes()
            if not (target.is_file() and target.read_bytes() == content):
                atomic.write_bytes(target, content)


def damaged_files(model: Model) -> Iterator[Path]:
    """Yields each of a model's stored files that is missing or was edited."""
    yield from (path for path in (model.copy_file, model.mesh_file) if not is_intact(path))
    try:
        read_credit(model)
    except ClevrChangeError:
        yield model.credit_file
