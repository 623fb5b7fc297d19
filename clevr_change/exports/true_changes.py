"""Counts the true changes of some questions, so that wrong options can be drawn as often."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from random import Random
from typing import NamedTuple

from clevr_change.exports.invented_changes import ChangeInventor, Kind
from clevr_change.reader.pair import Pair
from clevr_change.reader.source import LabelSource
from clevr_change.storage.origins import read_origins

_PRIOR = 5  # added to each count, so that a few samples rule out no size


class Outline(NamedTuple):
    """What the text of an option tells of a change, apart from which object it is."""

    type: str
    kind: Kind = ()
    way: str | None = None


class TrueChanges:
    """The changes of a group of pairs whose samples were planned alike."""

    def __init__(self) -> None:
        self.examples: list[list[Outline]] = []
        """The changes of each pair."""
        self.counts: dict[Kind, Counter[str]] = defaultdict(Counter)
        """For each kind of object, how often each type of change is true of it."""
        self._ways: dict[str, list[str]] = defaultdict(list)

    def add(self, source: LabelSource, pair: Pair) -> None:
        """Counts the changes of one more pair."""
        self.examples.append(outlines := _outlines(source, pair))
        for name, kind, way in outlines:
            self.counts[kind][name] += 1
            if way:
                self._ways[name].append(way)

    def size_odds(self, change_type: str, kind: Kind) -> float:
        """Returns how often a type is true of a kind of object, as a share of its commonest size.

        A slight turn, for one, shows better on a large object, and so is planned for more of them.
        """
        alike = {k: each[change_type] for k, each in self.counts.items() if k[1:] == kind[1:]}
        return (alike.get(kind, 0) + _PRIOR) / (max(alike.values(), default=0) + _PRIOR)

    def draw_way(self, change_type: str, rng: Random) -> str | None:
        """Returns the way that a random true change of this type goes, or None if it has none."""
        return rng.choice(ways) if (ways := self._ways[change_type]) else None


def true_changes(source: LabelSource, pairs: Sequence[Pair]) -> dict[int, TrueChanges]:
    """Returns the true changes of each sample's group, by the sample's index.

    A group is a tier or a level. In a merge that may have the later types, each plan has its own.
    """
    assert source.manifest
    by_plan = source.manifest.plans and source.stores_magnitudes
    origins = read_origins(source.folder, source.manifest) if by_plan else None
    groups: dict[Hashable, TrueChanges] = defaultdict(TrueChanges)
    found = {}
    for pair in pairs:
        plan = origins[pair.sample].plan if origins else None
        found[pair.sample] = group = groups[plan, pair.part]
        if pair.changes:
            group.add(source, pair)
    return found


def _outlines(source: LabelSource, pair: Pair) -> list[Outline]:
    """Returns the outline of each of a pair's changes."""
    if not source.stores_magnitudes:  # the first six types suit any object, so no record is read
        return [Outline(name) for name in pair.changes]
    record, views = source.record(pair.sample), (pair.before.name, pair.after.name)
    assert record and source.manifest
    plan = source.manifest.settings_of(record.origin)
    inventor = ChangeInventor(plan, record, views, Random(pair.sample))
    told, _ = source.captioner.language.changes(record.views[views[0]], record.views[views[1]])
    return [Outline(each.type, inventor.kind(each), inventor.way_of(each)) for each in told]
