"""The phrases into which tagged words are grouped: mentions of objects, values, places and more."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from clevr_change.captions.reading.told import ObjectPhrase, Place
from clevr_change.captions.reading.vocabulary import Sense, Word

_MOST_BORROWED = 60  # phrases


@dataclass
class Mention:
    """What one noun phrase says of the object or objects that it names."""

    sense: Sense = field(default_factory=Sense)
    places: list[Place] = field(default_factory=list)
    """The places that its own words give, as in "the leftmost cube"."""
    article: str = ""
    """`the`, `a`, `all`, `no` or nothing; or for a pronoun `it`, `they`, `what`, `former` or
    `latter`."""
    count: int = 1
    """1 for the singular, and otherwise the least number that it can mean."""
    numbered: bool = False
    """Whether it gives a number, as in "two cubes"."""
    new: bool = False
    """Whether it calls its object new, extra or additional."""
    other: bool = False
    """Whether it sets its objects apart from those named so far: "the other cubes"."""
    elliptic: bool = False
    """Whether it leaves its noun to an earlier phrase: "the red one"."""
    foreign: bool = False
    """Whether its noun is an unknown word."""
    became: Sense | None = None
    """The new value that it tells in passing: "the now blue cube"."""

    @property
    def specific(self) -> bool:
        """Whether it says anything of what its object looks like, or where it is."""
        known = self.sense.attributes.keys() - ({"shape"} if self.foreign else set())
        return bool(known or self.sense.hints or self.places)

    @property
    def is_pronoun(self) -> bool:
        """Whether it is "it" or "they"."""
        return self.article in ("it", "they")

    def phrase(self) -> ObjectPhrase:
        """Returns its attributes and places."""
        return ObjectPhrase(self.sense.attributes, self.sense.hints, tuple(self.places))


@dataclass
class Phrase:
    """One word or more that play one part in a clause."""

    tag: str
    """`object`, `value`, `place`, or the tag of the word at its head."""
    start: int
    end: int
    """Its position in its line. Both are 0 for a phrase that is borrowed from another clause."""
    meaning: str = ""
    """The meaning of its head. For a value it is the aspect named, as in "a matte finish"."""
    form: str = ""
    """The form of its head, or `adjective` for a verb that is used as one. For a place it is
    `bare` ("left"), `plain` ("to the left"), `relation` ("left of it") or empty."""
    text: str = ""
    """The words of its head."""
    role: str = ""
    """The tag of the word that governs it, such as `from`, `to`, `toward`, `of` or `like`."""
    mention: Mention | None = None
    """For an object, what is said of it. For a place, its last landmark."""
    sense: Sense = field(default_factory=Sense)
    places: tuple[Place, ...] = ()
    marks: frozenset[str] = frozenset()
    """The tags of the words before its head, such as `its`, `same`, `old` or `no`. It holds
    `alternatives` if the phrase offers values that exclude each other."""

    @classmethod
    def of(cls, word: Word) -> "Phrase":
        """Returns the phrase that one word makes by itself."""
        phrase = cls(word.tag, word.start, word.end, word.meaning, word.form, word.text)
        if word.tag in ("event", "noun"):
            phrase.sense = word.sense  # "grew" says which way
        return phrase

    def is_a(self, *keys: str) -> bool:
        """Tells whether it has one of these tags. A key like `event.add` names the meaning too."""
        return self.tag in keys or (self.meaning != "" and f"{self.tag}.{self.meaning}" in keys)


def borrowed(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Returns copies of phrases for use in another clause, where they have no position."""
    return [
        replace(p, start=0, end=0, mention=p.mention and replace(p.mention, places=[]))
        for p in phrases[:_MOST_BORROWED]
    ]


Found = tuple[list[Phrase], int]
"""The phrases that were read at some word, and the position of the word after them."""
