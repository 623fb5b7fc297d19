"""Describes a dataset's world to CLEVR's question generator, which knows only CLEVR's own."""

import itertools
from collections.abc import Collection, Iterator

from clevr_change.captions.templates import Templates
from clevr_change.core.scene import Json
from clevr_change.core.world import TABLES, UNNAMED, World

_RELATIONS = ("left", "right", "behind", "front")
_MAX_COUNT = 10  # the highest answer that the generator expects to "how many"


def metadata(world: World) -> Json:
    """Returns the content of the generator's `--metadata_file`.

    That is each attribute's values, and the answer type of each function that can end a question.
    """
    types: Json = {"Integer": None, "Bool": None, "Relation": _RELATIONS}
    outputs = dict.fromkeys(("equal_integer", "less_than", "greater_than"), "Bool")
    for prefix in ("", "filter_", "relate_filter_"):
        outputs |= {f"{prefix}count": "Integer", f"{prefix}exist": "Bool"}
    for attribute in TABLES:
        values = _values(world, attribute)
        # The generator fails on a type with one value. It takes None for "any".
        types[attribute.title()] = [*values, None] if len(values) == 1 else values
        outputs |= {f"query_{attribute}": attribute.title(), f"equal_{attribute}": "Bool"}
    functions = [{"name": name, "output": output} for name, output in outputs.items()]
    return {"dataset": "CLEVR-v1.0", "types": types, "functions": functions}


def _values(world: World, attribute: str) -> tuple[str, ...]:
    """Returns the values of an attribute that some object can have, which may include `UNNAMED`."""
    found = (value for shape in world.shapes for value in world.allowed(attribute, shape))
    return tuple(dict.fromkeys(found))


def synonyms(world: World, templates: Templates) -> Json:
    """Returns the content of the generator's `--synonyms_json`: the words that captions use."""
    words = {"thing": templates.words("shape", None)}
    words |= {relation: templates.words("relation", relation) for relation in _RELATIONS}
    for attribute in TABLES:
        named = filter(None, _values(world, attribute))
        words |= {value: templates.words(attribute, value) for value in named}
    return words


def limits_broken(world: World, most_objects: int, keys: Collection[str] = ()) -> Iterator[str]:
    """Yields a sentence for each thing in a dataset that the generator cannot handle.

    `keys` has every key that an object of its scenes has.
    """
    if UNNAMED in _values(world, "color"):
        yield (
            'A model that keeps its own materials has "" as its color and material. Leave out each '
            "question that asks for, compares or names one, since a picture may show any."
        )
    for key, attribute in (("size_factor", "size"), ("shade", "color")):
        if key in keys:
            yield (
                f"It does not read {key}, so objects of 'the same {attribute}' only share the name "
                "of one, and can look a little different."
            )
    if most_objects > _MAX_COUNT:
        yield (
            f"It can fail on a scene of more than {_MAX_COUNT} objects, and one here has "
            f"{most_objects}."
        )
    for attribute in TABLES:
        for part, whole in itertools.permutations(filter(None, _values(world, attribute)), 2):
            if part in whole:
                yield (
                    f"It counts the {attribute} {whole!r} as {part!r} too, since one name holds "
                    "the other, so some of its answers will be wrong."
                )
