"""Checks the files that `export --format duda` and `features --released` add to a dataset.

Each of the two leaves a receipt: a file with the hashes of what it read and of what it wrote.
"""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from clevr_change.core.scene import VIEWS, Json
from clevr_change.storage.folder import FEATURES_RECEIPT, FORMAT_VERSION, RECEIPT, Folder

EDITED = "has changed since it was exported"


def file_hash(path: Path) -> str:
    """Returns the SHA-256 hash of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def has_hash(path: Path, expected: str) -> bool:
    """Tells whether a file exists and has the `expected` SHA-256 hash."""
    return path.is_file() and file_hash(path) == expected


def make_receipt(inputs: Iterable[Path], outputs: Iterable[Path]) -> Json:
    """Returns a receipt with the hash of each file that an export read and wrote, by name."""
    return {
        "format_version": FORMAT_VERSION,
        "inputs": {path.name: file_hash(path) for path in inputs},
        "outputs": {path.name: file_hash(path) for path in outputs},
    }


def check_duda_receipt(folder: Folder) -> Iterator[tuple[str, str]]:
    """Yields the name of each file of the `duda` export that is edited or outdated, and why."""
    if not folder.has(RECEIPT):
        return
    receipt, root = folder.read(RECEIPT), folder.root
    changed = [name for name, old in receipt["inputs"].items() if not has_hash(root / name, old)]
    for name in filter(folder.has, receipt["outputs"]):
        if not has_hash(root / name, receipt["outputs"][name]):
            yield name, EDITED
        elif changed:
            yield name, f"was exported from an earlier {changed[0]}"


def stale_features(folder: Folder) -> Iterator[tuple[str, str]]:
    """Yields the name of each folder of exported features that is out of date, and why."""
    if not folder.has(FEATURES_RECEIPT):
        return
    recorded = folder.read(FEATURES_RECEIPT)["pictures"]
    for view in VIEWS:
        images, features = folder.images(view), folder.features(view)
        if not features.folder.exists():
            continue
        for index in sorted(images.present()):
            image, file = images[index], features[index]
            if not file.exists() or [file_hash(image), file_hash(file)] != recorded.get(image.name):
                yield file.parent.name, f"lacks the exported features of the present {image.name}"
                break
