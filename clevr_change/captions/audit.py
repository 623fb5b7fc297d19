"""Refuses templates whose sentences would not read back as what they were written to say."""

from dataclasses import replace

from clevr_change.captions.claims import ATTRIBUTES, Claim, Description
from clevr_change.captions.matching import bare, tokenize
from clevr_change.captions.parser import Parser
from clevr_change.captions.templates import CONDITION_ROLES, Templates
from clevr_change.core.changes import CHANGE_TYPES, attribute_of
from clevr_change.errors import TemplateError


def audit(templates: Templates, parser: Parser) -> None:
    _audit_words(templates)
    patterns = templates.written.patterns
    value = {kind: _some_value(templates, kind) for kind in (*ATTRIBUTES, "relation")}
    word = {kind: templates.words(kind, value[kind])[0] for kind in value}
    full = Description(**{name: value[name] for name in ATTRIBUTES})
    phrase = patterns["phrase"][0].fill(word)

    def expect(sources: list[str], sentence: str, claim: Claim) -> None:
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
        if not 0 < len(bare(sentence).split()) <= templates.limits["max_words"]:
            raise TemplateError(f"{pattern.source} must have from one word to max_words.")
        expect([pattern.source], sentence, Claim(type="no_change"))
    for role in (name for name in CHANGE_TYPES if name != "replace"):
        attribute = attribute_of(role) or ""
        for pattern in patterns.get(role, ()):
            sentence = pattern.fill({"referent": phrase, "value": word.get(attribute, "")})
            claim = Claim(type=role, referent=full, value=value.get(attribute))
            expect([pattern.source, patterns["phrase"][0].source], sentence, claim)

    for pattern in patterns.get("replace", ()):
        sentence = pattern.fill({"referent": phrase, "result": phrase})
        expect([pattern.source], sentence, Claim(type="replace", referent=full, result=full))

    for role in CONDITION_ROLES:
        kind, _, way = role.partition("_")
        for pattern in patterns.get(role, ()):
            expect([pattern.source], pattern.fill({}), Claim(type=kind, value=way or None))

    carrier, moved = patterns["move"][0], Claim(type="move", referent=full)
    noun_alone = dict.fromkeys(ATTRIBUTES, "") | {"shape": templates.words("shape", None)[0]}
    for pattern in patterns["phrase"]:
        for slots, description in ((word, full), (noun_alone, Description())):
            sentence = carrier.fill({"referent": pattern.fill(slots)})
            expect([pattern.source], sentence, replace(moved, referent=description))
    for pattern in patterns["relational"]:
        landmark = patterns["phrase"][0].fill(noun_alone)
        referent = pattern.fill(
            {"phrase": phrase, "relation": word["relation"], "landmark": landmark}
        )
        claim = replace(moved, relation=value["relation"], landmark=Description())
        expect([pattern.source], carrier.fill({"referent": referent}), claim)
    for (kind, name), words in templates.written.words.items():
        for synonym in words if kind in ATTRIBUTES else ():
            referent = patterns["phrase"][0].fill(noun_alone | {kind: synonym})
            claim = replace(moved, referent=Description(**{kind: name}))
            source = _word_source(templates, kind, name, synonym)
            expect([source], carrier.fill({"referent": referent}), claim)


def _entry(kind: str, value: str | None) -> str:
    return f"{kind}.{value}" if value else "any_shape"


def _word_source(templates: Templates, kind: str, value: str | None, word: str) -> str:
    return f"{templates.paths['lexicon']}: {_entry(kind, value)} {word!r}"


def _some_value(templates: Templates, kind: str) -> str:
    for other, value in templates.written.words:
        if other == kind and value is not None:
            return value
    raise TemplateError(f"{templates.paths['lexicon']}: {kind} has no entries.")


def _audit_words(templates: Templates) -> None:
    owners: dict[tuple[str, ...], str] = {}
    for (kind, value), words in templates.written.words.items():
        entry = _entry(kind, value)
        for word in words:
            source = _word_source(templates, kind, value, word)
            if not bare(word):
                raise TemplateError(f"{source} is not a word.")
            if (owner := owners.setdefault(tuple(tokenize(word)), entry)) != entry:
                raise TemplateError(f"{source} already stands for {owner}. A word has one meaning.")
