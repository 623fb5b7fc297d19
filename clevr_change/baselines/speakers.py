"""The speakers: LSTM decoders that write a caption one word at a time.

Numbers in brackets are the paper's equations.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class SpeakerState(NamedTuple):
    """What a speaker carries from one word to the next, for a batch."""

    vectors: Tensor
    """The encoder's output."""
    caption: tuple[Tensor, Tensor]
    """The caption LSTM's hidden state and cell."""
    summary: Tensor | None = None
    """The Dynamic Speaker's projection of all three vectors: (batch, hidden)."""
    dynamic: tuple[Tensor, Tensor] | None = None
    """The hidden state and cell of the Dynamic Speaker's attention LSTM."""
    weights: Tensor | None = None
    """The latest step's attention on before, difference and after: (batch, 3)."""


class Speaker(nn.Module):
    """An LSTM decoder that gets the previous word and the encoder's vector: (12) to (15)."""

    def __init__(self, width: int, words: int, hidden: int, word_size: int, dropout: float) -> None:
        super().__init__()
        self.embedding, self.dropout = nn.Embedding(words, word_size), nn.Dropout(dropout)
        self.caption = nn.LSTMCell(word_size + width, hidden)
        self.to_word = nn.Linear(hidden, words)

    def start(self, vectors: Tensor) -> SpeakerState:
        """Returns the state before the first word, for the encoder's `vectors`."""
        zeros = vectors.new_zeros(len(vectors), self.caption.hidden_size)
        return SpeakerState(vectors, (zeros, zeros))

    def attend(self, state: SpeakerState) -> tuple[Tensor, SpeakerState]:
        """Returns the visual input for the next word, here always the same, and the state."""
        return state.vectors, state

    def forward(self, previous: Tensor, state: SpeakerState) -> tuple[Tensor, SpeakerState]:
        """Returns the next word's logits, (batch, words), and the new state.

        `previous` has the id of each caption's last token.
        """
        attended, state = self.attend(state)
        inputs = torch.cat([self.embedding(previous), attended], dim=1)
        caption = self.caption(inputs, state.caption)
        return self.to_word(self.dropout(caption[0])), state._replace(caption=caption)


class DynamicSpeaker(Speaker):
    """DUDA's decoder, (7) to (11): a second LSTM weighs before, difference and after per word."""

    def __init__(self, width: int, words: int, hidden: int, word_size: int, dropout: float) -> None:
        super().__init__(width, words, hidden, word_size, dropout)
        self.summarise = nn.Linear(3 * width, hidden)
        self.dynamic = nn.LSTMCell(2 * hidden, hidden)
        self.to_weights = nn.Linear(hidden, 3)

    def start(self, vectors: Tensor) -> SpeakerState:
        """Returns the state before the first word, for `vectors` of shape (batch, 3, width)."""
        state = super().start(vectors)
        summary = self.summarise(state.vectors.flatten(1)).relu()
        return state._replace(summary=summary, dynamic=state.caption)

    def attend(self, state: SpeakerState) -> tuple[Tensor, SpeakerState]:
        """Returns the weighted sum of the three vectors for the next word, and the new state."""
        assert state.summary is not None
        dynamic = self.dynamic(torch.cat([state.summary, state.caption[0]], dim=1), state.dynamic)
        weights = self.to_weights(dynamic[0]).softmax(dim=1)
        attended = (weights.unsqueeze(1) @ state.vectors).squeeze(1)
        return attended, state._replace(dynamic=dynamic, weights=weights)
