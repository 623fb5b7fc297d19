"""Finds pycocoevalcap and Java."""

import importlib
import importlib.metadata
import shlex
import shutil
import sys
from pathlib import Path
from types import ModuleType

from clevr_change.evaluation.measures import NotRun

JAVA_REMEDY = "Install Java, for example with `sudo apt-get install default-jre-headless`."


def module(name: str) -> ModuleType:
    try:
        return importlib.import_module(f"pycocoevalcap.{name}")
    except ImportError:
        raise NotRun(
            f"Install pycocoevalcap: `{python_command('pip', 'install', 'pycocoevalcap')}`."
        ) from None


def folder_of(name: str) -> Path:
    return Path(str(module(name).__file__)).parent


def version() -> str:
    try:
        return importlib.metadata.version("pycocoevalcap")
    except importlib.metadata.PackageNotFoundError:
        return "none"


def python_command(*arguments: str) -> str:
    return shlex.join([sys.executable, "-m", *arguments])


def java() -> list[str] | None:
    """The start of a command that behaves the same in every locale."""
    path = shutil.which("java")
    options = ["-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8"]
    return [path, *options] if path else None
