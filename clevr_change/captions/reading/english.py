"""Reads `english.toml`, and expands its entries into every spelling that they stand for."""

import itertools
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

Spelling = tuple[str, ...]


@cache
def english() -> dict[str, Any]:
    """Returns the content of `english.toml`."""
    return tomllib.loads(Path(__file__).with_name("english.toml").read_text(encoding="utf-8"))


@cache
def spellings_of(entries: str) -> list[tuple[Spelling, str]]:
    """Returns every spelling of a list of entries, each with its grammatical form."""
    found = []
    for entry in entries.format_map(english()["groups"]).split(","):
        for words in itertools.product(*(list(_choices(slot)) for slot in entry.split())):
            form = next((form for _, form in words if form), "")
            found.append((tuple(word for word, _ in words if word), form))
    return found


def synonyms_of(noun: str) -> list[Spelling]:
    """Returns the other nouns that `english.toml` lists for one of a world's own."""
    listed = english()["synonyms"].get(noun)
    return [spelling for spelling, _ in spellings_of(listed)] if listed else []


def with_s(word: str) -> str:
    """Returns a noun's plural, or a verb's third person."""
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "sh", "ch", "o")) else "s")


def _choices(slot: str) -> Iterator[tuple[str, str]]:
    """Yields each word that one slot of an entry allows, with its form."""
    if len(slot) == 1:
        yield slot, ""
        return
    if slot.endswith("?"):
        yield "", ""
    for word in slot.removesuffix("?").split("|"):
        if word.endswith("+"):
            yield from ((word[:-1], ""), (with_s(word[:-1]), "plural"))
        elif word.endswith("*"):
            yield from _verb_forms(word[:-1])
        else:
            yield word, "past" if word.endswith("ed") else ""


def _verb_forms(verb: str) -> Iterator[tuple[str, str]]:
    """Yields a verb's forms. The last letter is doubled and not, as one of the two is no word."""
    yield from ((verb, ""), (with_s(verb), "s"))
    stems = [verb[:-1]] if verb.endswith("e") else [verb, verb + verb[-1]]
    yield from ((f"{stem}ing", "ing") for stem in (verb, *stems))
    if verb.endswith("y") and verb[-2] not in "aeiou":
        stems = [verb[:-1] + "i"]
    pasts = english()["irregular"].get(verb, "").split() or [f"{stem}ed" for stem in stems]
    yield from ((past, "past") for past in pasts)
