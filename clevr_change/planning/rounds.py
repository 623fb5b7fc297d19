"""Proposes further changes for a dense scene, which is never drawn again for a change's sake.

To draw it again would cost more, and would make the before scene depend on the types of change.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from clevr_change.planning.proposals import ChangeDraft, Changes, Objects, propose

Candidates = Iterator[tuple[Changes, Objects]]
"""Changes to try on a scene, each with the objects after them."""

_ROUNDS, _WHOLE_CANDIDATES = 24, 16
_CANDIDATES_PER_ROUND = 2


def whole_candidates(types: Sequence[str], draft: ChangeDraft) -> Candidates:
    """Returns a few candidates with one change of each type, to targets in ever new orders."""
    targets = draft.targets
    if not draft.settings.relations:  # then no phrase fits an object that has a twin
        counts = Counter(item.attributes for item in draft.before)
        targets = [item for item in targets if counts[item.attributes] == 1] or targets
    orders = (draft.rng.permutation(len(targets)) for _ in range(_ROUNDS))
    drafts = (replace(draft, targets=[targets[k] for k in order]) for order in orders)
    rounds = (propose(types, each) for each in drafts)
    return itertools.islice(itertools.chain.from_iterable(rounds), _WHOLE_CANDIDATES)


def next_candidates(name: str, draft: ChangeDraft, made: Changes) -> Candidates:
    """Yields the changes already `made` with one more, of the named type.

    Objects with few twins tend to come first, since they are the easiest to single out.
    """
    counts = Counter(item.attributes for item in draft.before)
    taken = {object_id for change in made for object_id in change.object_ids}
    targets = [item for item in draft.targets if item.id not in taken]
    for _ in range(_ROUNDS):
        ranks = draft.rng.random(len(targets)) * [counts[o.attributes] ** 2 for o in targets]
        proposals = propose([name], replace(draft, targets=[targets[k] for k in ranks.argsort()]))
        for changes, objects in itertools.islice(proposals, _CANDIDATES_PER_ROUND):
            yield (*made, *changes), objects
