"""Turns the judgement of an answer into a reward, with partial credit that no guessing can farm."""

from clevr_change.captions.checking.judgement import Account, Judgement
from clevr_change.rewards.truth import GivenTruth, judgement_of

_PART = 0.25  # for each of type, object and value
_MOST_IF_WRONG = 0.75


def reward(answer: str, ground_truth: GivenTruth) -> float:
    """Scores a model's answer from 0 to 1. It gives 1 just where `evaluate` calls the answer right.

    Any other answer earns for each real change: 1 if it is told truly, and otherwise 0.25 each for
    its type, its object and its new value. The sum is divided by the number of changes or of
    claims, whichever is larger, so that listing guesses does not pay. An answer that hedges or
    contradicts itself gets 0.

    Args:
        answer: The model's text, in free English or as JSON. It may have thoughts and tags. What
            is not text, such as None, gets 0.
        ground_truth: What `ground_truth` returned for the pair, or that text parsed into a dict.

    Returns:
        The reward. An answer that is not right gets at most 0.75.

    Raises:
        UsageError: `ground_truth` is not one. No answer ever raises.
        ClevrChangeError: The ground truth comes from a later release.

    Example:
        >>> from clevr_change import Dataset
        >>> from clevr_change.rewards import ground_truth, reward
        >>> pair = Dataset("data", types="move")[0]
        >>> truth = ground_truth(pair)
        >>> reward(pair.captions[0], truth), reward("Something moved.", truth)
        (1.0, 0.25)
    """
    judgement = judgement_of(answer if isinstance(answer, str) else "", ground_truth)
    if judgement.verdict.ok:
        return 1.0
    reading = judgement.reading
    if reading.hedges or judgement.contradiction or not judgement.to_tell:
        return 0.0
    earned = sum(_credit(account, judgement) for account in judgement.accounts)
    claims = len(judgement.accounts) + len(reading.unread)
    return min(earned / max(claims, len(judgement.to_tell)), _MOST_IF_WRONG)


def _credit(account: Account, judgement: Judgement) -> float:
    """Returns what one claim earns for the change that it is about."""
    if (row := account.comparison) is None or account.about not in range(len(judgement.to_tell)):
        return 0.0
    if account.hit:
        return 1.0
    right_type = not row.type_fault
    told = account.told
    if told.type == "rotation" and not right_type:
        return 0.0  # few shapes can show a turn, so naming one beside it costs a guesser nothing
    right_value = right_type and bool(told.new or told.comparative or told.partner)
    right_value &= not row.value_fault
    return _PART * (right_type + (not row.object_fault) + right_value)
