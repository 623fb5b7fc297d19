"""Settles, from their neighbours, the words that may tell a size, a turn, a swap or a shade.

"Turned" is a rotation in "turned slightly", and none in "turned red".
"""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from clevr_change.captions.reading.syntax.former_spots import with_former_spots
from clevr_change.captions.reading.told import COMPARATIVES, OPPOSITE_DEGREES
from clevr_change.captions.reading.vocabulary import Sense, Word, ambiguous_words

_REACH = 14  # words to either side
_NUMBER = r"\d{1,3}(?:\.\d{1,3})?"
_SPELT = {"ten": 10, "fifteen": 15, "twenty": 20, "thirty": 30, "forty five": 45, "forty": 40}
_SPELT |= {"fifty": 50, "sixty": 60, "ninety": 90, "quarter": 90, "half": 180, "full": 360}
_AMOUNT = re.compile(
    rf"(?<![\w.])(?P<least>{_NUMBER})(?:°? ?(?:[-\u2013]|to) ?(?P<most>{_NUMBER}))?[ -]?"
    r"(?:(?P<degrees>°|deg(?:rees?)?\b)|%|percent\b|times\b|x\b|\u00d7)"
    rf"|\b(?P<spelt>{'|'.join(_SPELT).replace(' ', '[ -]')})"
    r"(?:[ -]degrees?\b|(?: of)?(?: a)?(?=[ -](?:turn|rotation)\b))",
    re.IGNORECASE,
)
_IN_A_NAME = ("the", "value", "region", "filler", "unknown", "other")
_AFTER_A_TURN = ("time", "now", "spin", "angle", "toward", "way", "region", "like", "same", "place")
_HOW_FAR = ("a bit", "a tad", "a touch", "a hair", "a little", "somewhat", "very", "quite")


class Around(NamedTuple):
    """The words before and after a word, as far as its clause goes."""

    before: Sequence[Word]
    after: Sequence[Word]
    listed: Sequence[Word]
    """The words on both sides, with those that "and" joins to them."""

    def has(self, *keys: str) -> bool:
        """Tells whether a word on either side has one of these tags, or one like `aspect.size`."""
        return _has([*self.before, *self.after], *keys)

    @property
    def last(self) -> str:
        """The tag of the word before, fillers aside."""
        return next((w.tag for w in reversed(self.before) if w.tag != "filler"), "")


def with_senses_settled(words: Sequence[Word], text: str) -> list[Word]:
    """Returns the words of a text, with the meaning that each ambiguous one has where it stands."""
    settled = _with_amounts(words, text)
    for early in (True, False):  # "turned a little" and "turned deep red" need their ends first
        for k, word in enumerate(settled):
            name = ambiguous_words().get(word.text) if word.tag != "shape" else None
            if name and (name in _EARLY) == early:
                _RULES[name](settled, k)
    return with_former_spots(settled)


def _with_amounts(words: Sequence[Word], text: str) -> list[Word]:
    """Makes one word of "22.5 degrees", and a filler of "15%"."""
    amounts, kept = _AMOUNT.finditer(text), []
    amount = next(amounts, None)
    for word in words:
        while amount and amount.end() <= word.start:
            amount = next(amounts, None)
        if not amount or word.start < amount.start():
            kept.append(word)
        elif word.start == amount.start():
            least = amount["least"] or _SPELT.get(amount["spelt"].lower().replace("-", " "), 0)
            degrees = (float(least) + float(amount["most"] or least)) / 2
            is_angle = amount["degrees"] or amount["spelt"]
            tag, meaning = ("angle", str(degrees)) if is_angle else ("filler", "")
            kept.append(Word(tag, meaning, "", Sense(), amount[0], *amount.span()))
    return kept


def _has(words: Sequence[Word], *keys: str) -> bool:
    """Tells whether any of the words has one of these tags, or one like `aspect.size`."""
    return any(word.tag in keys or f"{word.tag}.{word.meaning}" in keys for word in words)


def _around(words: Sequence[Word], k: int) -> Around:
    """Returns the neighbours of word `k`."""
    sides = words[max(0, k - _REACH) : k][::-1], words[k + 1 : k + _REACH]
    before, after = (list(takewhile(lambda w: w.tag not in ("link", "mark"), s)) for s in sides)
    wider = (
        takewhile(lambda w: w.tag not in ("link", "mark") or w.text == "and", s) for s in sides
    )
    return Around(before[::-1], after, [word for side in wider for word in side])


def _retag(words: list[Word], k: int, key: str, degree: str = "") -> None:
    """Gives word `k` a tag or a key like `event.size`, and perhaps a degree such as `larger`."""
    tag, _, meaning = key.partition(".")
    sense = Sense(degrees=(degree,) if degree else ())
    words[k] = words[k]._replace(tag=tag, meaning=meaning, sense=sense)


def _after_name(words: Sequence[Word]) -> Sequence[Word]:
    """Returns what follows "the red cube" or "it", if the words start so, and else all of them."""
    rest = list(dropwhile(lambda word: word.tag in _IN_A_NAME, words))
    is_named = words and words[0].tag in ("the", "it") and _has(rest[:1], "shape", "one", "it")
    return rest[1:] if is_named else words


def _names_one(words: Sequence[Word]) -> bool:
    """Tells whether the words name a single object."""
    return any(w.tag in ("shape", "it", "one") and w.form != "plural" for w in words)


def _is_owned(around: Around) -> bool:
    """Tells "its angle", "the cube's angle" and "the angle of the cube"."""
    owners = [word.tag for word in around.before[-2:]]
    if owners[-1:] in (["its"], ["shape"]) or owners == ["shape", "be"]:
        return True
    rest = around.after[1:]
    return _has(around.after[:1], "of") and _after_name(rest) is not rest


def _turn(words: list[Word], k: int) -> None:
    """Makes a rotation of "turned", unless anything follows that the object could turn into."""
    around = _around(words, k)
    rest = list(dropwhile(_says_how_far, _after_name(around.after)))
    if words[k].text == "turn" and around.last in ("a", "the", "angle", "spin", "value"):
        _retag(words, k, "noun.rotation")
    elif around.last != "at" and (not rest or _follows_a_turn(rest)):
        _retag(words, k, "event.rotation")
    else:
        return
    _rotate(words, k)


def _says_how_far(word: Word) -> bool:
    """Tells whether a word may stand between "turned" and what it turns into, as "a bit" may."""
    is_adverb = word.text.endswith(("ly", "axis", "degrees", "spot")) or word.text.startswith("by ")
    is_filler = word.tag == "filler" and (is_adverb or word.text in (*_HOW_FAR, "a", "little"))
    return is_filler or word.tag in ("nearly", "only", "particle")


def _follows_a_turn(rest: Sequence[Word]) -> bool:
    """Tells whether the words after "turned" say when, how far or which way."""
    if _has(rest[:1], "to"):  # "to face the ball", "to the left", "by about 30 degrees"
        goal = [word for word in rest[1:] if word.tag not in ("the", "its", "a", "at", "nearly")]
        goal = list(dropwhile(_says_how_far, goal))
        return rest[0].text != "into" and _has(goal[:1], "act", "show", "hidden", *_AFTER_A_TURN)
    if _has(rest[:1], "a", "at", "from") and rest[0].text != "over":
        return _has(rest[:4], "angle", "time", "now") or not _has(rest, "value", "shape", "unknown")
    return _has(rest[:1], *_AFTER_A_TURN) and not _has(rest[1:3], "value")


def _rotate(words: list[Word], k: int) -> None:
    """Makes a remark on the camera of "the scene is rotated", and an aspect of "same rotation"."""
    around = _around(words, k)
    is_of_the_view = _has(around.before, "picture", "everything") or (
        _has(around.after[:1], "of") and _has(around.after, "picture")
    )
    is_of_the_view |= not around.before and _has(around.listed, "scenery.camera")
    if is_of_the_view and not around.has("shape", "it", "one", "not", "no", "nothing"):
        _retag(words, k, "scenery.camera")
    elif words[k].text.startswith("rotation"):
        is_kept = _has(around.listed, "same", "remain") and around.last not in (
            "a",
            "spin",
            "angle",
        )
        if is_kept or around.last in ("its", "different") or (k and words[k - 1].text == "'s"):
            _retag(words, k, "aspect.rotation")
    elif around.last == "a" and not words[k].form:  # "a slight twist"
        _retag(words, k, "noun.rotation")


def _angle(words: list[Word], k: int) -> None:
    """Makes an aspect of the angle that an object has or stands at. Any other is the camera's."""
    around = _around(words, k)
    if around.has("scenery.camera", "scenery.lighting", "show") or _has(around.before, "from"):
        return
    stands_at = any(word.text == "at" for word in around.before[-5:]) or _has(around.before, "have")
    differs = stands_at and around.last in ("different", "new", "another", "same")
    changes = _has(around.before[-2:], "event.change")
    is_own = _names_one(around.before) and (differs or changes)
    if (is_own or _is_owned(around)) and not around.has("event.move"):
        _retag(words, k, "aspect.rotation")


def _swap(words: list[Word], k: int) -> None:
    """Makes "swapped" a trade of places, unless it is for another object or for a value."""
    around = _around(words, k)
    aspects = {word.meaning for word in around.listed if word.tag == "aspect"}
    rest = [word for word in _after_name(around.after) if word.tag != "filler"]
    if aspects - {"move"} or around.has("scenery") or _has(rest[:1], "to", "from", "value"):
        return
    if _has(rest[:1], "with"):
        is_trade = _has(rest[1:2], "the", "that") and not _has(rest, "new")
    else:
        is_plural = any(w.form == "plural" or w.text in ("and", "they") for w in around.listed)
        is_label = not around.before and not around.after and words[k].text.startswith("swap")
        is_noun = _has(around.before[-1:], "aspect.move") and words[k].text.startswith("swap")
        is_trade = is_plural or is_label or is_noun
    if is_trade:
        _retag(words, k, "trade_places.swap")
        if [word.text for word in around.after[:3]] == ["with", "that", "of"]:
            _retag(words, k + 2, "filler")
        if _has(around.after[:1], "relation.between"):
            _retag(words, k + 1, "of")


def _amount(size: str, shade: str) -> Callable[[list[Word], int], None]:
    """Returns the rule for a word like "increase", which needs a size or a brightness beside it."""

    def rule(words: list[Word], k: int) -> None:
        around = _around(words, k)
        if around.has("aspect.size"):
            _retag(words, k, "event.size", size)
        elif around.has("aspect.color") and any(
            ambiguous_words().get(w.text) == "brightness" for w in (*around.before, *around.after)
        ):
            _retag(words, k, "event.shade", shade)

    return rule


def _grow(words: list[Word], k: int) -> None:
    """Makes "grew" mean "became" in "grew darker". A distance that grows is no object's size."""
    around = _around(words, k)
    rest = list(dropwhile(_says_how_far, around.after))
    if _has(around.before, "aspect.move", "aspect.layout", "aspect.count", "there"):
        _retag(words, k, "act")
    elif rest and rest[0].tag == "value" and rest[0].sense.degrees:
        _retag(words, k, "become")


def _brightness(words: list[Word], k: int) -> None:
    """Makes the brightness of one object an aspect of its colour. Any other is the light's."""
    around = _around(words, k)
    changes = _has(around.before[-2:], "event.change", "act") and _names_one(around.before)
    if changes or _is_owned(around):
        _retag(words, k, "aspect.color")


def _deep(words: list[Word], k: int) -> None:
    """Makes "deeper", "bright" and "light" degrees of a colour, where they are said of one."""
    around, text = _around(words, k), words[k].text
    following = [word for word in around.after[:2] if word.text != "in" or text == "deeper"][:1]
    is_color = _has(following, "aspect.color") or any(
        "color" in word.sense.attributes for word in following
    )
    if is_color or (text == "deeper" and _has(around.before, "aspect.color")):
        _retag(words, k, "value", {"deep": "dark", "deeper": "darker"}.get(text, "light"))


def _little(words: list[Word], k: int) -> None:
    """Makes a filler of "a little" and "a shade", unless they go on to name something."""
    around = _around(words, k)
    rest = list(dropwhile(lambda w: w.tag in ("value", "filler", "unknown"), around.after))
    is_compared = any(d in COMPARATIVES for word in around.after[:1] for d in word.sense.degrees)
    is_amount = is_compared or (words[k].text == "little" and not _has(rest[:1], "shape", "one"))
    if is_amount and k and words[k - 1].text == "a":
        if not _has(rest[:1], "shape", "one"):
            _retag(words, k - 1, "filler")
        _retag(words, k, "filler")


def _tilt(words: list[Word], k: int) -> None:
    """Takes "the cube is tilted" to be about the cube. Any other tilt is the camera's."""
    around = _around(words, k)
    is_named = any(word.tag == "shape" and word.form != "plural" for word in around.before)
    if is_named and not around.has("scenery", "seem", "appear"):
        _retag(words, k, "event.turn")


def _dim(words: list[Word], k: int) -> None:
    """Makes a remark on the light of "the second image is darker"."""
    around = _around(words, k)
    said = [word for word in around.before if word.tag not in ("the", "filler", "nearly")]
    if len(said) != 2 or not _has(said[1:], "be", "seem", "appear") or around.has("shape"):
        return
    if said[0].tag == "picture" or (said[0].tag == "time" and " " in said[0].text):  # not "after"
        _retag(words, k, "scenery.lighting")


def _as(words: list[Word], k: int) -> None:
    """Makes a filler of the afterthought ", about as big as the ball", which only compares."""
    around = _around(words, k)
    is_alone = k > len(around.before) and all(
        word.tag in ("nearly", "filler", "at") for word in around.before
    )
    tags = [word.tag for word in around.after[:3]]
    if is_alone and tags == ["value", "as", "the"] and "size" in words[k + 1].sense.attributes:
        for at in range(k, k + 1 + len(around.after)):
            _retag(words, at, "filler")
    else:
        _not_as(words, k)


def _not_as(words: list[Word], k: int) -> None:
    """Makes "not as big as it was" mean "smaller than it was"."""
    negation = k - 1 - (k > 1 and words[k - 1].text in ("quite", "nearly"))
    if negation < 0 or not _has([words[negation]], "not", "no_longer") or k + 2 >= len(words):
        return
    word, than = words[k + 1], words[k + 2]
    sizes = [*word.sense.attributes.get("size", ()), *word.sense.hints.get("size", ())]
    plain = "light" if word.text in ("bright", "light") else next(iter(word.sense.degrees), "")
    degree = {"large": "larger", "small": "smaller", "dark": "darker", "light": "lighter"}.get(
        sizes[0] if sizes else plain
    )
    if degree and (than.text.startswith("as") or than.tag in ("no_longer", "mark")):
        for at in (negation, k):
            _retag(words, at, "filler")
        _retag(words, k + 1, "value", OPPOSITE_DEGREES[degree])
        if than.tag != "mark":
            _retag(words, k + 2, "like" if than.text == "as" else "now")


def _vertical(words: list[Word], k: int) -> None:
    """Makes "moved up" go up the picture, which is backwards. "Up to the cube" is no direction."""
    around = _around(words, k)
    before = list(dropwhile(_says_how_far, reversed(around.before)))
    rest = list(dropwhile(_says_how_far, around.after))
    named = [word for word in rest if word.text not in ("in", "within", "the")]
    ends = not rest or _has(named[:1], "time", "now", "picture", "ordinal")
    if ends and _has(before[:1], "event.move") and not around.has("scenery"):
        _retag(words, k, "way.behind" if words[k].text == "up" else "way.front")


_RULES: Mapping[str, Callable[[list[Word], int], None]] = {
    "turn": _turn,
    "rotate": _rotate,
    "angle": _angle,
    "swap": _swap,
    "increase": _amount("larger", "lighter"),
    "decrease": _amount("smaller", "darker"),
    "grow": _grow,
    "brightness": _brightness,
    "deep": _deep,
    "little": _little,
    "as": _as,
    "tilt": _tilt,
    "dim": _dim,
    "vertical": _vertical,
}
_EARLY = ("brightness", "deep", "little")
