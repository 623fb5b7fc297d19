"""The child's side: ties its life to the parent's, then runs what it is sent."""

import ctypes
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

from clevr_change.errors import ClevrChangeError

_PR_SET_PDEATHSIG = 1


def main(descriptor: int, parent: int) -> None:
    """Runs the function that the parent sends, reports any error to it, and exits the process.

    `descriptor` is the file descriptor of the connection, and `parent` the parent's process id.
    """
    _die_with(parent)
    connection = Connection(descriptor)
    try:
        function, args = connection.recv()
        function(connection, *args)
    except EOFError:
        pass
    except Exception as error:
        with suppress(OSError):
            connection.send(("error", picklable_error(error)))
    finally:
        os._exit(0)  # skips Blender's exit handlers, which can crash or hang


def picklable_error(error: Exception) -> Exception:
    """Returns the error in a form that the parent process can unpickle.

    An unexpected error becomes a RuntimeError that holds its traceback as text.
    """
    if isinstance(error, ClevrChangeError | OSError):
        return error
    return RuntimeError("".join(traceback.format_exception(error)).strip())


def _die_with(parent: int) -> None:
    """Makes this process end as soon as the process with the id `parent` does."""
    if sys.platform == "linux":  # the kernel's signal also reaches a process stuck in C code
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        """Checks each second that the parent lives, and exits once it does not."""
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
