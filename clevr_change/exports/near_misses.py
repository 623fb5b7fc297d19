"""Writes a pair's options for multiple choice: what changed, and near misses that are false.

Near misses that each edit another part of the true sentence leave it as the one that is most like
all the others. So the options of a question all differ in the same part: the object, the new value
or the type. Each is drawn as the planner would have drawn the true one, and all have one wording.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.clauses import judge_all
from clevr_change.captions.scenes import read_scene
from clevr_change.captions.templates import Templates
from clevr_change.captions.tones import Tone
from clevr_change.captions.writer import Writer
from clevr_change.errors import CaptionError
from clevr_change.exports.invented_changes import OPPOSITES, ChangeInventor
from clevr_change.exports.true_changes import Outline, TrueChanges
from clevr_change.reader.pair import Pair
from clevr_change.reader.source import LabelSource

_FALSE = ("wrong_type", "wrong_object", "no_such_object", "wrong_value")
"""The checker's reasons for a sentence that is false, and not just vague, partial or ignored."""
_FULLEST = Tone(detail=(1.0, 1.0))
_TYPE_SHARE = 0.5
"""The share of questions whose options differ in type, where all types are equally common."""
_IMAGINED_CHANGES = 10


def one_wording(templates: Templates) -> Templates:
    """Returns templates that write one sentence for a change, with the first of all synonyms."""
    written = replace(
        templates.written,
        words={key: words[:1] for key, words in templates.written.words.items()},
        patterns={role: patterns[:1] for role, patterns in templates.written.patterns.items()},
    )
    # A word limit would shorten some options, and not others.
    return replace(templates, written=written, limits={"captions_per_change": 1, "max_words": 999})


class OptionWriter:
    """Writes and checks the options of one pair, which must have a record."""

    def __init__(self, source: LabelSource, pair: Pair, wording: Templates, rng: Random) -> None:
        """Takes the templates that `one_wording` gives, and the pair's own random numbers."""
        record = source.record(pair.sample)
        assert record and source.manifest
        self._language = source.captioner.language
        plan, views = (
            source.manifest.settings_of(record.origin),
            (pair.before.name, pair.after.name),
        )
        self._inventor = ChangeInventor(plan, record, views, rng)
        self._settings = self._inventor.settings
        self._wording, self._rng, self._landmark_seed = wording, rng, rng.random()
        self._scenes = record.views[pair.before.name], record.views[pair.after.name]
        self._told, self._ignored = self._language.changes(*self._scenes)
        # As in the captions, a relation has to hold from the distractor's camera too.
        self._real, _ = self._language.changes(*self._scenes, [record.views["distractor"]])
        self._checked: dict[str, set[str]] = {}

    def no_change(self) -> str:
        """Returns the option which says that nothing changed."""
        return self._wording.written.patterns["no_change"][0].fill({})

    def is_sound(self, options: Sequence[str]) -> bool:
        """Tells whether the checker finds the first option right, and each of the others false."""
        return self._reasons(options[0]) == {"right"} and all(map(self._is_false, options[1:]))

    def _is_false(self, option: str) -> bool:
        """Tells whether the checker finds that the option states something false."""
        return self._reasons(option).issubset(_FALSE)

    def _reasons(self, option: str) -> set[str]:
        """Returns the reasons of the verdicts on an option, by the strict and the free reader."""
        if option not in self._checked:
            strict = judge_all(self._language.parse(option), self._told, 0.0, self._ignored)
            free = self._language.check(option, *self._scenes)
            self._checked[option] = {strict.reason, free.reason}
        return self._checked[option]

    def around_truth(self, count: int, truths: TrueChanges) -> list[str]:
        """Returns the true option and then false ones, `count` in all, or none if that fails."""
        return self._around(list(map(self._inventor.like_invented, self._real)), count, truths)

    def all_false(self, count: int, wanted: Sequence[Outline], truths: TrueChanges) -> list[str]:
        """Returns false options for a pair with nothing to tell, or none if that fails.

        They are those that it would get if changes with the `wanted` outlines had happened.
        """
        for _ in range(_IMAGINED_CHANGES):
            options = self._around(self._imagined(wanted), count, truths)
            if options and self._is_false(options[0]):
                return options
        return []

    def _around(
        self, changes: Sequence[ObservedChange], count: int, truths: TrueChanges
    ) -> list[str]:
        """Returns a sentence for the changes, and then false ones that vary one of its clauses."""
        changes = self._inventor.shuffled(changes)
        clauses = [self._clause(change) for change in changes]
        if not clauses or not all(clauses):
            return []
        joiner = "".join(self._wording.written.joiners[:1])
        for position in self._inventor.shuffled(range(len(changes))):
            for variants in self._ways_to_vary(changes[position], truths):
                options = [joiner.join(clauses)]
                for clause in filter(None, map(self._clause, filter(self._is_asked, variants))):
                    option = joiner.join([*clauses[:position], clause, *clauses[position + 1 :]])
                    if option not in options and self._is_false(option):
                        options.append(option)
                    if len(options) == count:
                        return options
        return []

    def _ways_to_vary(
        self, change: ObservedChange, truths: TrueChanges
    ) -> Iterator[Iterator[ObservedChange]]:
        """Yields groups of changes that differ from this one in one part, in the order to try."""
        inventor = self._inventor
        counts = truths.counts[inventor.kind(change)]
        types = self._rival_types(counts)
        # A common type is varied less often, so that each type on offer is true equally often.
        rarest = min((counts[name] for name in types), default=0)
        share = _TYPE_SHARE * rarest / counts[change.type] if change.type in types else 0
        if self._rng.random() < share:
            others = inventor.shuffled([name for name in types if name != change.type])
            ways = ((name, truths.draw_way(name, self._rng)) for name in others)
            yield filter(None, (inventor.of_type(name, change, way) for name, way in ways))
        elif self._rng.random() < 0.5:
            way = inventor.way_of(change)
            yield self._both_ways(way, change, truths) if way else inventor.other_values(change)
        yield self._other_objects(change, truths)

    def _other_objects(
        self, change: ObservedChange, truths: TrueChanges
    ) -> Iterator[ObservedChange]:
        """Yields the same change to other objects, with each size as often as it is true."""
        for other in self._inventor.other_objects(change):
            kind = self._inventor.kind(other) if change.type != "swap" else ()
            if not kind or self._rng.random() < truths.size_odds(change.type, kind):
                yield other

    def _rival_types(self, counts: Counter[str]) -> list[str]:
        """Returns types of which at most one can be true of an object, even in a loose sense."""
        # "The cube is gone" is half true of a cube that was replaced, "it moved" of one that traded
        # places, and "it became darker" of one that turned brown or matte.
        types = [name for name in sorted(counts) if name not in ("replace", "swap")]
        if "shade" in types and (repaints := {"color", "material"}.intersection(types)):
            left_out = self._rng.choice([{"shade"}, repaints])
            return [name for name in types if name not in left_out]
        return types

    def _both_ways(
        self, way: str, change: ObservedChange, truths: TrueChanges
    ) -> Iterator[ObservedChange]:
        """Yields the opposite change, and both changes to a second object, in random order.

        Two ways are too few for a question. Of two objects and two ways, no option stands out.
        """
        going, back = self._inventor.going, OPPOSITES[way]
        for other in self._other_objects(change, truths):
            square = list(filter(None, (going(back, change), other, going(back, other))))
            if len(square) == 3 and all(map(self._clause, filter(self._is_asked, square))):
                yield from self._inventor.shuffled(square)
                return

    def _imagined(self, wanted: Sequence[Outline]) -> list[ObservedChange]:
        """Returns random changes like these to different objects, or none if that fails."""
        objects, viewpoint = read_scene(self._scenes[0], "before")
        assert viewpoint
        inventor = self._inventor
        changes: list[ObservedChange] = []
        taken: frozenset[int] = frozenset()
        for name, kind, way in wanted:
            blank = ObservedChange(name, objects, views=(viewpoint,), changed_indices=taken)
            targets = (each for each in inventor.targets(blank) if inventor.kind(each) == kind)
            drawn = filter(None, (inventor.of_type(name, each, way) for each in targets))
            if not (change := next(filter(self._clause, filter(self._is_asked, drawn)), None)):
                return []
            changes.append(change)
            taken |= change.changed_indices
        return [replace(c, changed_indices=taken) if c.changed_indices else c for c in changes]

    def _is_asked(self, change: ObservedChange) -> bool:
        """Tells whether the context would have this change told. If not, its text rules it out."""
        context = self._language.context
        return not context or bool(context.divide([change], *self._scenes)[0])

    def _clause(self, change: ObservedChange) -> str:
        """Returns the sentence for a change, or "" if no phrase singles its object out.

        It states all the object's attributes, and a relation only if the object has a twin.
        """
        if not self._settings.relations:
            change = replace(change, views=())
        rng, directions = Random(self._landmark_seed), self._settings.move_directions
        writer = Writer(self._wording, _FULLEST, None, rng, directions, joined=True)
        try:
            return writer.captions([change])[0]
        except CaptionError:
            return ""
