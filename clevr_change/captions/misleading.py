"""Compares a user's templates with what their words mean in English.

Captions are checked by reading them back with the templates that wrote them. So templates that
call blue things red pass every check, and only this comparison can notice.
"""

from collections.abc import Iterator
from functools import cache

from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.contexts import Context, load_context
from clevr_change.captions.language import CaptionLanguage
from clevr_change.captions.prose import shipped_tones
from clevr_change.captions.reading.vocabulary import Vocabulary
from clevr_change.captions.roles import CONDITION_ROLES, QUALIFIED_ROLES
from clevr_change.captions.templates import MORE, Pattern, Templates, load_templates
from clevr_change.captions.tones import PLAIN
from clevr_change.core.changes import CHANGE_TYPES, CLASSIC_TYPES, EXTRA_TYPES, NO_CHANGE
from clevr_change.plumbing.terminal import notice, printable

_SENTENCE_ROLES = (*CHANGE_TYPES, NO_CHANGE, *CONDITION_ROLES, *QUALIFIED_ROLES)
_OBJECT, _OTHER = "the large red metal cube", "the small green rubber sphere"
_NEW_VALUES = {"color": "blue", "material": "rubber", "size": "small"}
_SHOWN = 5
_REMEDY = "Unless you mean that, correct the templates: captions with them verify as true."


def warn_of_misleading(templates: Templates, for_dataset: bool = True) -> None:
    """Prints a warning if the templates have words or sentences that mean something else.

    A dataset is also warned if it would get English sentences among those of another language.
    """
    if found := list(misleading_entries(templates)):
        more = [f"and {len(found) - _SHOWN} more"] if len(found) > _SHOWN else []
        lines = "".join(f"\n  {printable(line)}" for line in (*found[:_SHOWN], *more))
        notice(f"Warning: the templates say something else than they stand for.{lines}\n{_REMEDY}")
    if for_dataset and templates.more and MORE not in templates.data and not is_english(templates):
        notice(
            f"Warning: the templates are not in English, but {MORE}.json is, which has the "
            "sentences for size, rotation, swap, shade and a move's direction. Put a "
            "translated copy of it among your templates."
        )


def misleading_entries(templates: Templates) -> Iterator[str]:
    """Yields a message for each word or sentence that stands for what it does not say."""
    yield from _misleading_words(templates)
    own = {role: _own_patterns(templates, role) for role in (*_SENTENCE_ROLES, "relational")}
    if any(own.values()) and is_english(templates):
        for role, patterns in own.items():
            for pattern in patterns:
                if (said := _said_instead(role, pattern)) is not None:
                    yield f"{pattern.source} reads as {said}"


def warn_of_english_tone(templates: Templates, context: Context | None) -> None:
    """Prints a warning if a shipped tone would put English around captions in another language."""
    if context is None or context.tone.frames == PLAIN.frames:
        return
    for name, tone in shipped_tones().items():
        if context.data["tone"].get("frames") == tone["frames"] and not is_english(templates):
            notice(
                f"Warning: the templates are not in English, but the tone {name!r} is, as in "
                f"{tone['frames'][0]!r}. Translate it in tones/{name}.json of your templates."
            )


def is_english(templates: Templates) -> bool:
    """Tells whether the free reader knows most of the words in the templates' sentences."""
    roles = (*CLASSIC_TYPES, NO_CHANGE)
    if not any(_own_patterns(templates, role) for role in roles):
        return True
    patterns = (pattern for role in roles for pattern in templates.written.patterns[role])
    words = _vocabulary().tag(" ".join(text for each in patterns for text in each.parts[::2]))
    known = [word.tag != "unknown" for word in words if word.text[:1].isalpha()]
    return 2 * sum(known) > len(known)


def _misleading_words(templates: Templates) -> Iterator[str]:
    """Yields a message for each word of the two lexicons that means another value."""
    defaults = _defaults()
    meanings = {
        word: key
        for grammar in (defaults.also_read, defaults.written)
        for key, words in grammar.words.items()
        for word in words
    }
    names = {key[1].replace("_", " "): key for key in templates.written.words if key[1]}
    for file, grammar, known in (
        ("lexicon", templates.written, meanings | names),
        ("reading", templates.also_read, meanings),
    ):
        for (kind, value), words in grammar.words.items():
            is_clevrs = (kind, value) in defaults.written.words
            for word in words:
                usual = known.get(spelt := " ".join(word.lower().split()))
                if usual is None and is_clevrs and value:
                    usual = _english_meaning(kind, value, word)
                # A new value may take over a mere synonym, as a colour named teal does from cyan.
                if usual and usual != (kind, value) and (is_clevrs or spelt in names):
                    yield (
                        f"{templates.paths[file]}: {word!r} stands for {value or 'any shape'}, "
                        f"but means {usual[1] or 'any shape'}"
                    )


def _english_meaning(kind: str, value: str, word: str) -> tuple[str, str] | None:
    """Returns the kind and value that English gives a word, if that cannot be `value`."""
    if kind in ATTRIBUTES:
        senses = [each.sense for each in _vocabulary().tag(word)]
        meant = [name for sense in senses for name in sense.attributes.get(kind, ())]
    else:
        relation = _english().read(f"{_OBJECT} {word} {_OTHER} moved").claim().relation
        meant = [relation] if relation else []
    return (kind, meant[0]) if meant and value not in meant else None


def _own_patterns(templates: Templates, role: str) -> list[Pattern]:
    """Returns the written templates of a role that the default ones do not have in that role."""
    usual = {pattern.parts for pattern in _defaults().written.patterns.get(role, ())}
    return [each for each in templates.written.patterns.get(role, ()) if each.parts not in usual]


def _said_instead(role: str, pattern: Pattern) -> str | None:
    """Returns what a template says in English, if that is clear and is not what its role says."""
    slots = {"referent": _OBJECT, "value": _NEW_VALUES.get(role, "")}
    slots |= dict.fromkeys(("result", "partner"), _OTHER)
    text = pattern.fill(slots | {"phrase": _OBJECT, "relation": "behind", "landmark": _OTHER})
    if role == "relational":
        referent = _english().read(f"{text} moved").claim().referent
        return "naming {landmark}" if referent and referent.shape == "sphere" else None
    claim = _english().read(text).claim()
    way = claim.value if claim.type == "camera" else None
    if role in QUALIFIED_ROLES:
        way = way or claim.comparative or claim.direction
    said = f"{claim.type}_{way}" if way else claim.type
    return said if said in _SENTENCE_ROLES and not role.startswith(said) else None


@cache
def _defaults() -> Templates:
    """Returns the default templates, with every kind of sentence."""
    return load_templates(None, EXTRA_TYPES, in_context=True)


@cache
def _english() -> CaptionLanguage:
    """Returns the default language, in the context that reads every kind of claim."""
    return CaptionLanguage(_defaults(), load_context("everything"))


@cache
def _vocabulary() -> Vocabulary:
    """Returns the free reader's English, for CLEVR's world."""
    return Vocabulary(_defaults().written.words, {})
