"""A context: which changes a caption has to tell, which it must leave out, and in what tone."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from clevr_change import schemas
from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.conditions import read_conditions
from clevr_change.captions.scenes import CaptionObject, Directions, SceneLike, read_scene
from clevr_change.captions.templates import DEFAULT_TEMPLATES, Templates
from clevr_change.captions.tones import Tone
from clevr_change.core.changes import CHANGE_TYPES, CLASSIC_TYPES, CONDITIONS, unaliased
from clevr_change.core.scene import RELATIONS, Json, offset
from clevr_change.errors import CaptionError, TemplateError
from clevr_change.plumbing.reading import fold_keys, read_data, user_path

_KINDS = (*CHANGE_TYPES, *CONDITIONS)
# Contexts that people have stored name these. A later type has to be named only where it occurs.
_ALWAYS_NAMED = (*CLASSIC_TYPES, "replace", *CONDITIONS)

Sighting = tuple[CaptionObject, Directions | None]
"""The changed object in a picture that holds it."""


class Criteria(NamedTuple):
    """A context in prose, for a prompt."""

    detect: Sequence[str] = ()
    ignore: Sequence[str] = ()
    tone: str = ""

    def text(self) -> str:
        """A section for each part that says anything."""
        sections = {
            "Changes to detect": self.detect,
            "Changes to ignore": self.ignore,
            "Tone": [self.tone] if self.tone else [],
        }
        return "\n\n".join(
            "\n- ".join([f"{title}:", *lines]) for title, lines in sections.items() if lines
        )


@dataclass(frozen=True)
class Rule:
    changes: frozenset[str]
    objects: Mapping[str, frozenset[str]]
    region: str | None

    def fits(self, kind: str, sightings: Sequence[Sighting]) -> bool:
        """Either picture will do, so a pair and its reverse get the same treatment."""
        return kind in self.changes and (not self.narrow or any(map(self._shows, sightings)))

    @property
    def narrow(self) -> bool:
        return bool(self.objects or self.region)

    def _shows(self, sighting: Sighting) -> bool:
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
    name: str
    source: Path
    detect: tuple[Rule, ...]
    ignore: tuple[Rule, ...]
    tone: Tone
    data: Json
    """The file's content with its tone written out, so that a copy depends on nothing."""

    @property
    def criteria(self) -> Criteria:
        return Criteria(self.data["detect"]["prose"], self.data["ignore"]["prose"], self.tone.prose)

    def divide(
        self, changes: Iterable[ObservedChange], before: SceneLike, after: SceneLike
    ) -> tuple[list[ObservedChange], list[ObservedChange]]:
        """The changes to tell and those to leave out, with the camera's and the lights'."""
        conditions = read_conditions(before, after)
        for name in CONDITIONS:
            if name not in conditions and self._wants(name, ()):
                key = "camera" if name == "camera" else "lights"
                raise CaptionError(f"The context {self.name!r} needs {key!r} in both scenes.")
        first, second = (_axes(scene) if self._regional else None for scene in (before, after))
        due: list[ObservedChange] = []
        ignored: list[ObservedChange] = []
        for change in (*changes, *filter(None, conditions.values())):
            sightings = [(change.afterwards, second)] if change.afterwards else []
            if change.objects and change.type != "add":
                sightings.append((change.objects[change.target], first))
            (due if self._wants(change.type, sightings) else ignored).append(change)
        return due, ignored

    @property
    def _regional(self) -> bool:
        return any(rule.region for rule in (*self.detect, *self.ignore))

    def _wants(self, kind: str, sightings: Sequence[Sighting]) -> bool:
        if not any(kind in rule.changes for rule in (*self.detect, *self.ignore)):
            raise CaptionError(f"{self.source} neither detects nor ignores {kind}. Add it to one.")
        detected, ignored = (
            any(rule.fits(kind, sightings) for rule in rules)
            for rules in (self.detect, self.ignore)
        )
        return detected and not ignored

    def require_words(self, templates: Templates) -> None:
        """A misspelt value would fit no object, and turn every answer into "no change"."""
        for rule in (*self.detect, *self.ignore):
            for name, values in rule.objects.items():
                known = [v for kind, v in templates.written.words if kind == name and v]
                for value in sorted(values.difference(known)):
                    raise TemplateError(f"{self.source}: {schemas.unknown(name, value, known)}")


def _axes(scene: SceneLike) -> Directions | None:
    viewpoint = read_scene(scene, "scene").viewpoint
    return viewpoint.directions if viewpoint else None


def shipped(kind: str) -> dict[str, Path]:
    """The `contexts` or `tones` that come with the package."""
    return {path.stem: path for path in sorted((DEFAULT_TEMPLATES / kind).glob("*.json"))}


def load_context(given: str | os.PathLike[str], own: Mapping[str, Path] | None = None) -> Context:
    """By name, among `own` and then the shipped ones, or from a JSON or TOML file."""
    known, name = shipped("contexts") | dict(own or {}), os.fspath(given).strip().lower()
    if name in known:
        path = known[name]
    elif (path := user_path(given)).suffix or len(path.parts) > 1:
        name = re.sub(r"[\W_]+", "-", path.stem.lower()).strip("-") or "context"
    else:
        raise TemplateError(f"{schemas.unknown('context', name, known)} Or name a file.")
    data = _read(path)
    schemas.require(data, "context#context", path, TemplateError)
    if isinstance(tone := data["tone"], str):
        tones = shipped("tones")
        data["tone"] = _read(tones[_one_of("tone", tone, tones, str(path))])
    detect, ignore = (
        tuple(
            _rule(entry, f"{path}: {part}.rules[{number}]")
            for number, entry in enumerate(data[part]["rules"])
        )
        for part in ("detect", "ignore")
    )
    _require_sense(detect, ignore, path)
    data.pop("format_version", None)
    return Context(name, path, detect, ignore, Tone.from_json(data["tone"], f"{path}: tone"), data)


def _read(path: Path) -> Any:
    data = fold_keys(read_data(path, TemplateError), str(path), TemplateError)
    for part in data.values() if isinstance(data, dict) else ():
        if isinstance(part, dict) and isinstance(rules := part.get("rules"), list):
            part["rules"] = [fold_keys(rule, str(path), TemplateError) for rule in rules]
    return data


def _one_of(kind: str, given: str, known: Iterable[str], source: str) -> str:
    name = given.strip().lower()
    if (name := unaliased(name)) not in known:
        raise TemplateError(f"{source}: {schemas.unknown(kind, name, known)}")
    return name


def _rule(entry: Json, source: str) -> Rule:
    rule = Rule(
        frozenset(_one_of("change", kind, _KINDS, source) for kind in entry["changes"]),
        {
            name: frozenset(value.strip().lower() for value in values)
            for name, values in entry.get("objects", {}).items()
        },
        _one_of("region", entry["region"], RELATIONS, source) if "region" in entry else None,
    )
    if rule.narrow and rule.changes.intersection(CONDITIONS):
        raise TemplateError(f"{source}: camera and lighting have no objects or region.")
    return rule


def _require_sense(detect: Sequence[Rule], ignore: Sequence[Rule], path: Path) -> None:
    detected = {kind for rule in detect for kind in rule.changes}
    dismissed = {kind for rule in ignore if not rule.narrow for kind in rule.changes}
    if not detected:
        raise TemplateError(f"{path} detects nothing. Give detect.rules a rule.")
    if both := [kind for kind in _KINDS if kind in detected & dismissed]:
        raise TemplateError(f"{path} both detects and ignores: {', '.join(both)}.")
    if neither := [kind for kind in _ALWAYS_NAMED if kind not in detected | dismissed]:
        raise TemplateError(f"{path} neither detects nor ignores: {', '.join(neither)}.")
