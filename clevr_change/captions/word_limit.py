"""Works out how many words a caption can need, for the templates' `max_words`."""

from collections.abc import Iterable

from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.roles import CONDITION_ROLES, roles_of
from clevr_change.captions.templates import Templates
from clevr_change.core.changes import CHANGE_TYPES, attribute_of
from clevr_change.errors import CaptionError


class WordLimitError(CaptionError):
    """No true caption of a change fits into `max_words`. The message ends in a line of advice."""


def word_count(text: str) -> int:
    """Returns the number of words of a text, as `max_words` counts them."""
    return len(text.split())


def enough_words(
    templates: Templates, types: Iterable[str] = CHANGE_TYPES, relations: bool = True
) -> int:
    """Returns a `max_words` with which every change of these types has a caption, in any scene.

    At worst, a caption has to state all attributes of an object and, with `relations`, a landmark.
    Of the two objects of a swap, only one can need a landmark.
    """
    patterns, longest = templates.written.patterns, dict[str, str]()
    for (kind, value), synonyms in templates.written.words.items():
        key = "model" if kind == "shape" and value in templates.written.unpainted else kind
        longest[key] = max(longest.get(key, ""), min(synonyms, key=word_count), key=word_count)

    def shortest(role: str, **slots: str) -> str:
        """Returns the shortest template of a role, with its slots filled."""
        return min((pattern.fill(slots) for pattern in patterns[role]), key=word_count)

    bare, model = dict.fromkeys(ATTRIBUTES, ""), longest.pop("model", "")
    full_model = shortest("phrase", **bare | {"size": longest["size"], "shape": model})
    full = max(shortest("phrase", **longest), full_model, key=word_count)
    noun = shortest("phrase", **bare | {"shape": max(longest["shape"], model, key=word_count)})
    relational = shortest("relational", phrase=full, relation=longest["relation"], landmark=full)
    referent = relational if relations else full
    slots = {"referent": referent, "result": noun, "partner": full}
    sentences = [
        shortest(role, **slots, value=longest[attribute_of(name) or "shape"])
        for name in types
        for role in roles_of(name)
        if patterns.get(role)
    ]
    for role in ("no_change", *CONDITION_ROLES):
        sentences += [pattern.fill({}) for pattern in patterns.get(role, ())]
    return max(map(word_count, sentences))


def raise_the_limit(templates: Templates) -> str:
    """Returns the advice for a `max_words` that is too low, with a value that is sure to do."""
    return (
        f"Raise max_words in {templates.paths['limits']} to {enough_words(templates)}, which is "
        "enough for any scene."
    )
