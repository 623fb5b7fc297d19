"""Makes a split's multiple-choice questions: which pairs are asked, and under which letters."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from clevr_change.core.changes import CONDITIONS
from clevr_change.core.scene import Json
from clevr_change.exports.choice_prompt import LETTERS
from clevr_change.exports.invented_changes import Kind
from clevr_change.exports.near_misses import (
    OptionWriter,
    Outline,
    TypeCounts,
    one_wording,
    outlines,
)
from clevr_change.exports.provenance import provenance
from clevr_change.exports.questions import templates_question
from clevr_change.plumbing.seeds import subseed
from clevr_change.plumbing.terminal import Progress, notice
from clevr_change.reader.pair import Pair
from clevr_change.reader.source import LabelSource
from clevr_change.storage.origins import read_origins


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
    group_of = _groups(source, pairs)
    examples: dict[Hashable, list[list[Outline]]] = defaultdict(list)
    for pair in changed:
        examples[group_of[pair.sample]].append(outlines(source, pair))
    unchanged = [pair for pair in unchanged if group_of[pair.sample] in examples]
    unchanged = rng.sample(unchanged, min(len(unchanged), math.ceil(len(changed) / others)))
    offering = [*unchanged, *rng.sample(changed, min(len(changed), others * len(unchanged)))]
    offers_no_change = {pair.id for pair in offering}
    asked = [pair for pair in pairs if pair.changes or pair.id in offers_no_change]
    counts = {group: _type_counts(each) for group, each in examples.items()}

    wording, written = one_wording(source.captioner.templates), {}
    with Progress("Writing options", len(asked), "questions") as progress:
        for pair in asked:
            own_rng = Random(subseed(seed, pair.sample, f"options {pair.id}"))
            writer, count = OptionWriter(source, pair, wording, own_rng), len(LETTERS)
            type_counts = counts[group := group_of[pair.sample]]
            if not pair.changes:
                wanted = own_rng.choice(examples[group])
                options = [writer.no_change(), *writer.all_false(others, wanted, type_counts)]
            elif pair.id in offers_no_change:
                options = [*writer.around_truth(others, type_counts), writer.no_change()]
            else:
                options = writer.around_truth(count, type_counts)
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


def _groups(source: LabelSource, pairs: Sequence[Pair]) -> dict[int, Hashable]:
    """Returns each sample's group, whose true changes are the pattern for its wrong options.

    That is its tier or level. In a merge that may have the later types, it is also its plan.
    """
    assert source.manifest
    if not (source.manifest.plans and source.stores_magnitudes):
        return {pair.sample: pair.part for pair in pairs}
    origins = read_origins(source.folder, source.manifest)
    return {pair.sample: (origins[pair.sample].plan, pair.part) for pair in pairs}


def _type_counts(examples: Iterable[Sequence[Outline]]) -> TypeCounts:
    """Counts the changes of these pairs by the kind of their object, and then by their type."""
    counts: dict[Kind, Counter[str]] = defaultdict(Counter)
    for name, kind in itertools.chain.from_iterable(examples):
        counts[kind][name] += 1
    return counts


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
