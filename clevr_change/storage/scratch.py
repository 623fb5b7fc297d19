"""Temporary folders that a later command clears away if their own command was killed.

A command holds a lock on its folder, which the kernel frees however the process ends. Another
machine may not see that lock, so the folder's name says which machine made it.
"""

import os
import re
import shutil
import socket
import tempfile
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from clevr_change.errors import ClevrChangeError
from clevr_change.plumbing.file_locks import flock

_PREFIX = ".tmp-clevr-change-"
_NAME = re.compile(re.escape(_PREFIX) + r"([0-9a-f]{8})-[0-9a-f]{12}")
_KEEP = ".keep"
_ABANDONED_AFTER_S = 24 * 3600


@contextmanager
def scratch_folder(parent: Path | None = None, *, keep_on_error: bool = False) -> Iterator[Path]:
    """Yields a new, empty folder in `parent`, and deletes it after the block.

    It first deletes those that killed commands left there. With no `parent`, it is a private folder
    in the system's temporary one. With `keep_on_error`, it stays for good if the block raises a
    `ClevrChangeError`, whose message may point to a log in it.
    """
    place = parent or Path(tempfile.gettempdir())
    remove_abandoned(place)
    with ExitStack() as held:
        while True:  # until it is locked, another command can take the new folder for abandoned
            folder = place / f"{_PREFIX}{_machine()}-{uuid.uuid4().hex[:12]}"
            folder.mkdir(0o777 if parent else 0o700)
            if _lock(folder, held) is not False and folder.exists():
                break
        keep = False
        try:
            yield folder
        except ClevrChangeError:
            if keep := keep_on_error:
                with suppress(OSError):
                    (folder / _KEEP).touch()
            raise
        finally:
            if not keep:
                shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned(parent: Path, unmarked: str | None = None) -> None:
    """Deletes the scratch folders in `parent` whose command has ended.

    Where no lock can tell, those are the ones that have not been written to for a day. Earlier
    releases drafted an export in `.tmp-NAME-HEX`, with no lock. `unmarked` is a pattern for each
    NAME that the caller knows no other command to be writing.
    """
    try:
        names = os.listdir(parent)  # noqa: PTH208
    except OSError:
        return
    for name in filter(lambda name: name.startswith(".tmp-"), names):
        folder = parent / name
        with suppress(OSError), ExitStack() as held:
            if found := _NAME.fullmatch(name):
                free = _lock(folder, held)
                if free is not False and (free is None or found[1] != _machine()):
                    free = time.time() - _last_written(folder) > _ABANDONED_AFTER_S
                if free and not (folder / _KEEP).exists():
                    shutil.rmtree(folder, ignore_errors=True)
            elif unmarked and re.fullmatch(rf"\.tmp-{unmarked}-[0-9a-f]{{32}}", name):
                shutil.rmtree(folder, ignore_errors=True)


def _lock(folder: Path, held: ExitStack) -> bool | None:
    """Locks a folder until `held` is closed, and tells whether it could.

    Returns None where folders have no locks, as on Windows and some cluster file systems.
    """
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except (AttributeError, OSError):  # Windows has neither flag
        return None
    held.callback(os.close, descriptor)
    return flock(descriptor)


def _last_written(folder: Path) -> float:
    """Returns the time of the latest change to a folder or to anything in it."""
    return max(path.lstat().st_mtime for path in (folder, *folder.rglob("*")))


@cache
def _machine() -> str:
    """Returns eight hex digits for the running kernel, whose processes all see the same locks."""
    try:
        name = Path("/proc/sys/kernel/random/boot_id").read_bytes()  # the same in each container
    except OSError:
        name = socket.gethostname().encode()
    return f"{zlib.crc32(name):08x}"
