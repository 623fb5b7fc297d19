"""From two grids of features to what a speaker is told. Numbers are the paper's equations.

A grid is (batch, cells, channels), so a 1x1 convolution is a `Linear`.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from clevr_change.baselines.backbone import CHANNELS, GRID

_GROUPS = 32
_FIRST_LOGIT = -4.0
"""Maps start near 0.02. At a half, the sum over 196 cells would saturate the speaker's gates."""


class EncodedPicture(NamedTuple):
    features: Tensor
    pixels: Tensor


class Encoded(NamedTuple):
    vectors: Tensor
    """(batch, channels), or for the Dynamic Speaker (batch, 3, channels)."""
    maps: Tensor | None = None
    """(batch, 2, cells): the attention on the before and the after picture."""


class Inputs(nn.Module):
    """Standardises each channel, since backbones differ in scale, and adds the cell's x and y."""

    mean: Tensor
    std: Tensor
    places: Tensor
    width = CHANNELS + 2

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(CHANNELS))
        self.register_buffer("std", torch.ones(CHANNELS))
        axis = torch.linspace(-1, 1, GRID)
        self.register_buffer("places", torch.cartesian_prod(axis, axis).flip(1), persistent=False)

    def forward(self, rows: Tensor) -> EncodedPicture:
        features = rows[..., : self.width].to(self.mean.dtype, copy=True)
        features[..., :CHANNELS].sub_(self.mean).div_(self.std)
        features[..., CHANNELS:] = self.places
        return EncodedPicture(features, rows[..., CHANNELS:].to(self.mean.dtype))


class Attention(nn.Module):
    """sigmoid(conv2(ReLU(conv1([X; X_diff])))), (2) to (4), with GroupNorm and dropout.

    conv1 is held as its two halves, so that two pictures share the work on their difference.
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
        """(batch, pictures, cells)."""
        shared, maps = self.on_difference(difference), []
        for picture in pictures:
            hidden = self.norm((self.on_picture(picture) + shared).mT).mT
            maps.append(self.logit(self.dropout(hidden.relu())).squeeze(-1).sigmoid())
        return torch.stack(maps, dim=1)


class AttentionEncoder(nn.Module):
    """Dual Attention, (1) to (6). Without `dual`, one map serves both pictures."""

    def __init__(self, width: int, size: int, dropout: float, dual: bool, three: bool) -> None:
        super().__init__()
        self.attention, self.width = Attention(width, size, dropout), width
        self._dual, self._three = dual, three

    def forward(self, first: EncodedPicture, second: EncodedPicture) -> Encoded:
        before, after = first.features, second.features
        # [X_bef; X_diff] holds all that X_aft would add to a linear layer.
        maps = self.attention([before, after] if self._dual else [before], after - before)
        maps = maps.expand(-1, 2, -1)
        old, new = (maps[:, :1] @ before).squeeze(1), (maps[:, 1:] @ after).squeeze(1)
        return Encoded(
            torch.stack([old, new - old, new], dim=1) if self._three else new - old, maps
        )


class PoolingEncoder(nn.Module):
    """Convolutions and max-pooling, with no attention: on X_diff, or with `pixels` on both
    pictures' features and the difference of their colours."""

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

    def forward(self, first: EncodedPicture, second: EncodedPicture) -> Encoded:
        if self._pixels:
            grid = torch.cat([first.features, second.features, second.pixels - first.pixels], -1)
        else:
            grid = second.features - first.features
        return Encoded(self.layers(self.entry(grid).mT.unflatten(2, (GRID, GRID))))
