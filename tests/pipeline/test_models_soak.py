"""`make soak`: memory stays flat while a long run draws on more models than Blender keeps."""

import itertools
import os
import time
from statistics import median

import numpy as np
import pytest

from clevr_change import plan_dataset
from tests.pipeline.test_soak import usage
from tests.support.files import image_count
from tests.support.models import Gltf, blob, data_uri, png
from tests.support.running import start

MODELS, IMAGES = 100, int(os.environ.get("IMAGES", 501))


@pytest.mark.soak
def test_the_last_fifth_takes_the_memory_of_the_second(tmp_path):
    """Each model has a texture of 1 MB, so keeping them all would show."""
    rng, syllables = np.random.default_rng(0), [a + b for a in "bdgkz" for b in "ou"]
    for number, parts in enumerate(itertools.product(syllables, repeat=2)):
        blocks = rng.integers(256, size=(8, 8, 3), dtype=np.uint8)
        texture = data_uri(png(pixels=blocks.repeat(64, axis=0).repeat(64, axis=1)))
        model = Gltf(blob(10 + number // 5, lobes=1 + number % 5), texture=texture)
        model.save(tmp_path / "models" / f"{''.join(parts)}x.glb")
    data, tiny = tmp_path / "data", {"width": 48, "quality": "draft"}
    plan_dataset(data, objects=tmp_path / "models", scenes=IMAGES // 3, **tiny)
    assert len(list((data / "models").glob("*.glb"))) == MODELS
    run, readings = start("render", data, "--device=cpu", "--workers=1"), []
    while run.poll() is None and (count := image_count(data)) < IMAGES:
        readings.append((count, usage(run.pid)[0]))
        time.sleep(0.2)
    assert (run.communicate(), run.returncode)[1] == 0
    fifths = [median(mb for k, mb in readings if 5 * k // IMAGES == n) for n in range(5)]
    print(f"\nMB in each fifth: {[round(mb) for mb in fifths]}")
    assert fifths[4] == pytest.approx(fifths[1], rel=0.05)
