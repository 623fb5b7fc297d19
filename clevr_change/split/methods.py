"""Gives each sample its split or its fold, by the method that a `SplitChoice` names."""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction

from clevr_change.errors import UsageError
from clevr_change.split import SPLIT_NAMES, Assignment
from clevr_change.split.assign import nearest_totals
from clevr_change.split.by_part import assign_by_part
from clevr_change.split.choice import SplitChoice
from clevr_change.split.ratios import Ratios

_NO_PARTS: Mapping[int, str] = {}


def draw_splits(
    choice: SplitChoice,
    types: Mapping[int, str],
    ious: Mapping[int, float],
    kept: Assignment,
    parts: Mapping[int, str] = _NO_PARTS,
) -> Assignment:
    """Returns the split of each sample in `types`. Those in `kept` stay where they are.

    `parts` has each sample's level in a sweep, and is empty for other datasets.
    """
    if kept.keys() == types.keys():
        return dict(kept)
    if choice.by_difficulty and not choice.given:
        if not ious:
            raise UsageError("A split by difficulty needs each sample's IoU, and there is none.")
        known = {index: ious[index] for index in types}
        return _extend_ranking(known, kept) if kept else _rank(choice, known)
    if kept and None in choice.counts:
        return dict.fromkeys(types, choice.counts.index(None)) | kept
    shares = choice.shares(len(types))
    if kept and choice.given:
        return _top_up(shares, choice.seed, types, ious, kept, parts)
    return assign_by_part(parts, types, ious, shares, choice.seed, kept, exact=bool(choice.counts))


def draw_folds(
    choice: SplitChoice,
    types: Mapping[int, str],
    ious: Mapping[int, float],
    kept: Assignment,
    parts: Mapping[int, str] = _NO_PARTS,
) -> Assignment:
    """Returns the fold of each sample in `types`, from 0. Those in `kept` stay where they are."""
    shares = (Fraction(1, choice.folds),) * choice.folds
    return assign_by_part(parts, types, ious, shares, choice.seed, kept, exact=True)


def _top_up(
    shares: Ratios,
    seed: int,
    types: Mapping[int, str],
    ious: Mapping[int, float],
    kept: Assignment,
    parts: Mapping[int, str],
) -> Assignment:
    """Divides the new samples by what each split lacks of its share.

    It does not make up for the types of those `kept`, which a user may have made uneven on purpose.
    """
    have = Counter(kept.values())
    totals = nearest_totals(len(types), shares)
    lacking = [max(total - have[split], 0) for split, total in enumerate(totals)]
    new = {index: name for index, name in types.items() if index not in kept}
    new_shares = tuple(Fraction(count, sum(lacking)) for count in lacking)
    return assign_by_part(parts, new, ious, new_shares, seed, {}, exact=True) | kept


def _rank(choice: SplitChoice, ious: Mapping[int, float]) -> Assignment:
    """Gives train the samples of the highest IoU, val the next, and test those of the lowest."""
    shares = choice.shares(len(ious))
    totals = nearest_totals(len(ious), shares)
    if sum(map(bool, totals)) < max(sum(map(bool, shares)), 2):
        raise UsageError(
            "A split by difficulty needs at least two splits, and a sample for each. "
            "Give other --ratios or --counts."
        )
    easiest_first = sorted(ious, key=lambda index: (-ious[index], index))
    splits = (split for split, total in enumerate(totals) for _ in range(total))
    return dict(zip(easiest_first, splits, strict=True))


def _extend_ranking(ious: Mapping[int, float], kept: Assignment) -> Assignment:
    """Puts each new sample into the hardest split that has a sample as easy as it is.

    One that is easier than all goes to the easiest split. So the splits stay in their order.
    """
    highest = {
        split: max(own)
        for split in range(len(SPLIT_NAMES))
        if (own := [ious[index] for index in kept if kept[index] == split])
    }
    placed = {
        index: max((split for split in highest if iou <= highest[split]), default=min(highest))
        for index, iou in ious.items()
    }
    return placed | kept
