"""Text for people: notices and progress on stderr, durations and tables."""

import sys
import time
from collections.abc import Sequence
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

_LOG_EVERY_S = 30.0


def notice(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """With control characters spelt out, so that text from outside cannot steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds:.0f} s"


def table_text(rows: Sequence[Sequence[object]]) -> str:
    """The first column flush left, the others flush right."""
    cells = [[f"{c:,}" if isinstance(c, int) else str(c) for c in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells
    )


class Progress:
    """A bar on a terminal, and an occasional line in a log."""

    def __init__(self, label: str, total: int, unit: str) -> None:
        self._label, self._total, self._unit = label, total, unit
        self._done = 0
        self._started = time.monotonic()
        self._next_line = self._started + 5
        self._bar: Bar | None = None
        if total and sys.stderr.isatty():
            columns = (TextColumn(label), BarColumn(30), TextColumn("{task.description}"))
            self._bar = Bar(*columns, console=Console(stderr=True), redirect_stdout=False)
            self._task = self._bar.add_task(self._state(), total=total)

    @property
    def seconds_each(self) -> float | None:
        return (time.monotonic() - self._started) / self._done if self._done else None

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self._bar:
            self._bar.update(self._task, completed=self._done, description=self._state())
        elif time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _LOG_EVERY_S
            notice(f"{self._label} {self._state()}")

    def _state(self) -> str:
        state = f"{self._done:,}/{self._total:,} {self._unit}"
        if each := self.seconds_each:
            rate = f"{each:.1f} s each" if each >= 1 else f"{1 / each:,.1f}/s"
            state += f", {rate}, {duration(each * (self._total - self._done))} left"
        return state

    def __enter__(self) -> "Progress":
        if self._bar:
            self._bar.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        if self._bar:
            self._bar.stop()
