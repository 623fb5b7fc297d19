"""Chooses the device that a model runs on."""

import re

import torch

from clevr_change.errors import ClevrChangeError, UsageError


def torch_device(given: str) -> torch.device:
    """Returns the device for `auto`, `cpu`, `cuda` or `cuda:N`, and raises if it is not there."""
    name = given.strip().lower().replace("gpu", "cuda")
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not (match := re.fullmatch(r"cpu|cuda(?::([1-9]?[0-9]))?", name)):
        raise UsageError(f"--device takes auto, cpu, cuda or cuda:N, not {given[:60]!r}.")
    if name != "cpu" and int(match[1] or 0) >= (count := torch.cuda.device_count()):
        raise ClevrChangeError(f"--device {name}: PyTorch sees {count} CUDA devices here.")
    return torch.device(name)
