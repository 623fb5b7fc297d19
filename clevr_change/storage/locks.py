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
        """Claims the whole folder, or one shard of it, and yields whether no one else is in it.

        Those who start together pass through this block one at a time.
        """
        folder = self._folder
        with self._open("door") as door:
            _lock(door, fcntl.LOCK_EX)
            run = self.enter_context(self._open("run"))
            alone = _lock(run, fcntl.LOCK_EX | fcntl.LOCK_NB)
            admitted = alone
            if shard is not None:
                own = self.enter_context(self._open(shard))
                admitted = _lock(run, fcntl.LOCK_SH | fcntl.LOCK_NB) and _lock(
                    own, fcntl.LOCK_EX | fcntl.LOCK_NB
                )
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
        with atomic.storage_errors(self._folder.root):
            self._folder.work.mkdir(parents=True, exist_ok=True)
            return (self._folder.work / f"{name}.lock").open("a+b")


@contextmanager
def exclusive(folder: Folder) -> Iterator[None]:
    with Locks(folder) as locks:
        with locks.entering():
            pass  # the door closes again here, so that others are refused and do not wait
        yield


@contextmanager
def reading(folder: Folder, name: str) -> Iterator[None]:
    """Keeps out commands that rewrite labels. A folder that cannot be written needs no lock."""
    with Locks(folder) as locks:
        if os.access(folder.root, os.W_OK):
            with locks.entering(name):
                pass
        yield


@contextmanager
def own_folder(root: Path) -> Iterator[None]:
    """Makes and claims a folder that is not a dataset."""
    with atomic.storage_errors(root):
        root.mkdir(parents=True, exist_ok=True)
        file = (root / ".lock").open("a+b")
    with file:
        if not try_lock(file):
            raise ClevrChangeError(f"Another run is working on {root}. Wait for it to end.")
        yield


def try_lock(file: IO[bytes]) -> bool:
    """Claims an open file until it is closed. False if another process has."""
    return _lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _lock(file: IO[bytes], operation: int) -> bool:
    try:
        fcntl.flock(file, operation)
    except BlockingIOError:
        return False
    except OSError:
        # Some cluster file systems have no locks. Writes are atomic and repeatable without them.
        return True
    return True
