"""Reads ids and captions from JSON, JSON Lines or CSV, as programs and spreadsheets save them."""

import csv
import io
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from clevr_change.errors import UsageError
from clevr_change.plumbing.reading import encoding_of
from clevr_change.storage import atomic
from clevr_change.storage.folder import FORMAT_VERSION

MAX_BYTES = 300_000_000
MAX_CAPTION_CHARACTERS = 20_000

_TITLE_ROWS = 10
_ID_KEYS = ("image_id", "img_id", "image", "filename", "file_name", "id")
_CAPTION_KEYS = ("caption", "prediction", "sentence", "text", "output", "sentences")


class Row(NamedTuple):
    id: str
    caption: str


class _Object(list[tuple[str, Any]]):
    """A JSON object that keeps a repeated key, so that a duplicate id can be named."""


def read_rows(path: Path) -> list[Row]:
    text = _text(path)
    if not text.strip():
        raise UsageError(f"{path} is empty.")
    is_json = text.lstrip()[0] in "[{" or path.suffix.lower() in (".json", ".jsonl")
    try:
        rows = list(_json_rows(text, path) if is_json else _csv_rows(text, path))
    except RecursionError:
        raise UsageError(f"{path} is not valid JSON: it is nested too deeply.") from None
    if not rows:
        raise UsageError(f"{path} holds no caption.")
    return rows


def read_file_names(path: Path) -> dict[str, str]:
    """The id of each file in a COCO file's table of images, if it has one."""
    images, names = _top_entry(path, "images"), {}
    for image in images if type(images) is list else ():
        fields = _fields(image) if isinstance(image, _Object) else {}
        if "id" in fields and (name := fields.get("file_name", fields.get("filename"))):
            names[str(name)] = str(fields["id"])
    return names


def read_info(path: Path) -> dict[str, Any]:
    """What a COCO file says of itself. `ask` and `predict` note there how they were run."""
    info = _top_entry(path, "info")
    return _fields(info) if isinstance(info, _Object) else {}


def require_replaceable(path: Path, info: Mapping[str, Any]) -> None:
    """A new file, or predictions that were made in the same way."""
    if path.suffix.lower() != ".json" or path.is_dir():
        raise UsageError(f"--to: {path} has to be the name of a .json file.")
    if path.exists():
        earlier = read_info(path)
        for name in (name for name in info if earlier.get(name) != info[name]):
            what = f"captions with another {name!r}" if "model" in earlier else "something else"
            raise UsageError(f"{path} already holds {what}. Name a new file with --to.")


def write_predictions(path: Path, info: Mapping[str, Any], rows: list[dict[str, str]]) -> None:
    content = {"format_version": FORMAT_VERSION, "info": info, "annotations": rows}
    atomic.write_bytes(path, atomic.encode_json(content, indent=1))


def _top_entry(path: Path, key: str) -> Any:
    text = _text(path)
    first = next(_json_values(text, path)) if text.lstrip().startswith("{") else None
    return _fields(first).get(key) if isinstance(first, _Object) else None


def rows_of(captions: Mapping[Any, Any], source: str) -> list[Row]:
    return [_row(name, caption, source) for name, caption in captions.items()]


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
        raw = path.read_bytes()
    except OSError as cause:
        raise UsageError(f"{path} cannot be read: {cause.strerror}.") from None
    marked = encoding_of(raw)
    # A spreadsheet on Windows saves plain "CSV" in its own code page.
    for encoding in (marked,) if marked == "utf-16" else (marked, "cp1252"):
        try:
            if "\0" not in (text := raw.decode(encoding)):
                return text.replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError:
            continue
    raise UsageError(f"{path} is not text. Save it as JSON or CSV, in UTF-8.")


def _json_values(text: str, path: Path) -> Iterator[Any]:
    """One for a JSON file, and one a line for JSON Lines."""
    decoder, at = json.JSONDecoder(object_pairs_hook=_Object), 0
    while True:
        while at < len(text) and (text[at].isspace() or text[at] in "\ufeff\x1a"):
            at += 1
        if at == len(text):
            return
        try:
            value, at = decoder.raw_decode(text, at)
        except ValueError as cause:
            raise UsageError(f"{path} is not valid JSON or JSON Lines: {cause}.") from None
        yield value


def _json_rows(text: str, path: Path) -> Iterator[Row]:
    entries: list[Any] = []
    for value in _json_values(text, path):
        if isinstance(value, _Object) and "annotations" in _fields(value):
            value = _fields(value)["annotations"]
        entries += value if type(value) is list else [value]
    for number, entry in enumerate(entries, start=1):
        source = f"{path}, entry {number}"
        if not isinstance(entry, _Object):
            raise UsageError(f'{source} is not an object like {{"image_id": 17, "caption": "…"}}.')
        fields = _fields(entry)
        if fields.keys() & {*_ID_KEYS, *_CAPTION_KEYS}:
            name, caption = (_key(fields, keys, source) for keys in (_ID_KEYS, _CAPTION_KEYS))
            entry = [(fields[name], fields[caption])]
        for name, captions in entry:
            for caption in captions if type(captions) is list else [captions]:
                yield _row(name, caption, source)


def _csv_rows(text: str, path: Path) -> Iterator[Row]:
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
    is_header = (
        all(set(keys) & set(map(_folded, cells)) for keys in (_ID_KEYS, _CAPTION_KEYS))
        for _, cells in lines[:_TITLE_ROWS]
    )
    lines = lines[next((k for k, found in enumerate(is_header) if found), 0) :]
    if not lines:
        return
    header = {_folded(name): column for column, name in enumerate(lines[0][1])}
    columns, width = [0, 1], 2
    if header.keys() & {*_ID_KEYS, *_CAPTION_KEYS}:
        columns = [header[_key(header, keys, str(path))] for keys in (_ID_KEYS, _CAPTION_KEYS)]
        width = len(lines.pop(0)[1])
    for number, cells in lines:
        if len(cells) <= max(columns) or "".join(cells[width:]).strip():
            raise UsageError(
                f"{path}, line {number} has {len(cells)} fields, not {width}. The columns are "
                f"image_id and caption, and a caption that holds {delimiter!r} needs quotes."
            )
        yield _row(cells[columns[0]], cells[columns[1]], f"{path}, line {number}")


def _folded(key: str) -> str:
    return key.strip().lower().replace(" ", "_")


def _fields(entry: _Object) -> dict[str, Any]:
    return {_folded(key): value for key, value in entry}


def _key(fields: Mapping[str, Any], keys: tuple[str, ...], source: str) -> str:
    found = [key for key in keys if key in fields]
    if len(found) > 1 and keys is _CAPTION_KEYS:  # one may be the reference, or the prompt
        raise UsageError(
            f"{source} has {' and '.join(map(repr, found))}. Keep only the one to score."
        )
    if found:
        return found[0]
    raise UsageError(f"{source} has no {keys[0]!r} (or {', '.join(keys[1:])}).")


def _row(name: Any, caption: Any, source: str) -> Row:
    if name is None or isinstance(name, bool | list | dict) or not str(name).strip():
        raise UsageError(f"{source} has no usable id.")
    where = f"{source}: the caption of {str(name)[:60]!r}"
    if not isinstance(caption, str):
        raise UsageError(f'{where} is not text. For "no answer", give an empty one.')
    if len(caption) > MAX_CAPTION_CHARACTERS:
        raise UsageError(f"{where} is over the limit of {MAX_CAPTION_CHARACTERS:,} characters.")
    # JSON can hold half of a surrogate pair, which no file or pipe accepts.
    return Row(*(text.encode(errors="replace").decode() for text in (str(name).strip(), caption)))
