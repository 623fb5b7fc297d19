"""From an encoded pair to words, one step at a time. Numbers are the paper's equations."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class State(NamedTuple):
    vectors: Tensor
    caption: tuple[Tensor, Tensor]
    """The caption LSTM's hidden state and cell."""
    summary: Tensor | None = None
    dynamic: tuple[Tensor, Tensor] | None = None
    weights: Tensor | None = None
    """(batch, 3): the latest step's attention on before, difference and after."""


class Speaker(nn.Module):
    """An LSTM that is given the previous word and the same vector at every step: (12) to (15)."""

    def __init__(self, width: int, words: int, hidden: int, word_size: int, dropout: float) -> None:
        super().__init__()
        self.embedding, self.dropout = nn.Embedding(words, word_size), nn.Dropout(dropout)
        self.caption = nn.LSTMCell(word_size + width, hidden)
        self.to_word = nn.Linear(hidden, words)

    def start(self, vectors: Tensor) -> State:
        zeros = vectors.new_zeros(len(vectors), self.caption.hidden_size)
        return State(vectors, (zeros, zeros))

    def attend(self, state: State) -> tuple[Tensor, State]:
        return state.vectors, state

    def forward(self, previous: Tensor, state: State) -> tuple[Tensor, State]:
        """The next word's logits."""
        seen, state = self.attend(state)
        caption = self.caption(torch.cat([self.embedding(previous), seen], dim=1), state.caption)
        return self.to_word(self.dropout(caption[0])), state._replace(caption=caption)


class DynamicSpeaker(Speaker):
    """A second LSTM chooses, for each word, among before, difference and after: (7) to (11)."""

    def __init__(self, width: int, words: int, hidden: int, word_size: int, dropout: float) -> None:
        super().__init__(width, words, hidden, word_size, dropout)
        self.summarise = nn.Linear(3 * width, hidden)
        self.dynamic = nn.LSTMCell(2 * hidden, hidden)
        self.to_weights = nn.Linear(hidden, 3)

    def start(self, vectors: Tensor) -> State:
        state = super().start(vectors)
        summary = self.summarise(state.vectors.flatten(1)).relu()
        return state._replace(summary=summary, dynamic=state.caption)

    def attend(self, state: State) -> tuple[Tensor, State]:
        assert state.summary is not None
        dynamic = self.dynamic(torch.cat([state.summary, state.caption[0]], dim=1), state.dynamic)
        weights = self.to_weights(dynamic[0]).softmax(dim=1)
        seen = (weights.unsqueeze(1) @ state.vectors).squeeze(1)
        return seen, state._replace(dynamic=dynamic, weights=weights)
