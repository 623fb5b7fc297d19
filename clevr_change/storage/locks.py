"""Keeps two commands from working on the same files. The kernel frees a dead process's locks."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from clevr_change.errors import ClevrChangeError
from clevr_change.storage import atomic
from clevr_change.storage.folder import Folder


class Locks(ExitStack):
    """Holds a folder's locks until the block ends."""

    def __init__(self, folder: Folder) -> None:
        super().__init__()
        self._folder = folder

    @contextmanager
    def entering(self, shard: str | None = None) -> Iterator[bool]:
        """Locks the whole dataset or one `shard`, and yields whether no other run is using it.

        The lock lasts as long as this `Locks` is open. Runs that start together pass through the
        block one at a time. Raises `ClevrChangeError` if another run holds the lock.
        """
        folder = self._folder
        with self._open("door") as door:
            _lock(door, fcntl.LOCK_EX)
            run = self.enter_context(self._open("run"))
            admitted = alone = try_lock(run)
            if shard is not None:
                shard_lock = self.enter_context(self._open(shard))
                admitted = _lock(run, fcntl.LOCK_SH | fcntl.LOCK_NB) and try_lock(shard_lock)
            if not admitted:
                raise ClevrChangeError(
                    f"Another run is working on {folder.root}. Wait for it to end, or stop it. "
                    "Runs with different values of --shard can share a folder."
                )
            atomic.finish_transactions(folder.root, folder.work)
            if shard is None:  # locks may be local to each node, so a shard is never sure
                atomic.remove_leftovers(folder.work)
            yield alone

    def _open(self, name: str) -> IO[bytes]:
        """Opens the dataset's lock file of that name, and creates it if need be."""
        with atomic.storage_errors(self._folder.root):
            self._folder.work.mkdir(parents=True, exist_ok=True)
            return (self._folder.work / f"{name}.lock").open("a+b")


@contextmanager
def exclusive(folder: Folder) -> Iterator[None]:
    """Locks a whole dataset for the block. Raises `ClevrChangeError` if another run is using it."""
    with Locks(folder) as locks:
        with locks.entering():
            pass  # the door is released here, so that others are refused and do not wait
        yield


@contextmanager
def reading(folder: Folder, name: str) -> Iterator[None]:
    """Locks a dataset against commands that rewrite it, for a block that only reads.

    Readers with different `name`s can run together. A read-only folder is not locked.
    """
    with Locks(folder) as locks:
        if os.access(folder.root, os.W_OK):
            with locks.entering(name):
                pass
        yield


@contextmanager
def exclusive_directory(root: Path) -> Iterator[None]:
    """Creates a folder that is no dataset, such as a training run's, and locks it for the block."""
    with atomic.storage_errors(root):
        root.mkdir(parents=True, exist_ok=True)
        file = (root / ".lock").open("a+b")
    with file:
        if not try_lock(file):
            raise ClevrChangeError(f"Another run is working on {root}. Wait for it to end.")
        yield


def try_lock(file: IO[bytes]) -> bool:
    """Locks an open file until it is closed. Returns False if another process holds the lock."""
    return _lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _lock(file: IO[bytes], operation: int) -> bool:
    """Calls `flock` on a file, and returns False only if another process holds the lock."""
    try:
        fcntl.flock(file, operation)
    except BlockingIOError:
        return False
    except OSError:
        # Some cluster file systems have no locks. Writes are atomic and repeatable without them.
        return True
    return True
