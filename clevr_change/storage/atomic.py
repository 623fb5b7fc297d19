"""Writes that either happen whole or not at all, for one file and for many."""

import errno
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from clevr_change.errors import StorageError


def encode_json(data: Any, indent: int | None = None) -> bytes:
    """ASCII only, since readers of the released layout open files in their locale's encoding."""
    separators = None if indent else (",", ":")
    return json.dumps(data, indent=indent, separators=separators, allow_nan=False).encode() + b"\n"


@contextmanager
def storage_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        full = cause.errno in (errno.ENOSPC, errno.EDQUOT)
        remedy = " Free some space and run the same command again; nothing is lost." if full else ""
        raise StorageError(f"{path} cannot be written: {cause.strerror}.{remedy}") from None


@contextmanager
def replacing(path: Path, staging: Path | None = None) -> Iterator[Path]:
    """Yields a temporary name, and moves that file to `path` if the block ends well.

    `staging` is where it is kept meanwhile, for folders that must hold nothing but their own files.
    """
    name = f".tmp-{uuid.uuid4().hex}{path.suffix}"
    temporary = (staging or path.parent) / name
    try:
        with storage_errors(path):
            for folder in {path.parent, temporary.parent}:
                folder.mkdir(parents=True, exist_ok=True)
            if temporary.parent.stat().st_dev != path.parent.stat().st_dev:
                temporary = path.parent / name  # a link to another disk: no rename reaches it
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            temporary.replace(path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_bytes(path: Path, content: bytes, staging: Path | None = None) -> None:
    with replacing(path, staging) as temporary:
        temporary.write_bytes(content)


@contextmanager
def transaction(root: Path, work: Path) -> Iterator[Path]:
    """Yields an empty folder whose files then replace those of the same name under `root`.

    One rename commits them. If the process dies after it, `finish_transactions` does the rest.
    """
    name = uuid.uuid4().hex
    draft = work / f".tmp-{name}"
    try:
        with storage_errors(root):
            draft.mkdir(parents=True)
            yield draft
            draft.rename(work / f"commit-{name}")
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    finish_transactions(root, work)


def finish_transactions(root: Path, work: Path) -> None:
    for commit in work.glob("commit-*"):
        for source in [path for path in commit.rglob("*") if path.is_file()]:
            target = root / source.relative_to(commit)
            with storage_errors(target), suppress(FileNotFoundError):  # another shard moved it
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(source, target)
        shutil.rmtree(commit, ignore_errors=True)


def remove_leftovers(work: Path) -> None:
    """What killed runs left half written. Only for a caller that has the folder to itself."""
    for path in work.glob(".tmp-*"):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
