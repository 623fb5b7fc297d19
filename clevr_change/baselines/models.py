"""The paper's five models, their loss, and greedy decoding."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from clevr_change.baselines.encoders import AttentionEncoder, EncodedPicture, Inputs, PoolingEncoder
from clevr_change.baselines.recipe import Recipe
from clevr_change.baselines.speakers import DynamicSpeaker, Speaker
from clevr_change.baselines.vocabulary import END, NULL, START


class LossTerms(NamedTuple):
    """The terms of the loss, equation (17), each summed within a pair and averaged over a batch."""

    cross_entropy: Tensor
    l1: Tensor
    """The L1 norm of the attention maps."""
    entropy: Tensor
    """The entropy of the Dynamic Speaker's attention weights."""


class Decoded(NamedTuple):
    """The result of greedy decoding for a batch of pairs."""

    words: Tensor
    """The token ids: (batch, steps)."""
    maps: Tensor | None
    """The attention maps, if the model has any: (batch, 2, cells)."""
    weights: Tensor | None
    """The Dynamic Speaker's attention weights, if the model has one: (batch, steps, 3)."""


class Model(nn.Module):
    """One of the paper's five captioning models: an input layer, an encoder and a speaker."""

    def __init__(self, recipe: Recipe, words: int) -> None:
        """Builds the model that `recipe.model` names, for a vocabulary of `words` tokens."""
        super().__init__()
        name, sizes = recipe.model, (Inputs.width, recipe.attention_size, recipe.dropout)
        self.inputs = Inputs()
        self.encoder = (
            PoolingEncoder(*sizes, pixels=name == "capt-pix-diff")
            if name.endswith("-diff")
            else AttentionEncoder(*sizes, dual=name != "capt-att", three=name == "duda")
        )
        speaker, width = DynamicSpeaker if name == "duda" else Speaker, self.encoder.width
        self.speaker = speaker(width, words, recipe.hidden_size, recipe.word_size, recipe.dropout)

    def forward(self, before: EncodedPicture, after: EncodedPicture, target: Tensor) -> LossTerms:
        """Returns the loss terms for the token ids `target`, (batch, steps), by teacher forcing."""
        vectors, maps = self.encoder(before, after)
        state, previous = self.speaker.start(vectors), torch.full_like(target[:, 0], START)
        cross_entropy = entropy = zero = vectors.new_zeros(())
        for target_word in target.T:
            logits, state = self.speaker(previous, state)
            loss = functional.cross_entropy(logits, target_word, ignore_index=NULL, reduction="sum")
            cross_entropy = cross_entropy + loss
            if (weights := state.weights) is not None:
                step_entropy = -(weights * weights.clamp_min(1e-12).log()).sum(dim=1)
                entropy = entropy + (step_entropy * (target_word != NULL)).sum()
            previous = target_word
        l1 = zero if maps is None else maps.sum()
        return LossTerms(cross_entropy / len(target), l1 / len(target), entropy / len(target))

    def speak(self, before: EncodedPicture, after: EncodedPicture, max_words: int) -> Decoded:
        """Decodes a caption of at most `max_words` tokens for each pair, greedily."""
        vectors, maps = self.encoder(before, after)
        state, weights = self.speaker.start(vectors), []
        words: list[Tensor] = []
        word = torch.full((len(vectors),), START, device=vectors.device)
        ended = torch.zeros_like(word, dtype=torch.bool)
        while len(words) < max_words and not ended.all():
            logits, state = self.speaker(word, state)
            words.append(word := logits[:, END:].argmax(dim=1) + END)  # a word, or the end
            if state.weights is not None:
                weights.append(state.weights)
            ended |= word == END
        return Decoded(torch.stack(words, 1), maps, torch.stack(weights, 1) if weights else None)


def objective(
    change: LossTerms, distractor: LossTerms | None, recipe: Recipe
) -> tuple[Tensor, Tensor]:
    """Returns the training loss, and its cross-entropy part alone.

    Change and distractor pairs count half each. Only the change pairs are regularised.
    """
    cross_entropy = change.cross_entropy
    if distractor:
        cross_entropy = 0.5 * cross_entropy + 0.5 * distractor.cross_entropy
    loss = cross_entropy + recipe.l1_weight * change.l1 - recipe.entropy_weight * change.entropy
    return loss, cross_entropy
