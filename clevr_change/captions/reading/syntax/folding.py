"""Folds a phrase into its neighbour, or changes its part, where the two belong together."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from clevr_change.captions.reading.syntax.phrases import Mention, Phrase
from clevr_change.captions.reading.vocabulary import Sense

_LONGEST_ASIDE = 10  # phrases in parentheses


def append(phrases: list[Phrase], phrase: Phrase) -> None:
    """Adds a phrase, or folds it into those before it: "a cube with a matte finish"."""
    last = phrases[-1] if phrases else Phrase("", 0, 0)
    if last.text == "'s" and len(phrases) > 1 and _is_owned(phrase):
        phrases.pop()
        phrase.marks |= {"its"}
        if phrase.is_a("scenery", "gleam") and phrases[-1].tag == "object":
            phrase.role = phrases.pop().role  # "the cube's shadow" is about the shadow
    elif last.tag == "object" and last.mention and _describes(phrase, last.mention):
        last.mention.sense, last.end = phrase.sense.merged(last.mention.sense), phrase.end
        return
    elif last.is_a("value.color") and _is_shade_of(last.sense, phrase):
        last.sense, last.end = last.sense.merged(phrase.sense), phrase.end
        return
    elif phrase.form == "ing" and phrase.tag == "event" and last.is_a("scenery.camera"):
        last.end = phrase.end  # "it is the camera moving"
        return
    elif phrase.role == "as" and phrase.mention and "same" in last.marks:
        _match_value(last, phrase.mention)
    elif last.tag == "elsewhere" and phrase.role in ("of", "from") and phrase.tag != "time":
        return  # "on the other side of the cube" is not about the cube
    elif last.is_a("same.move") and last.text.endswith("to be") and phrase.tag == "value":
        # "It is green where it used to be brown."
        phrases[-1:] = [Phrase("link", 0, 0, "but"), replace(last, tag="formerly", meaning="")]
    elif _is_copy_of(last, phrase):
        assert last.mention
        assert phrase.mention
        last.mention.sense, last.end = phrase.mention.sense.merged(last.mention.sense), phrase.end
        return
    elif phrase.tag == "place" and last.is_a("aspect.move") and last.role == "from":
        is_goal = phrase.role in ("to", "toward") and phrase.form != "relation"
        phrase.role = phrase.role if is_goal else "from"  # "from its spot next to the cube"
    elif phrase.mention and phrase.tag == "object" and _stands_for_aspect(phrase.mention, phrases):
        phrase = replace(phrase, tag="value", sense=phrase.mention.sense, mention=None)
    phrases.append(phrase)


def revised(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Returns a sentence's phrases, with those mended whose sense shows only in what follows."""
    _mark_gone_as_verb(phrases)
    _mark_former_and_latter(phrases)
    return _without_parentheses(phrases)


def _without_parentheses(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Makes what is in parentheses a part of the object before it: "the cube (red, left)"."""
    kept: list[Phrase] = []
    at = 0
    while at < len(phrases):
        owner = kept[-1].mention if kept and kept[-1].tag == "object" else None
        inside = _description_at(phrases, at) if owner and not owner.is_pronoun else []
        if owner and inside:
            for phrase in inside:
                owner.sense = phrase.sense.merged(owner.sense)
            kept += [phrase for phrase in inside if phrase.tag == "place"]
            at += len(inside) + 2
        else:
            kept.append(phrases[at])
            at += 1
    return kept


def _description_at(phrases: Sequence[Phrase], at: int) -> list[Phrase]:
    """Returns what is in the parentheses that open at `at`, if that only describes an object."""
    if phrases[at].text != "(":
        return []
    inside = list(takewhile(lambda p: p.text != ")", phrases[at + 1 : at + _LONGEST_ASIDE]))
    is_plain = all(p.is_a("value", "place", "link.comma") and p.role in ("", "at") for p in inside)
    named = [name for phrase in inside for name in phrase.sense.attributes]
    return inside if is_plain and len(named) == len(set(named)) else []


def _match_value(same: Phrase, model: Mention) -> None:
    """Makes "the same color" the value red in "the same color as the red cube"."""
    stated = {name: v for name, v in model.sense.attributes.items() if name == same.meaning}
    if same.tag == "value" or (same.is_a("aspect.color", "aspect.material") and stated):
        same.sense = Sense(stated).merged(same.sense)
        same.tag, same.marks = "value", same.marks - {"same"}


def _describes(phrase: Phrase, mention: Mention) -> bool:
    """Tells "a cube with a matte finish", "a cube of metal" and "a cube in red"."""
    if phrase.tag != "value" or mention.is_pronoun:
        return False
    if phrase.role == "with":
        return bool(phrase.meaning) or "a" in phrase.marks
    return phrase.role == "of" or (phrase.role == "at" and mention.article == "a")


def _is_shade_of(shade: Sense, color: Phrase) -> bool:
    """Tells "a darker shade of red", which is one value."""
    is_color = color.tag == "value" and "color" in color.sense.attributes
    return is_color and bool(shade.degrees) and not shade.attributes and not color.meaning


def _is_copy_of(copy: Phrase, model: Phrase) -> bool:
    """Tells "a small copy of the red cube", which names one object."""
    is_copy = copy.tag == "object" and copy.mention is not None and copy.mention.elliptic
    return is_copy and model.tag == "object" and model.role == "of"


def _is_owned(phrase: Phrase) -> bool:
    """Tells whether "'s" before this phrase is a possessive, and does not stand for "is"."""
    is_noun = phrase.is_a("aspect", "scenery", "gleam") or (phrase.is_a("value") and phrase.meaning)
    return bool(is_noun) and not phrase.role and not phrase.marks & {"a", "the", "no"}


def _stands_for_aspect(mention: Mention, earlier: Sequence[Phrase]) -> bool:
    """Tells whether "one" means a finish or a colour: "its dull finish became a shiny one"."""
    nouns = (p for p in reversed(earlier[-8:]) if p.is_a("object", "aspect") or p.meaning)
    nouns = (p for p in nouns if not (p.mention and p.mention.is_pronoun))
    noun = next((p for p in nouns if p.is_a("object", "aspect", "value")), None)
    if not mention.elliptic or noun is None or noun.tag == "object":
        return False
    return noun.meaning in mention.sense.attributes or noun.meaning in mention.sense.hints


def _mark_former_and_latter(phrases: Sequence[Phrase]) -> None:
    """Makes "the latter" an object in "the latter is gone", but not in "the latter has a cube"."""
    for k, phrase in enumerate(phrases):
        if (
            phrase.tag == "time"
            and phrase.text in ("former", "latter")
            and phrase.role in ("", "of")
        ):
            rest = list(takewhile(lambda each: each.tag != "link", phrases[k + 1 : k + 6]))
            if rest and not any(each.is_a("object", "scenery", "not", "show") for each in rest):
                phrase.tag, phrase.meaning = "object", ""
                phrase.mention = Mention(article=phrase.text)


def _mark_gone_as_verb(phrases: Sequence[Phrase]) -> None:
    """Makes "gone" a verb in "has gone blue" and "has gone from the left to the right"."""
    for k, phrase in enumerate(phrases):
        if phrase.is_a("absent.gone"):
            rest = phrases[k + 1 : k + 4]
            goes_to = any(p.tag == "place" and p.role in ("to", "toward") for p in rest[:2])
            if goes_to or (rest and rest[0].tag == "value"):
                phrase.tag, phrase.meaning = "become", ""
