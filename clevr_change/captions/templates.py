"""Loads a templates folder. A template is text with named slots, and is never evaluated."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from clevr_change import schemas
from clevr_change.captions.claims import ATTRIBUTES
from clevr_change.captions.nouns import WorldShapes, fit_nouns
from clevr_change.captions.prose import PROSE_FILES, Prose, read_tones_folder
from clevr_change.captions.roles import SLOTS_OF, roles_of
from clevr_change.core import studio
from clevr_change.core.changes import EXTRA_TYPES
from clevr_change.core.rules import Rules
from clevr_change.errors import TemplateError
from clevr_change.plumbing.parsing import require_plain
from clevr_change.plumbing.reading import fold_keys, read_data
from clevr_change.plumbing.resources import data_folder

DEFAULT_TEMPLATES = data_folder("templates")
"""The folder of the default templates. Copy a file from it to start your own."""

FILES = ("lexicon", "referents", "changes", "limits", "reading", "several", "conditions")
MORE = "more_changes"
"""The file with the sentences for the types after `replace`, and for a move's direction. A dataset
has a copy of it only if it needs one."""
_ALL_FILES = (*FILES, MORE, *PROSE_FILES)

_DEFAULT_MORE = DEFAULT_TEMPLATES / f"{MORE}.json"
_SLOT = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Pattern:
    """One template: a sentence or phrase with named slots."""

    parts: tuple[str, ...]
    """Text and slot names in turn, starting and ending with text."""
    source: str
    """The file and entry, for messages."""

    def fill(self, values: Mapping[str, str]) -> str:
        """Returns the template's text with a value in each slot, and single spaces throughout."""
        parts = list(self.parts)
        for number in range(1, len(parts), 2):
            parts[number] = values[parts[number]]
        return " ".join("".join(parts).split())


@dataclass(frozen=True)
class Grammar:
    """The words and the patterns from which captions can be made."""

    words: Mapping[tuple[str, str | None], list[str]]
    """By kind and value, as in ("color", "red"). ("shape", None) holds nouns for any shape."""
    patterns: Mapping[str, list[Pattern]]
    """By role: `phrase`, `relational`, a change type, `no_change`, and the others in `SLOTS_OF`."""
    joiners: Sequence[str] = ()
    """What stands between the clauses of several changes."""
    unpainted: frozenset[str] = frozenset()
    """The shapes whose colour and material no caption states."""


@dataclass(frozen=True)
class Templates:
    """A loaded set of caption templates: the grammar that is written, and more that is read."""

    written: Grammar
    also_read: Grammar
    limits: Mapping[str, int]
    """Without `captions_per_change` while that is `auto`."""
    paths: Mapping[str, Path | str]
    """Where each file's content came from, for messages."""
    data: Mapping[str, Any]
    """The content of each of the `FILES`, and that of `MORE` if it is not the default one."""
    prose: Prose
    more: Mapping[str, Any] | None = None
    """The content of `MORE`, if any of its sentences are in use."""

    def tells(self, change_type: str) -> bool:
        """Tells whether there are sentences for a type of change."""
        return any(map(self.written.patterns.get, roles_of(change_type)))

    @cached_property
    def extra_types(self) -> tuple[str, ...]:
        """The change types beyond the classic five that have sentences here.

        If there are any, one caption can also tell several changes.
        """
        return tuple(filter(self.tells, EXTRA_TYPES))

    def under(self, rules: Rules) -> "Templates":
        """Returns the templates with the number of captions that those rules mean by `auto`."""
        if "captions_per_change" in self.limits or rules.captions_per_change is None:
            return self
        number = {"captions_per_change": rules.captions_per_change}
        data = {**self.data, "limits": self.data["limits"] | number}
        return replace(self, limits={**self.limits, **number}, data=data)

    def words(self, kind: str, value: str | None) -> list[str]:
        """Returns the synonyms for a value of an attribute or relation, or raises if none."""
        try:
            return self.written.words[kind, value]
        except KeyError:
            raise TemplateError(
                f"{self.paths['lexicon']} has no word for the {kind} {value!r}. "
                f"Add it under {kind!r} in a lexicon.json of your own."
            ) from None


def load_templates(
    own: Path | Mapping[str, Any] | None,
    extra_types: Collection[str] = (),
    words: Mapping[str, Mapping[str, list[str]]] | None = None,
    misleading: Collection[str] = (),
    in_context: bool = False,
    *,
    directions: bool | None = None,
    shapes: WorldShapes | None = None,
) -> Templates:
    """Loads a folder of templates, or a dict that stands for one, and defaults for the rest.

    With `extra_types`, those types can be told, and so can several changes in one caption. `words`
    are by attribute and value, for values that the lexicon does not have. The `misleading` synonyms
    of CLEVR's materials are left out. A context adds the camera and the lights to what can be said.
    With `directions`, so does the way that an object moved. By default that can be said wherever
    there are extra types after `replace`, or `own` has the file for it. With a world's `shapes`,
    the lexicon is fitted to their nouns.
    """
    paths: dict[str, Path | str] = {name: DEFAULT_TEMPLATES / f"{name}.json" for name in FILES}
    given = _own_contents(own) if isinstance(own, Mapping) else {}
    paths |= _own_files(own) if isinstance(own, Path) else {n: f"templates[{n!r}]" for n in given}
    contents = {name: _content(path, given.get(name)) for name, path in paths.items()}
    data = {}
    for name, path in ((name, paths[name]) for name in FILES):
        data[name] = fold_keys(contents[name], str(path), TemplateError)
        if name == "limits" and isinstance(limits := data[name], dict):
            limits |= {k: v.strip().lower() for k, v in limits.items() if isinstance(v, str)}
        schemas.require(data[name], f"templates#{name}", path, TemplateError)
    _require_known_keys(data["several"], (*EXTRA_TYPES, "joiners"), paths["several"])
    materials = data["lexicon"]["material"]
    for name in materials.keys() & {"metal", "rubber"}:
        unambiguous = [word for word in materials[name] if word not in misleading]
        materials[name] = unambiguous or materials[name]
    for attribute, own in (words or {}).items():
        data["lexicon"][attribute] = {**own, **data["lexicon"][attribute]}
    if shapes:
        fit_nouns(data["lexicon"], shapes)
    written = Grammar(
        _lexicon_words(data["lexicon"]),
        _parse_patterns(data["referents"], f"{paths['referents']}: ")
        | _parse_patterns(data["changes"], f"{paths['changes']}: "),
        unpainted=frozenset(data["lexicon"].get("unpainted", ())),
    )
    extra, source = data["reading"], f"{paths['reading']}: "
    synonyms = _lexicon_words(extra.get("lexicon", {}))
    for key in [("shape", name) for name in studio.SHAPES if ("shape", name) not in written.words]:
        synonyms.pop(key, None)  # where there is no cube, "the box" may be a model
    also_read = Grammar(
        synonyms,
        _parse_patterns(extra.get("referents", {}), f"{source}referents.")
        | _parse_patterns(extra.get("changes", {}), f"{source}changes.")
        | _parse_patterns({"rephrased": extra.get("rephrased", [])}, source),
    )
    if extra_types:
        content, source = data["several"], f"{paths['several']}: "
        written = _with_multi_change(written, content, extra_types, source)
        content, source = content.get("also_read", {}), f"{source}also_read."
        also_read = _with_multi_change(also_read, content, extra_types, source)
    later_types = [name for name in extra_types if name != "replace"]
    if directions is None:
        directions = bool(later_types) or MORE in paths
    roles = [role for name in later_types for role in roles_of(name)]
    roles += roles_of("move")[1:] if directions else ()
    more = _checked_more(contents[MORE], paths[MORE]) if MORE in paths else None
    if more and more != default_more():
        data[MORE] = more
    if roles:
        more, path = more or default_more(), paths.setdefault(MORE, _DEFAULT_MORE)
        written = _with_roles(written, more, roles, f"{path}: ")
        also_read = _with_roles(also_read, more.get("also_read", {}), roles, f"{path}: also_read.")
    if in_context:
        content, source = dict(data["conditions"]), f"{paths['conditions']}: "
        also_read = _with_patterns(also_read, content.pop("also_read", {}), f"{source}also_read.")
        written = _with_patterns(written, content, source)
    limits = {name: int(value) for name, value in data["limits"].items() if value != "auto"}
    prose = Prose.of(contents, paths)
    return Templates(written, also_read, limits, paths, data, prose, more if roles else None)


@cache
def default_more() -> Mapping[str, Any]:
    """Returns the content of the default `more_changes.json`."""
    return _checked_more(read_data(_DEFAULT_MORE, TemplateError), _DEFAULT_MORE)


def _checked_more(content: Any, path: Path | str) -> Mapping[str, Any]:
    """Returns the content of a `more_changes.json`, and raises `TemplateError` if it is wrong."""
    more: dict[str, Any] = fold_keys(content, str(path), TemplateError)
    schemas.require(more, f"templates#{MORE}", path, TemplateError)
    # A shade is only ever darker or lighter, and the other two have their sentences elsewhere.
    roles = (role for name in (*EXTRA_TYPES, "move") for role in roles_of(name))
    _require_known_keys(more, [r for r in roles if r not in ("shade", "replace", "move")], path)
    return more


def _content(path: Path | str, given: Any) -> Any:
    """Returns the content of a file or of a folder of tones, or else what a dict has `given`."""
    if not isinstance(path, Path):
        return given
    is_tones = path.name.lower() == "tones"
    return read_tones_folder(path) if is_tones else read_data(path, TemplateError)


def _require_known_keys(file: Mapping[str, Any], keys: Sequence[str], path: Path | str) -> None:
    """Raises `TemplateError` for a stray key in a file whose schema leaves room for new types."""
    for source, content, known in (
        (path, file, (*keys, "also_read")),
        (f"{path}: also_read", file.get("also_read", {}), keys),
    ):
        if strays := sorted(content.keys() - known):
            raise TemplateError(f"{source}: {schemas.unknown('key', strays[0], known)}")


def _with_patterns(grammar: Grammar, texts: Mapping[str, list[str]], source: str) -> Grammar:
    """Returns the grammar with the templates in `texts` added, by role."""
    return replace(grammar, patterns={**grammar.patterns, **_parse_patterns(texts, source)})


def _with_roles(
    grammar: Grammar, content: Mapping[str, Any], roles: Collection[str], source: str
) -> Grammar:
    """Adds the templates that `content` has for those `roles`, after any that the grammar has."""
    added = _parse_patterns({role: content[role] for role in roles if role in content}, source)
    joined = {role: [*grammar.patterns.get(role, ()), *each] for role, each in added.items()}
    return replace(grammar, patterns={**grammar.patterns, **joined})


def _with_multi_change(
    grammar: Grammar, content: Mapping[str, Any], types: Collection[str], source: str
) -> Grammar:
    """Adds the joiners between clauses, and the sentences of those extra types that have any."""
    grammar = _with_patterns(grammar, {name: content.get(name, []) for name in types}, source)
    if not all(joiner.strip() for joiner in content.get("joiners", ())):
        raise TemplateError(f"{source}joiners: each needs a word or a punctuation mark.")
    return replace(grammar, joiners=content.get("joiners", ()))


def _own_contents(given: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a copy of a dict that stands for a templates folder, by file name without `.json`."""
    try:
        contents = json.loads(json.dumps(dict(given), default=dict))
        require_plain(contents)
    except (TypeError, ValueError, RecursionError) as cause:
        raise TemplateError(f"templates holds a value that JSON cannot express: {cause}.") from None
    own = {name.strip().lower().removesuffix(".json"): value for name, value in contents.items()}
    if strays := sorted(own.keys() - _ALL_FILES):
        raise TemplateError(f"templates: {schemas.unknown('file', strays[0], _ALL_FILES)}")
    if len(own) < len(contents):
        raise TemplateError("templates names one file twice, in different spellings. Keep one.")
    return own


def _own_files(folder: Path) -> dict[str, Path]:
    """Returns the template files in a user's folder, by name, and refuses unknown ones."""
    known = [f"{name}.json" for name in _ALL_FILES]
    try:
        entries = sorted(folder.iterdir())
    except OSError as cause:
        raise TemplateError(f"{folder} is not a folder of templates: {cause.strerror}.") from None
    own: dict[str, Path] = {}
    for path in entries:
        name = path.name.lower()
        is_tones = name == "tones" and path.is_dir()
        if name.startswith(".") or not (is_tones or name.endswith((".json", ".json.txt"))):
            continue
        if name not in known and not is_tones:
            raise TemplateError(f"{folder}: {schemas.unknown('file', path.name, known)}")
        if (first := own.setdefault(path.stem.lower(), path)) != path:
            raise TemplateError(f"{folder} has {name} twice, also as {first.name}. Keep one.")
    if not own:
        raise TemplateError(f"{folder} holds none of the template files: {', '.join(known)}.")
    return own


def _lexicon_words(lexicon: Mapping[str, Any]) -> dict[tuple[str, str | None], list[str]]:
    """Returns a lexicon's synonyms, keyed by attribute (or `relation`) and value."""
    words: dict[tuple[str, str | None], list[str]] = {
        (kind, value): synonyms
        for kind in (*ATTRIBUTES, "relation")
        for value, synonyms in lexicon.get(kind, {}).items()
    }
    words["shape", None] = lexicon.get("any_shape", [])
    return words


def _parse_patterns(texts: Mapping[str, list[str]], source: str) -> dict[str, list[Pattern]]:
    """Parses the templates of each role. `source` is the start of what errors call them."""
    return {
        role: [
            _parse_pattern(t, SLOTS_OF[role], f"{source}{role}[{n}] {t!r}")
            for n, t in enumerate(row)
        ]
        for role, row in texts.items()
    }


def _parse_pattern(text: str, slots: tuple[str, ...], source: str) -> Pattern:
    """Parses one template, and raises `TemplateError` unless it has exactly those `slots`."""
    parts = _SLOT.split(text)
    parts[1::2] = found = [slot.strip().lower() for slot in parts[1::2]]
    if any("{" in literal or "}" in literal for literal in parts[::2]):
        raise TemplateError(f"{source} has a brace that opens or closes no slot.")
    if sorted(found) != sorted(slots):
        wanted = ", ".join(f"{{{slot}}}" for slot in slots)
        rule = f"each of these slots once, and no other: {wanted}" if slots else "no slot"
        raise TemplateError(f"{source} must have {rule}.")
    return Pattern(tuple(parts), source)
