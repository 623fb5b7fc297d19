"""`features`: runs the backbone over every picture that has no features yet."""

import io
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from clevr_change.baselines.backbone import CHANNELS, DEFAULT, GRID, Backbone, plain_name, resized
from clevr_change.baselines.corpus import Corpus, fingerprint
from clevr_change.baselines.devices import torch_device
from clevr_change.baselines.store import ROW_BYTES, Store
from clevr_change.core.scene import VIEWS
from clevr_change.errors import StorageError, UsageError
from clevr_change.plumbing.reading import PathLike
from clevr_change.plumbing.terminal import Progress
from clevr_change.storage import atomic, locks
from clevr_change.storage.dependents import file_hash
from clevr_change.storage.folder import FEATURES_RECEIPT, FORMAT_VERSION, Folder

_BATCH = {"cpu": 4, "cuda": 64}  # a CPU is quickest when a batch stays in its cache
_FILE_BYTES = 4 * CHANNELS * GRID * GRID + 4096
_SPARE_BYTES = 100_000_000


def extract_features(
    folder: PathLike,
    *,
    backbone: str | None = None,
    to: PathLike | None = None,
    released: bool = False,
    device: str = "auto",
) -> Path:
    """Stores each picture's features, and returns the folder that holds them.

    `backbone` is a timm name: by default the store's own, or else the paper's ResNet-101.
    `released` also writes them into the dataset, one file a picture, as DUDA's code reads them.
    """
    where, corpus = torch_device(device), Corpus.at(folder)
    store = Store(corpus.root, to)
    store.require_own_folder()
    if released and corpus.source is None:
        raise UsageError("--released is for a dataset in CLEVR-Change's layout.")
    hashes = corpus.fingerprints(corpus.samples)
    dataset = corpus.source.folder if corpus.source and released else None
    files = _released_files(dataset) if dataset else {}
    hashes |= {path: fingerprint(path.read_bytes()) for path in files if path not in hashes}
    with locks.own_folder(store.root):
        known, origin = store.positions(), store.origin()
        due = list({key: path for path, key in hashes.items() if key not in known}.items())
        new_files = sum(not file.exists() for file in files.values())
        _require_space([(store.root, len(due) * ROW_BYTES), (corpus.root, new_files * _FILE_BYTES)])
        name = plain_name(backbone) if backbone else origin.backbone if origin else DEFAULT
        if due or not origin or name != origin.backbone:
            network = Backbone(name, where)
            store.begin(network.origin)
            _extract(network, store, due, _BATCH[where.type])
        if dataset:
            _write_released(dataset, store, files, hashes)
    return store.root


def _require_space(needs: list[tuple[Path, int]]) -> None:
    by_disk: Counter[int] = Counter()
    for path, size in needs:
        by_disk[disk := path.stat().st_dev] += size
        if size and (free := shutil.disk_usage(path).free) < by_disk[disk] + _SPARE_BYTES:
            raise StorageError(
                f"The features need {(by_disk[disk] + _SPARE_BYTES) / 1e9:.1f} GB more in {path}, "
                f"which has {free / 1e9:.1f} GB free. Free some space, or use --to."
            )


def _extract(network: Backbone, store: Store, due: list[tuple[bytes, Path]], size: int) -> None:
    with Progress("Features", len(due), "pictures") as progress, ThreadPoolExecutor(8) as pool:
        for start in range(0, len(due), 64):
            hashes, paths = zip(*due[start : start + 64], strict=True)
            pictures = list(pool.map(resized, paths))
            rows = [network.rows(pictures[k : k + size]) for k in range(0, len(pictures), size)]
            store.add(hashes, np.concatenate(rows))
            progress.advance(len(paths))


def _released_files(folder: Folder) -> dict[Path, Path]:
    """For every picture: readers go by position, and the release has some beyond its samples."""
    for series in map(folder.features, VIEWS):
        if any(series.scan()) and not folder.has(FEATURES_RECEIPT):
            raise UsageError(f"{series.folder} holds features from elsewhere. Move it away first.")
    return {
        folder.images(view)[index]: folder.features(view)[index]
        for view in VIEWS
        for index in sorted(folder.images(view).present())
    }


def _write_released(
    folder: Folder, store: Store, files: dict[Path, Path], hashes: dict[Path, bytes]
) -> None:
    origin, positions, rows = store.require_origin(), store.find(hashes), store.array()
    earlier = folder.read(FEATURES_RECEIPT) if folder.has(FEATURES_RECEIPT) else {}
    made_from = earlier["pictures"] if earlier.get("weights") == origin.weights else {}
    vouched = {
        path.name: entry
        for path, file in files.items()
        if file.exists()
        and (entry := made_from.get(path.name)) == [hashes[path].hex(), file_hash(file)]
    }
    due = [path for path in files if path.name not in vouched]
    receipt = {"format_version": FORMAT_VERSION} | origin._asdict()
    with Progress("Writing features", len(due), "files") as progress:
        # Until a file is written the receipt does not vouch for it, whenever the run stops.
        folder.write(FEATURES_RECEIPT, receipt | {"pictures": vouched})
        try:
            for path in due:
                grid = rows[positions[path], :, :CHANNELS].T.reshape(CHANNELS, GRID, GRID)
                np.save(buffer := io.BytesIO(), np.ascontiguousarray(grid, dtype=np.float32))
                atomic.write_bytes(files[path], buffer.getvalue(), folder.work)
                vouched[path.name] = [hashes[path].hex(), fingerprint(buffer.getvalue()).hex()]
                progress.advance()
        finally:
            folder.write(FEATURES_RECEIPT, receipt | {"pictures": dict(sorted(vouched.items()))})
