from functools import cache

import pytest

from clevr_change import plan_dataset
from tests.support.running import ROOT, sizes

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


@pytest.fixture(scope="session", params=sizes(48, 1000))
def plan_of(request, tmp_path_factory):
    @cache
    def plan(name):
        folder = tmp_path_factory.mktemp(name)
        return plan_dataset(folder, scenes=request.param, **VARIANTS[name]).folder

    return plan
