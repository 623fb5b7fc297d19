"""Finds the data folders that ship with the package."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def data_folder(name: str) -> Path:
    """Returns the path of a data folder that ships with the package, such as `templates`.

    A wheel holds the folder inside the package, and a checkout has it beside the package.
    """
    inside = PACKAGE / name
    return inside if inside.is_dir() else PACKAGE.parent / name
