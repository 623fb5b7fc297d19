"""The encoders, which turn two feature grids into the vectors that a speaker decodes.

A grid is (batch, cells, channels), so a 1x1 convolution is a `Linear`. Numbers in brackets are the
paper's equations.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from clevr_change.baselines.backbone import CHANNELS, GRID

_GROUPS = 32
_FIRST_LOGIT = -4.0
"""Maps start near 0.02. At a half, the sum over 196 cells would saturate the speaker's gates."""


class EncodedPicture(NamedTuple):
    """A batch of pictures as an encoder takes them, after `Inputs` has normalised them."""

    features: Tensor
    """The standardised features and each cell's x and y: (batch, cells, CHANNELS + 2)."""
    pixels: Tensor
    """The RGB colour of each cell: (batch, cells, 3)."""


class EncoderOutput(NamedTuple):
    """What an encoder gives for a batch of pairs."""

    vectors: Tensor
    """The speaker's input: (batch, channels), or (batch, 3, channels) for the Dynamic Speaker."""
    maps: Tensor | None = None
    """The attention on both pictures: (batch, 2, cells). None for a model with no attention."""


class Inputs(nn.Module):
    """The input layer: standardises each feature channel, and appends each cell's x and y.

    Backbones differ in scale, so `mean` and `std` are set from the training pictures.
    """

    mean: Tensor
    std: Tensor
    coordinates: Tensor
    width = CHANNELS + 2

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(CHANNELS))
        self.register_buffer("std", torch.ones(CHANNELS))
        axis = torch.linspace(-1, 1, GRID)
        coordinates = torch.cartesian_prod(axis, axis).flip(1)
        self.register_buffer("coordinates", coordinates, persistent=False)

    def forward(self, rows: Tensor) -> EncodedPicture:
        """Normalises stored features of shape (batch, cells, CHANNELS + 3)."""
        features = rows[..., : self.width].to(self.mean.dtype, copy=True)
        features[..., :CHANNELS].sub_(self.mean).div_(self.std)
        features[..., CHANNELS:] = self.coordinates
        return EncodedPicture(features, rows[..., CHANNELS:].to(self.mean.dtype))


class Attention(nn.Module):
    """Spatial attention on a picture, given the difference of the pair's features: (2) to (4).

    It is sigmoid(conv2(ReLU(conv1([X; X_diff])))), with GroupNorm and dropout. The layer conv1 is
    held as its two halves, so that two pictures share the work on their difference.
    """

    def __init__(self, width: int, size: int, dropout: float) -> None:
        super().__init__()
        self.on_picture = nn.Linear(width, size)
        self.on_difference = nn.Linear(width, size, bias=False)
        self.norm, self.dropout = nn.GroupNorm(_GROUPS, size), nn.Dropout(dropout)
        self.logit = nn.Linear(size, 1)
        nn.init.constant_(self.logit.bias, _FIRST_LOGIT)
        # With one sign, maps start on the cells where most is going on. With mixed signs they
        # withdraw to the bare floor, which disturbs the speaker least while it learns its grammar.
        self.logit.weight.data.abs_()

    def forward(self, pictures: list[Tensor], difference: Tensor) -> Tensor:
        """Returns an attention map for each of the feature grids: (batch, pictures, cells)."""
        shared, maps = self.on_difference(difference), []
        for picture in pictures:
            hidden = self.norm((self.on_picture(picture) + shared).mT).mT
            maps.append(self.logit(self.dropout(hidden.relu())).squeeze(-1).sigmoid())
        return torch.stack(maps, dim=1)


class AttentionEncoder(nn.Module):
    """The paper's Dual Attention, (1) to (6): sums each picture's features under a learnt map.

    Without `dual`, one map serves both pictures. With `three`, the output is the before, difference
    and after vectors, and otherwise only the difference.
    """

    def __init__(self, width: int, size: int, dropout: float, dual: bool, three: bool) -> None:
        super().__init__()
        self.attention, self.width = Attention(width, size, dropout), width
        self._dual, self._three = dual, three

    def forward(self, first: EncodedPicture, second: EncodedPicture) -> EncoderOutput:
        """Returns the attended vectors and both attention maps for a batch of pairs."""
        before, after = first.features, second.features
        # [X_bef; X_diff] holds all that X_aft would add to a linear layer.
        maps = self.attention([before, after] if self._dual else [before], after - before)
        maps = maps.expand(-1, 2, -1)
        old, new = (maps[:, :1] @ before).squeeze(1), (maps[:, 1:] @ after).squeeze(1)
        vectors = torch.stack([old, new - old, new], dim=1) if self._three else new - old
        return EncoderOutput(vectors, maps)


class PoolingEncoder(nn.Module):
    """An encoder of convolutions and max-pooling, with no attention.

    Its input is the difference of the features or, with `pixels`, both pictures' features and the
    difference of their colours.
    """

    def __init__(self, width: int, size: int, dropout: float, pixels: bool) -> None:
        super().__init__()
        self._pixels, self.width = pixels, 2 * size
        self.entry = nn.Linear(2 * width + 3 if pixels else width, size)
        self.layers = nn.Sequential(
            *(nn.GroupNorm(_GROUPS, size), nn.ReLU(), nn.Dropout(dropout)),
            *(nn.Conv2d(size, size, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(size, self.width, 3, padding=1), nn.ReLU(), nn.MaxPool2d(GRID // 2)),
            nn.Flatten(),
        )

    def forward(self, first: EncodedPicture, second: EncodedPicture) -> EncoderOutput:
        """Returns one pooled vector for each pair of a batch, and no maps."""
        if self._pixels:
            grid = torch.cat([first.features, second.features, second.pixels - first.pixels], -1)
        else:
            grid = second.features - first.features
        return EncoderOutput(self.layers(self.entry(grid).mT.unflatten(2, (GRID, GRID))))
