"""Gathers what is said of a model's licence and makers. Nothing is guessed."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from clevr_change.pipeline.models.references import lies_in
from clevr_change.pipeline.models.table import Row
from clevr_change.plumbing.reading import read_bytes
from clevr_change.plumbing.terminal import notice
from clevr_change.plumbing.text import decode_text
from clevr_change.storage.models import Credit

_MAX_BYTES = 100_000
_TERMS = r"licen[cs]e|copying|copyright|credits?|attribution|notice|authors"
_NOTES = r"read[ _-]?me|sources?"
_LINES = {"licence": r"licen[cs]e(?: type)?", "credit": r"credits?|authors?"}


def credit_of(path: Path, root: Path, stated: Mapping[str, str], row: Row) -> Credit:
    """Returns the credit of a model in the folder `root`.

    The table goes first, then what the model's file has `stated`, and then a line such as
    `Licence: CC0` in a file beside it.
    """
    texts = texts_beside(path, root)
    licence = row.licence or stated.get("licence") or _line("licence", texts.values())
    credit = row.credit or stated.get("credit") or _line("credit", texts.values())
    return Credit(
        path.relative_to(root).as_posix(), licence, credit, stated.get("origin", ""), texts
    )


def texts_beside(path: Path, root: Path) -> dict[str, str]:
    """Returns the licence, readme and sources files for a file, by their paths within `root`.

    They are those of the nearest folder that has any, and the licence files of the folders above.
    """
    texts: dict[str, str] = {}
    for folder in (root / above for above in path.relative_to(root).parents):
        names = _TERMS if texts else f"{_TERMS}|{_NOTES}"
        wanted = re.compile(rf"([^.].*[ _.-])?({names})([ _-][^.]*)?(\.(txt|md|rst))?", re.I)
        for file in sorted(each for each in folder.iterdir() if wanted.fullmatch(each.name)):
            if not (lies_in(file, root) and file.is_file()):
                continue
            if file.stat().st_size > _MAX_BYTES:
                notice(f"{file} is over {_MAX_BYTES:,} bytes, and is left out of the credits.")
            elif text := (decode_text(read_bytes(file, _MAX_BYTES), "latin_1") or "").strip():
                texts[file.relative_to(root).as_posix()] = text
    return texts


def _line(field: str, texts: Iterable[str]) -> str:
    """Returns the value of the first text that has a line for the field, unless it has several."""
    for text in texts:
        pattern = rf"^[ \t*-]*+(?:{_LINES[field]})\**:[ \t*]*+(\S.*)"
        if values := set(re.findall(pattern, text, re.IGNORECASE | re.MULTILINE)):
            return str(values.pop().strip()) if len(values) == 1 else ""
    return ""
