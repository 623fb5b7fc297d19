"""The pointing game: is the peak of an attention map inside the changed object's box?"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from clevr_change.errors import UsageError
from clevr_change.evaluation.ids import list_first_few
from clevr_change.evaluation.measures import Measure, NotRun
from clevr_change.evaluation.truth import ScoredPair
from clevr_change.geometry.visibility import Box
from clevr_change.reader.pair import changed_boxes, picture_size

_MAX_CELLS = 4096 * 4096


def pointing_measures(cases: Sequence[ScoredPair], folder: Path) -> dict[str, Measure]:
    """Returns the pointing game's hit rate, and its chance rate, for the maps in `folder`.

    Each picture with a changed object counts once. It is a hit if the peak of its attention map
    lies in the box of any changed object. Raises NotRun if no pair has a box.
    """
    if not folder.is_dir():
        raise UsageError(f"--attention: {folder} is not a folder.")
    targets: list[tuple[int, Path, list[Box]]] = []
    for position, case in enumerate(cases):
        for side in ("before", "after"):
            if case.pair and (boxes := changed_boxes(getattr(case.pair, side))):
                targets.append((position, folder / f"{case.pair.sample:06d}_{side}.npy", boxes))
    if not targets or not (first := cases[0].pair):
        raise NotRun("The scored pairs have no boxes.")
    if missing := [path.name for _, path, _ in targets if not path.exists()]:
        raise UsageError(
            f"{folder} lacks {len(missing):,} attention maps: {list_first_few(missing)}."
        )
    width, height = picture_size(first)
    counts = np.zeros((len(cases), 3))
    for position, path, boxes in targets:
        inside = np.zeros((height, width), dtype=bool)
        for x, y, w, h in boxes:
            inside[y : y + h, x : x + w] = True
        share = np.count_nonzero(inside) / inside.size
        counts[position] += inside[peak(_read_map(path), (width, height))], share, 1
    return {"pointing": Measure.of(counts[:, ::2]), "pointing_chance": Measure.of(counts[:, 1:])}


def peak(attention: NDArray[np.float64], size: tuple[int, int]) -> tuple[int, int]:
    """Returns the (row, column) of a 2-D map's first maximum, once resized to (width, height)."""
    # Pillow works in float32, which would flatten a map that is nearly constant or very small.
    spread = (attention - attention.min()) / (np.ptp(attention) or 1)
    resized = Image.fromarray(spread.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
    return divmod(int(np.asarray(resized).argmax()), size[0])


def _read_map(path: Path) -> NDArray[np.float64]:
    """Returns the 2-D attention map in a .npy file, or raises UsageError if it holds none."""
    try:
        stored = np.lib.format.open_memmap(path, mode="r")  # type: ignore[no-untyped-call, unused-ignore]
    except (OSError, ValueError, EOFError) as cause:
        raise UsageError(f"{path} is not a NumPy array of numbers: {cause}") from None
    attention = stored if stored.ndim == 2 else stored.squeeze()
    if attention.ndim != 2 or stored.dtype.kind not in "fiub" or not 0 < stored.size <= _MAX_CELLS:
        raise UsageError(
            f"{path} holds {stored.dtype} in the shape {stored.shape}. An attention map has rows "
            f"and columns of numbers, {_MAX_CELLS:,} at most."
        )
    if not np.isfinite(attention).all():
        raise UsageError(f"{path} holds NaN or infinity.")
    return np.array(attention, dtype=float)
