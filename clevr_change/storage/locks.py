"""Keeps two commands from working on the same files. The kernel frees a dead process's locks.

Where there is no `flock`, as on Windows and on some cluster file systems, every lock is granted.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from clevr_change.errors import ClevrChangeError
from clevr_change.plumbing.file_locks import flock
from clevr_change.storage import atomic, permissions, scratch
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
        block one at a time. Raises `ClevrChangeError` if another run holds the lock, or
        if this user cannot write to the dataset.
        """
        folder = self._folder
        for needed in (folder.root, folder.work):
            permissions.require_writable(needed, atomic.READ_ONLY_REMEDY)
        with self.one_at_a_time():
            run = self.enter_context(self._open("run"))
            admitted = alone = try_lock(run)
            if shard is not None:
                shard_lock = self.enter_context(self._open(shard))
                admitted = _lock(run, shared=True) and try_lock(shard_lock)
            if not admitted:
                raise _in_use(folder)
            atomic.finish_transactions(folder.root, folder.work)
            if shard is None:  # locks may be local to each node, so a shard is never sure
                _remove_leftovers(folder)
            yield alone

    @contextmanager
    def one_at_a_time(self) -> Iterator[None]:
        """Lets one run at a time through the block, and keeps others from entering meanwhile."""
        with self._open("door") as door:
            _lock(door, wait=True)
            yield

    def _open(self, name: str) -> IO[bytes]:
        """Opens the dataset's lock file of that name, and creates it if need be."""
        root, path = self._folder.root, _lock_path(self._folder, name)
        with atomic.storage_errors(root):
            permissions.make_shared_folder(path.parent, root)
        with atomic.storage_errors(path):
            return _open_lock(path, root)


def _remove_leftovers(folder: Folder) -> None:
    """Deletes what killed commands left in a dataset. The caller must have it to itself."""
    atomic.remove_leftovers(folder.work)
    disk = folder.work.stat().st_dev
    for series in (folder.records, *folder.picture_series(("depth", "normal", "flow"))):
        with suppress(OSError):
            if series.folder.stat().st_dev != disk:  # its files cannot be staged in `work`
                atomic.remove_leftovers(series.folder)
    scratch.remove_abandoned(folder.root)
    scratch.remove_abandoned(folder.exports, unmarked=".+")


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

    Readers with different `name`s can run together. A user who cannot write to the dataset locks
    it through the lock files that it has, and needs none.
    """
    with Locks(folder) as locks:
        if any(map(permissions.write_obstacle, (folder.root, folder.work))):
            _enter_read_only(folder, locks)
        else:
            with locks.entering(name):
                pass
        yield


@contextmanager
def untouched(folder: Folder) -> Iterator[None]:
    """Locks a dataset as `reading` does, but never makes a file in it, not even a lock."""
    with Locks(folder) as locks:
        _enter_read_only(folder, locks)
        yield


def _enter_read_only(folder: Folder, held: ExitStack) -> None:
    """Takes a reader's lock without writing anything, and keeps it until `held` is closed.

    Raises `ClevrChangeError` if a run is rewriting the dataset, or was killed half-way through.
    """
    with suppress(OSError), _lock_path(folder, "door").open("rb") as door:
        _lock(door, wait=True)
        if not _lock(held.enter_context(_lock_path(folder, "run").open("rb")), shared=True):
            raise _in_use(folder)
    if atomic.unfinished_transactions(folder.work):
        raise ClevrChangeError(
            f"A command was stopped while it replaced files in {folder.root}, so some are old and "
            "some are new. Someone who may write there has to run it again."
        )


@contextmanager
def exclusive_directory(root: Path) -> Iterator[None]:
    """Creates a folder that is no dataset, such as a training run's, and locks it for the block."""
    with atomic.storage_errors(root):
        root.mkdir(parents=True, exist_ok=True)
        permissions.require_writable(root, "Name a folder that you can write to.")
        file = _open_lock(root / ".lock", root)
    with file:
        if not try_lock(file):
            raise ClevrChangeError(f"Another run is working on {root}. Wait for it to end.")
        yield


def try_lock(file: IO[bytes]) -> bool:
    """Locks an open file until it is closed. Returns False if another process holds the lock."""
    return _lock(file)


def _lock_path(folder: Folder, name: str) -> Path:
    """Returns the path of the dataset's lock file of that name."""
    return folder.work / f"{name}.lock"


def _open_lock(path: Path, root: Path) -> IO[bytes]:
    """Opens or creates a lock file in the folder `root`. Another user's is opened for reading."""
    try:
        file = path.open("a+b")  # NFS gives an exclusive lock only on a file that is open to write
    except PermissionError:
        return path.open("rb")
    permissions.share(path, root)
    return file


def _in_use(folder: Folder) -> ClevrChangeError:
    """Returns the error for a dataset that another run has locked."""
    return ClevrChangeError(
        f"Another run is working on {folder.root}. Wait for it to end, or stop it. "
        "Runs with different values of --shard can share a folder."
    )


def _lock(file: IO[bytes], *, shared: bool = False, wait: bool = False) -> bool:
    """Locks a file, and returns False only if another process holds the lock.

    Where there are no locks, writes are still atomic and repeatable.
    """
    return flock(file, shared=shared, wait=wait) is not False
