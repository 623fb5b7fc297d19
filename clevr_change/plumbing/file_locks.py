"""The one call of `flock`, for locks on files and folders that end with their process."""

from typing import IO


def flock(file: IO[bytes] | int, *, shared: bool = False, wait: bool = False) -> bool | None:
    """Locks an open file or descriptor, and returns False if another process holds the lock.

    It returns None where there are no locks, as on Windows and some cluster file systems.
    """
    try:
        import fcntl

        kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        fcntl.flock(file, kind if wait else kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except (ImportError, OSError):
        return None
    return True
