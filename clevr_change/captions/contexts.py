"""Loads and applies contexts, which say what changes to tell, what to ignore, and in what tone."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from clevr_change import schemas
from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.conditions import read_conditions
from clevr_change.captions.prose import Prose, shipped_tones
from clevr_change.captions.scenes import CaptionObject, Directions, SceneLike, read_scene
from clevr_change.captions.templates import DEFAULT_TEMPLATES, Templates
from clevr_change.captions.tones import Tone
from clevr_change.core.changes import CHANGE_TYPES, CLASSIC_TYPES, CONDITIONS, unaliased
from clevr_change.core.scene import RELATIONS, Json, offset
from clevr_change.errors import CaptionError, TemplateError
from clevr_change.plumbing.reading import PathLike, fold_keys, read_data, user_path

_TYPES = (*CHANGE_TYPES, *CONDITIONS)
# Contexts that people have stored name these. A later type has to be named only where it occurs.
_ALWAYS_NAMED = (*CLASSIC_TYPES, "replace", *CONDITIONS)

Sighting = tuple[CaptionObject, Directions | None]
"""The changed object as one picture shows it, with that picture's directions if they are known."""


class Criteria(NamedTuple):
    """A context in prose, as a prompt gives it to a language model."""

    detect: Sequence[str] = ()
    ignore: Sequence[str] = ()
    tone: str = ""

    def text(self, prose: Prose | None = None) -> str:
        """Returns the criteria as text, with a list for each part that is not empty.

        Each list has the heading that `prose` gives it, or else the default one.
        """
        heading = (prose or Prose()).question
        sections = {
            "detect_heading": self.detect,
            "ignore_heading": self.ignore,
            "tone_heading": [self.tone] if self.tone else [],
        }
        return "\n\n".join(
            "\n- ".join([f"{heading(key)}:", *lines]) for key, lines in sections.items() if lines
        )


@dataclass(frozen=True)
class ContextRule:
    """One rule of a context: some change types, perhaps only for certain objects or a region."""

    changes: frozenset[str]
    objects: Mapping[str, frozenset[str]]
    region: str | None

    def fits(self, change_type: str, sightings: Sequence[Sighting]) -> bool:
        """Tells whether the rule covers a change of this type to the object that was sighted.

        Either picture will do, so that a pair and its reverse are treated alike.
        """
        if change_type not in self.changes:
            return False
        return not self.narrow or any(map(self._selects, sightings))

    @property
    def narrow(self) -> bool:
        """Whether the rule covers only some objects, or only a region."""
        return bool(self.objects or self.region)

    def _selects(self, sighting: Sighting) -> bool:
        """Tells whether the object has the rule's attributes and stands in its region."""
        item, directions = sighting
        if any(item.value(name) not in values for name, values in self.objects.items()):
            return False
        if self.region is None:
            return True
        if directions is None:
            raise CaptionError("The context has a region, but a scene has no 'directions'.")
        # The camera aims at the origin, so left of the origin is the picture's left half.
        return offset(item.position, (0, 0), directions[self.region]) > 0


@dataclass(frozen=True)
class Context:
    """A choice of which changes a caption has to tell, which it must leave out, and its tone."""

    name: str
    source: Path
    detect: tuple[ContextRule, ...]
    ignore: tuple[ContextRule, ...]
    tone: Tone
    data: Json
    """The file's content, with the tone that is in use written out."""
    stored: Json
    """What a copy holds: the same, but with a shipped tone even where templates replace it."""
    if_used: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For `detect` and `ignore`, the prose of each type that joins the first rule there only in a
    dataset that has the type. Neither `data` nor `stored` holds it."""

    def with_types(self, types: Collection[str]) -> "Context":
        """Returns the context for a dataset with these types of change, with their `if_used`."""
        parts = {}
        for name, lines in self.if_used.items():
            part = self.data[name]
            first, *rules = part["rules"]
            if new := [kind for kind in lines if kind in types and kind not in first["changes"]]:
                parts[name] = {
                    "rules": [first | {"changes": [*first["changes"], *new]}, *rules],
                    "prose": [*part["prose"], *(lines[kind] for kind in new)],
                }
        if not parts:
            return self
        data = self.data | parts
        detect, ignore = (_parse_rules(data, name, self.source) for name in ("detect", "ignore"))
        _require_consistent(detect, ignore, self.source)
        return replace(self, detect=detect, ignore=ignore, data=data, stored=self.stored | parts)

    def with_prose(self, prose: Prose) -> "Context":
        """Returns the context with the templates' own version of its tone, if they have one."""
        tone = self.stored["tone"]
        tone = next(
            (own for name, own in prose.tones.items() if shipped_tones()[name] == tone), tone
        )
        if tone == self.data["tone"]:
            return self
        return replace(self, tone=Tone.from_json(tone, "tone"), data=self.stored | {"tone": tone})

    @property
    def criteria(self) -> Criteria:
        """The context's prose, for a prompt."""
        return Criteria(self.data["detect"]["prose"], self.data["ignore"]["prose"], self.tone.prose)

    def divide(
        self, changes: Iterable[ObservedChange], before: SceneLike, after: SceneLike
    ) -> tuple[list[ObservedChange], list[ObservedChange]]:
        """Sorts a pair's changes, with those of camera and lights, into told and ignored ones."""
        conditions = read_conditions(before, after)
        for name in CONDITIONS:
            if name not in conditions and self._must_tell(name, ()):
                key = "camera" if name == "camera" else "lights"
                raise CaptionError(f"The context {self.name!r} needs {key!r} in both scenes.")
        regional = any(rule.region for rule in (*self.detect, *self.ignore))
        first, second = (_directions_of(scene) if regional else None for scene in (before, after))
        to_tell: list[ObservedChange] = []
        ignored: list[ObservedChange] = []
        for change in (*changes, *filter(None, conditions.values())):
            sightings = [(side.afterwards, second) for side in change.sides if side.afterwards]
            if change.objects and change.type != "add":
                sightings += [(change.objects[side.target], first) for side in change.sides]
            (to_tell if self._must_tell(change.type, sightings) else ignored).append(change)
        return to_tell, ignored

    def _must_tell(self, change_type: str, sightings: Sequence[Sighting]) -> bool:
        """Tells whether such a change has to be told: a rule detects it and none ignores it."""
        if not any(change_type in rule.changes for rule in (*self.detect, *self.ignore)):
            raise CaptionError(f"{self.source} neither detects nor ignores {change_type}. Add it.")
        detected = any(rule.fits(change_type, sightings) for rule in self.detect)
        ignored = any(rule.fits(change_type, sightings) for rule in self.ignore)
        return detected and not ignored

    def require_words(self, templates: Templates) -> None:
        """Raises `TemplateError` if a rule names a value that the lexicon does not have.

        A misspelt value would fit no object, and turn every answer into "no change".
        """
        for rule in (*self.detect, *self.ignore):
            for name, values in rule.objects.items():
                known = [v for kind, v in templates.written.words if kind == name and v]
                if (stray := min(values.difference(known), default=None)) is not None:
                    raise TemplateError(f"{self.source}: {schemas.unknown(name, stray, known)}")


def _directions_of(scene: SceneLike) -> Directions | None:
    """Returns the scene's directions on the floor, or None if it gives none."""
    viewpoint = read_scene(scene, "scene").viewpoint
    return viewpoint.directions if viewpoint else None


def shipped(kind: str) -> dict[str, Path]:
    """Returns the file of each context or tone in the package, by name.

    `kind` is `contexts` or `tones`.
    """
    return {path.stem: path for path in sorted((DEFAULT_TEMPLATES / kind).glob("*.json"))}


def load_context(given: PathLike, own: Mapping[str, Path] | None = None) -> Context:
    """Loads and checks a context, given its name or the path of a JSON or TOML file.

    A name is looked up in `own`, a dataset's stored contexts, and then among the shipped ones.
    """
    known, name = shipped("contexts") | dict(own or {}), os.fspath(given).strip().lower()
    if name in known:
        path = known[name]
    elif (path := user_path(given)).suffix or len(path.parts) > 1:
        name = re.sub(r"[\W_]+", "-", path.stem.lower()).strip("-") or "context"
    else:
        raise TemplateError(f"{schemas.unknown('context', name, known)} Or name a file.")
    return context_of(name, path, _read_file(path))


def context_of(name: str, path: Path, data: Any) -> Context:
    """Checks the content of a context's file, and builds the context. Errors name `path`."""
    schemas.require(data, "context#context", path, TemplateError)
    if isinstance(tone := data["tone"], str):
        data["tone"] = dict(shipped_tones()[_known_name("tone", tone, shipped_tones(), str(path))])
    detect, ignore = _parse_rules(data, "detect", path), _parse_rules(data, "ignore", path)
    _require_consistent(detect, ignore, path)
    data.pop("format_version", None)
    tone = Tone.from_json(data["tone"], f"{path}: tone")
    given = {part: data[part].pop("if_used", {}) for part in ("detect", "ignore")}
    if_used = {part: _if_used(data, part, lines, path) for part, lines in given.items() if lines}
    return Context(name, path, detect, ignore, tone, data, data, if_used)


def _if_used(data: Json, part: str, lines: Mapping[str, str], path: Path) -> dict[str, str]:
    """Checks the `if_used` of a context's `detect` or `ignore`, and returns its prose by type."""
    source = f"{path}: {part}.if_used"
    if not data[part]["rules"]:
        raise TemplateError(f"{source} needs a rule for its types to join. Give {part}.rules one.")
    return {_known_name("change", kind, CHANGE_TYPES, source): text for kind, text in lines.items()}


def _read_file(path: Path) -> Any:
    """Reads a context's file, with all keys in lower case, those of its rules too."""
    data = fold_keys(read_data(path, TemplateError), str(path), TemplateError)
    if not isinstance(data, dict):
        return data
    for part in data.values():
        if isinstance(part, dict) and isinstance(rules := part.get("rules"), list):
            part["rules"] = [fold_keys(rule, str(path), TemplateError) for rule in rules]
    return data


def _known_name(kind: str, given: str, known: Iterable[str], source: str) -> str:
    """Returns a name in its usual spelling, and raises `TemplateError` unless it is `known`."""
    if (name := unaliased(given.strip().lower())) not in known:
        raise TemplateError(f"{source}: {schemas.unknown(kind, name, known)}")
    return name


def _parse_rules(data: Json, part: str, path: Path) -> tuple[ContextRule, ...]:
    """Builds the rules of the `detect` or `ignore` part of the context that was read at `path`."""
    entries = enumerate(data[part]["rules"])
    return tuple(_parse_rule(entry, f"{path}: {part}.rules[{k}]") for k, entry in entries)


def _parse_rule(entry: Json, source: str) -> ContextRule:
    """Builds a rule from its entry in a context's file. `source` names the entry in errors."""
    rule = ContextRule(
        frozenset(_known_name("change", kind, _TYPES, source) for kind in entry["changes"]),
        {
            name: frozenset(value.strip().lower() for value in values)
            for name, values in entry.get("objects", {}).items()
        },
        _known_name("region", entry["region"], RELATIONS, source) if "region" in entry else None,
    )
    if rule.narrow and rule.changes.intersection(CONDITIONS):
        raise TemplateError(f"{source}: camera and lighting have no objects or region.")
    return rule


def _require_consistent(
    detect: Sequence[ContextRule], ignore: Sequence[ContextRule], path: Path
) -> None:
    """Raises unless something is detected, and each type is either detected or ignored."""
    detected = {kind for rule in detect for kind in rule.changes}
    dismissed = {kind for rule in ignore if not rule.narrow for kind in rule.changes}
    if not detected:
        raise TemplateError(f"{path} detects nothing. Give detect.rules a rule.")
    if both := [kind for kind in _TYPES if kind in detected & dismissed]:
        raise TemplateError(f"{path} both detects and ignores: {', '.join(both)}.")
    if neither := [kind for kind in _ALWAYS_NAMED if kind not in detected | dismissed]:
        raise TemplateError(f"{path} neither detects nor ignores: {', '.join(neither)}.")
