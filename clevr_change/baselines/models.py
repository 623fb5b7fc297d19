"""The paper's five models, their loss, and greedy decoding."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from clevr_change.baselines.encoders import AttentionEncoder, EncodedPicture, Inputs, PoolingEncoder
from clevr_change.baselines.recipe import Recipe
from clevr_change.baselines.speakers import DynamicSpeaker, Speaker
from clevr_change.baselines.vocabulary import END, NULL, START


class Terms(NamedTuple):
    """Of equation (17), each summed within a pair and averaged over the batch."""

    cross_entropy: Tensor
    l1: Tensor
    entropy: Tensor


class Spoken(NamedTuple):
    words: Tensor
    """(batch, steps)."""
    maps: Tensor | None
    weights: Tensor | None
    """(batch, steps, 3)."""


class Model(nn.Module):
    def __init__(self, recipe: Recipe, words: int) -> None:
        super().__init__()
        name, sizes = recipe.model, (Inputs.width, recipe.attention_size, recipe.dropout)
        self.inputs = Inputs()
        self.encoder = (
            PoolingEncoder(*sizes, pixels=name == "capt-pix-diff")
            if name.endswith("-diff")
            else AttentionEncoder(*sizes, dual=name != "capt-att", three=name == "duda")
        )
        self.speaker = (DynamicSpeaker if name == "duda" else Speaker)(
            self.encoder.width, words, recipe.hidden_size, recipe.word_size, recipe.dropout
        )

    def forward(self, before: EncodedPicture, after: EncodedPicture, target: Tensor) -> Terms:
        """With the true words as the speaker's input."""
        vectors, maps = self.encoder(before, after)
        state, previous = self.speaker.start(vectors), torch.full_like(target[:, 0], START)
        cross_entropy = entropy = zero = vectors.new_zeros(())
        for word in target.T:
            logits, state = self.speaker(previous, state)
            cross_entropy = cross_entropy + functional.cross_entropy(
                logits, word, ignore_index=NULL, reduction="sum"
            )
            if (weights := state.weights) is not None:
                spread = -(weights * weights.clamp_min(1e-12).log()).sum(dim=1)
                entropy = entropy + (spread * (word != NULL)).sum()
            previous = word
        l1 = zero if maps is None else maps.sum()
        return Terms(cross_entropy / len(target), l1 / len(target), entropy / len(target))

    def speak(self, before: EncodedPicture, after: EncodedPicture, max_words: int) -> Spoken:
        vectors, maps = self.encoder(before, after)
        state, weights = self.speaker.start(vectors), []
        words: list[Tensor] = []
        word = torch.full((len(vectors),), START, device=vectors.device)
        ended = torch.zeros_like(word, dtype=torch.bool)
        while len(words) < max_words and not ended.all():
            logits, state = self.speaker(word, state)
            words.append(word := logits[:, END:].argmax(dim=1) + END)  # a word, or the end
            weights += [] if state.weights is None else [state.weights]
            ended |= word == END
        return Spoken(torch.stack(words, 1), maps, torch.stack(weights, 1) if weights else None)


def objective(change: Terms, distractor: Terms | None, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """The loss, and its cross-entropy alone. Only the change pair is regularised."""
    cross_entropy = change.cross_entropy
    if distractor:
        cross_entropy = 0.5 * cross_entropy + 0.5 * distractor.cross_entropy
    return (
        cross_entropy + recipe.l1_weight * change.l1 - recipe.entropy_weight * change.entropy,
        cross_entropy,
    )
