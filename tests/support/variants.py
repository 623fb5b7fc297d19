"""The settings of the harder datasets, by name."""

from tests.support.running import ROOT

EXAMPLE = ROOT / "examples" / "own-world" / "world.toml"
VARIANTS = {
    "multi-change": {"preset": "multi-change"},
    "extreme-view": {"preset": "extreme-view"},
    "lighting": {"preset": "lighting"},
    "still-lighting": {"preset": "lighting", "camera": "still"},
    "hard": {"iou": "0.1-0.3"},
    "cogent": {"preset": "cogent"},
    "own-world": {"config": EXAMPLE},
}
SMALL_COUNTS = {
    "multi-change": 24,
    "extreme-view": 10,
    "lighting": 5,
    "still-lighting": 5,
    "hard": 10,
    "cogent": 20,
    "own-world": 12,
}
"""How many samples of each the quick tests plan. `make acceptance` plans 1,000."""
