"""Tags the words of a text, from `english.toml` and the words of a world's templates."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.reading.english import Spelling, english, spellings_of, with_s
from clevr_change.captions.reading.own_nouns import further_nouns, plurals
from clevr_change.captions.reading.told import Attributes
from clevr_change.core import studio
from clevr_change.core.world import UNNAMED

_TOKEN = re.compile(r"[^\W_]+?(?=n't\b)|n't\b|'(?:s|re|ve|d|ll|m)\b|[^\W_]+|-+>|=>|\.{3}|\S")
_IGNORED = frozenset("*_`\"'#“”‘~[]{}<>\\\ufeff\ufe0f")  # noqa: RUF001
_SUFFIXES = ("like", "looking")  # of "mirror-like" and "metallic-looking"
_NOMINAL = frozenset(["shape", "aspect", "scenery", "picture", "noun", "gleam", "region"])
_BEFORE_A_NOUN = frozenset(["the", "a", "its", "one", "all", "no", "other", "another", "number"])
_BEFORE_A_NOUN |= {"ordinal", "old", "new", "different", "same", "value", "of"}
_CLEVR_FINISHES = {"shiny": "metal", "matte": "rubber"}

WorldWords = Mapping[tuple[str, str | None], Collection[str]]
"""A world's words, by attribute and value."""


@dataclass(frozen=True)
class Sense:
    """What a word or a run of words says of an object."""

    attributes: Attributes = field(default_factory=dict)
    hints: Attributes = field(default_factory=dict)
    faint: bool = False
    """Whether a change of light could explain it, as with "shinier"."""
    opposite: Attributes = field(default_factory=dict)
    """What "not" before it says. That is known only of materials."""
    degrees: tuple[str, ...] = ()
    """What it says of size and shade by comparison: keys of `COMPARATIVES` and of `TINTS`."""

    def merged(self, other: "Sense") -> "Sense":
        """Returns what both senses say together. Where they differ, the other holds."""
        attributes, hints = {**self.attributes, **other.attributes}, {**self.hints, **other.hints}
        return Sense(attributes, hints, degrees=(*self.degrees, *other.degrees))


class Entry(NamedTuple):
    """One meaning of a word or of a fixed phrase."""

    tag: str
    """Its key in `english.toml` up to the dot; or `value`, `shape` or `unknown`."""
    meaning: str = ""
    """The rest of that key."""
    form: str = ""
    """`plural` for a noun; `s`, `past` or `ing` for a verb; otherwise empty."""
    sense: Sense = Sense()


class Word(NamedTuple):
    """A word or fixed phrase of a text, with the fields of its `Entry` and its position."""

    tag: str
    meaning: str
    form: str
    sense: Sense
    text: str
    start: int
    end: int


class Vocabulary:
    """The English of the free reader, fitted to the values of one world."""

    def __init__(
        self, words: WorldWords, finishes: Mapping[str, Collection[str]], *, graded: bool = False
    ) -> None:
        """Takes the world's own words, and its materials that look `shiny` and `matte`.

        With `graded`, it has the words for sizes, turns, swaps and shades too.
        """
        self.graded = graded
        self.has_unnamed = ("color", UNNAMED) in words
        """Whether some object keeps a model's own colours."""
        self.values = {
            name: [value for kind, value in words if kind == name and value] for name in ATTRIBUTES
        }
        self._finishes = finishes
        own: dict[Spelling, Entry] = {}
        values = english()["values"] | (english()["graded"]["values"] if graded else {})
        for entries, meaning in values.items():
            for spelling, _ in spellings_of(entries):
                own[spelling] = Entry("value", sense=self._sense(meaning))
        for tint, entries in english()["graded"]["tints"].items():
            for spelling, _ in spellings_of(entries):
                sense = replace(own[spelling].sense, degrees=(tint,) if graded else ())
                own[spelling] = Entry("value", sense=sense)
        for shape, entries in english()["nouns"].items():
            is_vague = shape in ("any", "copy")
            entry = (
                Entry("shape", shape)
                if is_vague
                else Entry("shape", sense=self._sense({"shape": shape}))
            )
            own |= {s: entry._replace(form=form) for s, form in spellings_of(entries)}
        self._as_values = {" ".join(s): e.sense for s, e in own.items() if e.tag == "value"}
        for (attribute, value), synonyms in words.items():
            if attribute in ATTRIBUTES:
                self._add_own(own, attribute, value, synonyms)
        self._as_nouns: dict[str, Sense] = {}
        self.has_own_shapes = not set(self.values["shape"]) <= set(studio.SHAPES)
        if self.has_own_shapes:
            self._add_further_nouns(own, words)
        self._entries = _grammar_words(graded=False) | (
            _grammar_words(graded=True) if graded else {}
        )
        for spelling, entry in own.items():
            others = self._entries.get(spelling, ())
            self._entries[spelling] = (entry, *others) if entry.tag == "shape" else (entry,)
        self._prefixes = {s[:k] for s in self._entries for k in range(1, len(s))}

    def _sense(self, meaning: Mapping[str, Any]) -> Sense:
        """Returns what an entry of `[values]` means in this world."""
        attributes = {
            name: self._meant(name, meaning[name]) for name in ATTRIBUTES if name in meaning
        }
        if finish := meaning.get("finish"):
            attributes["material"] = (_CLEVR_FINISHES[finish], *self._finishes.get(finish, ()))
        hints = {name: (value,) for name, value in meaning.get("hint", {}).items()}
        stated = attributes.get("material")
        others = tuple(v for v in self.values["material"] if stated and v not in stated)
        opposite = {"material": others} if others else {}
        degrees = (meaning["degree"],) if "degree" in meaning else ()
        return Sense(attributes, hints, meaning.get("faint", False), opposite, degrees)

    def _meant(self, attribute: str, listed: str) -> tuple[str, ...]:
        """Returns the world's values among those listed, or the first one if it has none.

        Where the world has "crimson" and no "red", then "red" means crimson.
        """
        known, names = self.values[attribute], listed.split()
        found = [name for name in names if name in known]
        if names[0] not in known:
            found = [v for v in known if _usual_meanings().get(v) == names[0]] + found
        return tuple(dict.fromkeys(found)) or (names[0],)

    def _add_own(
        self, own: dict[Spelling, Entry], name: str, value: str | None, words: Collection[str]
    ) -> None:
        """Makes each of a world's words mean its value, unless English says more of that word."""
        sense = self._sense({})
        if value:
            others = tuple(v for v in self.values[name] if v != value and name == "material")
            sense = Sense({name: (value,)}, opposite={name: others} if others else {})
        for word in {*words, value} - {None}:
            spelling = _spelt(str(word))
            known = own[spelling].sense if spelling in own else Sense()
            if not spelling or (word != value and value in known.attributes.get(name, ())[:1]):
                continue
            if name == "shape":
                own[*spelling[:-1], with_s(spelling[-1])] = Entry("shape", "", "plural", sense)
                own[spelling] = Entry("shape", sense=sense)
            else:
                own[spelling] = Entry("value", sense=replace(sense, hints=known.hints))

    def _add_further_nouns(self, own: dict[Spelling, Entry], words: WorldWords) -> None:
        """Makes "truck" mean the milk truck too, and "couch" the sofa.

        A shape that has the very noun stays its likeliest meaning. One of CLEVR's does not.
        """
        nouns = {
            shape: [_spelt(word) for word in (*words["shape", shape], shape) if _spelt(word)]
            for shape in self.values["shape"]
        }
        own_shapes = {shape: each for shape, each in nouns.items() if shape not in studio.SHAPES}
        for spelling, shapes in further_nouns(own_shapes).items():
            named = [shape for shape, each in nouns.items() if spelling in each]
            known = own[spelling].sense.attributes.get("shape", ()) if spelling in own else ()
            meant = (*named, *shapes, *(shape for shape in known if shape in nouns))
            if not named and len(set(shapes)) > 1:  # so that none of them is the likeliest
                meant = (" ".join(spelling), *meant)
            sense = Sense({"shape": tuple(dict.fromkeys(meant))})
            if not named and not _may_be_a_noun(spelling, own):
                self._as_nouns[" ".join(spelling)] = sense
                continue
            for plural in plurals(spelling):
                if plural not in own or own[plural].form == "plural":
                    own[plural] = Entry("shape", "", "plural", sense)
            own[spelling] = Entry("shape", sense=sense)

    def as_value(self, noun: str) -> Sense | None:
        """Returns what a shape's noun such as "orange" means as an adjective, if it can be one."""
        return self._as_values.get(noun)

    def as_noun(self, word: str) -> Sense | None:
        """Returns the shape that a word of another use can name, as "camera" an antique camera."""
        return self._as_nouns.get(word)

    def tag(self, text: str) -> list[Word]:
        """Returns the words of a text. Each is the longest entry that starts there."""
        tokens = _tokens(text)
        spelt = tuple([token for token, _, _ in tokens])
        words: list[Word] = []
        at = 0
        while at < len(tokens):
            end, stop = at + 1, at + 1
            while stop < len(tokens) and spelt[at:stop] in self._prefixes:
                stop += 1
                end = stop if spelt[at:stop] in self._entries else end
            entries = self._entries.get(spelt[at:end]) or (_guess(spelt[at]),)
            entry = (
                entries[0] if len(entries) == 1 else _choose(entries, words, spelt[end : end + 1])
            )
            if entry.tag == "unknown" and text[tokens[at][2] : tokens[at][2] + 1] == "-":
                entry = Entry("filler")  # the first half of "blood-red"
            words.append(Word(*entry, " ".join(spelt[at:end]), tokens[at][1], tokens[end - 1][2]))
            at = end
        return words


def camera_ways(text: str) -> list[str]:
    """Returns the ways, such as `closer`, in which a remark says that the camera went."""
    spelt = _spelt(text)
    runs = {spelt[k : k + length] for k in range(len(spelt)) for length in (1, 2)}
    return [way for way, spellings in _camera_words().items() if runs & spellings]


@cache
def ambiguous_words() -> dict[str, str]:
    """Returns the words whose meaning their neighbours decide, each with the name of its rule."""
    rules = english()["graded"]["ambiguous"].items()
    return {" ".join(spelling): name for name, text in rules for spelling, _ in spellings_of(text)}


def _may_be_a_noun(spelling: Spelling, own: Mapping[Spelling, Entry]) -> bool:
    """Tells whether a word can name an object, with no loss of what answers mostly use it for.

    "The light" is no street light, and "the red" is no shape, whatever a file is called.
    """
    if spelling in own:
        entry = own[spelling]
        return not entry.meaning and entry.sense.attributes.keys() <= {"shape", "material"}
    entries = _grammar_words(graded=False).get(spelling, ())
    return spelling in (("pan",), ("figure",)) or all(
        entry.tag in ("act", "event") or entry[:2] == ("scenery", "setting") for entry in entries
    )


def _spelt(text: str) -> Spelling:
    """Returns the lower-case tokens of a text."""
    return tuple(token for token, _, _ in _tokens(text))


def _tokens(text: str) -> list[tuple[str, int, int]]:
    """Returns the lower-case tokens with their positions, less markup and hyphens inside words."""
    text = text.replace("\u2019", "'")
    return [
        (token.casefold(), *match.span())
        for match in _TOKEN.finditer(text)
        if (token := match[0]) not in _IGNORED
        and not (token == "-" and text[match.start() - 1 : match.start()].isalnum())
        and not (token in _SUFFIXES and text[match.start() - 1 : match.start()] == "-")
    ]


def _guess(token: str) -> Entry:
    """Returns the entry of a token that is not listed. Adverbs, numbers and symbols are fillers."""
    if token in ("/", "?", "!", "."):
        return Entry("mark", token)
    if (token.endswith("ly") and len(token) > 4) or not token.isalpha():
        return Entry("filler")
    return Entry("unknown", form="past" if token.endswith(("ed", "en")) else "")


def _choose(entries: tuple[Entry, ...], earlier: list[Word], following: Spelling) -> Entry:
    """Picks the noun after an article or an adjective, or as a label, and otherwise the other."""
    previous = next(
        (w.tag for w in reversed(earlier[-4:]) if w.tag not in ("filler", "unknown")), "link"
    )
    if earlier and earlier[-1].tag == "unknown" and previous not in _BEFORE_A_NOUN:
        previous = "unknown"
    if previous == "region":  # "the left block", but not "on the left blocks it"
        others = (w.tag for w in reversed(earlier[-6:]) if w.tag not in ("region", "filler", "the"))
        is_adjective = earlier[-1].text.endswith("most") or next(others, "") not in ("at", "to")
        previous = "value" if is_adjective else previous
    if previous == "that" and (len(earlier) < 2 or earlier[-2].tag in ("mark", "link", "of", "at")):
        previous = "the"  # "that block", but not "a cube that blocks it"
    is_label = previous == "link" and following in ((), (":",), ("of",), (",",), ("in",))
    nominal = previous in _BEFORE_A_NOUN or previous in ("aspect", "scenery", "at") or is_label
    return next((e for e in entries if (e.tag in _NOMINAL) == nominal), entries[0])


@cache
def _grammar_words(*, graded: bool) -> dict[Spelling, tuple[Entry, ...]]:
    """Returns the entries of `[words]`, or of `[graded.words]`, in the order of the file."""
    found: dict[Spelling, tuple[Entry, ...]] = {}
    for key, entries in (english()["graded"] if graded else english())["words"].items():
        tag, _, rest = key.partition(".")
        meaning, *degrees = rest.split(".")
        sense = Sense(degrees=tuple(degrees))
        for spelling, form in [((",",), "")] if entries == "," else spellings_of(entries):
            found[spelling] = (*found.get(spelling, ()), Entry(tag, meaning, form, sense))
    return found


@cache
def _camera_words() -> dict[str, set[Spelling]]:
    """Returns the spellings of each way that the camera can go."""
    return {way: {s for s, _ in spellings_of(text)} for way, text in english()["camera"].items()}


@cache
def _usual_meanings() -> dict[str, str]:
    """Returns the likeliest value of each word of `[values]` and `[nouns]`."""
    listed = {entries: shape for shape, entries in english()["nouns"].items()}
    for entries, meaning in english()["values"].items():
        if stated := [meaning[name] for name in ATTRIBUTES if name in meaning]:
            listed[entries] = stated[0].split()[0]
    return {" ".join(s): value for text, value in listed.items() for s, _ in spellings_of(text)}
