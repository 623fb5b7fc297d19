"""Recovers the `inputs` of exports that the first release wrote, whose listings lack them.

They are worked out from the export's own files. A new export format needs nothing here.
"""

import hashlib
import json
import re
import tarfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from clevr_change.captions.contexts import Criteria
from clevr_change.core.scene import Json
from clevr_change.plumbing.extras import import_extra
from clevr_change.storage import holdings
from clevr_change.storage.manifest import digest

_PICTURES = {"images": ("before", "after"), "masks": ("before_mask", "after_mask")}

Rows = Iterator[Json]
"""A row for each pair: its `sample`, and its captions and picture hashes if the format has them."""


class ExportedContext(NamedTuple):
    """The name and the criteria text of the context that an export was written for."""

    name: str
    criteria: str


def recover_inputs(root: Path, listing: Json, parts: Sequence[str]) -> dict[str, str]:
    """Returns the split and the digests of parts, read from the unedited export in `root`.

    Pictures are hashed only if `parts` has `images` or `masks`.
    """
    split_of: dict[int, str] = {}
    digests: dict[str, dict[int, str]] = {}
    pictures = any(part in _PICTURES for part in parts)
    for split in holdings.SPLIT_DIGITS:
        rows = ROW_READERS[listing["format"]](root, listing["files"], split, pictures)
        for row in rows:
            split_of[row["sample"]] = split
            if "captions" in row:
                for part, value in _sample_parts(row, distractor=next(rows)).items():
                    digests.setdefault(part, {})[row["sample"]] = digest(value)
    inputs = {holdings.SPLIT: holdings.encode_split(split_of)}
    for part, by_sample in digests.items():
        inputs[part] = holdings.part_digest(by_sample[index] for index in sorted(by_sample))
    if context := exported_context(root, listing):
        inputs[holdings.CRITERIA] = digest(context.criteria)
    return inputs


def exported_context(root: Path, listing: Json) -> ExportedContext | None:
    """Reads the context from the files of a `chat` or `c3` export. None means that it has none."""
    if listing["format"] == "c3":
        ((name, criteria),) = json.loads((root / "criteria.json").read_bytes()).items()
        if name != "objects" or root.name == "c3-objects":
            return ExportedContext(name, Criteria(**criteria).text())
    if listing["format"] == "chat":
        with (root / min(listing["files"])).open("rb") as file:
            prompt = json.loads(file.readline())["messages"][0]["content"][-1]["text"]
        if criteria := prompt.partition("\n\n")[2]:
            return ExportedContext(root.name.removeprefix("chat-"), criteria)
    return None


def _sample_parts(change: Json, distractor: Json) -> Json:
    """Returns a sample's parts by name, from the rows of its change pair and its distractor."""
    parts = {"captions": [change["captions"], distractor["captions"]]}
    if "reverse_captions" in change:
        parts["reverse captions"] = change["reverse_captions"]
    for part, (before, after) in _PICTURES.items():
        if before in change:
            parts[part] = [change[before], distractor[after], change[after]]
    return parts


def _sha256(content: bytes) -> str:
    """Returns the SHA-256 hash of some bytes in hexadecimal, as a listing has it for a file."""
    return hashlib.sha256(content).hexdigest()


def _matching(root: Path, files: Json, pattern: str) -> list[Path]:
    """Returns the sorted paths of the export's `files` whose names match a regular expression."""
    return [root / name for name in sorted(files) if re.fullmatch(pattern, name)]


def _chat_rows(root: Path, files: Json, split: str, pictures: bool) -> Rows:
    """Yields the row of each pair in one split of a `chat` export."""
    for path in _matching(root, files, rf"{split}\.jsonl"):
        with path.open("rb") as file:
            yield from map(json.loads, file)


def _c3_rows(root: Path, files: Json, split: str, pictures: bool) -> Rows:
    """Yields the row of each pair in one split of a `c3` export."""
    for path in _matching(root, files, rf"{split}\.json"):
        for row in json.loads(path.read_bytes()):
            images = {"before": files[row["image_t0_path"]], "after": files[row["image_t1_path"]]}
            yield {"sample": row["index"] // 2, "captions": row["captions"], **images}


def _webdataset_rows(root: Path, files: Json, split: str, pictures: bool) -> Rows:
    """Yields the row of each pair in one split of a `webdataset` export.

    With `pictures`, a row also has the SHA-256 of each picture, under its field's name.
    """
    for path in _matching(root, files, rf"{split}-\d+\.tar"):
        with tarfile.open(path) as shard:
            hashes: dict[str, str] = {}
            for member in shard:
                field = member.name.split(".")[1]
                if (field == "json" or pictures) and (file := shard.extractfile(member)):
                    if field == "json":  # a pair's last file
                        yield json.load(file) | hashes
                    else:
                        hashes[field] = _sha256(file.read())


def _parquet_rows(root: Path, files: Json, split: str, pictures: bool) -> Rows:
    """Yields the row of each pair in one split of a `parquet` export."""
    parquet = import_extra("pyarrow.parquet")
    keys = [name for pair in _PICTURES.values() for name in pair] if pictures else []
    for path in _matching(root, files, rf"data/{split}-\d+\.parquet"):
        with parquet.ParquetFile(path) as file:
            wanted = {"sample", "captions", "reverse_captions", *keys}
            columns = [name for name in file.schema_arrow.names if name in wanted]
            for batch in file.iter_batches(100, columns=columns):
                for row in batch.to_pylist():
                    yield row | {name: _sha256(row[name]["bytes"]) for name in keys if name in row}


def _index_rows(name: str, key: str, root: Path, files: Json, split: str, pictures: bool) -> Rows:
    """Yields a row with only `sample` for each number under `key` in one split's JSON file.

    `name` is a pattern for the file's name. These files can outgrow the memory, but have one entry
    on each line, so they are searched and not parsed.
    """
    pattern = re.compile(rf'"{key}":(\d+)'.encode())
    for path in _matching(root, files, name.format(split)):
        with path.open("rb") as file:
            yield from ({"sample": int(match[1])} for match in map(pattern.search, file) if match)


ROW_READERS: dict[str, Callable[[Path, Json, str, bool], Rows]] = {
    "parquet": _parquet_rows,
    "webdataset": _webdataset_rows,
    "coco": partial(_index_rows, r"instances_{}\.json", "sample"),
    "chat": _chat_rows,
    "clevr": partial(_index_rows, r"CLEVR_{}_before_scenes\.json", "image_index"),
    "c3": _c3_rows,
}
"""For each format, the reader of one split's rows. It hashes pictures only if `pictures`."""
