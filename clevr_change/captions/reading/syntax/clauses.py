"""A clause: a run of phrases that says one thing of one subject."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from clevr_change.captions.reading.syntax.phrases import Mention, Phrase

AUXILIARIES = ("be", "have", "do", "maybe", "seem", "remain", "appear")
CHANGE_VERBS = ("event", "become", "lose", "take", "replace", "trade_places")
VERBS = (*AUXILIARIES, *CHANGE_VERBS, "put", "stand", "show", "hidden", "same", "think", "act")
ADVERBS = (
    "not",
    "now",
    "then",
    "formerly",
    "no_longer",
    "only",
    "nearly",
    "still",
    "all",
    "either",
    "yes",
    "particle",
    "perhaps",
    "spin",
    "angle",
)
NOUNS = ("object", "scenery", "picture", "gleam", "aspect", "noun", "someone", "there")


@dataclass
class Clause:
    """A run of phrases with at most one predicate, and how it is joined to what comes before."""

    phrases: list[Phrase]
    opener: str = ""
    """Empty at the start of a sentence. Otherwise the meaning of the link before it (`and`, `but`,
    `which`, `colon`, ...), `that` for a reported statement, `with` as in "with the cube gone", or
    `resume` where the main clause goes on after a relative one."""
    comma: bool = False
    """Whether a comma or a dash stands before it."""
    line: str = ""
    """The text that its phrases' positions are in."""
    sentence: int = 0
    """The number of its sentence in the answer."""
    topic: Sequence[Phrase] = ()
    """The label or heading that it stands under, such as "Color change"."""
    restricted: bool = False
    """Whether a relative clause picks its object out: "the cube that is on the left"."""
    accompanies: bool = False
    """Whether its "and" is "along with" or "as well as"."""
    is_title: bool = False
    """Whether it is a heading that names one object."""
    under_title: bool = False
    """Whether it stands under such a heading."""
    narrowed: bool = False
    """Whether it stands under a heading that names some objects, or an aspect."""
    alternatives: bool = False
    """Whether its objects or aspects are joined by "or"."""
    supposed: bool = False
    """Whether it is asked or imagined, and not asserted."""
    negated: bool = False
    explained: bool = False
    """Whether it is put down to the camera or the light."""
    qualified: bool = False
    """Whether the answer makes an exception to it."""
    verb_at: int | None = field(default=None, init=False)
    """The position of its first verb, or None if it has none."""
    _keys: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        self.set_phrases(self.phrases)

    def set_phrases(self, phrases: Iterable[Phrase]) -> None:
        """Replaces its phrases."""
        self.phrases, self._keys, self.verb_at = [], set(), None
        self.extend(phrases)

    def extend(self, phrases: Iterable[Phrase], *, front: bool = False) -> None:
        """Adds phrases at its end, or at its `front`."""
        if front:
            self.set_phrases([*phrases, *self.phrases])
            return
        for phrase in list(phrases):
            if self.verb_at is None and phrase.tag in VERBS and phrase.form != "adjective":
                self.verb_at = len(self.phrases)
            self.phrases.append(phrase)
            self._keys.add(phrase.tag)
            if phrase.meaning:
                self._keys.add(f"{phrase.tag}.{phrase.meaning}")

    def has(self, *keys: str) -> bool:
        """Tells whether any phrase has one of these tags, or one like `event.add`."""
        return not self._keys.isdisjoint(keys)

    def has_only(self, *tags: str) -> bool:
        """Tells whether each of its phrases has one of these tags, or is an adverb."""
        return all(phrase.tag in tags or phrase.tag in ADVERBS for phrase in self.phrases)

    def find(self, *keys: str) -> list[Phrase]:
        """Returns its phrases that have one of these tags, or one like `event.add`."""
        if self._keys.isdisjoint(keys):
            return []
        return [p for p in self.phrases if p.tag in keys or (p.meaning and p.is_a(*keys))]

    def position(self, *keys: str) -> int | None:
        """Returns the position of its first phrase with one of these tags, or None."""
        if self._keys.isdisjoint(keys):
            return None
        return next(k for k, phrase in enumerate(self.phrases) if phrase.is_a(*keys))

    def marked(self, mark: str, *keys: str) -> bool:
        """Tells whether a phrase has this word before its head. `keys` choose the phrases."""
        return any(mark in p.marks for p in (self.find(*keys) if keys else self.phrases))

    @property
    def mentions(self) -> list[Mention]:
        """The mentions of its objects, landmarks aside."""
        return [p.mention for p in self.phrases if p.mention and p.tag == "object"]

    @property
    def names_an_object(self) -> bool:
        """Whether it names some particular object, and not just "it" or "one object"."""
        return any(mention.specific for mention in self.mentions)

    @property
    def before_verb(self) -> list[Phrase]:
        """Its phrases before the first verb. There are none if it has no verb."""
        return self.phrases[: self.verb_at or 0]

    @property
    def has_subject(self) -> bool:
        """Whether it has a verb, and a noun phrase before that verb."""
        return any(p.is_a(*NOUNS, "that") or is_picture(p) for p in self.before_verb)

    @property
    def is_remark(self) -> bool:
        """Whether it is about the camera, the light or the floor, and not about an object."""
        if not self.has("scenery", "gleam"):
            return False
        for k, phrase in enumerate(self.phrases):
            if phrase.tag == "object" and phrase.mention:
                is_dummy = phrase.mention.article == "it" and self._only_scenery_follows(k)
                if not is_dummy and phrase.mention.article != "what":
                    return False
            elif "same" in phrase.marks and phrase.tag != "scenery":
                return False
            elif phrase.is_a("scenery", "gleam") and self._is_about(k):
                shows_news = any(m.specific and m.article != "the" for m in self.mentions)
                return self.has("noun") or not (self.has("show") and shows_news)
        return False

    def _only_scenery_follows(self, k: int) -> bool:
        """Tells whether "it" at `k` stands for no object, as in "it is zoomed in"."""
        rest = [p for p in self.phrases[k + 1 :] if not p.is_a(*ADVERBS, "be", "seem", "noun")]
        return bool(rest) and rest[0].tag == "scenery"

    def _is_about(self, k: int) -> bool:
        """Tells whether the scenery at `k` is its subject, and no setting or shine of an object."""
        phrase = self.phrases[k]
        if phrase.role == "of" and phrase.is_a("scenery.camera") and self.has("event", "noun"):
            return True  # "a small nudge of the camera"
        if phrase.role and (phrase.meaning == "setting" or self.has("object", "value", "same")):
            return False
        owners = ("have", "lose", "become", "value")
        return phrase.tag != "gleam" or not any(p.is_a(*owners) for p in self.phrases[:k])

    @property
    def span(self) -> tuple[int, int]:
        """Where its own words start and end in its line."""
        own = [phrase for phrase in self.phrases if phrase.end]
        return min((p.start for p in own), default=0), max((p.end for p in own), default=0)

    @property
    def text(self) -> str:
        """Its words, as they were written."""
        return self.line[slice(*self.span)]


def is_picture(phrase: Phrase) -> bool:
    """Tells whether a phrase names one of the pictures as a noun: "the second image"."""
    is_adverb = phrase.text in ("before", "after", "afterwards", "later", "initially", "at first")
    return phrase.tag == "time" and not phrase.role and not is_adverb
