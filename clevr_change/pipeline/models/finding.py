"""Lists the model files of a folder, and reads one whatever its format."""

import os
from collections.abc import Iterator
from pathlib import Path

from clevr_change.errors import UsageError
from clevr_change.pipeline.models.gltf import read_gltf
from clevr_change.pipeline.models.obj import read_obj
from clevr_change.pipeline.models.references import References, lies_in
from clevr_change.pipeline.models.source import Source
from clevr_change.plumbing.terminal import notice
from clevr_change.storage.folder import MANIFEST

READERS = {".glb": read_gltf, ".gltf": read_gltf, ".obj": read_obj}
"""The reader of each format. Of a model in several formats, the one that is first here is taken."""
MAX_MODELS = 1000

_MAX_ENTRIES = 200_000
_OTHER_FORMATS = (".fbx", ".blend", ".dae", ".stl", ".ply", ".usd", ".usdz", ".3ds", ".zip")


def find_models(root: Path) -> list[Path]:
    """Returns the model files in a folder and its subfolders, in the order of their paths."""
    if not root.is_dir():
        raise UsageError(
            f"objects: {root} is not a folder. Name a folder of models, or leave the setting out "
            "to continue a dataset, which has its own copies."
        )
    files = sorted(_files(root))
    models = [path for path in files if path.suffix.lower() in READERS]
    stems = {path.stem.lower() for path in models}
    others = [
        p for p in files if p.suffix.lower() in _OTHER_FORMATS and p.stem.lower() not in stems
    ]
    if others:
        shown = ", ".join(str(path.relative_to(root)) for path in others[:3])
        notice(f"Only glTF, GLB and OBJ are read, so {len(others):,} files are left out: {shown}")
    if not models:
        raise UsageError(f"objects: {root} has no .gltf, .glb or .obj file, nor have its folders.")
    return models


def _files(root: Path) -> Iterator[Path]:
    """Yields the files under a folder, but none that is hidden, macOS's own, or in a dataset."""

    def refuse(cause: OSError) -> None:
        """Raises, since a folder that is passed over in silence would be missing from the world."""
        raise UsageError(f"objects: {cause.filename} cannot be read: {cause.strerror}.")

    entries = 0
    for place, folders, names in os.walk(root, onerror=refuse):
        if (entries := entries + len(folders) + len(names)) > _MAX_ENTRIES:
            raise UsageError(f"objects: {root} has more than the limit of {_MAX_ENTRIES:,} files.")
        here = Path(place)
        if MANIFEST in names and "templates" in folders:
            folders.clear()
            continue
        folders[:] = [name for name in folders if name[0] != "." and name != "__MACOSX"]
        for link in (here / name for name in folders if not lies_in(here / name, root)):
            notice(f"{link} is a link that leads out of {root}, and is not followed.")
        yield from (here / name for name in names if name[0] != ".")


def read_source(path: Path, root: Path, *, bare: bool) -> Source:
    """Returns the model of a file in the folder `root`. With `bare`, it has no materials."""
    if not lies_in(path, root):
        raise UsageError("is a link that leads out of the folder of models. Put a copy there")
    if not path.is_file():
        raise UsageError("is no plain file")
    return READERS[path.suffix.lower()](References(path, root), bare=bare)
