"""What the benchmarks share."""

import platform
import re
from pathlib import Path

import numpy as np

from clevr_change.dataset.pictures import Pixels
from clevr_change.processes.parent import usable_cores

SEED = 2026
"""The qualities were tuned on other scenes than this seed's."""
CACHE = Path(__file__).parent / ".cache"


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    name = model[1] if model else platform.machine()
    return f"{len(usable_cores())} cores of {name}, Python {platform.python_version()}"


def rmse(first: Pixels, second: Pixels) -> float:
    return float(np.sqrt(np.mean((first.astype(float) - second) ** 2)))


def psnr(first: Pixels, second: Pixels) -> float:
    return float(20 * np.log10(255 / rmse(first, second)))


def target(name: str, value: float, *, least: float = -np.inf, most: float = np.inf) -> bool:
    """Prints a figure beside its target, and returns whether it meets it."""
    met = least <= value <= most
    bound = f"at least {least:,.5g}" if np.isfinite(least) else f"at most {most:,.5g}"
    print(f"{'met   ' if met else 'MISSED'} {name}: {value:,.5g} ({bound})", flush=True)
    return met
