"""Settles the words around a world's own nouns: "the orange fox model", "green and white"."""

from collections.abc import Sequence

from clevr_change.captions.reading.vocabulary import Sense, Vocabulary, Word

_REACH = 12  # words
_BEFORE_A_VALUE = ("be", "become", "now", "formerly", "from", "to", "event")
_JOINING = ("and", ",", "/", "&")
_KINDS_OF_MODEL = ("model", "figure", "figurine", "statue", "sculpture")
_MIXED = Sense({"color": ("many-colored",)})


def with_own_objects_settled(words: Sequence[Word], vocabulary: Vocabulary) -> list[Word]:
    """Returns the words of a line, with one noun for each object, and one value for its colours."""
    settled: list[Word] = []
    for k, word in enumerate(words):
        last, following = settled[-1] if settled else None, words[k + 1 : k + 2]
        names_shape = bool(following) and _is_noun(following[0])
        if word.tag == "shape" and (sense := vocabulary.as_value(word.text)):  # "orange", "glass"
            is_before_value = bool(following) and following[0].tag == "value"
            is_predicate = last is not None and last.tag in _BEFORE_A_VALUE
            if names_shape or is_before_value or is_predicate:
                word = word._replace(tag="value", sense=sense)
        elif word.tag == "shape" and names_shape and word.form != "plural":  # "a toy duck"
            word = word._replace(tag="filler", sense=Sense()) if not _is_noun(word) else word
        elif last and _is_noun(last) and word.text.removesuffix("s") in _KINDS_OF_MODEL:
            word = word._replace(tag="shape", meaning="any")
        settled.append(word)
    return _with_colors_mixed(settled) if vocabulary.has_unnamed else settled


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
