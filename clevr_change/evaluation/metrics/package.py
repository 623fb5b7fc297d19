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
    """Imports a module of pycocoevalcap, or raises NotRun with the command that installs it."""
    try:
        return importlib.import_module(f"pycocoevalcap.{name}")
    except ImportError:
        command = python_command("pip", "install", "pycocoevalcap")
        raise NotRun(f"Install pycocoevalcap: `{command}`.") from None


def folder_of(name: str) -> Path:
    """Returns the folder of a module of pycocoevalcap, where its Java archives lie."""
    return Path(str(module(name).__file__)).parent


def version() -> str:
    """Returns the installed version of pycocoevalcap, or "none"."""
    try:
        return importlib.metadata.version("pycocoevalcap")
    except importlib.metadata.PackageNotFoundError:
        return "none"


def python_command(*arguments: str) -> str:
    """Returns the shell command `python -m ARGUMENTS` for this interpreter, for a message."""
    return shlex.join([sys.executable, "-m", *arguments])


def java() -> list[str] | None:
    """Returns the start of a Java command that acts alike in every locale; None without Java."""
    path = shutil.which("java")
    options = ["-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8"]
    return [path, *options] if path else None
