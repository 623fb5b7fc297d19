"""Figures of the released CLEVR-Change, for comparing a dataset with it."""

import json
from functools import cache
from pathlib import Path
from typing import Any


@cache
def release() -> dict[str, Any]:
    """Returns the released CLEVR-Change's `table` (the paper's Table 1) and `iou_histogram`."""
    figures: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return figures
