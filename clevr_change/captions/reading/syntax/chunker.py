"""Groups a sentence's tagged words into phrases, and gives each the role of its preposition."""

from collections.abc import Sequence
from dataclasses import replace

from clevr_change.captions.reading.syntax.clauses import AUXILIARIES
from clevr_change.captions.reading.syntax.folding import append, revised
from clevr_change.captions.reading.syntax.noun_phrases import STARTS, noun_phrase, tag_at
from clevr_change.captions.reading.syntax.phrases import Found, Mention, Phrase
from clevr_change.captions.reading.syntax.place_phrases import place_phrase
from clevr_change.captions.reading.told import Place
from clevr_change.captions.reading.vocabulary import Sense, Word

_GOVERNORS = frozenset(["from", "to", "arrow", "of", "with", "at", "like", "as", "instead_of"])
_GOVERNED = frozenset(["object", "value", "aspect", "scenery", "picture", "time", "gleam", "noun"])
_DROPPED = frozenset(
    [
        "filler",
        "the",
        "a",
        "its",
        "part",
        "mark",
        "non",
        "ordinal",
        "old",
        "region",
        "number",
        "last",
    ]
)
_PRONOUNS = {
    "it": Mention(article="it"),
    "they": Mention(article="they", count=2),
    "what": Mention(article="what"),
    "something": Mention(article="a"),
    "newcomer": Mention(article="the", new=True),
    "one": Mention(article="a", elliptic=True),
    "nothing": Mention(article="no"),
    "everything": Mention(article="all", count=2),
    "rest": Mention(article="the", count=2, other=True),
}
_PARTITIVES = {"one": "a", "none": "no", "no": "no", "all": "all", "a": "a", "the": "the"}
_PARTITIVES |= {"number": ""}


def phrases_of(words: Sequence[Word]) -> list[Phrase]:
    """Returns the phrases of one sentence."""
    phrases: list[Phrase] = []
    role, at = "", 0
    while at < len(words):
        word = words[at]
        found, at = _next_phrases(words, at)
        if found and found[0].tag in _GOVERNORS:
            role = _role_after(word, role, phrases, words[at : at + 8])
            if word.tag == "arrow" or word.meaning == "away":
                phrases.append(replace(found[0], tag=word.meaning or word.tag))
            continue
        for phrase in found:
            _govern(phrase, role, phrases)
            append(phrases, phrase)
        keeps_role = found and found[0].is_a(*AUXILIARIES)  # "from being red"
        keeps_role = keeps_role and (role == "instead_of" or word.text == "being")
        if found and not keeps_role and not found[0].is_a("only", "nearly", "now", "then"):
            role = ""
    return revised(phrases)


def _role_after(word: Word, role: str, phrases: Sequence[Phrase], following: Sequence[Word]) -> str:
    """Returns the role that a preposition gives, where `role` is that of one right before it.

    In "like in the first picture" and "to a shade of blue", the first preposition governs.
    """
    if role and word.tag in ("at", "of", "as"):
        return role
    if word.tag == "of" and phrases and phrases[-1].is_a("aspect", "value") and following:
        found = noun_phrase(following, 0)
        if found and found[0] and found[0][0].tag == "value":
            return phrases[-1].role
    return "to" if word.tag == "arrow" else word.tag


def _govern(phrase: Phrase, role: str, earlier: list[Phrase]) -> None:
    """Gives a phrase the role of the preposition before it, if it can take one."""
    if role == "instead_of" and phrase.is_a("event", "noun"):  # "moved rather than removed"
        earlier += [Phrase("link", 0, 0, "but"), Phrase("not", 0, 0)]
    elif phrase.tag == "place":
        is_governed = role == "from" or (role in ("to", "like") and not phrase.role)
        is_governed |= role == "instead_of"
        phrase.role = role if is_governed else phrase.role
    elif phrase.tag in _GOVERNED and role:
        phrase.role = role
    if _is_the_floor(phrase):
        phrase.tag, phrase.meaning, phrase.sense = "scenery", "setting", Sense()


def _is_the_floor(phrase: Phrase) -> bool:
    """Tells "on a flat surface" and "the gray surface" from the surface of an object."""
    if phrase.tag != "value" or phrase.text != "surface" or "its" in phrase.marks:
        return False
    is_colored = phrase.sense.attributes.keys() == {"color"}
    is_known = "the" in phrase.marks and not phrase.role
    return phrase.role == "at" or (is_colored and (is_known or phrase.role == "of"))


def _next_phrases(words: Sequence[Word], at: int) -> Found:
    """Returns the phrases that start at word `at`, if any, and the position after them."""
    word, following = words[at], tag_at(words, at + 1)
    if found := place_phrase(words, at) or _partitive(words, at):
        return found
    if word.tag in STARTS and (found := noun_phrase(words, at)):
        return [_pronoun(p, "rest") if p.tag == "rest" else p for p in found[0]], found[1]
    phrase = Phrase.of(word)
    if word.tag in ("vacate", "resize"):
        return _verb_with_complement(phrase), at + 1
    if word.tag == "shifted":  # "left of where it was" is "now further left"
        way = replace(phrase, tag="place", meaning="", text="", role="toward")
        way.places = (Place(word.meaning, only_a_way=True),)
        return [replace(phrase, tag="now", meaning=""), way], at + 1
    if word.tag in _PRONOUNS:
        phrase = _pronoun(phrase, word.tag)
    elif word.tag == "number" and following not in ("link", "arrow", "mark"):
        phrase = replace(phrase, tag="object", mention=Mention(count=2, numbered=True))
    elif word.text in ("this", "these", "those"):
        phrase.tag = "that"
    elif word.text == "beyond":  # "no change beyond the camera"
        phrase = replace(phrase, tag="link", meaning="except")
    elif word.tag == "old" and (following == "link" or word.text == "earlier"):  # "old: red"
        phrase = replace(phrase, tag="time", meaning="before")
    elif word.text == "/" and following == "time":  # "before: red / after: blue"
        phrase = replace(phrase, tag="link", meaning="stop")
    elif word.tag == "toward":  # "the camera came closer"
        phrase.tag = "particle"
    elif word.tag in _DROPPED or word.tag == "relation":
        return [], at + 1
    return [phrase], at + 1


def _verb_with_complement(verb: Phrase) -> list[Phrase]:
    """Spells out "left its spot" as "moved from its spot", and "grew" as "was resized to large"."""
    if verb.tag == "vacate":
        spot = Phrase("aspect", verb.start, verb.end, "move", role="from")
        return [replace(verb, tag="event", meaning="move"), spot]
    size = Phrase("value", verb.start, verb.end, role="to", sense=Sense({"size": (verb.meaning,)}))
    return [replace(verb, tag="event", meaning="size"), size]


def _pronoun(phrase: Phrase, kind: str) -> Phrase:
    """Returns a phrase as the mention that one of the `_PRONOUNS` makes."""
    mention = replace(_PRONOUNS[kind], places=[])
    mention.other |= phrase.meaning == "else"
    return replace(phrase, tag="object", mention=mention)


def _partitive(words: Sequence[Word], at: int) -> Found | None:
    """Reads "one of the cubes", "none of them" or "the smaller of the two" as one mention."""
    if words[at].tag not in _PARTITIVES:
        return None
    of = at + 1
    while of < at + 3 and tag_at(words, of) in ("value", "region", "one"):
        of += 1
    if tag_at(words, of) != "of" or tag_at(words, of + 1) in ("", "one", "none", "number"):
        return None
    found = noun_phrase(words, of + 1) or ([Phrase.of(words[of + 1])], of + 2)
    whole = [_pronoun(p, p.tag) if p.tag in ("they", "rest") else p for p in found[0]]
    if len(whole) != 1 or not (mention := whole[0].mention) or mention.count == 1:
        return None
    picker, is_of_them = words[at:of], mention.is_pronoun
    mention.article = _PARTITIVES[picker[0].tag]
    if picker[0].tag in ("one", "the"):
        mention.count, mention.numbered = 1, False
        mention.elliptic |= is_of_them
    own = noun_phrase([*picker, words[of]._replace(tag="one")], 0) if len(picker) > 1 else None
    if own and own[0] and (picked := own[0][0].mention):
        mention.sense = mention.sense.merged(picked.sense)
        mention.places += picked.places
    return [replace(whole[0], start=picker[0].start)], found[1]
