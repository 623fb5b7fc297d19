"""Fits a lexicon to the nouns of a world's own shapes, which come from file names and tables."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from clevr_change.captions.scenes import name_words
from clevr_change.core import studio
from clevr_change.errors import TemplateError

ANOTHER_NOUN = "Give the model another noun: rename its file, or name it in the models' table."


class WorldShapes(NamedTuple):
    """The names of a world's shapes, and of those among them that keep a model's own materials."""

    names: Collection[str]
    unpainted: Collection[str] = ()


def fit_nouns(lexicon: dict[str, Any], shapes: WorldShapes) -> None:
    """Takes the nouns of CLEVR's shapes out of a lexicon, where they would clash with a world's.

    A shape that the world lacks gives up a noun that one of the world's has. Beside models it goes
    altogether, and a sphere is not called a ball if one of them is a soccer ball.
    """
    nouns: dict[str, list[str]] = lexicon["shape"]
    taken = {noun for name in shapes.names for noun in nouns.get(name, ())}
    models = [set(name_words(noun)) for name in shapes.unpainted for noun in nouns.get(name, ())]
    for name in [name for name in nouns if name in studio.SHAPES]:
        if name in shapes.names:
            clear = [n for n in nouns[name] if not any(set(name_words(n)) < m for m in models)]
            nouns[name] = [n for n in nouns[name] if n == name or n in clear] or nouns[name]
        elif not shapes.unpainted and (left := [n for n in nouns[name] if n not in taken]):
            nouns[name] = left
        else:
            del nouns[name]
    lexicon.pop("unpainted", None)
    if shapes.unpainted:
        lexicon["unpainted"] = sorted(shapes.unpainted)
        _require_distinct({name: nouns.get(name, []) for name in shapes.names}, shapes.unpainted)


def _require_distinct(nouns: Mapping[str, list[str]], unpainted: Collection[str]) -> None:
    """Raises `TemplateError` if one shape's noun is part of another's, and their names hide that.

    The planner and the writer know no words. They learn from the names `truck` and `milk_truck`
    that "the truck" fits both.
    """
    holders: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    entries = [(name, noun) for name, synonyms in nouns.items() for noun in synonyms]
    for name, noun in entries:
        for word in name_words(noun):
            holders[word].add((name, noun))
    for name, noun in entries:
        for other, longer in sorted(set.intersection(*map(holders.__getitem__, name_words(noun)))):
            shown = set(name_words(name)) <= set(name_words(other))
            if noun != longer and not shown and (name in unpainted or other in unpainted):
                raise TemplateError(
                    f"The noun {noun!r} of the shape {name} would also fit the {longer!r} of the "
                    f"shape {other}. {ANOTHER_NOUN}"
                )
