"""Reads the optional table in a folder of models, which says what the file names do not."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from clevr_change import schemas
from clevr_change.errors import UsageError
from clevr_change.evaluation.csv_tables import csv_lines
from clevr_change.pipeline.models.nouns import shape_name
from clevr_change.pipeline.models.references import folded, lies_in
from clevr_change.plumbing.reading import MAX_INPUT_BYTES, read_bytes
from clevr_change.plumbing.terminal import notice
from clevr_change.plumbing.text import text_of

TABLE = "objects.csv"
AXES = ("x", "y", "z", "-x", "-y", "-z")
_SMALLEST, _LARGEST = 0.5, 1.5
_SPELLINGS = {
    "file": ("file", "filename", "path", "filepath", "model"),
    "noun": ("noun", "nouns", "words", "name"),
    "size": ("size", "scale"),
    "up": ("up", "upaxis"),
    "paint": ("paint", "painted"),
    "skip": ("skip",),
    "licence": ("licence", "license"),
    "credit": ("credit", "credits", "author"),
}
_COLUMNS = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}


@dataclass(frozen=True)
class Row:
    """What the table says of one model. The defaults are those of a model that it does not list."""

    noun: tuple[str, ...] = ()
    """The noun, and then its synonyms."""
    size: float = 1.0
    up: str = "y"
    paint: bool | None = None
    skip: bool = False
    licence: str = ""
    credit: str = ""


def read_table(root: Path, models: Sequence[Path], faults: list[str]) -> dict[Path, Row]:
    """Returns the row of each model that the folder's table lists, and adds to the `faults`."""
    if not (path := _find_table(root)):
        return {}
    text = text_of(read_bytes(path, MAX_INPUT_BYTES), path, western=True)
    lines, _ = csv_lines(text, path, _is_header)
    if not (lines and _is_header(header := lines[0][1])):
        raise UsageError(f"{path} needs a header with `file` and more, such as file,noun,size,up.")
    columns = [_column(cell) for cell in header]
    if twice := [name for name in columns if name and columns.count(name) > 1]:
        raise UsageError(f"{path} has two columns for {twice[0]}. Keep one.")
    for cell in (cell for cell in header if cell.strip() and not _column(cell)):
        notice(f"{path} is read without an {schemas.unknown('column', cell.strip(), _SPELLINGS)}")
    spelt = {model: _spellings(model.relative_to(root), root) for model in models}
    rows: dict[Path, Row] = {}
    for number, cells in lines[1:]:
        if cells[0].lstrip().startswith("#") or cells == header:
            continue
        given = {name: cell.strip() for name, cell in zip(columns, cells, strict=False) if name}
        try:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise UsageError("it has more cells than the header. Quote a cell with a comma")
            named = _named_models(given.pop("file", ""), spelt)
            row = Row(**{name: _CELLS[name](cell) for name, cell in given.items() if cell})
            if any(rows.setdefault(model, row) != row for model in named):
                raise UsageError("its model has another row already")
        except UsageError as cause:
            faults.append(f"{path.name}, line {number}: {cause}")
    return rows


def _find_table(root: Path) -> Path | None:
    """Returns the folder's table: `objects.csv` or `models.csv` in any letter case, or a .tsv."""
    tables = sorted(p for p in root.iterdir() if re.fullmatch(r"(?i)[^.~].*\.[ct]sv", p.name))
    named = [path for path in tables if path.stem.lower() in ("objects", "models")]
    if len(named) > 1:
        raise UsageError(f"{root} has both {named[0].name} and {named[1].name}. Keep one.")
    if tables and not named:
        notice(f"{tables[0]} is not read. A table of the models has to be called {TABLE}.")
    if named and not (lies_in(named[0], root) and named[0].is_file()):
        raise UsageError(f"{named[0]} has to be a plain file in that folder.")
    return named[0] if named else None


def _column(cell: str) -> str:
    """Returns the name of the column that a cell of the header means, or "" for another."""
    return _COLUMNS.get(re.sub(r"\(.*\)|[\W_]", "", cell.lower()), "")


def _is_header(cells: Sequence[str]) -> bool:
    """Tells whether some cells name the column of files and at least one more."""
    names = set(filter(None, map(_column, cells)))
    return "file" in names and len(names) > 1


def _spellings(relative: Path, root: Path) -> list[str]:
    """Returns the ways in which a row can name a model, from the most exact to the least."""
    ways = (relative, root.resolve().name / relative, relative.with_suffix(""), relative.name)
    return [folded(str(way)) for way in (*ways, relative.stem, relative.parent)]


def _named_models(cell: str, spelt: dict[Path, list[str]]) -> list[Path]:
    """Returns the model that a cell names, in each format that it has."""
    if not cell:
        raise UsageError("it names no file")
    wanted = folded(str(PurePosixPath(cell.replace("\\", "/"))))
    ranks = {model: ways.index(wanted) for model, ways in spelt.items() if wanted in ways}
    if not ranks:
        raise UsageError(f"there is no model {cell[:200]}")
    found = [model for model, rank in ranks.items() if rank == min(ranks.values())]
    if len({model.with_suffix("") for model in found}) > 1:
        raise UsageError(f"{cell} fits {len(found)} models. Give the path within the folder")
    return found


def _noun(cell: str) -> tuple[str, ...]:
    """Returns the noun of a cell and its synonyms, which follow it after a slash or a comma."""
    cell = unicodedata.normalize("NFC", cell)
    nouns = [" ".join(each.split()) for each in re.split("[/,;|]", cell.lower().replace("_", " "))]
    nouns = list(dict.fromkeys(filter(None, nouns)))
    for noun in nouns:
        if len(noun) > 40 or not re.fullmatch(r"\w[\w'-]*( \w[\w'-]*)?", noun):
            raise UsageError(f"a noun has one or two words, unlike {noun[:60]!r}")
    if not (0 < len(nouns) <= 20 and shape_name(nouns[0])):
        raise UsageError(f"a model has up to 20 nouns, the first in Latin letters: {cell[:60]!r}")
    return tuple(nouns)


def _size(cell: str) -> float:
    """Returns the factor of a cell such as `1.2`, `1,2` or `120%`."""
    found = re.fullmatch(r"\+?(\d*[.,]?\d+(?:e[-+]?\d+)?)\s*(%?)", cell, re.IGNORECASE)
    size = float(found[1].replace(",", ".")) / (100 if found[2] else 1) if found else 0.0
    if not _SMALLEST <= size <= _LARGEST:
        raise UsageError(
            f"size is a factor from {_SMALLEST} to {_LARGEST} on the usual size, not {cell[:20]!r}"
        )
    return size


def _up(cell: str) -> str:
    """Returns the axis of a cell such as `z`, `+Z`, `-y` or `Z-up`."""
    axis = re.sub(r"^\+|[\s_-]*up$", "", cell.lower().replace("\u2212", "-"))
    if axis not in AXES:
        raise UsageError(f"up is one of {', '.join(AXES)}, not {cell[:20]!r}")
    return axis


def _flag(cell: str) -> bool:
    """Returns whether a cell says yes."""
    yes, no = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0")
    if cell.lower() not in (*yes, *no):
        raise UsageError(f"paint and skip are yes or no, not {cell[:20]!r}")
    return cell.lower() in yes


_CELLS: dict[str, Callable[[str], Any]] = {
    "noun": _noun,
    "size": _size,
    "up": _up,
    "paint": _flag,
    "skip": _flag,
    "licence": str,
    "credit": str,
}
