"""Reads an answer in whatever form it comes: a template's sentence, JSON, or free English."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache

from clevr_change.captions.claims import ATTRIBUTES, Claim
from clevr_change.captions.reading.from_json import read_json
from clevr_change.captions.reading.from_templates import template_reading
from clevr_change.captions.reading.markup import final_answer
from clevr_change.captions.reading.reader import read_prose
from clevr_change.captions.reading.told import Reading
from clevr_change.captions.reading.vocabulary import Vocabulary
from clevr_change.captions.scenes import CaptionObject
from clevr_change.captions.templates import Templates
from clevr_change.core.world import UNNAMED

MAX_ANSWER_CHARACTERS = 20_000
"""The longest answer that is read, not counting thoughts in tags."""

Values = frozenset[tuple[str, str]]
"""Attributes, each with a value."""


class FreeReader:
    """Reads answers about one world, whose words it takes from the templates."""

    def __init__(
        self,
        templates: Templates,
        strict: Callable[[str], Claim],
        finishes: Mapping[str, Collection[str]] | None,
    ) -> None:
        """`strict` parses the templates' own sentences.

        `finishes` lists the world's own materials that look `shiny`, and those that look `matte`.
        Where that is not known, either word fits them all.
        """
        self._strict, self._finishes = strict, finishes
        self._graded = not set(templates.extra_types) <= {"replace"}
        # Later words override earlier ones, and those that are written go before the rest.
        written = templates.written.words
        taken = {word for words in written.values() for word in words}
        self._words = {key: list(words) for key, words in written.items()}
        for key, words in templates.also_read.words.items():
            if key in self._words:
                self._words[key] += [word for word in words if word not in taken]
        if templates.written.unpainted:
            self._words |= {(name, UNNAMED): [] for name in ("color", "material")}
        self._vocabulary = lru_cache(maxsize=16)(self._make_vocabulary)

    def _make_vocabulary(self, further: Values) -> Vocabulary:
        """Returns the vocabulary, with the name of each `further` value as a word for it."""
        words = self._words | {key: [key[1]] for key in sorted(further)}
        own = [v for kind, v in words if kind == "material" and v and v not in ("metal", "rubber")]
        finishes = self._finishes or dict.fromkeys(("shiny", "matte"), own)
        return Vocabulary(words, finishes, graded=self._graded)

    def unlisted(self, objects: Iterable[CaptionObject]) -> Values:
        """Returns the values of these objects that the templates have no word for."""
        looks = {item.attributes for item in objects}
        pairs = {pair for values in looks for pair in zip(ATTRIBUTES, values, strict=True)}
        return frozenset(pairs - self._words.keys())

    def implied(self, further: Values) -> frozenset[str]:
        """Returns the attributes that have two values, so that a change implies the new one."""
        known = [kind for kind, value in (*self._words, *further) if value]
        return frozenset(name for name in ATTRIBUTES if known.count(name) == 2)

    def read(self, text: str, further: Values = frozenset()) -> Reading:
        """Returns what an answer claims. It never raises on text."""
        answer = final_answer(text)
        if len(answer) > MAX_ANSWER_CHARACTERS:
            return Reading(unread=(f"{answer[:60]}… (over {MAX_ANSWER_CHARACTERS:,} characters)",))
        if (claim := self._strict(answer)).type != "unread":
            return template_reading(claim, answer)
        vocabulary = self._vocabulary(further)
        return read_json(answer, vocabulary) or read_prose(answer, vocabulary)
