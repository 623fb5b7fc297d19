"""Captions a second on one core, and the time that importing the engine takes."""

import statistics
import subprocess
import sys
import time

from benchmarks.common import SEED, machine, target
from clevr_change.captions import CaptionEngine
from clevr_change.config.settings import Settings
from clevr_change.pipeline.stages import make_record
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.manifest import Manifest

_IMPORT = (
    "import time; start = time.perf_counter(); from clevr_change.captions import CaptionEngine; "
    "print(time.perf_counter() - start)"
)


def main() -> bool:
    """Prints the measurements, and returns whether they meet every target."""
    manifest, captioner = Manifest.new(Settings(seed=SEED), 1), Captioner(None, Settings())
    records = [make_record(manifest, captioner, index).to_json() for index in range(500)]
    engine, rates = CaptionEngine(), []
    for seed in range(5):
        start = time.perf_counter()
        count = sum(
            len(engine.describe(r["before"], r["after"], seed, also_from=[r["distractor"]]))
            for r in records
        )
        rates.append(count / (time.perf_counter() - start))
    imports = [float(subprocess.check_output([sys.executable, "-c", _IMPORT])) for _ in range(5)]
    print(machine())
    fast = target("change captions a second, median of 5", statistics.median(rates), least=10_000)
    return target("import, seconds, median of 5", statistics.median(imports), most=0.3) and fast


if __name__ == "__main__":
    sys.exit(not main())
