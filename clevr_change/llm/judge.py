"""`judge`: has a language model grade captions against the references, as C3-Bench does."""

from functools import partial

from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.evaluation.predictions import Predictions, read_models, shared_ids
from clevr_change.evaluation.scoring import Scorer
from clevr_change.evaluation.truth import ALL, ScoredPair
from clevr_change.llm import rubric
from clevr_change.llm.batch import Batch, Messages, Tokens
from clevr_change.llm.endpoint import Endpoint
from clevr_change.llm.judgement import Agreement, Judgement, Runs, agreement, error_counts, spreads
from clevr_change.llm.questions import Questions, read_questions
from clevr_change.plumbing.reading import PathLike, user_path

_MAX_RUNS = 20
_PASS_MARK = 6
_READERS = {"quality": rubric.read_quality, "reversibility": rubric.read_reversal}
_FLOORS = {
    "quality": rubric.Mark(dict.fromkeys(rubric.DIMENSIONS, 1), rubric.NO_ANSWER),
    "reversibility": rubric.Mark({"reversible": 0}, rubric.NO_ANSWER),
}
_ERRORS = {"quality": rubric.ERRORS, "reversibility": rubric.REVERSAL_ERRORS}


def judge_predictions(
    source: PathLike,
    predictions: PathLike,
    *,
    endpoint: str,
    model: str,
    reversed: PathLike | None = None,
    split: str | None = None,
    context: PathLike | None = None,
    criteria: PathLike | None = None,
    partial: bool = False,
    runs: int = 3,
    temperature: float = 1,
    max_tokens: int = 2048,
    concurrency: int = 4,
    timeout: float = 300,
    retries: int = 5,
    key_variable: str = "OPENAI_API_KEY",
) -> Judgement:
    """Grades one file of predictions, on a dataset's `split` (test) or on C3-Bench's JSON file.

    The judge's replies are kept beside the predictions, so the same call pays for none twice.
    """
    server = Endpoint(endpoint, model, key_variable, timeout, retries)
    batch = Batch(server, temperature, max_tokens, concurrency)
    if not 1 <= runs <= _MAX_RUNS:
        raise UsageError(f"--runs has to be from 1 to {_MAX_RUNS}.")
    questions = read_questions(source, split, context, criteria)
    truth = questions.truth
    (forward,) = read_models([predictions], truth)
    backward = None if reversed is None else read_models([reversed], truth, reverse=True)[0]
    cases = list(truth.cases(shared_ids(list(filter(None, (forward, backward))), truth, partial)))
    asked = _requests(questions, cases, forward, backward)

    requests = {
        f"{kind} {run} {name}": messages
        for run in range(runs)
        for kind, by_id in asked.items()
        for name, messages in by_id.items()
        if messages
    }
    path = user_path(predictions).absolute()
    replies, paid = batch.run(requests, path.with_name(f"{path.stem}.judge.jsonl"), "Judging")
    marks: dict[str, Runs] = {
        kind: [
            {
                name: _READERS[kind](replies[f"{kind} {run} {name}"]) if sent else _FLOORS[kind]
                for name, sent in by_id.items()
            }
            for run in range(runs)
        ]
        for kind, by_id in asked.items()
    }
    groups = _groups(questions, cases)
    return Judgement(
        judge=model,
        runs=runs,
        pairs={group: len(members) for group, members in groups.items()},
        scores={
            group: {k: v for each in marks.values() for k, v in spreads(each, members).items()}
            for group, members in groups.items()
        },
        errors={
            kind: {group: error_counts(each, ids, _ERRORS[kind]) for group, ids in groups.items()}
            for kind, each in marks.items()
        },
        agreement=_agreement(questions, cases, forward, backward, marks),
        tokens=Tokens.of(list(replies.values())),
        tokens_now=Tokens.of(paid),
    )


def _requests(
    questions: Questions,
    cases: list[ScoredPair],
    forward: Predictions,
    backward: Predictions | None,
) -> dict[str, dict[str, Messages | None]]:
    """None for an empty caption: a judge would take two refusals for "no change", both ways."""
    asked: dict[str, dict[str, Messages | None]] = {}
    for case in cases:
        if not case.references:
            raise ClevrChangeError(f"{questions.truth.name} has no caption for {case.id}.")
        criteria, said = questions.by_id[case.id].criteria, forward.captions[case.id]
        quality = partial(rubric.quality_messages, criteria, case.references, said)
        asked.setdefault("quality", {})[case.id] = quality if said.strip() else None
        if backward:
            two = said, backward.captions[case.id]
            reversal = partial(rubric.reversal_messages, criteria, *two)
            asked.setdefault("reversibility", {})[case.id] = (
                reversal if all(map(str.strip, two)) else None
            )
    return asked


def _groups(questions: Questions, cases: list[ScoredPair]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for case in cases:
        for group in questions.by_id[case.id].groups:
            groups.setdefault(f"{group} (domain)" if group == ALL else group, []).append(case.id)
    return {ALL: [case.id for case in cases]} | dict(sorted(groups.items()))


def _agreement(
    questions: Questions,
    cases: list[ScoredPair],
    forward: Predictions,
    backward: Predictions | None,
    marks: dict[str, Runs],
) -> dict[str, Agreement]:
    """An unread caption may be true in its own words, so it says nothing about the judge."""
    if cases[0].scenes is None:
        return {}
    sheet = Scorer(cases, questions.truth.language).statistics(forward, backward, None)
    read = {c.id: each for c, each in zip(cases, sheet.marks, strict=True) if not each["unread"]}
    right = {name: bool(each["all_right"]) for name, each in read.items()}
    found = {
        name: agreement(marks["quality"], right, name, _PASS_MARK)
        for name in ("correctness", "overall")
    }
    if backward:
        both = {
            k: bool(each["reversible"]) for k, each in read.items() if not each["reversed_unread"]
        }
        found["reversible"] = agreement(marks["reversibility"], both, "reversible", 1)
    return found
