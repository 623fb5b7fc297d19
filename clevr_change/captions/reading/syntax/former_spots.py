"""Makes a place of "where the ball was", for an object that is said to have gone there."""

from collections.abc import Sequence

from clevr_change.captions.reading.told import FORMER_SPOT
from clevr_change.captions.reading.vocabulary import Word

_REACH = 16  # words
_IN_A_NAME = ("value", "region", "filler", "other")
_STOOD = ("be.past", "stand", "formerly", "be", "have.past", "time.before")
_TAKING = ("take", "stand", "to", "at")


def with_former_spots(words: Sequence[Word]) -> list[Word]:
    """Returns the words, with each such place as a relation and the name of its landmark.

    It leaves those of a newcomer as they are: "a cube stands where the ball was" is a replacement.
    """
    kept: list[Word] = []
    at = 0
    while at < len(words):
        found = _where(words, at) or _owned_spot(words, at) or _spot_of(words, at)
        if found and _is_of_a_known_object(kept[-_REACH:]):
            name, end = found
            word = words[at]
            if word.tag in ("take", "stand", "replace"):
                kept.append(word._replace(tag="stand", meaning=""))
            kept += [word._replace(tag="relation", meaning=FORMER_SPOT), *name]
            at = end
        else:
            kept.append(words[at])
            at += 1
    return kept


def _is_a(word: Word, *keys: str) -> bool:
    """Tells whether a word has one of these tags, or one like `be.past`."""
    return word.tag in keys or f"{word.tag}.{word.meaning}" in keys


def _name_end(words: Sequence[Word], at: int) -> int | None:
    """Returns the position after "the red cube", if such a name starts at word `at`."""
    if at >= len(words) or words[at].tag != "the":
        return None
    for k in range(at + 1, min(len(words), at + _REACH)):
        if words[k].tag not in _IN_A_NAME:
            return k + 1 if words[k].tag in ("shape", "one") else None
    return None


def _where(words: Sequence[Word], at: int) -> tuple[Sequence[Word], int] | None:
    """Reads "where the ball used to be", and returns the name and the position after it all."""
    if not _is_a(words[at], "link.where") or (name_end := _name_end(words, at + 1)) is None:
        return None
    end = name_end
    while end < min(len(words), name_end + 5) and (
        _is_a(words[end], *_STOOD)
        or (words[end].text == "in" and any(w.tag == "time" for w in words[end + 1 : end + 3]))
        or (words[end].tag == "the" and words[end - 1].text == "in")
    ):
        end += 1
    is_past = any(
        w.form == "past" or _is_a(w, "be.past", "formerly", "time.before")
        for w in words[name_end:end]
    )
    return (words[at + 1 : name_end], end) if is_past else None


def _owned_spot(words: Sequence[Word], at: int) -> tuple[Sequence[Word], int] | None:
    """Reads "to the ball's old spot" and "took the ball's place"."""
    if words[at].tag not in _TAKING or (name_end := _name_end(words, at + 1)) is None:
        return None
    rest = words[name_end : name_end + 3]
    k = 1 + any(_is_a(word, "old", "ordinal.before") for word in rest[1:2])
    if len(rest) <= k or rest[0].text != "'s" or not _is_a(rest[k], "aspect.move"):
        return None
    is_plain = k == 2 or words[at].tag == "to" or _is_mutual(words, at)
    return (words[at + 1 : name_end], name_end + k + 1) if is_plain else None


def _spot_of(words: Sequence[Word], at: int) -> tuple[Sequence[Word], int] | None:
    """Reads "to the former position of the ball" and "took the place of the ball"."""
    tags = [word.tag for word in words[at : at + 5]]
    if tags[0] == "replace" and words[at].text.endswith(" of") and _is_mutual(words, at):
        start = at + 1
    elif tags[0] in _TAKING and tags[1:2] == ["the"] and tags[3:] == ["aspect", "of"]:
        is_former = _is_a(words[at + 2], "old", "ordinal.before")
        if not is_former or words[at + 3].meaning != "move":
            return None
        start = at + 5
    else:
        return None
    end = _name_end(words, start)
    return None if end is None else (words[start:end], end)


def _is_mutual(words: Sequence[Word], at: int) -> bool:
    """Tells whether "vice versa" follows, or the same words are said of another object nearby."""
    others = [*words[max(0, at - _REACH) : at], *words[at + 1 : at + _REACH]]
    is_verb = words[at].tag != "at"
    return any(w.tag == "vice_versa" or (is_verb and w.text == words[at].text) for w in others)


def _is_of_a_known_object(earlier: Sequence[Word]) -> bool:
    """Tells whether the clause that ends in these words moves or places "the" object."""
    own: list[Word] = []
    for word in reversed(earlier):
        if word.tag in ("link", "mark"):
            break
        own.append(word)
    if any(_is_a(w, "event.move") for w in own):
        return True
    is_news = any(_is_a(w, "new", "there", "empty", "event", "not", "nothing", "no") for w in own)
    nouns = [k for k, word in enumerate(own) if word.tag in ("shape", "one")]
    articles = (word.tag for word in own[nouns[0] :] if word.tag in ("the", "a")) if nouns else None
    return not is_news and articles is not None and next(articles, "") == "the"
