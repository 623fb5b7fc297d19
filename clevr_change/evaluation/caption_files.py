"""Reads ids and captions from JSON, JSON Lines or CSV, as programs and spreadsheets save them."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from clevr_change.errors import UsageError
from clevr_change.plumbing.reading import decode_text, read_bytes
from clevr_change.storage import atomic
from clevr_change.storage.folder import FORMAT_VERSION, require_readable_version

MAX_BYTES = 300_000_000
MAX_CAPTION_CHARACTERS = 20_000

_TITLE_ROWS = 10
_VALUE_START = re.compile(r"[^\s\ufeff\x1a]")  # joined files keep their BOMs and end-of-file marks
_ID_KEYS = ("image_id", "img_id", "image", "filename", "file_name", "id")
_CAPTION_KEYS = ("caption", "prediction", "sentence", "text", "output", "sentences")


class CaptionRow(NamedTuple):
    """One caption, with the id of its pair as the file spells it."""

    id: str
    caption: str


class _JsonObject(list[tuple[str, Any]]):
    """A JSON object as a list of (key, value), which keeps a repeated id so it can be reported."""


class CaptionFile:
    """A file of predictions or references, read and parsed once, so that it can be a pipe.

    Attributes:
        info: The `info` table of a COCO-style file, where `ask` and `predict` note how they were
            run. It is empty for any other file.
    """

    def __init__(self, path: Path) -> None:
        # A spreadsheet on Windows saves plain "CSV" in cp1252.
        text = decode_text(read_bytes(path, MAX_BYTES), "cp1252")
        if text is None or "\0" in text:
            raise UsageError(f"{path} is not text. Save it as JSON or CSV, in UTF-8.")
        self._path, self._text = path, text
        self._header = _fields(self._values[0]) if text.lstrip().startswith("{") else {}
        require_readable_version(self._header, path)
        self.info = _fields(self._header.get("info"))

    def rows(self) -> list[CaptionRow]:
        """Returns each id and caption in file order, or raises UsageError if there is none."""
        path, start = self._path, self._text.lstrip()[:1]
        if not start:
            raise UsageError(f"{path} is empty.")
        is_json = start in "[{" or path.suffix.lower() in (".json", ".jsonl")
        rows = list(_json_rows(self._values, path) if is_json else _csv_rows(self._text, path))
        if not rows:
            raise UsageError(f"{path} holds no caption.")
        return rows

    def ids_by_file_name(self) -> dict[str, str]:
        """Returns the id of each picture in a COCO file's `images`, if it has that list."""
        images, ids = self._header.get("images"), {}
        if type(images) is list:
            for fields in map(_fields, images):
                if "id" in fields and (name := fields.get("file_name", fields.get("filename"))):
                    ids[str(name)] = str(fields["id"])
        return ids

    @cached_property
    def _values(self) -> list[Any]:
        """The parsed top-level values: one for a JSON file, and one a line for JSON Lines."""
        decoder, values, end = json.JSONDecoder(object_pairs_hook=_JsonObject), [], 0
        try:
            while start := _VALUE_START.search(self._text, end):
                value, end = decoder.raw_decode(self._text, start.start())
                values.append(value)
        except ValueError as cause:
            raise UsageError(f"{self._path} is not valid JSON or JSON Lines: {cause}.") from None
        except RecursionError:
            raise UsageError(f"{self._path} is not valid JSON: it is nested too deeply.") from None
        return values


def read_rows(path: Path) -> list[CaptionRow]:
    """Returns each id and caption in a JSON, JSON Lines or CSV file."""
    return CaptionFile(path).rows()


def require_replaceable(path: Path, info: Mapping[str, Any]) -> None:
    """Raises UsageError unless `path` is a new .json file, or holds predictions with this `info`.

    So a run can overwrite only the predictions of a run that was made in the same way.
    """
    if path.suffix.lower() != ".json" or path.is_dir():
        raise UsageError(f"--to: {path} has to be the name of a .json file.")
    if path.exists():
        earlier = CaptionFile(path).info
        if differing := [name for name in info if earlier.get(name) != info[name]]:
            other = f"captions with another {differing[0]!r}"
            held = other if "model" in earlier else "something else"
            raise UsageError(f"{path} already holds {held}. Name a new file with --to.")


def write_predictions(path: Path, info: Mapping[str, Any], rows: list[dict[str, str]]) -> None:
    """Writes a COCO-style predictions file atomically, with `rows` as its annotations."""
    content = {"format_version": FORMAT_VERSION, "info": info, "annotations": rows}
    atomic.write_bytes(path, atomic.encode_json(content, indent=1))


def rows_of(captions: Mapping[Any, Any], source: str) -> list[CaptionRow]:
    """Returns checked rows for a dict from id to caption. `source` names it in errors."""
    return [_checked_row(name, caption, source) for name, caption in captions.items()]


def _json_rows(values: list[Any], path: Path) -> Iterator[CaptionRow]:
    """Yields the rows in parsed JSON: COCO annotations, lists of entries, or maps by id."""
    entries: list[Any] = []
    for value in values:
        value = _fields(value).get("annotations", value)
        entries += value if type(value) is list else [value]
    for number, entry in enumerate(entries, start=1):
        source = f"{path}, entry {number}"
        if not isinstance(entry, _JsonObject):
            raise UsageError(f'{source} is not an object like {{"image_id": 17, "caption": "…"}}.')
        fields = _fields(entry)
        if fields.keys() & {*_ID_KEYS, *_CAPTION_KEYS}:
            name, caption = (_find_key(fields, keys, source) for keys in (_ID_KEYS, _CAPTION_KEYS))
            entry = [(fields[name], fields[caption])]
        for name, captions in entry:
            for caption in captions if type(captions) is list else [captions]:
                yield _checked_row(name, caption, source)


def _csv_rows(text: str, path: Path) -> Iterator[CaptionRow]:
    """Yields the rows of CSV text, which may have a title, a header and further columns.

    The delimiter is the first comma, semicolon or tab in the first line. `csv.Sniffer` does not
    serve: of 600 files of up to six captions with punctuation, it gave up on 135 and chose the
    wrong delimiter for 13, where this rule was right for all.
    """
    text = text.lstrip("\n \ufeff")
    first = text.partition("\n")[0]
    if first.lower().startswith("sep=") and len(first) == 5:  # Excel's hint
        delimiter, text = first[4], text[6:]
    else:
        delimiter = min(",;\t", key=(first + ",;\t").index)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        lines = [(reader.line_num, cells) for cells in reader if "".join(cells).strip(" \t\x1a")]
    except csv.Error as cause:
        raise UsageError(f"{path}, line {reader.line_num} is not valid CSV: {cause}.") from None
    # A title may stand above the header.
    for position, (_, cells) in enumerate(lines[:_TITLE_ROWS]):
        if all(set(keys) & set(map(_folded_key, cells)) for keys in (_ID_KEYS, _CAPTION_KEYS)):
            lines = lines[position:]
            break
    if not lines:
        return
    header = {_folded_key(name): column for column, name in enumerate(lines[0][1])}
    columns, width = [0, 1], 2
    if header.keys() & {*_ID_KEYS, *_CAPTION_KEYS}:
        columns = [header[_find_key(header, keys, str(path))] for keys in (_ID_KEYS, _CAPTION_KEYS)]
        width = len(lines.pop(0)[1])
    for number, cells in lines:
        if len(cells) <= max(columns) or "".join(cells[width:]).strip():
            raise UsageError(
                f"{path}, line {number} has {len(cells)} fields, not {width}. The columns are "
                f"image_id and caption, and a caption that holds {delimiter!r} needs quotes."
            )
        yield _checked_row(cells[columns[0]], cells[columns[1]], f"{path}, line {number}")


def _folded_key(key: str) -> str:
    """Returns a key or column name in its standard spelling: "Image ID" becomes "image_id"."""
    return key.strip().lower().replace(" ", "_")


def _fields(value: Any) -> dict[str, Any]:
    """Returns a parsed JSON object as a dict with folded keys, and any other value as {}."""
    return {_folded_key(key): item for key, item in value} if isinstance(value, _JsonObject) else {}


def _find_key(fields: Mapping[str, Any], keys: tuple[str, ...], source: str) -> str:
    """Returns the first of `keys` that `fields` has.

    Raises UsageError if it has none, or more than one key for the caption.
    """
    found = [key for key in keys if key in fields]
    if len(found) > 1 and keys is _CAPTION_KEYS:  # one may be the reference, or the prompt
        both = " and ".join(map(repr, found))
        raise UsageError(f"{source} has {both}. Keep only the one to score.")
    if found:
        return found[0]
    raise UsageError(f"{source} has no {keys[0]!r} (or {', '.join(keys[1:])}).")


def _checked_row(name: Any, caption: Any, source: str) -> CaptionRow:
    """Returns an id and a caption as a row, or raises UsageError if either is unusable."""
    if name is None or isinstance(name, bool | list | dict) or not str(name).strip():
        raise UsageError(f"{source} has no usable id.")
    where = f"{source}: the caption of {str(name)[:60]!r}"
    if not isinstance(caption, str):
        raise UsageError(f'{where} is not text. For "no answer", give an empty one.')
    if len(caption) > MAX_CAPTION_CHARACTERS:
        raise UsageError(f"{where} is over the limit of {MAX_CAPTION_CHARACTERS:,} characters.")
    # JSON can hold half of a surrogate pair, which no file or pipe accepts.
    texts = (text.encode(errors="replace").decode() for text in (str(name).strip(), caption))
    return CaptionRow(*texts)
