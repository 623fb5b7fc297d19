"""`Dataset`, the sequence of a dataset's pairs, with its filters."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import overload

from clevr_change.core.changes import pair_type, parse_pair_type
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.plumbing.reading import PathLike
from clevr_change.reader.batches import register_collate
from clevr_change.reader.pair import Pair, make_pair
from clevr_change.reader.source import LabelSource
from clevr_change.storage.folder import IOU


class Dataset(Sequence[Pair]):
    """A dataset's pairs as a lazy sequence: each sample's change pair, then its distractor.

    It reads datasets that this toolkit made, also before they are rendered, and the released
    CLEVR-Change. Each item is a `Pair`, and PyTorch's `DataLoader` can batch them as they are.

    Args:
        folder: The dataset folder.
        split: `train`, `val` or `test`. None takes every sample.
        types: Keeps the pairs with a change of one of these types, given as a list or with commas.
            `no_change` is the distractors.
        iou: Keeps the pairs whose IoU is within `(lowest, highest)`. A low IoU means a large camera
            shift.
        reverse: Shows each pair backwards, with the captions and the type of the reverse change.
        context: The name or file of a context. Captions, types and boxes are then those of the
            changes that it asks for.

    Raises:
        UsageError: The folder is no dataset, or an argument is not valid.
        ClevrChangeError: The dataset is unfinished or damaged.

    Example:
        >>> from clevr_change import Dataset
        >>> pairs = Dataset("data")
        >>> len(pairs), pairs[1].id, pairs[1].type
        (20, '000000.png_n', 'no_change')
        >>> Dataset("data", types="color")[0].type
        'color'
    """

    def __init__(
        self,
        folder: PathLike,
        split: str | None = None,
        *,
        types: str | Iterable[str] | None = None,
        iou: tuple[float, float] | None = None,
        reverse: bool = False,
        context: PathLike | None = None,
    ) -> None:
        self._source = source = LabelSource(folder, context)
        self._reverse = reverse
        # A pair's code is twice its sample's index, plus one for the distractor.
        codes = [2 * index + k for index in source.samples(split) for k in (0, 1)]
        if types is not None:
            names = types.split(",") if isinstance(types, str) else types
            wanted = {parse_pair_type(name) for name in names}
            codes = [code for code in codes if not wanted.isdisjoint(self._types(code))]
        if iou is not None:
            low, high = self._checked_range(iou)
            ious = {code: source.iou(code // 2, bool(code % 2)) for code in codes}
            codes = [code for code, v in ious.items() if v is not None and low <= v <= high]
        self._codes = codes

    def _checked_range(self, iou: tuple[float, float]) -> tuple[float, float]:
        """Returns the `iou` filter as two floats. Raises if it is no range, or IoUs are missing."""
        try:
            low, high = map(float, iou)
            if not 0 <= low <= high <= 1:
                raise ValueError
        except (TypeError, ValueError):
            raise UsageError(f"iou takes (lowest, highest) within 0 to 1, not {iou!r}.") from None
        if not self._source.ious["change"]:
            raise ClevrChangeError(f"{self._source.folder.root} has no {IOU} to filter by.")
        return low, high

    def _types(self, code: int) -> list[str]:
        """Returns the type of the pair with that code, and then the type of each of its changes."""
        types = self._source.changes(code // 2, bool(code % 2), self._reverse).types
        return [pair_type(types), *types]

    def __len__(self) -> int:
        return len(self._codes)

    @overload
    def __getitem__(self, position: int) -> Pair: ...
    @overload
    def __getitem__(self, position: slice) -> "Dataset": ...
    def __getitem__(self, position: int | slice) -> "Pair | Dataset":
        """Returns the pair at a position, or for a slice a `Dataset` of those pairs."""
        if isinstance(position, slice):
            part = copy.copy(self)
            part._codes = self._codes[position]
            return part
        register_collate()
        index, distractor = divmod(self._codes[position], 2)
        return make_pair(self._source, index, bool(distractor), self._reverse)

    def __iter__(self) -> Iterator[Pair]:
        return (self[position] for position in range(len(self)))

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} pairs in {self._source.folder.root}>"
