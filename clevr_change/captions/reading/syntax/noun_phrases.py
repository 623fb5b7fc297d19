"""Groups an article, adjectives and a noun into a mention of an object, or into a value."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from clevr_change.captions.reading.syntax.phrases import Found, Mention, Phrase
from clevr_change.captions.reading.told import Attributes, Place
from clevr_change.captions.reading.vocabulary import Sense, Word

_ARTICLES = {"the": "the", "that": "the", "its": "the", "a": "a", "another": "a", "one": "a"}
_ARTICLES |= {"all": "all", "no": "no"}
_ADJECTIVES = frozenset(
    [
        "value",
        "number",
        "ordinal",
        "old",
        "new",
        "different",
        "same",
        "other",
        "region",
        "non",
        "last",
    ]
)
_ADVERBS = frozenset(["filler", "only", "nearly"])
_ABSTRACT = frozenset(["aspect", "scenery", "picture", "noun", "gleam", "rest", "time"])
_PARTICIPLES = ("event", "absent")  # "the added cube", "the missing cube"
_NOUNS_AS_ADJECTIVES = ("light", "solid", "square", "background")
_FURTHER = ("second", "third")  # "a second cube" is a new one
_LONGEST = 14  # words before the noun

STARTS = frozenset([*_ARTICLES, *_ADJECTIVES, *_ABSTRACT, "shape"])
"""The tags with which a noun phrase can start."""


def noun_phrase(words: Sequence[Word], at: int) -> Found | None:
    """Reads the noun phrase at word `at`, or returns None if there is none.

    "The red and blue balls" gives two phrases, and "the missing cube" a mention and a change.
    """
    head = _head_position(words, at)
    before, tag = words[at:head], tag_at(words, head)
    if tag == "shape" or (tag in ("one", "ones") and before):
        if words[head].text in ("shape", "shapes") and _names_aspect(before):
            return _abstract(before, words[head]._replace(tag="aspect", meaning="shape")), head + 1
        end = head + 1
        while tag_at(words, end) == "shape" and not words[end].sense.attributes:
            end += 1  # "a cube shape"
        return _objects(before, words[head]._replace(end=words[end - 1].end)), end
    # In "red in both" and "the same in both", the adjective is not one of the time.
    is_predicate = tag == "time" and any(word.tag in ("value", "same", "number") for word in before)
    if is_predicate and before[0].tag == "the":  # but it is in "the darker second image"
        is_predicate = any(word.sense.attributes or not word.sense.degrees for word in before[1:])
    if tag in _ABSTRACT and not is_predicate:
        return _abstract(before, words[head]), head + 1
    if tag == "unknown" and before and before[0].tag in _ARTICLES and before[0].tag != "that":
        return _objects(before, words[head]), head + 1
    return _headless(words, at, head)


def tag_at(words: Sequence[Word], k: int) -> str:
    """Returns the tag of word `k`, or nothing if there is no such word."""
    return words[k].tag if 0 <= k < len(words) else ""


def _head_position(words: Sequence[Word], at: int) -> int:
    """Returns the position after the article and the adjectives that start at word `at`."""
    k = at
    while tag_at(words, k) in _ARTICLES and (k == at or words[k - 1].tag == "all"):
        k += 1
    has_article = k > at
    while k < min(len(words), at + _LONGEST):
        if not _is_modifier(words, k, k > at) and not _joins_adjectives(words, k, has_article):
            break
        k += 1
    return k


def _is_modifier(words: Sequence[Word], k: int, inside: bool) -> bool:
    """Tells whether word `k` can stand before a noun. `inside` says that it is not the first."""
    word, following = words[k], tag_at(words, k + 1)
    if word.tag == "same":
        return not word.form and not word.meaning and " " not in word.text
    if word.tag in _ADJECTIVES or word.tag in _ADVERBS:
        return True
    describes = following in ("value", "shape", "one", "ones")
    if word.tag == "unknown":
        return inside and (describes or following in _ABSTRACT or following == "unknown")
    if word.tag in _PARTICIPLES:
        follows_article = tag_at(words, k - 1) in ("the", "a", "one", "filler") and inside
        return follows_article and (describes or following in _ABSTRACT) and word.form != "s"
    if word.tag in ("now", "formerly"):  # "the now blue cube"
        return inside and following == "value" and _leads_to_noun(words, k + 1)
    if word.text in _NOUNS_AS_ADJECTIVES:
        return describes or (following == "filler" and words[k + 1].text.startswith("colo"))
    if word.tag == "hidden" and word.form == "past":  # "the half hidden cube"
        return inside and describes and tag_at(words, k - 1) in ("the", "a", "filler", "nearly")
    return word.tag == following == "aspect"


def _joins_adjectives(words: Sequence[Word], k: int, has_article: bool) -> bool:
    """Tells whether word `k` is a comma, slash, "and" or "or" between two adjectives."""
    joiner = words[k]
    if joiner.text not in (",", "/", "and", "or") or not 0 < k < len(words) - 1:
        return False
    left = words[k - 1]
    following = [w for w in words[k + 1 : k + 4] if w.tag not in ("filler", "non")]
    if {left.text, joiner.text} == {",", "and"} or (joiner.text, words[k + 1].text) == (",", "and"):
        return _leads_to_plural(words, k) and "value" in (left.tag, tag_at(words, k - 2))
    right = following[0] if following else joiner
    if right.tag != "value":
        return (
            has_article
            and joiner.text == ","
            and left.tag in ("value", "filler")
            and right.tag == "unknown"
        )
    if left.tag != "value":
        is_ordinal = left.tag == "ordinal" and joiner.text == ","
        return has_article and (is_ordinal or left.tag in ("filler", "unknown", "new"))
    if joiner.text in ("/", "or") or has_article or _leads_to_plural(words, k):
        return True
    one, other = left.sense.attributes, right.sense.attributes
    shared = one.keys() & other
    agree = all(set(one[name]) & set(other[name]) for name in shared)
    return agree and (joiner.text == "," or bool(shared))


def _leads_to_noun(words: Sequence[Word], k: int) -> bool:
    """Tells whether the adjectives from word `k` on end in a noun for an object."""
    return next((w.tag for w in words[k : k + _LONGEST] if w.tag != "value"), "") == "shape"


def _leads_to_plural(words: Sequence[Word], k: int) -> bool:
    """Tells whether adjectives go on from word `k` to a plural: "red, blue and gray balls"."""
    for word in words[k : k + _LONGEST]:
        if word.tag != "value" and word.text not in (",", "and"):
            return word.tag == "shape" and word.form == "plural"
    return False


def _names_aspect(before: Sequence[Word]) -> bool:
    """Tells whether "shape" after these words means an object's form, and not an object."""
    tags = {word.tag for word in before}
    forms = any("shape" in word.sense.attributes for word in before)
    return "its" in tags or forms or tags <= {"same", "different", "the", "a"}


def _combined(words: Sequence[Word]) -> tuple[Sense, bool]:
    """Returns what a run of adjectives says, and whether it offers values that exclude each other.

    In a compound such as "reddish purple", the last word counts.
    """
    attributes: dict[str, tuple[str, ...]] = {}
    hints: dict[str, tuple[str, ...]] = {}
    opposite: Attributes = {}
    degrees: tuple[str, ...] = ()
    alternatives = False
    for k, word in enumerate(words):
        previous = tag_at(words, k - 1)
        stated = word.sense.opposite if previous == "non" else word.sense.attributes
        for name, values in stated.items() if word.tag != "scenery" else ():
            known = attributes.get(name, values)
            shared = tuple(value for value in known if value in values)
            both_named = word.text in values and words[k - 1].text in known  # "red blue"
            alternatives |= not shared and (previous in ("link", "mark") or both_named)
            attributes[name] = shared or values
        hints |= word.sense.hints
        is_other = bool(degrees and word.sense.degrees) and word.sense.degrees[0] not in degrees
        alternatives |= is_other and any(w.text in ("or", "/") for w in words[max(0, k - 3) : k])
        degrees += word.sense.degrees if word.tag == "value" else ()
        opposite = word.sense.opposite or opposite
    faint = all(word.sense.faint for word in words if word.tag in ("value", "shape"))
    faint &= "material" in attributes
    return Sense(attributes, hints, faint, opposite, degrees), alternatives


def _objects(before: Sequence[Word], head: Word) -> list[Phrase]:
    """Returns the phrases of a mention, given the words before its noun."""
    tags = frozenset(word.tag for word in before)
    start = before[0].start if before else head.start
    if head.tag == "one" and before[-1].tag == "ordinal" and before[0].tag != "a":
        return [Phrase("time", start, head.end, before[-1].meaning)]
    article = next((_ARTICLES[word.tag] for word in before if word.tag in _ARTICLES), "")
    if before and before[0].text == "both" and head.form != "plural" and head.tag != "ones":
        article = "the"  # "both the cube and the ball"
    if "last" in tags and head.tag == "one" and article == "the":
        article = "latter"
    plural = head.form == "plural" or head.tag == "ones"
    number = max((int(word.meaning) for word in before if word.tag == "number"), default=2)
    mention = Mention(
        places=[Place(word.meaning) for word in before if word.tag == "region"],
        article=article,
        count=number if plural or article == "all" else 1,
        numbered="number" in tags,
        new="new" in tags or (article == "a" and any(word.text in _FURTHER for word in before)),
        other=bool(tags & {"other", "another"})
        or any(word.text == "second" for word in before if article == "the")
        or "old" in tags
        or (head.meaning == "copy" and article == "a"),
        elliptic=head.tag in ("one", "ones") or head.meaning == "copy",
        foreign=head.tag == "unknown",
    )
    if mention.foreign:
        head = head._replace(sense=Sense({"shape": (head.text,)}))
    if "now" in tags:
        k = [word.tag for word in before].index("now")
        mention.became, before = before[k + 1].sense, [*before[:k], *before[k + 2 :]]
    sense, alternatives = _combined([*before, head])
    senses = [sense]
    if alternatives and plural:  # "the red and blue balls"
        colors = [w.sense.attributes for w in before if "color" in w.sense.attributes] or [{}]
        senses = [replace(sense, attributes={**sense.attributes, **color}) for color in colors]
        mention.count, alternatives = 1, False
    marks = tags | {"alternatives"} if alternatives else tags
    mention.sense = senses[0]
    mentions = [mention, *(replace(mention, sense=s, places=[*mention.places]) for s in senses[1:])]
    objects = [Phrase("object", start, head.end, mention=each, marks=marks) for each in mentions]
    return objects + _participles(before)


def _participles(before: Sequence[Word]) -> list[Phrase]:
    """Returns a phrase for each change that is told by an adjective, as in "the added cube"."""
    return [replace(Phrase.of(w), form="adjective") for w in before if w.tag in _PARTICIPLES]


def _abstract(before: Sequence[Word], head: Word) -> list[Phrase]:
    """Returns the phrases of a noun that names no object: "its matte finish", "a small shift"."""
    sense, alternatives = _combined(before)
    marks = frozenset(word.tag for word in before) | ({"alternatives"} if alternatives else set())
    phrase = replace(Phrase.of(head), start=before[0].start if before else head.start, marks=marks)
    if (head.tag, head.meaning) == ("noun", "color") and "color" in sense.attributes:
        return [phrase, replace(phrase, tag="value", role="to", sense=sense)]  # "a blue paint job"
    if head.tag != "aspect":
        return [phrase]
    stated = {n: v for n, v in sense.attributes.items() if n != "size" or head.meaning == "size"}
    if stated or (sense.degrees and head.meaning in ("color", "size", "looks")):
        phrase = replace(phrase, tag="value", sense=replace(sense, attributes=stated))
    return [phrase, *_participles(before)]


def _counts_objects(earlier: Sequence[Word]) -> bool:
    """Tells whether "the second" follows "the first ball", and so is a ball and no picture."""
    return any((one.text, other.tag) == ("first", "shape") for one, other in pairwise(earlier))


def _headless(words: Sequence[Word], at: int, end: int) -> Found | None:
    """Reads words that have no noun after them: "a bright red", "the second", "the other four"."""
    run = words[at:end]
    tags = [word.tag for word in run]
    if "value" in tags:
        run = run[: len(tags) - tags[::-1].index("value")]
        if "region" in tags[: len(run)] and tags[0] not in _ARTICLES:
            return None
        is_superlative = tags[0] == "the" and run[-1].sense.hints.keys() == {"size"}
        if tags[0] in ("one", "number") or is_superlative:  # "one red, two blue", "the largest"
            noun = "ones" if tags[0] == "number" else "one"
            return _objects(run, run[-1]._replace(tag=noun, text=noun)), at + len(run)
        sense, alternatives = _combined([word for word in run if word.text != "little"])
        marks = frozenset(tags[: len(run)]) | ({"alternatives"} if alternatives else set())
        phrase = Phrase("value", run[0].start, run[-1].end, sense=sense, marks=marks)
        return [phrase] if sense.attributes or sense.hints or sense.degrees else [], at + len(run)
    for k, word in enumerate(run):
        is_further = k > 0 and tags[0] == "a" and word.text in _FURTHER
        if is_further or (k > 0 and word.tag == "last"):  # "a second", "the last"
            return _objects(run[: k + 1], word._replace(tag="one", text="one")), at + k + 1
        if word.tag == "ordinal" and tags[k + 1 : k + 2] == ["number"]:  # "the first two"
            return _objects(run[: k + 2], run[k + 1]._replace(tag="ones")), at + k + 2
        if word.tag == "ordinal" and _counts_objects(words[max(0, at - _LONGEST) : at]):
            return _objects(run[: k + 1], word._replace(tag="shape", meaning="")), at + k + 1
        if word.tag == "ordinal" or (word.text == "original" and "number" not in tags):
            counts_points = at + k == 0 and words[1:2] and words[1].text == ","  # "First, ..."
            counts_points = counts_points or tag_at(words, at + k + 1) in ("part", "think")
            time = Phrase("time", run[0].start, word.end, word.meaning or "before", text=word.text)
            return [] if counts_points else [time], at + k + 1
    for tag, noun in (("number", "ones"), ("other", "one")):
        if tag in tags and tags[0] in (*_ARTICLES, "other"):
            run = run[: tags.index(tag) + 1]
            return _objects(run, run[-1]._replace(tag=noun, text=noun)), at + len(run)
    return None
