"""The pretrained ResNet, through layer3, that turns a picture into a grid of features."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.nn import functional

from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.plumbing.extras import import_extra
from clevr_change.plumbing.terminal import printable
from clevr_change.storage.photos import read_photo

DEFAULT = "resnet101.tv_in1k"
SIDE, GRID, CHANNELS = 224, 14, 1024
ROW = (GRID * GRID, CHANNELS + 3)
"""The shape of a picture's features: for each grid cell, the channels and then its RGB colour."""

Rows = NDArray[np.float16]
"""The features of several pictures, with shape (pictures, *ROW)."""


class BackboneId(NamedTuple):
    """The name of a backbone and the hash of its weights. A model needs its own one's features."""

    backbone: str
    weights: str


def timm_name(backbone: str) -> str:
    """Returns a backbone's name as timm lists it, without the hub's `timm/` prefix."""
    return backbone.strip().removeprefix("hf-hub:timm/").removeprefix("timm/")


class Backbone:
    """A frozen, pretrained ResNet that extracts a 14x14 grid of features from each picture."""

    def __init__(self, name: str, device: torch.device) -> None:
        """Loads the timm model `name`, from the hub or its cache, and checks its output's shape."""
        timm, name = import_extra("timm", "Extracting features"), timm_name(name)
        if not name.startswith(("hf-hub:", "local-dir:")) and not timm.is_model(name):
            raise UsageError(f"--backbone: timm has no model {name!r}. The paper's is {DEFAULT}.")
        try:
            network = timm.create_model(name, pretrained=True, features_only=True, out_indices=[3])
        except Exception as cause:  # the hub's client and timm each have kinds of their own
            reason = printable(" ".join(str(cause).split())[:300])
            raise ClevrChangeError(
                f"The weights of {name} cannot be loaded: {reason}\nThey come from Hugging Face's "
                "hub, once. With no network, name a copy: --backbone local-dir:FOLDER."
            ) from None
        shape = network.feature_info.channels()[0], SIDE // network.feature_info.reduction()[0]
        if shape != (CHANNELS, GRID):
            raise UsageError(
                f"--backbone: {name} gives {shape[0]}x{shape[1]}x{shape[1]}, and the models take "
                f"{CHANNELS}x{GRID}x{GRID}. Choose a ResNet-50, -101 or -152."
            )
        weights = hashlib.sha256()
        for _, values in sorted(network.state_dict().items()):
            if values.is_floating_point():
                weights.update(values.numpy().tobytes())
        self.id, self._device = BackboneId(name, weights.hexdigest()[:16]), device
        self._network = network.eval().to(device, memory_format=torch.channels_last)
        self._mean, self._std = (
            torch.tensor(network.pretrained_cfg[key], device=device).view(3, 1, 1)
            for key in ("mean", "std")
        )

    def extract(self, pictures: Sequence[NDArray[np.uint8]]) -> Rows:
        """Returns the features, (pictures, *ROW), of pictures that `load_rgb` has read."""
        with torch.inference_mode():
            rgb = torch.from_numpy(np.stack(pictures)).to(self._device).permute(0, 3, 1, 2) / 255
            (features,) = self._network((rgb - self._mean) / self._std)
            cells = torch.cat([features, pyramid_reduce(rgb)], dim=1).flatten(2).transpose(1, 2)
            rows = cells.to(torch.float16).contiguous()
            if not rows.isfinite().all():
                raise ClevrChangeError(f"{self.id.backbone} gives values too large for float16.")
            return rows.cpu().numpy()


def load_rgb(path: Path) -> NDArray[np.uint8]:
    """Reads a picture file as RGB at the backbone's input size: (SIDE, SIDE, 3)."""
    return np.asarray(read_photo(path).resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def pyramid_reduce(rgb: Tensor) -> Tensor:
    """Blurs and halves pictures of shape (n, 3, SIDE, SIDE) until they are (n, 3, GRID, GRID).

    It is linear, so the difference of two reduced pictures is their reduced difference.
    """
    taps = torch.tensor([1.0, 3, 3, 1], device=rgb.device) / 8
    kernel = torch.outer(taps, taps).expand(3, 1, 4, 4)
    while rgb.shape[-1] > GRID:
        padded = functional.pad(rgb, (1, 1, 1, 1), mode="replicate")
        rgb = functional.conv2d(padded, kernel, stride=2, groups=3)
    return rgb
