"""Reads the JSON answer, bare or in a code fence, and whatever prose stands around it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.reading.reader import QUOTED, read_prose, words_of
from clevr_change.captions.reading.size_ratios import ratios_in
from clevr_change.captions.reading.syntax.chunker import phrases_of
from clevr_change.captions.reading.syntax.phrases import Phrase
from clevr_change.captions.reading.syntax.place_phrases import PRONOUN_LANDMARK
from clevr_change.captions.reading.told import (
    AFTER,
    BEFORE,
    COMPARATIVES,
    OPPOSITE_DEGREES,
    TINTS,
    Denial,
    ObjectPhrase,
    Place,
    Reading,
    ToldChange,
    Turn,
)
from clevr_change.captions.reading.vocabulary import Sense, Vocabulary, Word, camera_ways
from clevr_change.core.changes import CHANGE_TYPES, CONDITIONS, NO_CHANGE, attribute_of, unaliased

_KEYS = ("changes", "type", "object", "from", "to", "by")
_PARTNER_KEYS = ("with", "to", "by", "partner", "swapped_with", "other")
_WAY_KEYS = ("to", "by", "direction", "angle", "degrees")
_AMOUNT_KEYS = ("to", "by", "amount")
_BLANKS = ("", "-", "n/a", "none", "null")
_NO_CHANGE = (NO_CHANGE, "none")
_IN_A_FIELD = (
    "object",
    "value",
    "place",
    "link.comma",
    "link.dash",
    "link.and",
    "link.which",
    "be",
    "stand",
    "put",
    "aspect",
    "picture",
    "scenery",
    "time",
    "only",
    "nearly",
    "particle",
    "hidden",
)


class _NotUnderstood(Exception):
    """A part of the answer is not in the documented form."""


@dataclass
class _Field:
    """What `object`, `from` or `to` says."""

    sense: Sense = field(default_factory=Sense)
    places: list[Place] = field(default_factory=list)
    ways: list[Place] = field(default_factory=list)
    """Those of the places that can be directions, as "left" can."""


def read_json(text: str, vocabulary: Vocabulary) -> Reading | None:
    """Returns the reading of a text that holds a JSON answer, or None if it holds none.

    Prose around the JSON, and text under keys of the model's own, is read too. A claim there counts
    like any other.
    """
    if (start := min((text.find(mark) for mark in "{[" if mark in text), default=None)) is None:
        return None
    try:
        data, end = json.JSONDecoder(object_pairs_hook=_object).raw_decode(text, start)
    except (ValueError, RecursionError, _NotUnderstood):
        is_attempt = '"changes"' in text.lower() or '"type"' in text.lower()
        return Reading(unread=(text[start : start + QUOTED],)) if is_attempt else None
    around = f"{text[:start]}\n{text[end:]}"
    entries = _entries(data)
    if entries is None or (data == [] and around.strip("`json \n")):
        return None
    changes, unread, prose = [], [], [around, *_own_texts(data)]
    says_none = not entries
    for entry in entries:
        words = json.dumps(entry, ensure_ascii=False)[:QUOTED]
        try:
            if isinstance(entry, str):
                prose.append(entry)
            elif (change_type := _type_of(entry, vocabulary)) in _NO_CHANGE:
                says_none = True
            else:
                read, keys = _READERS.get(change_type, (_told, ()))
                if not vocabulary.graded:
                    read, keys = _told, ()
                changes.append(read(change_type, entry, words, vocabulary))
                prose += _own_texts({key: entry[key] for key in entry if key not in keys})
        except _NotUnderstood:
            unread.append(words)
    if "{" in around:  # a second answer
        unread.append(around[around.index("{") :][:QUOTED])
    rest = read_prose("\n".join(prose), vocabulary, is_whole=False)
    denials = (Denial(text[start:end][:QUOTED]),) if says_none else ()
    return replace(
        rest,
        changes=(
            *changes,
            *(c for c in rest.changes if c.object.attributes or c.type in CONDITIONS),
        ),
        denials=(*denials, *rest.denials),
        no_change=denials[0].words if denials else rest.no_change,
        unread=(*unread, *rest.unread),
    )


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Builds a JSON object with lower-case keys, and refuses a key that is there twice."""
    if len(found := {key.strip().lower(): value for key, value in pairs}) < len(pairs):
        raise _NotUnderstood
    return {
        key: value
        for key, value in found.items()
        if value is not None and (key in ("type", "changes") or not _is_blank(value))
    }


def _is_blank(value: Any) -> bool:
    """Tells whether a value only fills its field, as "N/A" does."""
    return isinstance(value, str) and value.strip().lower() in _BLANKS


def _entries(data: Any) -> list[Any] | None:
    """Returns the entries of a JSON answer, or None if the data is some other JSON."""
    if isinstance(data, dict) and "changes" in data:
        return data["changes"] if isinstance(data["changes"], list) else [data["changes"]]
    entries = data if isinstance(data, list) else [data]
    return entries if all(isinstance(each, dict) and "type" in each for each in entries) else None


def _own_texts(data: Any) -> list[str]:
    """Returns "key: text" for each key of a JSON object that is not documented."""
    items = data.items() if isinstance(data, dict) else ()
    lists = ((key, value if isinstance(value, list) else [value]) for key, value in items)
    texts = ((key, [each for each in values if isinstance(each, str)]) for key, values in lists)
    return [f"{key}: {', '.join(each)}" for key, each in texts if each and key not in _KEYS]


def _type_of(entry: Any, vocabulary: Vocabulary) -> str:
    """Returns an entry's type of change. It may be spelt as a word for it, such as "removed"."""
    if not isinstance(entry, Mapping) or not isinstance(given := entry.get("type"), str):
        raise _NotUnderstood
    name = unaliased(given.strip().lower().replace(" ", "_"))
    if name in (*CHANGE_TYPES, *CONDITIONS, *_NO_CHANGE):
        return name
    words = words_of(given.replace("_", " "), vocabulary)
    meanings = set(map(_type_named, words)) - {"change"}
    meanings -= {"move"} if "swap" in meanings else set()  # "position swap"
    if len(meanings) != 1 or not meanings <= {*CHANGE_TYPES, *CONDITIONS}:
        raise _NotUnderstood
    return meanings.pop()


def _type_named(word: Word) -> str:
    """Returns the type of change that a word stands for, or else its meaning or its tag."""
    if word.tag == "absent":
        return "drop"
    if word.text == "shade" or word.text == "brightness":
        return "shade"
    return next(
        (COMPARATIVES[d] for d in word.sense.degrees if d in COMPARATIVES), word.meaning or word.tag
    )


def _told(
    change_type: str, entry: Mapping[str, Any], words: str, vocabulary: Vocabulary
) -> ToldChange:
    """Returns the change that one entry tells."""
    if "to" in entry and "by" in entry:
        raise _NotUnderstood
    given = [entry.get("object", ""), entry.get("from", ""), entry.get("to", entry.get("by", ""))]
    if change_type in CONDITIONS:
        return ToldChange(
            change_type, words, directions=tuple(map(Place, camera_ways(str(given[2]))))
        )
    if change_type in ("add", "drop"):  # "from": "absent", "to": "present"
        given = ["" if _only_repeats(each, change_type, vocabulary) else each for each in given]
    named, start, end = (_field(each, vocabulary) for each in given)
    old, new = dict(named.sense.attributes), dict(end.sense.attributes)
    if change_type == "add":
        phrase = ObjectPhrase(new | old, named.sense.hints, (*named.places, *end.places))
        return ToldChange(change_type, words, phrase)
    for name, values in start.sense.attributes.items():
        is_named_as_it_is_now = set(old.get(name, ())) & set(new.get(name, ()))
        agreed = tuple(value for value in old.get(name, values) if value in values)
        old[name] = values if is_named_as_it_is_now else agreed
    if (attribute := attribute_of(change_type)) and attribute in end.sense.hints:
        new.setdefault(attribute, end.sense.hints[attribute])
    places = named.places + [replace(place, time=BEFORE) for place in start.places]
    if change_type == "move":
        places += [replace(place, time=AFTER) for place in end.places if place not in end.ways]
    phrase = ObjectPhrase(old, named.sense.hints, tuple(places))
    return ToldChange(
        change_type, words, phrase, new, tuple(end.ways) if change_type == "move" else ()
    )


def _told_degree(
    change_type: str, entry: Mapping[str, Any], words: str, vocabulary: Vocabulary
) -> ToldChange:
    """Returns a change of size, shade or colour, with the way that its fields say it went."""
    told = _told(change_type, entry, words, vocabulary)
    if change_type == "size":
        amounts = (entry[key] for key in _AMOUNT_KEYS if isinstance(entry.get(key), str))
        told = replace(told, ratios=tuple(ratio for text in amounts for ratio in ratios_in(text)))
    start, end = (_field(entry.get(key, ""), vocabulary).sense for key in ("from", "to"))
    named = [d for word in words_of(entry["type"], vocabulary) for d in word.sense.degrees]
    ways = {TINTS.get(degree, degree) for degree in (*named, *end.degrees)}
    ways = ways or {OPPOSITE_DEGREES[TINTS.get(degree, degree)] for degree in start.degrees}
    own = {
        way for way in ways if COMPARATIVES[way] == ("size" if change_type == "size" else "shade")
    }
    if len(own) > 1:
        raise _NotUnderstood
    if not own:
        return told
    new = end.attributes  # "larger" does not say that it is large
    if change_type == "color":
        change_type = "color_or_shade" if new else "shade"
    return replace(told, type=change_type, new=new, comparative=own.pop())


def _told_move(
    change_type: str, entry: Mapping[str, Any], words: str, vocabulary: Vocabulary
) -> ToldChange:
    """Returns a move, which may have a `direction` besides where it ends."""
    told = _told(change_type, entry, words, vocabulary)
    ways = _field(entry.get("direction", ""), vocabulary).places
    return replace(
        told, directions=(*told.directions, *(replace(w, only_a_way=True) for w in ways))
    )


def _told_turn(
    change_type: str, entry: Mapping[str, Any], words: str, vocabulary: Vocabulary
) -> ToldChange:
    """Returns a rotation, with any direction and angle that its fields give."""
    turns = []
    for given in (entry[key] for key in _WAY_KEYS if key in entry):
        is_number = str(given).strip("+-").replace(".", "", 1).isdigit()
        said = words_of(f"{given} degrees" if is_number else str(given), vocabulary)
        if any(word.tag in ("value", "shape", "not") or word.text == "or" for word in said):
            raise _NotUnderstood
        turns += [Turn(way=word.meaning) for word in said if word.tag == "spin"]
        if "from" not in entry:  # or else the two are where it pointed, from a zero of the model's
            turns += [Turn(degrees=float(word.meaning)) for word in said if word.tag == "angle"]
    told = _told(change_type, {"object": entry.get("object", "")}, words, vocabulary)
    return replace(told, turns=tuple(turns))


def _told_swap(
    change_type: str, entry: Mapping[str, Any], words: str, vocabulary: Vocabulary
) -> ToldChange:
    """Returns a swap. Its second object has a key of its own, or is listed with the first."""
    first = entry.get("object", entry.get("objects", ""))
    if isinstance(first, str) and entry.keys().isdisjoint(_PARTNER_KEYS):
        first = first.split(" and ")
    named = [*(first if isinstance(first, list) else [first])]
    named += [entry[key] for key in _PARTNER_KEYS if key in entry]
    if not 1 <= len(named) <= 2:
        raise _NotUnderstood
    one, *others = (_told(change_type, {"object": each}, words, vocabulary) for each in named)
    return replace(one, partner=others[0].object if others else None)


_READERS: Mapping[
    str, tuple[Callable[[str, Mapping[str, Any], str, Vocabulary], ToldChange], tuple[str, ...]]
] = {
    "color": (_told_degree, ()),
    "size": (_told_degree, ()),
    "shade": (_told_degree, ()),
    "move": (_told_move, ("direction",)),
    "rotation": (_told_turn, _WAY_KEYS),
    "swap": (_told_swap, ("objects", *_PARTNER_KEYS)),
}
"""For a dataset with graded changes: what reads each type's entry, and its further keys."""


def _only_repeats(given: Any, change_type: str, vocabulary: Vocabulary) -> bool:
    """Tells whether a field says no more than that the object is there, or is not."""
    words = vocabulary.tag(given) if isinstance(given, str) else []
    return len(words) == 1 and (
        words[0].tag in ("absent", "present") or words[0].meaning == change_type
    )


def _field(given: Any, vocabulary: Vocabulary) -> _Field:
    """Reads a field: a phrase, or an object with a key for each attribute."""
    if isinstance(given, Mapping):
        keys = [*(name for name in ATTRIBUTES if name in given), *sorted(given.keys() - ATTRIBUTES)]
        if not all(isinstance(given[key], str) for key in keys):
            raise _NotUnderstood
        given = " ".join(given[key] for key in keys)
    if not isinstance(given, str):
        raise _NotUnderstood
    found = _Field()
    for phrase in phrases_of(words_of(given, vocabulary)):
        mention = phrase.mention if phrase.tag == "object" else None
        stated, known = mention.sense if mention else phrase.sense, found.sense.attributes
        shared = known.keys() & stated.attributes
        if not _is_plain(phrase) or any(
            set(known[n]).isdisjoint(stated.attributes[n]) for n in shared
        ):
            raise _NotUnderstood
        found.sense = found.sense.merged(stated)
        places = [p for p in phrase.places if PRONOUN_LANDMARK not in p.landmarks]
        found.places += mention.places if mention else places
        found.ways += places if phrase.role == "toward" or phrase.form in ("bare", "plain") else ()
    return found


def _is_plain(phrase: Phrase) -> bool:
    """Tells whether a phrase can help to describe one object, with no "or" or "not"."""
    mention = phrase.mention if phrase.tag == "object" else None
    is_one = mention is None or (mention.count == 1 and not mention.foreign)
    return is_one and phrase.is_a(*_IN_A_FIELD) and "alternatives" not in phrase.marks
