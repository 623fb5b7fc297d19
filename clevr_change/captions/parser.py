"""Reads a sentence with the same templates that write one."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

from clevr_change.captions.claims import Claim, Description
from clevr_change.captions.matching import SlotReader, Tokens, Trie, strip_ornaments, tokenize
from clevr_change.captions.roles import QUALIFIED_ROLES
from clevr_change.captions.templates import Grammar, Pattern
from clevr_change.core.changes import MAX_CHANGES, NO_CHANGE, attribute_of, multi_change_type

MAX_CHARACTERS = 1000
UNREAD = Claim(type="unread")

_ADJECTIVES = ("size", "color", "material")
_MAX_ADJECTIVES, _MAX_CLAUSES = 6, 12
_PHRASES_KEPT = 20_000

Stated = tuple[tuple[str, str | None], ...]


class Parser:
    """Finds the claims that a sentence can mean under the words and patterns of some grammars.

    It stops at a second reading, which is enough to show that the sentence is ambiguous.
    """

    def __init__(self, grammars: Sequence[Grammar]) -> None:
        """Indexes the grammars. Where two give a word different meanings, the earlier holds."""
        self._words = {kind: Trie() for kind in ("adjective", "shape", "relation")}
        self._phrases, self._relationals, self._sentences = Trie(), Trie(), Trie()
        self._joiners = {tuple(tokenize(j)) for grammar in grammars for j in grammar.joiners}
        self._unpainted = {name for grammar in grammars for name in grammar.unpainted}
        taken: set[tuple[str, ...]] = set()
        for grammar in grammars:
            for (kind, value), words in grammar.words.items():
                for word in words:
                    if (spelling := tuple(tokenize(word))) and spelling not in taken:
                        taken.add(spelling)
                        trie = self._words["adjective" if kind in _ADJECTIVES else kind]
                        trie.add([word], (kind, value))
            for role, patterns in grammar.patterns.items():
                for pattern in patterns:
                    self._add(role, pattern)
        tries = self._phrases, self._words["adjective"], self._words["shape"]
        self._phrase_tokens = {",", *(token for trie in tries for token in trie.vocabulary())}
        self._known_phrases: dict[tuple[str, ...], list[tuple[Description, int]]] = {}
        self._readers: dict[str, SlotReader] = {
            "adjectives": self._adjectives,
            "shape": partial(self._word, "shape"),
            "relation": partial(self._word, "relation"),
            "value": self._value,
            "phrase": self._phrase,
            "landmark": self._phrase,
            "result": self._phrase,
            "referent": self._referent,
            "partner": self._referent,
        }

    def _add(self, role: str, pattern: Pattern) -> None:
        """Indexes one pattern as a noun phrase, a relational phrase or a sentence, by its role."""
        if role == "phrase":
            self._phrases.add(_adjectives_in_any_order(pattern.parts), role)
        elif role == "relational":
            self._relationals.add(pattern.parts, role)
        else:
            parts = list(pattern.parts)
            parts[0] = strip_ornaments(parts[0] + "x")[:-1]
            parts[-1] = strip_ornaments("x" + parts[-1])[1:]
            self._sentences.add(parts, role)

    def readings(self, sentence: str) -> set[Claim]:
        """Returns the claims that the whole sentence can mean. It stops at the second one."""
        if len(sentence) > MAX_CHARACTERS * (MAX_CHANGES if self._joiners else 1):
            return set()
        tokens = tokenize(strip_ornaments(sentence))
        found: set[Claim] = set()
        pending: list[tuple[tuple[Claim, ...], int]] = [((), 0)]
        while pending and len(found) < 2:  # a second meaning is enough to leave it unread
            earlier, start = pending.pop()
            for claim, end in self._clauses(tokens, start):
                clauses = (*earlier, claim)
                if end == len(tokens) and not earlier:
                    found.add(claim)
                elif claim.type == NO_CHANGE or len(clauses) > _MAX_CLAUSES:
                    continue
                elif end == len(tokens):
                    found.add(Claim(type=multi_change_type(len(clauses)), clauses=clauses))
                else:
                    joins = (j for j in self._joiners if tuple(tokens[end : end + len(j)]) == j)
                    pending += [(clauses, end + len(joiner)) for joiner in joins]
        return found

    def _clauses(self, tokens: Tokens, start: int) -> Collection[tuple[Claim, int]]:
        """Returns each clause that can begin at token `start`, with the position after it."""
        clauses = [
            (claim, end)
            for role, bound, end in self._sentences.match(tokens, start, self._readers)
            if (self._joiners or end == len(tokens)) and (claim := _build_claim(role, dict(bound)))
        ]
        return set(clauses) if len(clauses) > 1 else clauses  # hashing a claim takes a while

    def _word(self, kind: str, tokens: Tokens, at: int) -> list[tuple[Any, int]]:
        """Returns each meaning of a word of this kind at token `at`, with the position after it."""
        return [(meaning, end) for meaning, _, end in self._words[kind].match(tokens, at, {})]

    def _value(self, tokens: Tokens, at: int) -> list[tuple[Any, int]]:
        """Reads a change's new value at token `at`, which is an adjective or a shape's noun."""
        return self._word("adjective", tokens, at) + self._word("shape", tokens, at)

    def _adjectives(self, tokens: Tokens, at: int) -> list[tuple[Stated, int]]:
        """Returns each run of adjectives at token `at`, the empty one too, with its end."""
        runs: list[tuple[Stated, int]] = [((), at)]
        for stated, end in runs:  # grows while it is read
            if len(stated) < _MAX_ADJECTIVES:
                start = end + bool(stated and tokens[end : end + 1] == [","])
                runs += [((*stated, w), to) for w, to in self._word("adjective", tokens, start)]
        return runs

    def _phrase(self, tokens: Tokens, at: int) -> list[tuple[Description, int]]:
        """Returns each noun phrase at token `at` as a description, with the position after it.

        Only the tokens up to the first that no phrase can hold matter. Few such runs occur, so the
        readings of each are kept.
        """
        run = tuple(takewhile(self._phrase_tokens.__contains__, tokens[at:]))
        if (phrases := self._known_phrases.get(run)) is None:
            if len(self._known_phrases) >= _PHRASES_KEPT:
                self._known_phrases.clear()
            phrases = list(self._leading_phrases(list(run)))
            phrases = self._known_phrases[run] = self._whole_nouns_first(phrases)
        return [(description, at + length) for description, length in phrases]

    def _leading_phrases(self, tokens: Tokens) -> Iterator[tuple[Description, int]]:
        """Yields each noun phrase that the tokens begin with as a description, with its length."""
        for _, bound, end in self._phrases.match(tokens, 0, self._readers):
            stated: set[tuple[str, str | None]] = set()
            for slot, value in bound:
                stated.update([value] if slot == "shape" else value)
            if len(attributes := dict(stated)) == len(stated):  # not "the red blue cube"
                yield Description(**attributes), end

    def _whole_nouns_first(
        self, phrases: list[tuple[Description, int]]
    ) -> list[tuple[Description, int]]:
        """Drops each phrase that gives a model a colour or material which can be part of its noun.

        So "the rubber duck" is the model of that name, and not the duck, if there are both.
        """

        def unnamed(phrase: Description) -> int:
            """Returns how many attributes the phrase states that its shape has no word for."""
            if phrase.shape not in self._unpainted:
                return 0
            return bool(phrase.color) + bool(phrase.material)

        return [
            (phrase, end)
            for phrase, end in phrases
            if not any(end == to and unnamed(other) < unnamed(phrase) for other, to in phrases)
        ]

    def _referent(self, tokens: Tokens, at: int) -> Iterator[tuple[dict[str, Any], int]]:
        """Yields each plain or relational phrase at token `at` as claim fields, with its end."""
        for description, end in self._phrase(tokens, at):
            yield {"referent": description}, end
        for _, bound, end in self._relationals.match(tokens, at, self._readers):
            slots = dict(bound)
            _, relation = slots["relation"]
            phrases = {"referent": slots["phrase"], "landmark": slots["landmark"]}
            yield phrases | {"relation": relation}, end


def _adjectives_in_any_order(parts: Sequence[str]) -> list[str]:
    """Merges neighbouring adjective slots into one that takes any run of adjectives."""
    merged = [parts[0]]
    for slot, text in zip(parts[1::2], parts[2::2], strict=True):
        name = "adjectives" if slot in _ADJECTIVES else slot
        if merged[-2:-1] == [name] and not merged[-1].strip():
            merged[-1] = text
        else:
            merged += [name, text]
    return merged


def _build_claim(role: str, slots: dict[str, Any]) -> Claim | None:
    """Builds the claim of a matched sentence, or returns None if its slots do not suit its role."""
    referent = slots.get("referent", {})
    if "value" in slots:
        kind, value = slots["value"]
        suits_role = value and kind == attribute_of(role)
        return Claim(type=role, value=value, **referent) if suits_role else None
    if role.startswith("camera_"):
        return Claim(type="camera", value=role.removeprefix("camera_"))
    if role in QUALIFIED_ROLES:
        return Claim(**QUALIFIED_ROLES[role]._asdict(), **referent)
    if role == "swap":
        return Claim(type=role, partner=Claim(type=role, **slots["partner"]), **referent)
    if role == "replace":
        return Claim(type=role, result=slots["result"], **referent)
    if "result" in slots:
        old, new = referent["referent"].stated(), slots["result"].stated()
        changed = [name for name in new if name in old and old[name] != new[name]]
        changed = changed or [name for name in ("color", "material") if name in new.keys() - old]
        if changed == ["color", "material"] and not old.keys() & changed:
            return Claim(type="color_or_material", result=slots["result"], **referent)
        if changed not in (["color"], ["material"]):
            return None
        return Claim(type=changed[0], value=new[changed[0]], result=slots["result"], **referent)
    return Claim(type=role, **referent)
