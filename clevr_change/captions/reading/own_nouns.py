"""Finds the nouns by which a chat model may call a world's own shapes, beyond their given words."""

from collections.abc import Collection, Mapping

from clevr_change.captions.reading.english import Spelling, synonyms_of, with_s

_IRREGULAR = {"man": "men", "mouse": "mice", "foot": "feet", "goose": "geese", "person": "people"}


def further_nouns(nouns: Mapping[str, Collection[Spelling]]) -> dict[Spelling, list[str]]:
    """Returns each further noun with the shapes that it can mean, given each shape's own `nouns`.

    They are the ends of a noun, as "truck" is of "milk truck", and the synonyms of any of these.
    A shape whose noun ends so comes before one for which it is a synonym.
    """
    ends: dict[Spelling, list[str]] = {}
    for shape, spellings in nouns.items():
        for spelling in map(_without_number, spellings):
            for k in range(len(spelling)):
                ends.setdefault(spelling[k:], []).append(shape)
            if len(spelling) == 2:  # "boombox"
                ends.setdefault(("".join(spelling),), []).append(shape)
    further = {spelling: list(shapes) for spelling, shapes in ends.items()}
    for spelling, shapes in ends.items():
        for synonym in synonyms_of(" ".join(spelling)):
            further.setdefault(synonym, []).extend(shapes)
    return further


def plurals(spelling: Spelling) -> list[Spelling]:
    """Returns the ways to spell a noun's plural."""
    word = spelling[-1]
    regular = with_s(word)
    forms = {regular, f"{word}s", _IRREGULAR.get(word, regular)}
    if word.endswith(("f", "fe")):
        forms.add(f"{word.removesuffix('e')[:-1]}ves")
    return [(*spelling[:-1], form) for form in sorted(forms)]


def _without_number(spelling: Spelling) -> Spelling:
    """Returns "chair" for "chair 2", since a picture does not show a file's number."""
    return spelling[:-1] if len(spelling) > 1 and spelling[-1].isdigit() else spelling
