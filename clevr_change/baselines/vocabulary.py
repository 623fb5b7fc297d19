"""Converts between captions and token ids."""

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
    """The words that a model knows. Their token ids follow those of the four special tokens."""

    words: tuple[str, ...]
    max_words: int
    """The number of words in the longest training caption."""

    @classmethod
    def of(cls, captions: Iterable[str]) -> "Vocabulary":
        """Returns the vocabulary of the training captions, in alphabetical order."""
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
    def _ids(self) -> dict[str, int]:
        """The token id of each word."""
        return {word: token_id for token_id, word in enumerate(self.words, start=END + 1)}

    def encode(self, captions: Sequence[str]) -> Tensor:
        """Returns the token ids, (captions, steps): each caption, END, and NULL as padding."""
        rows = [[*(self._ids.get(w, UNKNOWN) for w in c.split()), END] for c in captions]
        steps = max(map(len, rows))
        return torch.tensor([row + [NULL] * (steps - len(row)) for row in rows])

    def decode(self, ids: Sequence[int]) -> list[str]:
        """Returns the words for token ids, up to the first END."""
        return [self.words[n - END - 1] for n in ids[: [*ids, END].index(END)]]
