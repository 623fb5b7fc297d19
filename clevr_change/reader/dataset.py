"""The sequence of pairs, and its filters."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import overload

from clevr_change.config.settings import PathLike
from clevr_change.core.changes import kind_of, read_type
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.reader.batches import teach_torch
from clevr_change.reader.pair import Pair, View
from clevr_change.reader.source import LabelSource, PairChanges
from clevr_change.split import read_split
from clevr_change.storage.contexts import find_context
from clevr_change.storage.folder import IOU, Folder, pair_id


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
        home = Folder(Folder.existing(folder).root.absolute())
        self._source = source = LabelSource(
            home, None if context is None else find_context(home, context)
        )
        if source.context:
            _ = source.captioner  # building it refuses a context that does not fit the dataset
        self._reverse = reverse
        wanted = None
        if types is not None:
            wanted = set(map(read_type, types.split(",") if isinstance(types, str) else types))
        samples = list(source.types) if split is None else self._members(split)
        # Twice the sample's index, plus one for its distractor.
        self._pairs = [
            code
            for index in samples
            for code in (2 * index, 2 * index + 1)
            if wanted is None or not wanted.isdisjoint(self._types(code))
        ]
        if iou is not None:
            low, high = self._checked_range(iou)
            self._pairs = [
                c for c in self._pairs if (v := self._iou(c)) is not None and low <= v <= high
            ]

    def _members(self, split: str) -> list[int]:
        name, source = read_split(split), self._source
        source.require_split()
        return [index for index in source.types if source.split_of[index] == name]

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

    def _answer(self, code: int) -> PairChanges:
        return self._source.answer(code // 2, bool(code % 2), self._reverse)

    def _types(self, code: int) -> list[str]:
        """The pair's own type, and that of each of its changes."""
        own = self._answer(code).types
        return [kind_of(own), *own]

    def _iou(self, code: int) -> float | None:
        return self._source.ious["distractor" if code % 2 else "change"].get(code // 2)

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
        code, source = self._pairs[position], self._source
        index, distractor = code // 2, bool(code % 2)
        answer = self._answer(code)
        before, after = (
            View(source, index, name, answer.positions, source.folder.images(name)[index])
            for name in ("before", "distractor" if distractor else "after")[
                :: -1 if self._reverse else 1
            ]
        )
        split, iou = source.split_of.get(index), self._iou(code)
        name = pair_id(index, distractor)
        kind = kind_of(answer.types)
        return Pair(source, answer, name, index, split, kind, iou, self._reverse, before, after)

    def __iter__(self) -> Iterator[Pair]:
        return (self[position] for position in range(len(self)))

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} pairs in {self._source.folder.root}>"
