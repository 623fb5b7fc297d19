"""The parent's handle on one child process."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

from clevr_change.plumbing.resources import PACKAGE

# The child has to import this very copy of the package, wherever the parent found it.
_BOOT = (
    "import sys; sys.path.insert(0, sys.argv[1]); import clevr_change; del sys.path[0]; "
    "from clevr_change.plumbing.processes.child import main; main(*map(int, sys.argv[2:]))"
)
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def usable_cores() -> list[int]:
    """Their numbers. By affinity, since a scheduler gives a job only some of a node's cores."""
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


class Child:
    """Runs `function(connection, *args)` in a new interpreter.

    An exception in the child arrives as the message `("error", exception)`.
    """

    def __init__(
        self,
        function: Callable[..., None],
        *args: Any,
        log: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.connection, theirs = Pipe()
        with ExitStack() as stack:
            stack.callback(theirs.close)
            output = stack.enter_context(log.open("ab")) if log else None
            boot = [_BOOT, str(PACKAGE.parent), str(theirs.fileno()), str(os.getpid())]
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", *boot],
                stdin=subprocess.DEVNULL,
                stdout=output or subprocess.DEVNULL,
                stderr=output,
                pass_fds=[theirs.fileno()],
                env={**os.environ, **_ONE_THREAD, **(env or {})},
                start_new_session=True,  # Ctrl-C goes to the parent, which then ends its children
            )
        self.send((function, args))

    def send(self, message: Any) -> None:
        with suppress(OSError):  # a dead child is noticed at the next `receive`
            self.connection.send(message)

    def receive(self) -> tuple[Any, ...]:
        """The next message, or `("died", how)`."""
        try:
            message: tuple[Any, ...] = self.connection.recv()
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(2)
            status = self._process.returncode
            if status is not None and status < 0:
                return "died", f"was ended by signal {-status} ({signal.strsignal(-status)})"
            return "died", f"ended with status {status}"
        return message

    def stop(self) -> None:
        """Kills it. Its files are written atomically, and Blender can hang on a gentler exit."""
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # stuck in a driver: it cannot be waited for
            self._process.wait(5)
        self.connection.close()
