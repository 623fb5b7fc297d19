"""Files that an export adds to the folder. A receipt of hashes shows when they have gone stale."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from clevr_change.core.scene import VIEWS, Json
from clevr_change.storage.folder import FEATURES_RECEIPT, FORMAT_VERSION, RECEIPT, Folder

EDITED = "has changed since it was exported"


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def receipt(inputs: Iterable[Path], outputs: Iterable[Path]) -> Json:
    return {
        "format_version": FORMAT_VERSION,
        "inputs": {path.name: file_hash(path) for path in inputs},
        "outputs": {path.name: file_hash(path) for path in outputs},
    }


def stale_files(folder: Folder) -> Iterator[tuple[str, str]]:
    """Each added file that can no longer be trusted, and why."""
    if not folder.has(RECEIPT):
        return
    stored = folder.read(RECEIPT)

    def changed(name: str, known: str) -> bool:
        return not (folder.root / name).is_file() or file_hash(folder.root / name) != known

    newer = [name for name, known in stored["inputs"].items() if changed(name, known)]
    for name, known in stored["outputs"].items():
        if not folder.has(name):
            continue
        if changed(name, known):
            yield name, EDITED
        elif newer:
            yield name, f"was exported from an earlier {newer[0]}"


def stale_features(folder: Folder) -> Iterator[tuple[str, str]]:
    """Each folder of exported features that does not follow from the pictures, and why."""
    if not folder.has(FEATURES_RECEIPT):
        return
    made_from = folder.read(FEATURES_RECEIPT)["pictures"]
    for view in VIEWS:
        images, features = folder.images(view), folder.features(view)
        present = features.present()
        for index in sorted(images.present()) if features.folder.exists() else ():
            image = images[index]
            found = index in present and [file_hash(image), file_hash(features[index])]
            if found != made_from.get(image.name):
                yield (
                    features.folder.name,
                    f"lacks the exported features of the present {image.name}",
                )
                break
