"""Settles the words around a world's own nouns: "the orange fox model", "green and white"."""

from collections.abc import Sequence
from itertools import takewhile

from clevr_change.captions.reading.vocabulary import Sense, Vocabulary, Word

_REACH = 12  # words
_BEFORE_A_VALUE = ("be", "become", "now", "formerly", "from", "to", "event")
_JOINING = ("and", ",", "/", "&")
_KINDS_OF_MODEL = ("model", "figure", "figurine", "statue", "sculpture")
_CONTAINERS = ("bottle", "jar", "carton", "packet")
_MIXED = Sense({"color": ("many-colored",)})


def with_own_objects_settled(words: Sequence[Word], vocabulary: Vocabulary) -> list[Word]:
    """Returns the words of a line, with one noun for each object, and one value for its colours."""
    settled: list[Word] = []
    for k, word in enumerate(words):
        last = settled[-1] if settled else None
        settled.append(_settled(word, last, words[k + 1 : k + _REACH], vocabulary))
    return _with_colors_mixed(settled) if vocabulary.has_unnamed else settled


def _settled(word: Word, last: Word | None, rest: Sequence[Word], vocabulary: Vocabulary) -> Word:
    """Returns a word with the meaning that it has between the `last` and the `rest`."""
    if word.tag == "shape" and (sense := vocabulary.as_value(word.text)):  # "orange", "glass"
        is_value = _leads_to_noun(rest) or (last is not None and last.tag in _BEFORE_A_VALUE)
        return word._replace(tag="value", sense=sense) if is_value else word
    if word.tag in ("scenery", "picture") and (sense := vocabulary.as_noun(word.text)):
        said = takewhile(lambda each: each.tag not in ("link", "mark"), rest)
        is_object = any(
            w.tag in ("absent", "replace") or w.meaning in ("add", "drop") for w in said
        )
        is_object |= last is not None and last.tag == "value" and bool(last.sense.attributes)
        return word._replace(tag="shape", meaning="", sense=sense) if is_object else word
    if last and _is_noun(last):
        is_model = word.text.removesuffix("s") in _KINDS_OF_MODEL
        is_model |= word.tag == "unknown" and word.text in _CONTAINERS  # "the ketchup bottle"
        return word._replace(tag="shape", meaning="any") if is_model else word
    is_adjective = word.tag == "unknown" and _leads_to_noun(rest)  # "a furry fox"
    is_adjective &= not last or last.tag not in ("have", "be", "someone", "it")
    is_vague = word.tag == "shape" and not _is_noun(word) and word.form != "plural"
    if is_adjective or (is_vague and any(map(_is_noun, rest[:1]))):  # "a toy duck"
        return word._replace(tag="filler", meaning="", sense=Sense())
    return word


def _leads_to_noun(words: Sequence[Word]) -> bool:
    """Tells whether the words are adjectives, if any, and then the noun of a particular shape."""
    for k, word in enumerate(words):
        joins = word.text in _JOINING and any(each.tag == "value" for each in words[k + 1 : k + 2])
        if not (joins or word.tag in ("value", "unknown", "filler") or word.text == "toy"):
            return _is_noun(word)
    return False


def _is_noun(word: Word) -> bool:
    """Tells whether a word names a particular shape."""
    return word.tag == "shape" and bool(word.sense.attributes)


def _is_color(word: Word) -> bool:
    """Tells whether a word names a colour."""
    return word.tag == "value" and "color" in word.sense.attributes


def _with_colors_mixed(words: Sequence[Word]) -> list[Word]:
    """Makes one colour of "green and white", which only a model with its own colours can have.

    "The red and blue balls" stay two objects.
    """
    mixed: list[Word] = []
    for k, word in enumerate(words):
        joiners = sum(w.text in _JOINING for w in mixed[-2:]) if _is_color(word) else 0
        if joiners and mixed[-1].text in _JOINING and len(mixed) > joiners:
            first = mixed[-1 - joiners]
            rest = (w for w in words[k : k + _REACH] if w.tag != "value" and w.text not in _JOINING)
            is_plural = any(w.tag == "shape" and w.form == "plural" for w in [next(rest, word)])
            if _is_color(first) and not is_plural and _differ(first, word):
                mixed[-1 - joiners :] = [first._replace(sense=_MIXED, end=word.end)]
                continue
        mixed.append(word)
    return mixed


def _differ(one: Word, other: Word) -> bool:
    """Tells whether two words cannot mean the same colour."""
    return set(one.sense.attributes["color"]).isdisjoint(other.sense.attributes["color"])
