"""The sequence of pairs, and its filters."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import overload

from clevr_change.core.changes import pair_type, parse_pair_type
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.plumbing.reading import PathLike
from clevr_change.reader.batches import teach_torch
from clevr_change.reader.pair import Pair, make_pair
from clevr_change.reader.source import LabelSource
from clevr_change.storage.folder import IOU


class Dataset(Sequence[Pair]):
    """A dataset's pairs: for each sample its change, then its distractor.

    `types` keeps the pairs with a change of those types (`no_change` is the distractors), and
    `iou` the pairs from a lowest to a highest IoU. `reverse` shows each pair backwards. In a
    `context`, a name or a file, captions, types and boxes are those of the changes it detects.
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
        wanted = None
        if types is not None:
            wanted = set(
                map(parse_pair_type, types.split(",") if isinstance(types, str) else types)
            )
        # Twice the sample's index, plus one for its distractor.
        self._pairs = [
            code
            for index in source.samples(split)
            for code in (2 * index, 2 * index + 1)
            if wanted is None or not wanted.isdisjoint(self._types(code))
        ]
        if iou is not None:
            low, high = self._checked_range(iou)
            self._pairs = [
                c for c in self._pairs if (v := self._iou(c)) is not None and low <= v <= high
            ]

    def _checked_range(self, iou: tuple[float, float]) -> tuple[float, float]:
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
        """The pair's own type, and that of each of its changes."""
        own = self._source.changes(code // 2, bool(code % 2), self._reverse).types
        return [pair_type(own), *own]

    def _iou(self, code: int) -> float | None:
        return self._source.iou(code // 2, bool(code % 2))

    def __len__(self) -> int:
        return len(self._pairs)

    @overload
    def __getitem__(self, position: int) -> Pair: ...
    @overload
    def __getitem__(self, position: slice) -> "Dataset": ...
    def __getitem__(self, position: int | slice) -> "Pair | Dataset":
        if isinstance(position, slice):
            part = copy.copy(self)
            part._pairs = self._pairs[position]
            return part
        teach_torch()
        index, distractor = divmod(self._pairs[position], 2)
        return make_pair(self._source, index, bool(distractor), self._reverse)

    def __iter__(self) -> Iterator[Pair]:
        return (self[position] for position in range(len(self)))

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} pairs in {self._source.folder.root}>"
