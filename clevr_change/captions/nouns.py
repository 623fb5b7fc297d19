"""Fits a lexicon to the nouns of a world's own shapes, which come from file names and tables."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from clevr_change.captions.scenes import name_words
from clevr_change.core import studio
from clevr_change.core.world import World
from clevr_change.errors import TemplateError

ANOTHER_NOUN = "Give the model another noun: rename its file, or name it in the models' table."


class WorldShapes(NamedTuple):
    """The names of a world's shapes, and of those among them whose nouns need more care."""

    names: Collection[str]
    models: Collection[str] = ()
    """The imported models and the everyday objects."""
    unpainted: Collection[str] = ()
    """The models that keep their own materials."""

    @classmethod
    def of(cls, world: World) -> "WorldShapes":
        """Sorts the shapes of a world."""
        shapes = world.shapes
        models = [name for name in shapes if shapes[name].solid in ("model", "parts")]
        return cls(list(shapes), models, [name for name in models if not shapes[name].painted])


def fit_nouns(lexicon: dict[str, Any], shapes: WorldShapes) -> None:
    """Takes the nouns of CLEVR's shapes out of a lexicon, where they would clash with a world's.

    A shape that the world lacks gives up a noun that one of the world's has. Beside models it goes
    altogether, and a sphere is not called a ball if one of them is a soccer ball. It raises
    `TemplateError` if a model's noun would mislead.
    """
    nouns: dict[str, list[str]] = lexicon["shape"]
    taken = {noun for name in shapes.names for noun in nouns.get(name, ())}
    longer = [set(name_words(noun)) for name in shapes.models for noun in nouns.get(name, ())]
    for name in [name for name in nouns if name in studio.SHAPES]:
        if name in shapes.models:  # a model that is called a cube need not be a block
            nouns[name] = [name] if name in nouns[name] else nouns[name]
        elif name in shapes.names:
            clear = [n for n in nouns[name] if not any(set(name_words(n)) < m for m in longer)]
            nouns[name] = [n for n in nouns[name] if n == name or n in clear] or nouns[name]
        elif not shapes.models and (left := [n for n in nouns[name] if n not in taken]):
            nouns[name] = left
        else:
            del nouns[name]
    lexicon.pop("unpainted", None)
    if shapes.unpainted:
        lexicon["unpainted"] = sorted(shapes.unpainted)
    if shapes.models:
        own = {name: nouns.get(name, []) for name in shapes.names}
        for fault in (*_false_nouns(lexicon, shapes), *_overlapping_nouns(own, shapes)):
            raise TemplateError(f"{fault} {ANOTHER_NOUN}")


def _false_nouns(lexicon: Mapping[str, Any], shapes: WorldShapes) -> Iterator[str]:
    """Yields a message for each painted model whose noun names a colour or a material."""
    tables = (lexicon[kind].values() for kind in ("color", "material"))
    looks = {word.casefold() for table in tables for synonyms in table for word in synonyms}
    for name in sorted(set(shapes.models).difference(shapes.unpainted)):
        for noun in lexicon["shape"].get(name, ()):
            if stated := looks.intersection(name_words(noun)):
                yield (
                    f"The noun {noun!r} says {min(stated)}, but its objects are painted in any of "
                    "the world's colours and materials."
                )


def _overlapping_nouns(nouns: Mapping[str, list[str]], shapes: WorldShapes) -> Iterator[str]:
    """Yields a message for each noun that is part of another, unless the writer allows for that.

    The planner and the writer know no words. They learn from the names `truck` and `milk_truck`
    that "the truck" fits both, and look for that only where an object is unpainted.
    """
    models, unpainted = set(shapes.models), set(shapes.unpainted)
    holders: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    entries = [(name, noun) for name, synonyms in nouns.items() for noun in synonyms]
    for name, noun in entries:
        for word in name_words(noun):
            holders[word].add((name, noun))
    for name, noun in entries:
        for other, longer in sorted(set.intersection(*map(holders.__getitem__, name_words(noun)))):
            if name == other or noun == longer or models.isdisjoint((name, other)):
                continue
            shown = set(name_words(name)) <= set(name_words(other))
            if not shown or unpainted.isdisjoint((name, other)):
                yield f"The noun {noun!r} of the shape {name} would also fit the {longer!r}."
