"""The files of the optional ground truth: depth, normals and flow."""

import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clevr_change.core.scene import Scene
from clevr_change.errors import ClevrChangeError
from clevr_change.storage.folder import FORMAT_VERSION
from clevr_change.storage.manifest import digest

Arrays = Mapping[str, NDArray[Any]]


def pass_stamp(name: str, scene: Scene, before: Scene) -> str:
    scenes: Sequence[Scene] = (before, scene) if name == "flow" else (scene,)
    return digest([name, *(each.to_json() for each in scenes)])


def encode_pass(arrays: Arrays, stamp: str) -> bytes:
    """An `.npz` file. numpy's own writer cannot be told to compress quickly."""
    labelled = {**arrays, "stamp": np.array(stamp), "format_version": np.array(FORMAT_VERSION)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in labelled.items():
            np.save(member := io.BytesIO(), array)
            entry = zipfile.ZipInfo(f"{name}.npy")  # dated 1980, so that runs repeat byte for byte
            archive.writestr(entry, member.getvalue(), zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def read_pass(path: Path, stamp: str) -> Arrays:
    try:
        with path.open("rb") as file, np.load(file) as archive:
            arrays = {name: archive[name] for name in archive.files}
    except (OSError, EOFError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as cause:
        raise ClevrChangeError(f"{path} cannot be read: {cause}.") from None
    if str(arrays.get("stamp")) != stamp:
        raise ClevrChangeError(f"{path} belongs to another scene than its record's.")
    return arrays
