"""Words as numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from clevr_change.errors import UsageError

NULL, UNKNOWN, START, END = range(4)
MAX_WORDS = 500


@dataclass(frozen=True)
class Vocabulary:
    words: tuple[str, ...]
    max_words: int
    """In a caption."""

    @classmethod
    def of(cls, captions: Iterable[str]) -> "Vocabulary":
        words: set[str] = set()
        longest = 1
        for caption in captions:
            words.update(parts := caption.split())
            if (longest := max(longest, len(parts))) > MAX_WORDS:
                raise UsageError(f"A caption has over {MAX_WORDS} words: {caption[:60]!r}")
        return cls(tuple(sorted(words)), longest)

    def __len__(self) -> int:
        return END + 1 + len(self.words)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, start=END + 1)}

    def encode(self, captions: Sequence[str]) -> Tensor:
        """(captions, steps): the words, END, and NULL up to the longest."""
        rows = [[*(self._numbers.get(w, UNKNOWN) for w in c.split()), END] for c in captions]
        steps = max(map(len, rows))
        return torch.tensor([row + [NULL] * (steps - len(row)) for row in rows])

    def decode(self, numbers: Sequence[int]) -> list[str]:
        return [self.words[n - END - 1] for n in numbers[: [*numbers, END].index(END)]]
