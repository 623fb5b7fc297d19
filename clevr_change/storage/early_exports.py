"""Works out, from an export's own files, the inputs that the first release did not list."""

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
from clevr_change.storage.holdings import CRITERIA, SPLIT, SPLIT_MARKS, part_digest, split_marks
from clevr_change.storage.manifest import digest

_PICTURES = {"images": ("before", "after"), "masks": ("before_mask", "after_mask")}

Rows = Iterator[Json]
"""Each pair's `sample`, with its captions and hashes of pictures where the format has them."""


class Stated(NamedTuple):
    """The context that an export was written for."""

    name: str
    criteria: str


def recover_inputs(place: Path, listing: Json, parts: Sequence[str]) -> dict[str, str]:
    """Returns the split, and the digests of those `parts` that an unedited export shows."""
    split_of: dict[int, str] = {}
    found: dict[str, dict[int, str]] = {}
    pictures = any(part in _PICTURES for part in parts)
    for split in SPLIT_MARKS:
        rows = _READERS[listing["format"]](place, listing["files"], split, pictures)
        for row in rows:
            split_of[sample := row["sample"]] = split
            if "captions" in row:
                for part, value in _sample_parts(row, distractor=next(rows)).items():
                    found.setdefault(part, {})[sample] = digest(value)
    inputs = {
        part: part_digest(values[sample] for sample in sorted(values))
        for part, values in found.items()
    }
    if stated := stated_context(place, listing):
        inputs[CRITERIA] = digest(stated.criteria)
    return inputs | {SPLIT: split_marks(split_of)}


def stated_context(place: Path, listing: Json) -> Stated | None:
    """Returns the context of a `chat` or `c3` export, if it has one."""
    if listing["format"] == "c3":
        ((name, criteria),) = json.loads((place / "criteria.json").read_bytes()).items()
        if name != "objects" or place.name == "c3-objects":
            return Stated(name, Criteria(**criteria).text())
    if listing["format"] == "chat":
        with (place / min(listing["files"])).open("rb") as file:
            prompt = json.loads(file.readline())["messages"][0]["content"][-1]["text"]
        if criteria := prompt.partition("\n\n")[2]:
            return Stated(place.name.removeprefix("chat-"), criteria)
    return None


def _sample_parts(change: Json, distractor: Json) -> Json:
    parts = {"captions": [change["captions"], distractor["captions"]]}
    if "reverse_captions" in change:
        parts["reverse captions"] = change["reverse_captions"]
    for part, (before, after) in _PICTURES.items():
        if before in change:
            parts[part] = [change[before], distractor[after], change[after]]
    return parts


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _named(place: Path, files: Json, pattern: str) -> list[Path]:
    return [place / name for name in sorted(files) if re.fullmatch(pattern, name)]


def _chat(place: Path, files: Json, split: str, pictures: bool) -> Rows:
    for path in _named(place, files, rf"{split}\.jsonl"):
        with path.open("rb") as file:
            yield from map(json.loads, file)


def _c3(place: Path, files: Json, split: str, pictures: bool) -> Rows:
    for path in _named(place, files, rf"{split}\.json"):
        for row in json.loads(path.read_bytes()):
            yield {
                "sample": row["index"] // 2,
                "captions": row["captions"],
                "before": files[row["image_t0_path"]],
                "after": files[row["image_t1_path"]],
            }


def _webdataset(place: Path, files: Json, split: str, pictures: bool) -> Rows:
    for path in _named(place, files, rf"{split}-\d+\.tar"):
        with tarfile.open(path) as shard:
            hashes: dict[str, str] = {}
            for member in shard:
                field = member.name.split(".")[1]
                if (field == "json" or pictures) and (file := shard.extractfile(member)):
                    if field == "json":  # a pair's last file
                        yield json.load(file) | hashes
                    else:
                        hashes[field] = _hash(file.read())


def _parquet(place: Path, files: Json, split: str, pictures: bool) -> Rows:
    parquet = import_extra("pyarrow.parquet")
    images = [name for sides in _PICTURES.values() for name in sides] if pictures else []
    for path in _named(place, files, rf"data/{split}-\d+\.parquet"):
        with parquet.ParquetFile(path) as file:
            wanted = {"sample", "captions", "reverse_captions", *images}
            columns = [name for name in file.schema_arrow.names if name in wanted]
            for batch in file.iter_batches(100, columns=columns):
                for row in batch.to_pylist():
                    yield row | {name: _hash(row[name]["bytes"]) for name in images if name in row}


def _samples_by_key(
    name: str, key: str, place: Path, files: Json, split: str, pictures: bool
) -> Rows:
    """These files can outgrow the memory, but have one entry on each line."""
    pattern = re.compile(rf'"{key}":(\d+)'.encode())
    for path in _named(place, files, name.format(split)):
        with path.open("rb") as file:
            yield from ({"sample": int(match[1])} for match in map(pattern.search, file) if match)


_READERS: dict[str, Callable[[Path, Json, str, bool], Rows]] = {
    "parquet": _parquet,
    "webdataset": _webdataset,
    "coco": partial(_samples_by_key, r"instances_{}\.json", "sample"),
    "chat": _chat,
    "clevr": partial(_samples_by_key, r"CLEVR_{}_before_scenes\.json", "image_index"),
    "c3": _c3,
}
