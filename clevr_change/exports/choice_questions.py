"""Makes a split's multiple-choice questions: which pairs are asked, and under which letters."""

import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from clevr_change.core.changes import CONDITIONS
from clevr_change.core.scene import Json
from clevr_change.exports.choice_prompt import LETTERS
from clevr_change.exports.near_misses import OptionWriter, one_wording
from clevr_change.exports.provenance import provenance
from clevr_change.exports.questions import templates_question
from clevr_change.exports.true_changes import true_changes
from clevr_change.plumbing.seeds import subseed
from clevr_change.plumbing.terminal import Progress, notice
from clevr_change.reader.pair import Pair
from clevr_change.reader.source import LabelSource


class ChoiceQuestion(NamedTuple):
    """A pair with its options by letter, and the letter of the true one."""

    pair: Pair
    options: dict[str, str]
    answer: str


def obstacle(source: LabelSource) -> str | None:
    """Returns why a dataset cannot have multiple-choice questions in its context, or None."""
    if source.manifest is None:
        return f"Multiple choice needs scene records, and {source.folder.root} has none."
    context = source.stated_context
    if any(rule.changes.intersection(CONDITIONS) for rule in context.detect):
        return (
            f"Multiple choice is about objects, and the context {context.name!r} asks about the "
            "camera or the lights. Choose a context that ignores both."
        )
    return None


def choice_questions(source: LabelSource, pairs: Sequence[Pair]) -> list[ChoiceQuestion]:
    """Returns questions on the pairs of one split, in their order. There has to be a pair.

    "No change" has to be true in a quarter of the questions that offer it. So one pair with nothing
    to tell is asked for every three with a change, and the rest are left out.
    """
    assert source.manifest
    seed, others = source.manifest.settings.seed, len(LETTERS) - 1
    rng = Random(subseed(seed, pairs[0].sample, "choices"))
    changed, unchanged = ([p for p in pairs if bool(p.changes) is has] for has in (True, False))
    truths_of = true_changes(source, pairs)
    unchanged = [pair for pair in unchanged if truths_of[pair.sample].examples]
    unchanged = rng.sample(unchanged, min(len(unchanged), math.ceil(len(changed) / others)))
    offering = [*unchanged, *rng.sample(changed, min(len(changed), others * len(unchanged)))]
    offers_no_change = {pair.id for pair in offering}
    asked = [pair for pair in pairs if pair.changes or pair.id in offers_no_change]

    wording, written = one_wording(source.captioner.templates), {}
    with Progress("Writing options", len(asked), "questions") as progress:
        for pair in asked:
            own_rng = Random(subseed(seed, pair.sample, f"options {pair.id}"))
            writer, count = OptionWriter(source, pair, wording, own_rng), len(LETTERS)
            truths = truths_of[pair.sample]
            if not pair.changes:
                wanted = own_rng.choice(truths.examples)
                options = [writer.no_change(), *writer.all_false(others, wanted, truths)]
            elif pair.id in offers_no_change:
                options = [*writer.around_truth(others, truths), writer.no_change()]
            else:
                options = writer.around_truth(count, truths)
            if len(options) == count and writer.is_sound(options):
                written[pair.id] = options
            progress.advance()
    if lost := [pair.id for pair in asked if pair.id not in written]:
        notice(
            f"Warning: {len(lost):,} of {len(asked):,} pairs get no question, since too few false "
            f"options were found. The first is {lost[0]}. A world with more values has more."
        )
    asked = [pair for pair in asked if pair.id in written]
    # Letters are dealt type by type, so that they are balanced within each type too.
    by_type = sorted(rng.sample(asked, len(asked)), key=lambda pair: pair.type)
    answers = {pair.id: letter for pair, letter in zip(by_type, _deal(rng), strict=False)}
    return [_lettered(pair, written[pair.id], answers[pair.id], rng) for pair in asked]


def _deal(rng: Random) -> Iterator[str]:
    """Yields all the letters in random order, again and again."""
    while True:
        yield from rng.sample(LETTERS, len(LETTERS))


def _lettered(pair: Pair, options: list[str], answer: str, rng: Random) -> ChoiceQuestion:
    """Returns a question with the first option under the letter `answer`, and the rest shuffled."""
    true, *false = options
    rng.shuffle(false)
    false.insert(LETTERS.index(answer), true)
    return ChoiceQuestion(pair, dict(zip(LETTERS, false, strict=True)), answer)


def choice_rows(source: LabelSource, pairs: Sequence[Pair]) -> list[tuple[Pair, Json]]:
    """Returns each pair of a split that gets a question, with the columns that all formats give."""
    question = templates_question(source, "choice_in_context" if source.context else "choice")
    if source.context:
        question += f"\n\n{source.context.criteria._replace(tone='').text(source.prose)}"
    questions, rows = choice_questions(source, pairs), []
    for pair, options, answer in questions:
        row = provenance(source, pair) | {"question_count": len(questions), "question": question}
        rows.append((pair, row | options | {"answer": answer}))
    return rows
