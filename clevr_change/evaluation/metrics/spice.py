"""SPICE, where its parser has been downloaded. Scoring never starts that download."""

import json
import subprocess
import sys
from collections.abc import Sequence

from clevr_change.evaluation.measures import Measure, NotRun
from clevr_change.evaluation.metrics import package

_DOWNLOADER = "spice.get_stanford_models"
# In a process of its own, since SPICE prints to the standard output, which holds our results.
_PROGRAM = """
import json, sys
from pycocoevalcap.spice.spice import Spice
references, said = json.load(sys.stdin)
_, scores = Spice().compute_score(dict(enumerate(references)), {k: [c] for k, c in enumerate(said)})
print("\\n" + json.dumps([score["All"]["f"] for score in scores]))
"""


def measure(references: Sequence[list[str]], captions: Sequence[str]) -> Measure:
    """Returns SPICE as a measure, for tokenized captions and their references.

    Raises NotRun if its parser is not downloaded, or its program fails.
    """
    downloader = package.module(_DOWNLOADER)
    parser = package.folder_of(_DOWNLOADER) / downloader.SPICELIB / f"{downloader.JAR}.jar"
    if not parser.exists():
        command = package.python_command(f"pycocoevalcap.{_DOWNLOADER}")
        raise NotRun(f"It needs Java 8, and Stanford's parser, which `{command}` downloads.")
    texts = json.dumps([references, captions]).encode()
    done = subprocess.run([sys.executable, "-P", "-c", _PROGRAM], input=texts, capture_output=True)
    if done.returncode:
        reason = done.stderr.decode(errors="replace")[-300:]
        raise NotRun(f"SPICE stopped ({reason!r}). It needs Java 8 and 8 GB of memory.")
    return Measure.mean(json.loads(done.stdout.splitlines()[-1]))
