"""Folders that are costly to make, made once for all the processes of a test run."""

import fcntl
import os
import shutil


def made_once(tmp_path_factory, name, make):
    """Returns this process's own copy of the folder that `make(folder)` fills."""
    base = tmp_path_factory.getbasetemp()
    root = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    original = root / f"once-{name}"
    with (root / f"once-{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not original.exists():
            draft = tmp_path_factory.mktemp("draft")
            make(draft)
            draft.rename(original)
    return shutil.copytree(original, tmp_path_factory.mktemp(name), dirs_exist_ok=True)
