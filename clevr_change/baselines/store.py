"""Features on disk: rows that are only ever added, each found by the hash of its picture.

So a run can stop anywhere, a dataset can grow, and a changed picture never finds an old row.
"""

import math
import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from clevr_change.baselines.backbone import ROW, Origin, Rows
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.storage import atomic
from clevr_change.storage.folder import FORMAT_VERSION, read_stored

ROW_BYTES = 2 * math.prod(ROW)
_HASH_BYTES = 32


class Store:
    def __init__(self, dataset: Path, place: PathLike | None) -> None:
        self.root = dataset / "feature_store" if place is None else user_path(place)
        self._about, self._rows, self._hashes = (
            self.root / name for name in ("store.json", "rows.f16", "pictures.sha256")
        )
        own = [] if place is None else ["--to", str(self.root)]
        self._command = ["clevr-change", "features", str(dataset), *own]

    def origin(self) -> Origin | None:
        if not self._about.exists():
            return None
        about = read_stored(self._about, "baselines#store")
        return Origin(about["backbone"], about["weights"])

    def _count(self) -> int:
        """A hash is written after its row, so the rows that have one are whole."""
        sizes = [path.stat().st_size if path.exists() else 0 for path in (self._rows, self._hashes)]
        return min(sizes[0] // ROW_BYTES, sizes[1] // _HASH_BYTES)

    def positions(self) -> dict[bytes, int]:
        count = self._count()
        hashes = self._hashes.read_bytes() if count else b""
        return {hashes[k * _HASH_BYTES : (k + 1) * _HASH_BYTES]: k for k in range(count)}

    def array(self) -> Rows:
        return np.memmap(self._rows, "<f2", "r", shape=(self._count(), *ROW))

    def require_origin(self, wanted: Origin | None = None) -> Origin:
        option = ["--backbone", wanted.backbone] if wanted else []
        if (found := self.origin()) is None:
            command = shlex.join([*self._command, *option])
            raise ClevrChangeError(f"{self.root} holds no features. Run `{command}`.")
        if wanted and found.weights != wanted.weights:
            raise UsageError(
                f"{self.root} holds features of {found.backbone} (weights {found.weights}), not of "
                f"{wanted.backbone} ({wanted.weights}). Use another folder for those."
            )
        return found

    def find(self, fingerprints: Mapping[Path, bytes]) -> dict[Path, int]:
        positions = self.positions()
        if stale := [path for path, key in fingerprints.items() if key not in positions]:
            raise ClevrChangeError(
                f"The features in {self.root} are stale or unfinished: {len(stale):,} pictures are "
                f"new or have changed, such as {stale[0]}. Run `{shlex.join(self._command)}`."
            )
        return {path: positions[key] for path, key in fingerprints.items()}

    def require_own_folder(self) -> None:
        if self.root.exists() and not self._about.exists():
            entries = self.root.iterdir() if self.root.is_dir() else [self.root]
            if any(not path.name.startswith(".") for path in entries):
                raise UsageError(f"{self.root} holds other files. Name a new or empty folder.")

    def begin(self, origin: Origin) -> None:
        if self.origin() is None:
            about = {"format_version": FORMAT_VERSION} | origin._asdict()
            atomic.write_bytes(self._about, atomic.encode_json(about, indent=2))
        self.require_origin(origin)

    def add(self, hashes: Sequence[bytes], rows: Rows) -> None:
        count = self._count()
        for path, size, content in (
            (self._hashes, _HASH_BYTES, b""),
            (self._rows, ROW_BYTES, rows.astype("<f2").tobytes()),
            (self._hashes, _HASH_BYTES, b"".join(hashes)),
        ):
            with atomic.storage_errors(path), path.open("ab") as file:
                file.truncate(count * size)  # what a killed run left half written
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
