"""Keeps a dataset's own copies of the user's floor images and environment maps.

Each lies in `surroundings/DIGEST/`, with the licence and credit files that came with it. Its key in
`Settings.files` is its path from `surroundings/`.
"""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from clevr_change.config.settings import Settings
from clevr_change.core.surroundings import BUILT_IN
from clevr_change.errors import ClevrChangeError, StorageError
from clevr_change.storage import atomic
from clevr_change.storage.folder import Folder

SURROUNDINGS = "surroundings"
STEMS = {"floors": "floor", "environments": "environment"}
"""The name of each kind of copy, without its suffix."""


def file_digest(path: Path) -> str:
    """Returns the short hash of a file's content, which names the folder of its copy."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def own_files(tables: Mapping[str, Any]) -> dict[str, str]:
    """Returns the key of each file that settings name, by a label such as `floors.oak`."""
    return {
        f"{setting}.{name}": entry["file"]
        for setting in BUILT_IN
        if isinstance(tables.get(setting), Mapping)
        for name, entry in tables[setting].items()
        if "file" in entry
    }


def stored_files(folder: Folder, values: Mapping[str, Any]) -> dict[str, Path]:
    """Returns `Settings.files` for a manifest's settings, and raises if a copy is missing."""
    root, files = folder.root.absolute() / SURROUNDINGS, {}
    for label, key in own_files(values).items():
        if not (root / key).is_file():
            raise ClevrChangeError(f"{root / key} ({label}) is missing. Restore it from a copy.")
        for path in sorted((root / key).parent.iterdir()):
            files[f"{path.parent.name}/{path.name}"] = path
    return files


def checked_file(files: Mapping[str, Path], key: str) -> Path:
    """Returns the path of an image or a map, and raises unless its content is as its key says."""
    if key not in files:
        raise StorageError(
            f"The scene needs {SURROUNDINGS}/{key}, which only its own dataset has. Leave the "
            "record in that dataset's `scenes` folder."
        )
    try:
        if key.startswith(f"{file_digest(files[key])}/"):
            return files[key]
    except OSError as cause:
        raise StorageError(f"{files[key]} cannot be read: {cause.strerror}.") from None
    raise StorageError(f"{files[key]} was edited. Restore it from a copy.")


def write_files(folder: Folder, settings: Settings) -> None:
    """Copies the user's floor images and maps into the dataset, with their credits."""
    for key, source in settings.files.items():
        with atomic.replacing(folder.root / SURROUNDINGS / key) as temporary:
            shutil.copyfile(source, temporary)


def credit_files(settings: Settings) -> dict[str, list[Path]]:
    """Returns the licence and credit files of each own floor or map, by its label."""
    return {
        label: [
            path
            for other, path in settings.files.items()
            if other != key and Path(other).parent == Path(key).parent
        ]
        for label, key in own_files(vars(settings)).items()
    }
