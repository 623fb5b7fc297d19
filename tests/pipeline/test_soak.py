"""`make soak`: a long run neither grows nor slows. A measurement: run it on an idle machine."""

import os
import resource
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import pytest

from tests.support.files import image_count
from tests.support.running import children, start

IMAGES = 3000


def usage(pid):
    """Resident megabytes and open descriptors of the run and its workers."""
    memory = descriptors = 0
    for process in (Path(f"/proc/{p}") for p in (pid, *children(pid))):
        with suppress(OSError):
            memory += int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
            descriptors += len(list((process / "fd").iterdir()))
    return memory / 1e6, descriptors


@pytest.mark.soak
def test_the_last_tenth_is_like_the_second(tmp_path):
    options = [
        f"--scenes={IMAGES // 3}",
        "--width=48",
        "--quality=draft",
        "--device=cpu",
        "--workers=1",
    ]
    limit = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))  # noqa: E731
    run, readings = start("render", tmp_path, *options, preexec_fn=limit), []
    while run.poll() is None and (count := image_count(tmp_path)) < IMAGES:
        readings.append((count, *usage(run.pid)))
        time.sleep(0.5)
    assert (run.communicate(), run.returncode)[1] == 0
    written = sorted(path.stat().st_mtime for path in tmp_path.glob("*images/*.png"))

    def tenth(number):
        span = range((number - 1) * IMAGES // 10, number * IMAGES // 10)
        _, memory, descriptors = zip(*(r for r in readings if r[0] in span), strict=True)
        seconds = median(written[k] - written[k - 1] for k in span)
        return {"MB": median(memory), "descriptors": median(descriptors), "s an image": seconds}

    early, late = tenth(2), tenth(10)
    print(f"\nsecond tenth {early}\nlast tenth   {late}")
    assert late == pytest.approx(early, rel=0.1)
