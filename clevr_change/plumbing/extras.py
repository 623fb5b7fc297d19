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


def import_extra(module: str, needed_by: str = "This format") -> ModuleType:
    """Imports an optional module, or raises an error with the command that installs it.

    `needed_by` names the feature that needs the module, and starts the message.
    """
    try:
        return importlib.import_module(module)
    except ImportError as cause:
        package = module.partition(".")[0]
        requirements = _REQUIREMENTS.get(package, [package])
        command = shlex.join([sys.executable, "-m", "pip", "install", *requirements])
        message = f"{needed_by} needs {package} ({cause}). Install it with:\n  {command}"
        raise ClevrChangeError(message) from None
