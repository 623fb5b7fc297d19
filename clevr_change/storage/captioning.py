"""Writes and checks a record's captions, and stores the dataset's copy of the templates."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from clevr_change.captions import DEFAULT_TEMPLATES, Claim
from clevr_change.captions.clauses import clauses_of, judge_all
from clevr_change.captions.contexts import Context
from clevr_change.captions.judge import hides_landmark, judge, named_objects, states_unnamed
from clevr_change.captions.language import CaptionLanguage
from clevr_change.captions.nouns import WorldShapes
from clevr_change.captions.templates import MORE, Templates, default_more, load_templates
from clevr_change.captions.word_limit import enough_words
from clevr_change.config.parts import part_of, parts
from clevr_change.config.settings import Settings
from clevr_change.config.world_tables import own_finishes
from clevr_change.core.record import Record
from clevr_change.core.scene import RELATION_MARGIN
from clevr_change.core.world import TABLES
from clevr_change.errors import CaptionError, ClevrChangeError, TemplateError
from clevr_change.plumbing.reading import read_data
from clevr_change.plumbing.seeds import subseed
from clevr_change.storage import atomic
from clevr_change.storage.folder import ORIGINS, Folder
from clevr_change.storage.manifest import Manifest, find_manifest

# Trainers swap the before and distractor images at random, so captions hold from both cameras.
_PAIR_VIEWS = {
    "change": ("before", "after"),
    "distractor": ("before", "distractor"),
    "reverse": ("after", "before"),
    "reverse_distractor": ("distractor", "before"),
}


def _has_relations(record: Record) -> bool:
    """Tells whether a sample's captions may use spatial relations, as `Settings.relations` does.

    A merge can hold samples of both kinds. Each scene says which it is.
    """
    return record.views["before"].scene.world.relations


def _named(claim: Claim) -> list[Claim]:
    """Returns a claim for each object that a caption names as changed."""
    return [each for clause in clauses_of(claim) for each in named_objects(clause)]


def plan_settings(manifest: Manifest) -> list[Settings]:
    """Returns the settings of each plan of a subset or a merge, and none for any other dataset."""
    return [plan.settings for plan in manifest.plans]


def _with_enough_words(templates: Templates, settings: Settings) -> Templates:
    """Raises the default `max_words` as far as long nouns need. A user's own limits stay."""
    if templates.data["limits"] != _default_limits():
        return templates
    needed = enough_words(templates, settings.changes)
    limit = {"max_words": max(needed, templates.limits["max_words"])}
    data = {**templates.data, "limits": templates.data["limits"] | limit}
    return replace(templates, limits={**templates.limits, **limit}, data=data)


@cache
def _default_limits() -> Any:
    """Returns the content of the default `limits.json`."""
    return read_data(DEFAULT_TEMPLATES / "limits.json")


class Captioner:
    """Writes and checks the captions of records, with one dataset's templates and settings."""

    def __init__(
        self,
        templates: Path | None,
        settings: Settings,
        context: Context | None = None,
        plans: Sequence[Settings] = (),
    ) -> None:
        """Loads the templates from a folder, or the default ones for None, and checks them.

        With a `context`, captions describe only the changes that it asks for. `plans` has the
        settings of each plan of a subset or a merge, which decide how its samples are captioned.
        """
        words = {}
        for attribute, table in TABLES.items():
            entries = settings.tables[table].items()
            words[attribute] = {name: entry["words"] for name, entry in entries if entry}
        extra_types = settings.extra_types if settings.multi_change or context else ()
        finishes = own_finishes(settings.world)  # captions avoid "shiny" if it fits two materials
        every = [part.settings for plan in (settings, *plans) for part in parts(plan)]
        shapes = WorldShapes.of(settings.world)
        loaded = load_templates(
            templates,
            extra_types,
            words,
            finishes,
            context is not None,
            directions=any(each.move_directions for each in every),
            shapes=shapes,
        )
        if loaded.more or shapes.models:  # any other dataset keeps the limit that it had
            loaded = _with_enough_words(loaded, settings)
        self.language = CaptionLanguage(loaded, context, settings.rules, finishes)
        self.templates, self.context = self.language.templates, self.language.context
        self._settings, self._plans = settings, plans
        if lacking := [name for name in settings.changes if not loaded.tells(name)]:
            raise TemplateError(f"{loaded.paths[MORE]} has no sentences for {lacking[0]!r}.")
        # A distractor reads the same both ways, unless a context asks how the camera moved.
        self._pair_kinds = [kind for kind in _PAIR_VIEWS if context or kind != "reverse_distractor"]
        for attribute in TABLES:
            for value in settings.world.values(attribute):
                self.templates.words(attribute, value)  # a missing word is named before any work

    @classmethod
    def of(cls, folder: Folder, settings: Settings, context: Context | None = None) -> "Captioner":
        """Returns a captioner that uses the templates stored in a dataset folder."""
        if not folder.templates.is_dir():
            remedy = folder.command("caption", "--templates default")
            raise ClevrChangeError(f"{folder.templates} is missing. Restore it, or run {remedy}.")
        manifest = find_manifest(folder) if folder.has(ORIGINS) else None
        return cls(folder.templates, settings, context, plan_settings(manifest) if manifest else ())

    def same_templates(self, other: "Captioner") -> bool:
        """Tells whether another captioner's templates have the same content."""
        own, others = self.templates, other.templates
        return (own.data, own.prose) == (others.data, others.prose)

    def store_templates(self, folder: Folder, replacing: Folder | None = None) -> None:
        """Writes every template file into the dataset folder.

        That includes the default ones, so that the folder does not depend on a release's defaults.
        Questions and tones are written if there are own ones, here or in the dataset `replacing`.
        The sentences for the later types and for directions are written only where they are used.
        """
        prose = {
            name: content
            for name, content in vars(self.templates.prose).items()
            if content or (replacing and (replacing.templates / f"{name}.json").exists())
        }
        files = {**self.templates.data, **prose}
        if self.templates.more or (replacing and (replacing.templates / f"{MORE}.json").exists()):
            files.setdefault(MORE, default_more())
        for name, content in files.items():
            text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
            atomic.write_bytes(folder.templates / f"{name}.json", text.encode())

    def describe(self, record: Record, kind: str) -> tuple[str, ...]:
        """Writes the captions of one of a record's pairs, such as `change` or `reverse`."""
        first, second = (record.views[view] for view in _PAIR_VIEWS[kind])
        plan_seed = record.origin.seed if record.origin else self._settings.seed
        seed = subseed(plan_seed, record.planned_index, kind)
        also_from, relations = [record.views["distractor"]], _has_relations(record)
        plan = self._plans[record.origin.plan] if record.origin and self._plans else self._settings
        directions = part_of(plan, record.planned_index)[0].settings.move_directions
        return tuple(self.language.describe(first, second, seed, also_from, relations, directions))

    def captioned(self, record: Record) -> Record:
        """Returns the record with new captions, each of which has been read back and judged."""
        try:
            captions = {kind: self.describe(record, kind) for kind in self._pair_kinds}
            record = replace(record, captions=captions)
            if fault := next(self.faults(record), None):
                raise CaptionError(f"the templates give a caption that fails its check: {fault}")
        except CaptionError as cause:
            raise type(cause)(f"Sample {record.index}: {cause}") from None
        return record

    def faults(self, record: Record) -> Iterator[str]:
        """Yields a message for each of the record's captions that is false or breaks a limit."""
        limit, tone = self.templates.limits["max_words"], self.language.tone
        for kind in self._pair_kinds:
            captions = record.captions[kind]
            first, second = (record.views[view] for view in _PAIR_VIEWS[kind])
            changes, ignored = self.language.changes(first, second, [record.views["distractor"]])
            if len(set(captions)) < len(captions):
                yield f"a {kind} caption is there twice"
            for caption in captions:
                claim = self.language.parse(caption)
                verdict = judge_all(claim, changes, RELATION_MARGIN, ignored)
                pairs = list(itertools.product(clauses_of(claim), changes))
                if not verdict.ok:
                    yield f"{kind} caption {caption!r} is {verdict.reason}: {verdict.explanation}"
                elif any(
                    hides_landmark(clause, change) and judge(clause, change, RELATION_MARGIN)
                    for clause, change in pairs
                ):
                    yield f"{kind} caption {caption!r} has a landmark that is over half hidden"
                elif self.templates.written.unpainted and any(
                    judge(clause, change, RELATION_MARGIN) and states_unnamed(clause, change)
                    for clause, change in pairs
                ):
                    yield f"{kind} caption {caption!r} states the colour or material of a model"
                elif not tone.has_frame(caption):
                    yield f"{kind} caption {caption!r} is not in the context's tone"
                elif self._longest_clause(tone.unframed(caption), claim) > limit:
                    yield (
                        f"{kind} caption {caption!r} has more than {limit} words for one change, "
                        "which is the templates' max_words"
                    )
                elif not _has_relations(record) and any(each.relation for each in _named(claim)):
                    yield f"{kind} caption {caption!r} has a relation, though the camera goes round"
                elif not _has_relations(record) and any(c.direction for c in clauses_of(claim)):
                    yield f"{kind} caption {caption!r} has a direction, though the camera orbits"

    def _longest_clause(self, caption: str, claim: Claim) -> int:
        """Returns the number of words in a caption's longest clause. `claim` is its parse."""
        if not claim.clauses:
            return len(caption.split())
        joiners = "|".join(map(re.escape, self.templates.written.joiners))
        return max(len(clause.split()) for clause in re.split(joiners, caption))
