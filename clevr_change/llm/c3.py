"""Reads C3-Bench's list of pairs, and the user's criteria for its topics."""

import re
from pathlib import Path
from typing import NamedTuple

from clevr_change import schemas
from clevr_change.captions.contexts import Criteria
from clevr_change.errors import UsageError
from clevr_change.evaluation.caption_files import MAX_BYTES
from clevr_change.evaluation.ids import list_first_few
from clevr_change.plumbing.reading import fold_keys, read_data

_PAPER_NAMES = {
    "change to detect": "detect",
    "change to ignore": "ignore",
    "tone and nuance": "tone",
}


class C3Pair(NamedTuple):
    """One pair of C3-Bench: its topic, criteria, before and after files, and reference captions."""

    domain: str
    topic: str
    criteria: Criteria | str
    paths: tuple[Path, Path]
    captions: list[str]


def read_pairs(path: Path, criteria_path: Path) -> dict[str, C3Pair]:
    """Returns the pairs in C3-Bench's JSON list by id, each with the criteria for its topic.

    The id is the `index`, or `domain/topic/index` if the index starts again with each topic.
    """
    entries, criteria = read_data(path, limit=MAX_BYTES), _read_criteria(criteria_path)
    if isinstance(entries, list):
        entries = [fold_keys(entry, str(path)) for entry in entries]
    schemas.require(entries, "asking#c3", path)
    spellings: dict[str, str] = {}
    for entry in entries:
        for key in ("domain", "topic"):  # one row in a report, however each entry spells it
            entry[key] = spellings.setdefault(f"{key} {_folded(entry[key])}", entry[key].strip())
        if isinstance(entry["index"], float):
            entry["index"] = int(entry["index"])
    unique_indices = len({str(entry["index"]) for entry in entries}) == len(entries)
    pairs, lacking = {}, {}
    for entry in entries:
        domain, topic, captions = entry["domain"], entry["topic"], entry["captions"]
        name = str(entry["index"]) if unique_indices else f"{domain}/{topic}/{entry['index']}"
        if (name := name.strip()) in pairs:
            raise UsageError(f"{path} has the pair {name!r} twice.")
        found = criteria.get(_folded(f"{domain}/{topic}")) or criteria.get(_folded(topic))
        if found is None:
            lacking[topic] = True
            continue
        before, after = (path.parent / entry[f"image_t{k}_path"].replace("\\", "/") for k in "01")
        pairs[name] = C3Pair(domain, topic, found, (before, after), _as_list(captions))
    if lacking:
        raise UsageError(
            f"{criteria_path} has no criteria for these topics: {list_first_few(lacking)}."
        )
    return pairs


def _folded(name: str) -> str:
    """Returns a name in a form for comparing: lower case, with spaces for `_` and `-`."""
    return re.sub(r"[\s_-]+", " ", name).strip().casefold().replace(" / ", "/")


def _as_list(text: str | list[str]) -> list[str]:
    """Returns a single string as a list of one, and a list as it is."""
    return [text] if isinstance(text, str) else text


def _read_criteria(path: Path) -> dict[str, Criteria | str]:
    """Returns the criteria in a user's file by folded topic name: in parts, or as free text."""
    data = read_data(path)
    if not isinstance(data, dict):
        raise UsageError(f'{path} needs an entry for each topic: {{"highway": {{"detect": …}}}}.')
    criteria: dict[str, Criteria | str] = {}
    for topic, entry in data.items():
        if _folded(topic) in criteria:
            raise UsageError(f"{path} has the topic {topic!r} twice.")
        if isinstance(entry, dict):
            entry = {_PAPER_NAMES.get(_folded(key), _folded(key)): v for key, v in entry.items()}
        definition = "text" if isinstance(entry, str) else "criteria"
        schemas.require(entry, f"asking#{definition}", f"{path}: {topic!r}")
        if not isinstance(entry, str):
            detect, ignore, tone = (_as_list(entry.get(part, [])) for part in Criteria._fields)
            entry = Criteria(detect, ignore, " ".join(tone))
        criteria[_folded(topic)] = entry
    return criteria
