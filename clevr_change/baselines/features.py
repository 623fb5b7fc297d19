"""`features`: runs the backbone over every picture that has no features yet."""

import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from clevr_change.baselines.backbone import CHANNELS, DEFAULT, GRID, Backbone, load_rgb, timm_name
from clevr_change.baselines.corpus import Corpus, fingerprint
from clevr_change.baselines.devices import torch_device
from clevr_change.baselines.examples import batches
from clevr_change.baselines.store import ROW_BYTES, FeatureStore, write_npy
from clevr_change.core.scene import VIEWS
from clevr_change.errors import StorageError, UsageError
from clevr_change.plumbing.reading import PathLike
from clevr_change.plumbing.terminal import Progress
from clevr_change.storage import locks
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
    """Runs a pretrained ResNet over every picture that has no features yet, and stores them.

    `train_model` and `predict_split` need them. A stopped run continues where it was.

    Args:
        folder: A rendered dataset, or one in the layout of CLEVR-Change or Spot-the-Diff.
        backbone: The timm name of a ResNet-50, -101 or -152, or `local-dir:FOLDER`. The default is
            the one that the store was begun with, or else the paper's ResNet-101.
        to: The folder of the feature store. The default is `feature_store` in the dataset.
        released: Also writes one `.npy` file for each picture into the dataset, for DUDA's code.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.

    Returns:
        The folder of the feature store.

    Raises:
        UsageError: An argument is not valid, or the store holds another backbone's features.
        ClevrChangeError: A picture is missing or damaged, the weights cannot be loaded, the disk is
            too full, or PyTorch is not installed.

    Example:
        >>> from clevr_change import extract_features
        >>> extract_features("data").name  # doctest: +SKIP
        'feature_store'
    """
    target_device, corpus = torch_device(device), Corpus.at(folder)
    store = FeatureStore(corpus.root, to)
    store.require_own_folder()
    if released and corpus.source is None:
        raise UsageError("--released is for a dataset in CLEVR-Change's layout.")
    hashes = corpus.scan(corpus.samples).hashes
    dataset = corpus.source.folder if corpus.source and released else None
    files = _released_files(dataset) if dataset else {}
    hashes |= {path: fingerprint(path.read_bytes()) for path in files if path not in hashes}
    with locks.exclusive_directory(store.root):
        known, stored = store.positions(), store.backbone_id()
        missing = {key: path for path, key in hashes.items() if key not in known}
        file_bytes = _FILE_BYTES * sum(not file.exists() for file in files.values())
        _require_space([(store.root, len(missing) * ROW_BYTES), (corpus.root, file_bytes)])
        name = timm_name(backbone or (stored.backbone if stored else DEFAULT))
        if missing or not stored or name != stored.backbone:
            network = Backbone(name, target_device)
            store.begin(network.id)
            _extract(network, store, missing, _BATCH[target_device.type])
        if dataset:
            _write_released(dataset, store, files, hashes)
    return store.root


def _require_space(needs: list[tuple[Path, int]]) -> None:
    """Raises `StorageError` unless the disks have room for each (folder, bytes) to be written."""
    by_disk: Counter[int] = Counter()
    for path, size in needs:
        by_disk[disk := path.stat().st_dev] += size
        if size and (free := shutil.disk_usage(path).free) < by_disk[disk] + _SPARE_BYTES:
            raise StorageError(
                f"The features need {(by_disk[disk] + _SPARE_BYTES) / 1e9:.1f} GB more in {path}, "
                f"which has {free / 1e9:.1f} GB free. Free some space, or use --to."
            )


def _extract(network: Backbone, store: FeatureStore, files: dict[bytes, Path], size: int) -> None:
    """Adds the features of picture files, given by hash, to the store, in batches of `size`."""
    with Progress("Features", len(files), "pictures") as progress, ThreadPoolExecutor(8) as pool:
        for hashes in batches(list(files), 64):
            pictures = list(pool.map(load_rgb, [files[key] for key in hashes]))
            rows = [network.extract(batch) for batch in batches(pictures, size)]
            store.add(hashes, np.concatenate(rows))
            progress.advance(len(hashes))


def _released_files(folder: Folder) -> dict[Path, Path]:
    """Returns the released layout's feature file for each image file in the dataset.

    That includes images of no sample: readers go by position, and the release has some. Raises if
    the dataset already has features from elsewhere.
    """
    for series in map(folder.features, VIEWS):
        if any(series.scan()) and not folder.has(FEATURES_RECEIPT):
            raise UsageError(f"{series.folder} holds features from elsewhere. Move it away first.")
    return {
        folder.images(view)[index]: folder.features(view)[index]
        for view in VIEWS
        for index in sorted(folder.images(view).present())
    }


def _write_released(
    folder: Folder, store: FeatureStore, files: dict[Path, Path], hashes: dict[Path, bytes]
) -> None:
    """Copies features from the store into the released layout's `.npy` files, with a receipt.

    `files` and `hashes` have each image's feature file and hash. Files that are up to date stay.
    """
    backbone_id, positions, rows = store.require_backbone(), store.find(hashes), store.array()
    earlier = folder.read_optional(FEATURES_RECEIPT)
    recorded = earlier["pictures"] if earlier.get("weights") == backbone_id.weights else {}
    written = {}
    for path, file in files.items():
        if file.exists() and recorded.get(path.name) == [hashes[path].hex(), file_hash(file)]:
            written[path.name] = recorded[path.name]
    missing = [path for path in files if path.name not in written]
    receipt = {"format_version": FORMAT_VERSION} | backbone_id._asdict()
    with Progress("Writing features", len(missing), "files") as progress:
        # Until a file is written the receipt does not list it, whenever the run stops.
        folder.write(FEATURES_RECEIPT, receipt | {"pictures": written})
        try:
            for path in missing:
                grid = rows[positions[path], :, :CHANNELS].T.reshape(CHANNELS, GRID, GRID)
                write_npy(files[path], np.ascontiguousarray(grid, dtype=np.float32), folder.work)
                written[path.name] = [hashes[path].hex(), file_hash(files[path])]
                progress.advance()
        finally:
            folder.write(FEATURES_RECEIPT, receipt | {"pictures": dict(sorted(written.items()))})
