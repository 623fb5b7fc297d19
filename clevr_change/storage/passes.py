"""Encodes and reads the `.npz` files of the optional passes: depth, normals and flow."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clevr_change.core.scene import Scene
from clevr_change.errors import ClevrChangeError
from clevr_change.storage.folder import FORMAT_VERSION, require_readable_version
from clevr_change.storage.manifest import digest
from clevr_change.storage.pictures import world_digest

Arrays = Mapping[str, NDArray[Any]]


def pass_stamp(name: str, scene: Scene, before: Scene) -> str:
    """Returns the text that ties a file of the pass `name` to its scene.

    Flow also depends on the `before` scene. The text is a hash of the scenes, followed by their
    `world_digest` if they have values that are not CLEVR's.
    """
    scenes = [before, scene] if name == "flow" else [scene]
    return f"{digest([name, *(each.to_json() for each in scenes)])} {world_digest(*scenes)}".strip()


def encode_pass(arrays: Arrays, stamp: str) -> bytes:
    """Returns the content of an `.npz` file with the arrays, a stamp and the format version.

    It does not use numpy's own writer, which cannot be told to compress quickly.
    """
    labelled = {**arrays, "stamp": np.array(stamp), "format_version": np.array(FORMAT_VERSION)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in labelled.items():
            np.save(member := io.BytesIO(), array)
            entry = zipfile.ZipInfo(f"{name}.npy")  # dated 1980, so that runs repeat byte for byte
            archive.writestr(entry, member.getvalue(), zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def read_pass(path: Path, stamp: str) -> Arrays:
    """Reads the arrays in a pass's file, which must have the `stamp` that `pass_stamp` gives.

    Raises `NewerFormatError` for a later release's file, and `ClevrChangeError` for a broken one or
    another scene's.
    """
    try:
        with path.open("rb") as file, np.load(file) as archive:
            arrays = {name: archive[name] for name in archive.files}
    except (OSError, EOFError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as cause:
        raise ClevrChangeError(f"{path} cannot be read: {cause}.") from None
    version = np.asarray(arrays.get("format_version")).tolist()
    require_readable_version({"format_version": version}, path)
    # Earlier releases wrote only the first part, the hash of the scenes.
    if str(arrays.get("stamp")) not in (stamp, stamp.split()[0]):
        raise ClevrChangeError(f"{path} belongs to another scene than its record's.")
    return arrays
