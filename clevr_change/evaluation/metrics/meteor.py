"""METEOR 1.5, from one Java process that aligns each caption once for all subsets."""

import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from clevr_change.evaluation.measures import Measure, NotRun
from clevr_change.evaluation.metrics import package
from clevr_change.geometry.camera import Floats

_WRAPPER = "meteor.meteor"
# Columns of METEOR's statistics, each for the caption and then for the reference.
_LENGTHS, _CHUNKS, _MATCHED = np.s_[:2], -3, np.s_[-2:]


class Meteor:
    """A running METEOR process. Creating it raises NotRun without Java or pycocoevalcap."""

    def __init__(self) -> None:
        jar = package.folder_of(_WRAPPER) / package.module(_WRAPPER).METEOR_JAR
        if not (java := package.java()):
            raise NotRun(package.JAVA_REMEDY)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [*java, "-Xmx2G", "-jar", str(jar), "-", "-", "-stdio", "-l", "en", "-norm"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )

    def measure(self, references: Sequence[list[str]], captions: Sequence[str]) -> Measure:
        """Returns METEOR as a measure, for tokenized captions and each one's references."""
        rows = []
        for texts, caption in zip(references, captions, strict=True):
            fields = [text.replace("|||", "").replace("  ", " ") for text in (*texts, caption)]
            rows += self._query(["SCORE", *fields], 1)
        table = np.array(rows)
        # In a corpus, METEOR counts no chunk for a sentence that matches whole and in order.
        whole = (table[:, _LENGTHS] == table[:, _MATCHED]).all(axis=1) & (table[:, _CHUNKS] == 1)
        table[whole, _CHUNKS] = 0
        return Measure.of(table, self._scores)

    def _scores(self, sums: Floats) -> Floats:
        """Returns (n,) METEOR scores for (n, k) sums of its alignment statistics."""
        fields = [" ".join(map(str, row)) for row in sums.tolist()]
        return np.array(self._query(["EVAL", *fields], len(fields) + 1))[:-1, 0]

    def _query(self, fields: list[str], line_count: int) -> list[list[float]]:
        """Sends one command to METEOR, and returns the numbers on each line of its reply.

        Raises NotRun if the process stops before it has given `line_count` lines.
        """
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin and stdout
        with suppress(OSError, ValueError):
            stdin.write((" ||| ".join(fields) + "\n").encode())
            stdin.flush()
            rows: list[list[float]] = []
            while len(rows) < line_count and (numbers := stdout.readline().split()):
                rows.append([float(number) for number in numbers])
            if len(rows) == line_count:
                return rows
        self._process.kill()
        self._log.seek(0)
        log = self._log.read(300).decode(errors="replace")
        raise NotRun(f"METEOR stopped ({log!r}). It needs a working Java and 2 GB of memory.")

    def close(self) -> None:
        """Ends the Java process."""
        self._process.kill()
        with suppress(OSError):
            self._process.communicate()
        self._log.close()
