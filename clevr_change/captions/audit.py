"""Refuses templates whose sentences would not read back as what they were written to say."""

from dataclasses import replace

from clevr_change.captions.claims import ATTRIBUTES, Claim, Description
from clevr_change.captions.matching import strip_ornaments, tokenize
from clevr_change.captions.nouns import ANOTHER_NOUN
from clevr_change.captions.parser import Parser
from clevr_change.captions.roles import CONDITION_ROLES, QUALIFIED_ROLES
from clevr_change.captions.templates import Templates
from clevr_change.captions.word_limit import raise_the_limit, word_count
from clevr_change.core.changes import CHANGE_TYPES, attribute_of
from clevr_change.errors import TemplateError


def audit(templates: Templates, parser: Parser) -> None:
    """Writes a sentence with every template and word, and raises unless it parses back the same."""
    _audit_words(templates)
    patterns = templates.written.patterns
    value = {kind: _first_value(templates, kind) for kind in (*ATTRIBUTES, "relation")}
    word = {kind: templates.words(kind, value[kind])[0] for kind in value}
    full = Description(**{name: value[name] for name in ATTRIBUTES})
    phrase = patterns["phrase"][0].fill(word)

    def expect(sources: list[str], sentence: str, claim: Claim) -> None:
        """Raises `TemplateError`, naming `sources`, unless the sentence has only that reading."""
        readings = parser.readings(sentence)
        if readings != {claim}:
            others = sorted({other.type for other in readings - {claim}})
            problem = (
                f"can also be read as another claim ({', '.join(others)})"
                if others
                else "cannot be read back. Keep slots apart from the letters beside them"
            )
            raise TemplateError(f"{' with '.join(sources)} gives {sentence!r}, which {problem}.")

    for pattern in patterns["no_change"]:
        sentence = pattern.fill({})
        if not (length := word_count(strip_ornaments(sentence))):
            raise TemplateError(f"{pattern.source} must have at least one word.")
        if length > (limit := templates.limits["max_words"]):
            raise TemplateError(
                f"{pattern.source} has {length} words, and max_words is {limit}. "
                f"{raise_the_limit(templates)}"
            )
        expect([pattern.source], sentence, Claim(type="no_change"))
    for role in (name for name in CHANGE_TYPES if name not in ("replace", "swap")):
        attribute = attribute_of(role) or ""
        for pattern in patterns.get(role, ()):
            sentence = pattern.fill({"referent": phrase, "value": word.get(attribute, "")})
            claim = Claim(type=role, referent=full, value=value.get(attribute))
            expect([pattern.source, patterns["phrase"][0].source], sentence, claim)

    for pattern in patterns.get("replace", ()):
        sentence = pattern.fill({"referent": phrase, "result": phrase})
        expect([pattern.source], sentence, Claim(type="replace", referent=full, result=full))

    for role, meaning in QUALIFIED_ROLES.items():
        for pattern in patterns.get(role, ()):
            claim = Claim(**meaning._asdict(), referent=full)
            expect([pattern.source], pattern.fill({"referent": phrase}), claim)

    for pattern in patterns.get("swap", ()):
        sentence = pattern.fill({"referent": phrase, "partner": phrase})
        claim = Claim(type="swap", referent=full)
        expect([pattern.source], sentence, replace(claim, partner=claim))

    for role in CONDITION_ROLES:
        kind, _, way = role.partition("_")
        for pattern in patterns.get(role, ()):
            expect([pattern.source], pattern.fill({}), Claim(type=kind, value=way or None))

    move_pattern, moved = patterns["move"][0], Claim(type="move", referent=full)
    noun_alone = dict.fromkeys(ATTRIBUTES, "") | {"shape": templates.words("shape", None)[0]}
    for pattern in patterns["phrase"]:
        for slots, description in ((word, full), (noun_alone, Description())):
            sentence = move_pattern.fill({"referent": pattern.fill(slots)})
            expect([pattern.source], sentence, replace(moved, referent=description))
    for pattern in patterns["relational"]:
        landmark = patterns["phrase"][0].fill(noun_alone)
        referent = pattern.fill(
            {"phrase": phrase, "relation": word["relation"], "landmark": landmark}
        )
        claim = replace(moved, relation=value["relation"], landmark=Description())
        expect([pattern.source], move_pattern.fill({"referent": referent}), claim)
    for (kind, name), words in templates.written.words.items():
        if kind not in ATTRIBUTES:
            continue
        for synonym in words:
            referent = patterns["phrase"][0].fill(noun_alone | {kind: synonym})
            claim = replace(moved, referent=Description(**{kind: name}))
            sentence = move_pattern.fill({"referent": referent})
            if _is_model(templates, kind, name) and parser.readings(sentence) != {claim}:
                raise TemplateError(
                    f"The noun {synonym!r} of the model {name} can also be read as words for "
                    f"another object, in {sentence!r}. {ANOTHER_NOUN}"
                )
            expect([_word_source(templates, kind, name, synonym)], sentence, claim)


def _is_model(templates: Templates, kind: str, value: str | None) -> bool:
    """Tells whether a value is a shape that keeps a model's own materials."""
    return kind == "shape" and value in templates.written.unpainted


def _lexicon_key(kind: str, value: str | None) -> str:
    """Returns the key under which the lexicon lists the words for a value, such as `color.red`."""
    return f"{kind}.{value}" if value else "any_shape"


def _word_source(templates: Templates, kind: str, value: str | None, word: str) -> str:
    """Returns the file, entry and word by which an error message points at one word."""
    return f"{templates.paths['lexicon']}: {_lexicon_key(kind, value)} {word!r}"


def _first_value(templates: Templates, kind: str) -> str | None:
    """Returns the first value of an attribute or relation that the lexicon has words for.

    It passes over models, which have no colour. If all shapes are such, None stands for any shape.
    """
    for other, value in templates.written.words:
        if other == kind and value is not None and not _is_model(templates, kind, value):
            return value
    if kind == "shape" and templates.written.unpainted:
        return None
    raise TemplateError(f"{templates.paths['lexicon']}: {kind} has no entries.")


def _audit_words(templates: Templates) -> None:
    """Raises `TemplateError` if a word of the lexicon is empty or stands for two values."""
    owners: dict[tuple[str, ...], str] = {}
    # Models come last, so that a clash is put down to the noun, which its user has chosen.
    entries = sorted(templates.written.words.items(), key=lambda e: _is_model(templates, *e[0]))
    for (kind, value), words in entries:
        entry = _lexicon_key(kind, value)
        for word in words:
            source = _word_source(templates, kind, value, word)
            if not strip_ornaments(word):
                raise TemplateError(f"{source} is not a word.")
            if (owner := owners.setdefault(tuple(tokenize(word)), entry)) != entry:
                if _is_model(templates, kind, value):
                    raise TemplateError(
                        f"The noun {word!r} of the model {value} already stands for {owner} in "
                        f"captions. {ANOTHER_NOUN}"
                    )
                raise TemplateError(f"{source} already stands for {owner}. A word has one meaning.")
