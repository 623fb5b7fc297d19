"""Figures of the released CLEVR-Change: its Table 1, and a histogram of its IoU."""

import json
from functools import cache
from pathlib import Path
from typing import Any


@cache
def release() -> dict[str, Any]:
    figures: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return figures
