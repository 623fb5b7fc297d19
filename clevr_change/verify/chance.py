"""The statistical checks. Together they fail an honest dataset less than once in a thousand times.

Each test is exact or conservative, and each gets an equal part of that rate (Bonferroni).
A check is skipped if none of its tests could have fallen below that level, whatever the data.
"""

import itertools
import warnings
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from clevr_change.config.settings import Settings
from clevr_change.core.changes import CLASSIC_TYPES, table_types
from clevr_change.core.scene import VIEWS
from clevr_change.geometry.camera import Floats
from clevr_change.split import SPLIT_NAMES
from clevr_change.storage.folder import SPLITS, TYPES
from clevr_change.verify.balance import split_of
from clevr_change.verify.evidence import Evidence
from clevr_change.verify.findings import KINDS

FALSE_ALARM_RATE = 0.001
_RECORDS = "scenes"


class HypothesisTest(NamedTuple):
    kind: str
    file: str
    p: float
    least: float
    """The smallest p that the test can give for this many samples."""
    cause: str


def check_chance(evidence: Evidence) -> None:
    trials = [*_type_trials(evidence), *_split_trials(evidence)]
    if evidence.manifest and evidence.summaries:
        trials += _count_trials(evidence, evidence.manifest.settings)
        trials += _camera_trials(evidence, evidence.manifest.settings)
    level = FALSE_ALARM_RATE / max(len(trials), 1)
    by_check: dict[str, list[HypothesisTest]] = {"balance.splits": [], "difficulty.splits": []}
    for trial in trials:
        by_check.setdefault(KINDS[trial.kind].check, []).append(trial)
        if trial.p < level:
            evidence.fault(trial.kind, trial.file, f"{trial.cause} (p = {trial.p:.1g})")
    for check, own in by_check.items():
        weak = sum(trial.least >= level for trial in own)
        if not own:
            evidence.skip([check], "too few samples: fewer than two splits have any")
        elif weak == len(own):
            evidence.skip([check], "too few samples: its statistical tests could not fail")
        elif weak:
            evidence.note(check, f"{weak} of its {len(own)} tests could not fail")


def ks(first: Floats, second: Floats) -> tuple[float, float]:
    """The Kolmogorov-Smirnov distance, and its p-value."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # "exact" falls back by itself
        result = stats.ks_2samp(first, second)
    return float(result.statistic), float(result.pvalue)


def ious_by_split(evidence: Evidence) -> dict[str, Floats]:
    split = split_of(evidence)
    groups = {
        n: [iou for k, iou in evidence.ious.items() if split.get(k) == n] for n in SPLIT_NAMES
    }
    return {name: np.array(values) for name, values in groups.items() if values}


def _both_tails(distribution: Any, observed: int, *shape: float) -> float:
    lower = distribution.cdf(observed, *shape)
    upper = distribution.sf(observed - 1, *shape)
    return float(min(1.0, 2 * min(lower, upper)))


def _tails_test(distribution: Any, observed: int, *shape: float) -> tuple[float, float]:
    """Returns the p-value of a count, and the smallest that any count has."""
    least = min(_both_tails(distribution, end, *shape) for end in distribution.support(*shape))
    return _both_tails(distribution, observed, *shape), least


def _least_ks(first: Floats, second: Floats) -> float:
    """Returns the p-value of two samples of these sizes that do not overlap at all."""
    return float(min(1.0, 2 / special.comb(len(first) + len(second), len(first))))


def _least_uniform_ks(count: int) -> float:
    """Returns the p-value of values that all lie within half a step of one end of their range.

    A step is the range over `count`. At the end itself the p-value is 0 even for a single value,
    which says nothing about a distribution.
    """
    return float(stats.kstwo.sf(1 - 0.5 / count, count))


def _share_p(size: int, total: int, share: Fraction, types: int) -> float:
    # Rounding down within each type can leave a split up to two samples a type off its share.
    rounding = abs(size - share * total) <= 2 * types
    return 1.0 if rounding else _both_tails(stats.binom, size, total, float(share))


def _type_trials(evidence: Evidence) -> Iterator[HypothesisTest]:
    """Our own types take turns, and are checked exactly."""
    counts, total = Counter(evidence.types.values()), len(evidence.types)
    for kind in () if evidence.ours else CLASSIC_TYPES:
        p, least = _tails_test(stats.binom, counts[kind], total, 1 / len(CLASSIC_TYPES))
        yield HypothesisTest(
            "uneven_types", TYPES, p, least, f"{counts[kind]:,} of {total:,} samples are {kind}"
        )


def _split_trials(evidence: Evidence) -> Iterator[HypothesisTest]:
    split = {index: name for index, name in split_of(evidence).items() if index in evidence.types}
    sizes, total = Counter(split.values()), len(split)
    types = Counter(evidence.types[index] for index in split)
    cells = Counter((evidence.types[index], name) for index, name in split.items())
    for kind, name in itertools.product(types, sizes):
        p, least = _tails_test(stats.hypergeom, cells[kind, name], total, types[kind], sizes[name])
        cause = f"{cells[kind, name]:,} of the {sizes[name]:,} samples in {name} are {kind}"
        yield HypothesisTest("uneven_split", SPLITS, p, least, cause)
    for name, share in zip(
        SPLIT_NAMES, evidence.choice.ratios if evidence.choice else (), strict=False
    ):
        p, *ends = (
            _share_p(size, total, share, len(table_types(types)))
            for size in (sizes[name], 0, total)
        )
        least = min(ends)
        cause = (
            f"{name} has {sizes[name]:,} of {total:,} samples, for a share of {float(share):.3g}"
        )
        yield HypothesisTest("uneven_split", SPLITS, p, least, cause)
    for (a, first), (b, second) in itertools.combinations(ious_by_split(evidence).items(), 2):
        distance, p = ks(first, second)
        cause = f"the IoU of {a} and {b} differs by a KS distance of {distance:.3f}"
        yield HypothesisTest("uneven_difficulty", SPLITS, p, _least_ks(first, second), cause)


def _count_trials(evidence: Evidence, settings: Settings) -> Iterator[HypothesisTest]:
    counts = Counter(len(summary.looks) for summary in evidence.summaries.values())
    possible, total = range(settings.min_objects, settings.max_objects + 1), counts.total()
    for count in possible:
        p, least = _tails_test(stats.binom, counts[count], total, 1 / len(possible))
        cause = f"{counts[count]:,} of {total:,} scenes have {count} objects"
        yield HypothesisTest("not_uniform", _RECORDS, p, least, cause)


def _camera_trials(evidence: Evidence, settings: Settings) -> Iterator[HypothesisTest]:
    jitter, jittered = settings.camera_jitter, settings.camera == "jitter"
    if settings.camera == "still" or (jittered and jitter < 1e-3):  # near the rounding of positions
        evidence.notes["shortcuts.camera"] = "the camera does not move"
        return
    summaries = evidence.summaries.values()
    types = np.array([summary.labels.type for summary in summaries])
    shifts = {view: np.array([summary.shifts[view] for summary in summaries]) for view in VIEWS}
    measures = {
        view: {f"along {axis}": shift[:, k] for k, axis in enumerate("xyz")}
        | {"in length": np.linalg.norm(shift, axis=1)}
        for view, shift in shifts.items()
    }
    if settings.iou or not jittered:
        evidence.notes["shortcuts.uniformity"] = (
            "object counts alone: the cameras are not jittered evenly"
        )
    for view, (k, axis) in itertools.product(
        VIEWS if jittered and not settings.iou else (), enumerate("xyz")
    ):
        p = stats.kstest(shifts[view][:, k], stats.uniform(-jitter, 2 * jitter).cdf).pvalue
        cause = f"the {view} camera's shift along {axis} is not uniform"
        yield HypothesisTest("not_uniform", _RECORDS, p, _least_uniform_ks(len(types)), cause)
    for how, values in measures["after"].items():
        _, p = ks(values, measures["distractor"][how])
        cause = f"the camera's shift {how} tells a change from a distractor"
        yield HypothesisTest("camera_shortcut", _RECORDS, p, _least_ks(values, values), cause)
    # A chosen IoU also picks the before camera.
    for view in ("before", "after") if settings.iou else ("after",):
        for (how, values), kind in itertools.product(
            measures[view].items(), table_types(types.tolist())
        ):
            if 0 < (own := types == kind).sum() < len(types):
                _, p = ks(values[own], values[~own])
                cause = f"the {view} camera's shift {how} tells {kind} from the other types"
                least = _least_ks(values[own], values[~own])
                yield HypothesisTest("camera_shortcut", _RECORDS, p, least, cause)
