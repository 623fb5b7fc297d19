"""The statistical checks. Together they fail an honest dataset less than once in a thousand times.

Each test is exact or conservative, and each gets an equal part of that rate (Bonferroni).
A check is skipped if none of its tests could have fallen below that level, whatever the data.
"""

import itertools
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from clevr_change.config.parts import parts
from clevr_change.config.settings import Settings
from clevr_change.core.changes import CLASSIC_TYPES, table_types
from clevr_change.core.record import Origin
from clevr_change.core.scene import VIEWS
from clevr_change.geometry.camera import Floats
from clevr_change.planning.schedule import object_counts
from clevr_change.split import SPLIT_NAMES
from clevr_change.split.assign import within_rounding
from clevr_change.storage.folder import SPLITS, TYPES
from clevr_change.storage.manifest import Manifest
from clevr_change.verify.balance import split_of
from clevr_change.verify.evidence import Evidence
from clevr_change.verify.findings import KINDS
from clevr_change.verify.samples import SampleSummary

FALSE_ALARM_RATE = 0.001
_RECORDS = "scenes"
_IF_GIVEN = {"uneven_split": "uneven_own_split", "uneven_difficulty": "uneven_own_difficulty"}
"""The warning that stands for each error in a split that was not drawn."""

Summaries = Collection[SampleSummary]


class HypothesisTest(NamedTuple):
    """The result of one statistical test, and the fault to report if it is significant."""

    kind: str
    """The kind of that fault, from `KINDS`."""
    file: str
    p: float
    least: float
    """The smallest p that the test can give for this many samples."""
    cause: str


def check_chance(evidence: Evidence) -> None:
    """Runs all statistical tests, and reports the significant ones as faults.

    A check none of whose tests could fail with so few samples is marked as skipped.
    """
    # The types of our own datasets take turns, and `check_balance` counts them exactly.
    tests = [] if evidence.ours else list(_type_tests(evidence))
    by_check: dict[str, list[HypothesisTest]] = {}
    choice = evidence.split_choice
    if not (choice and choice.by_difficulty):  # `check_split_choice` has checked that exactly
        by_check = {"balance.splits": [], "difficulty.splits": []}
        for test in _split_tests(evidence):
            tests.append(
                test._replace(kind=_IF_GIVEN[test.kind]) if choice and choice.given else test
            )
    if evidence.manifest and evidence.summaries:
        tests += _generator_tests(evidence, evidence.manifest)
    level = FALSE_ALARM_RATE / max(len(tests), 1)
    for test in tests:
        by_check.setdefault(KINDS[test.kind].check, []).append(test)
        if test.p < level:
            evidence.fault(test.kind, test.file, f"{test.cause} (p = {test.p:.1g})")
    for check, own in by_check.items():
        weak = sum(test.least >= level for test in own)
        if not own:
            evidence.skip([check], "too few samples: fewer than two splits have any")
        elif weak == len(own):
            evidence.skip([check], "too few samples: its statistical tests could not fail")
        elif weak:
            evidence.note(check, f"{weak} of its {len(own)} tests could not fail")


def ks(first: Floats, second: Floats) -> tuple[float, float]:
    """Returns the Kolmogorov-Smirnov distance between two samples, and its p-value."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # "exact" falls back by itself
        result = stats.ks_2samp(first, second)
    return float(result.statistic), float(result.pvalue)


def ious_by_split(evidence: Evidence) -> dict[str, Floats]:
    """Returns the IoUs of the change pairs in each split that has any, by the split's name."""
    split, ious = split_of(evidence), evidence.ious
    groups = {name: [ious[k] for k in ious if split.get(k) == name] for name in SPLIT_NAMES}
    return {name: np.array(values) for name, values in groups.items() if values}


def _two_sided_p(distribution: Any, observed: int, *shape: float) -> float:
    """Returns the two-sided p-value of a count under a discrete scipy distribution.

    `shape` holds the distribution's parameters.
    """
    lower = distribution.cdf(observed, *shape)
    upper = distribution.sf(observed - 1, *shape)
    return float(min(1.0, 2 * min(lower, upper)))


def _tails_test(distribution: Any, observed: int, *shape: float) -> tuple[float, float]:
    """Returns a count's two-sided p-value, and the smallest that any count could have.

    `distribution` is a discrete scipy distribution, and `shape` holds its parameters.
    """
    least = min(_two_sided_p(distribution, end, *shape) for end in distribution.support(*shape))
    return _two_sided_p(distribution, observed, *shape), least


def _least_ks(first: Floats, second: Floats) -> float:
    """Returns the smallest p-value that a Kolmogorov-Smirnov test gives samples of these sizes."""
    return float(min(1.0, 2 / special.comb(len(first) + len(second), len(first))))


def _least_uniform_ks(count: int) -> float:
    """Returns the smallest p-value that a test of that many values for uniformity can give.

    It is that of values that all lie within half a step of one end of their range, where a step is
    the range over `count`. At the end itself the p-value is 0 even for a single value, which says
    nothing about a distribution.
    """
    return float(stats.kstwo.sf(1 - 0.5 / count, count))


def _share_p(size: int, total: int, share: Fraction, type_count: int) -> float:
    """Returns the p-value of a split that has `size` of `total` samples and should have `share`."""
    rounding = within_rounding(size, share * total, type_count)
    return 1.0 if rounding else _two_sided_p(stats.binom, size, total, float(share))


def _type_tests(evidence: Evidence) -> Iterator[HypothesisTest]:
    """Yields a binomial test for each of the five classic types, that it has an even share."""
    counts, total = Counter(evidence.types.values()), len(evidence.types)
    for name in CLASSIC_TYPES:
        p, least = _tails_test(stats.binom, counts[name], total, 1 / len(CLASSIC_TYPES))
        cause = f"{counts[name]:,} of {total:,} samples are {name}"
        yield HypothesisTest("uneven_types", TYPES, p, least, cause)


def _split_tests(evidence: Evidence) -> Iterator[HypothesisTest]:
    """Yields tests that the splits have the same mix of types, their shares, and the same IoUs."""
    split = {index: name for index, name in split_of(evidence).items() if index in evidence.types}
    sizes, total = Counter(split.values()), len(split)
    types = Counter(evidence.types[index] for index in split)
    cells = Counter((evidence.types[index], name) for index, name in split.items())
    for pair_type, name in itertools.product(types, sizes):
        count = cells[pair_type, name]
        p, least = _tails_test(stats.hypergeom, count, total, types[pair_type], sizes[name])
        cause = f"{count:,} of the {sizes[name]:,} samples in {name} are {pair_type}"
        yield HypothesisTest("uneven_split", SPLITS, p, least, cause)
    if (choice := evidence.split_choice) and not choice.given:
        for name, share in zip(SPLIT_NAMES, choice.shares(total), strict=True):
            size, type_count = sizes[name], len(table_types(types))
            p, *ends = (_share_p(n, total, share, type_count) for n in (size, 0, total))
            cause = f"{name} has {size:,} of {total:,} samples, for a share of {float(share):.3g}"
            yield HypothesisTest("uneven_split", SPLITS, p, min(ends), cause)
    for (a, first), (b, second) in itertools.combinations(ious_by_split(evidence).items(), 2):
        distance, p = ks(first, second)
        cause = f"the IoU of {a} and {b} differs by a KS distance of {distance:.3f}"
        yield HypothesisTest("uneven_difficulty", SPLITS, p, _least_ks(first, second), cause)


def _generator_tests(evidence: Evidence, manifest: Manifest) -> Iterator[HypothesisTest]:
    """Yields the tests of object counts and cameras, for each plan whose samples are as drawn.

    Those are a plan's first samples, with none left out. Any other choice of samples can be uneven
    on purpose, so it is only tested for a shortcut, which is then a warning.
    """
    by_plan: dict[int, dict[int, SampleSummary]] = {}
    for index, summary in evidence.summaries.items():
        origin = summary.origin or Origin(0, manifest.settings.seed, index)
        by_plan.setdefault(origin.plan, {})[origin.index] = summary
    whole = [own for own in by_plan.values() if not manifest.plans or max(own) < len(own)]
    for own in whole:
        for name, settings in parts(manifest.settings_of(next(iter(own.values())).origin)):
            if summaries := [each for each in own.values() if each.labels.part == name]:
                where, counts = name and f"in {name}, ", _object_count_tests(summaries, settings)
                for test in (*counts, *_camera_tests(evidence, summaries, settings, where)):
                    yield test._replace(cause=where + test.cause)
    if not whole:
        evidence.skip(["shortcuts.uniformity"], "the samples are a selection")
    elif len(whole) < len(by_plan):
        evidence.note("shortcuts.uniformity", "in part: some samples are a selection")
    if len(by_plan) > 1 or not whole:
        for test in _shortcut_tests(evidence.summaries.values(), ("before", "after")):
            yield test._replace(kind="selected_shortcut")


def _object_count_tests(summaries: Summaries, settings: Settings) -> Iterator[HypothesisTest]:
    """Yields a binomial test for each allowed number of objects, that it has its share.

    Each sample's number is drawn evenly from those that its changes allow.
    """
    counts = Counter(len(summary.attributes) for summary in summaries)
    total = counts.total()
    allowed = Counter(object_counts(settings, each.change_types) for each in summaries)
    for count in range(settings.min_objects, settings.max_objects + 1):
        share = sum(Fraction(n, len(own) * total) for own, n in allowed.items() if count in own)
        p, least = _tails_test(stats.binom, counts[count], total, float(share))
        cause = f"{counts[count]:,} of {total:,} scenes have {count} objects"
        yield HypothesisTest("not_uniform", _RECORDS, p, least, cause)


def _camera_tests(
    evidence: Evidence, summaries: Summaries, settings: Settings, where: str
) -> Iterator[HypothesisTest]:
    """Yields tests that camera shifts are uniform, and give away neither a change nor its type.

    `where` names the part of the dataset, and starts a note.
    """
    jitter, jittered = settings.camera_jitter, settings.camera == "jitter"
    if settings.camera == "still" or (jittered and jitter < 1e-3):  # near the rounding of positions
        evidence.note("shortcuts.camera", f"{where}the camera does not move")
        return
    if settings.iou or not jittered:
        note = f"{where}object counts alone: the cameras are not jittered evenly"
        evidence.note("shortcuts.uniformity", note)
    else:
        for view, (k, axis) in itertools.product(VIEWS, enumerate("xyz")):
            shifts = [summary.shifts[view][k] for summary in summaries]
            p = stats.kstest(shifts, stats.uniform(-jitter, 2 * jitter).cdf).pvalue
            cause = f"the {view} camera's shift along {axis} is not uniform"
            yield HypothesisTest("not_uniform", _RECORDS, p, _least_uniform_ks(len(shifts)), cause)
    # A chosen IoU also picks the before camera.
    yield from _shortcut_tests(summaries, ("before", "after") if settings.iou else ("after",))


def _shortcut_tests(summaries: Summaries, views: Sequence[str]) -> Iterator[HypothesisTest]:
    """Yields tests that camera shifts give away neither a change nor, in those views, its type."""
    types = np.array([summary.labels.type for summary in summaries])
    shifts = {view: np.array([summary.shifts[view] for summary in summaries]) for view in VIEWS}
    measures = {
        view: {f"along {axis}": shift[:, k] for k, axis in enumerate("xyz")}
        | {"in length": np.linalg.norm(shift, axis=1)}
        for view, shift in shifts.items()
    }
    for how, values in measures["after"].items():
        _, p = ks(values, measures["distractor"][how])
        cause = f"the camera's shift {how} tells a change from a distractor"
        yield HypothesisTest("camera_shortcut", _RECORDS, p, _least_ks(values, values), cause)
    names = table_types(types.tolist())
    for view in views:
        for (how, values), name in itertools.product(measures[view].items(), names):
            if 0 < (own := types == name).sum() < len(types):
                _, p = ks(values[own], values[~own])
                cause = f"the {view} camera's shift {how} tells {name} from the other types"
                least = _least_ks(values[own], values[~own])
                yield HypothesisTest("camera_shortcut", _RECORDS, p, least, cause)
