"""Imports an optional package, or says how to install it."""

import importlib
import shlex
import sys
from types import ModuleType

from clevr_change.errors import ClevrChangeError

_REQUIREMENTS = {
    # Its newest releases refuse the numpy that bpy 4.5 needs.
    "pyarrow": ["pyarrow<25" if sys.version_info < (3, 12) else "pyarrow"],
    "torch": ["torch", "timm", "safetensors"],
}


def import_extra(module: str, user: str = "This format") -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as cause:
        package = module.partition(".")[0]
        command = shlex.join(
            [sys.executable, "-m", "pip", "install", *_REQUIREMENTS.get(package, [package])]
        )
        raise ClevrChangeError(
            f"{user} needs {package} ({cause}). Install it with:\n  {command}"
        ) from None
