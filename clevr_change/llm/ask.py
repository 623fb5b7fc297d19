"""`ask`: puts pairs to a vision-language model, and writes its answers as predictions."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError, UsageError
from clevr_change.evaluation.caption_files import read_rows, require_replaceable, write_predictions
from clevr_change.llm.answers import STATUSES, read_answer
from clevr_change.llm.batch import Batch, Tokens, Unfinished
from clevr_change.llm.endpoint import Endpoint, Reply
from clevr_change.llm.prompt import Prompt, grammar_request, read_parts
from clevr_change.llm.questions import read_questions
from clevr_change.plumbing.reading import PathLike, user_path
from clevr_change.plumbing.terminal import notice


@dataclass(frozen=True, kw_only=True)
class Answers:
    path: Path
    statuses: dict[str, int]
    """The number of replies of each kind."""
    tokens: Tokens
    tokens_now: Tokens
    """Without the replies that an earlier run had paid for."""


def ask_model(
    source: PathLike,
    *,
    endpoint: str,
    model: str,
    to: PathLike,
    split: str | None = None,
    context: PathLike | None = None,
    criteria: PathLike | None = None,
    reversed: bool = False,
    without: str | Iterable[str] = (),
    after_first: bool = False,
    grammar: bool = False,
    limit: int | None = None,
    temperature: float = 0,
    max_tokens: int = 2048,
    concurrency: int = 4,
    timeout: float = 300,
    retries: int = 5,
    key_variable: str = "OPENAI_API_KEY",
) -> Answers:
    """Asks about each pair of a dataset's `split` (test), or of C3-Bench's JSON file.

    Replies are kept beside `to` as they come, so the same call continues an interrupted one.
    """
    server = Endpoint(endpoint, model, key_variable, timeout, retries)
    batch = Batch(server, temperature, max_tokens, concurrency)
    if limit is not None and limit < 1:
        raise UsageError("--limit has to be at least 1.")
    questions = read_questions(source, split, context, criteria)
    truth, chosen = questions.truth, list(questions.by_id.values())[:limit]
    if grammar and not truth.pairs:
        raise UsageError("--grammar is for our datasets. C3-Bench's scenes have other words.")
    forms = grammar_request(truth.language.templates) if grammar else None
    prompt = Prompt(read_parts(without), reversed, after_first, forms)
    for question in chosen:  # whatever can be wrong is found before anything is paid for
        prompt.instructions(question.criteria)
        for picture in (picture for picture in question.paths if not picture.is_file()):
            raise ClevrChangeError(f"{picture} is missing, so nothing was asked.")
    info: Json = {
        "model": model,
        "source": truth.name,
        "split": truth.split,
        "context": questions.context,
        "criteria": questions.criteria,
        "reversed": reversed,
        "without": sorted(prompt.without),
        "after_first": after_first,
        "grammar": grammar,
        "temperature": temperature,
        "max_tokens": max_tokens,
    }
    require_replaceable(path := user_path(to), info)
    if (held := len(read_rows(path)) if path.exists() else 0) > len(chosen):
        raise UsageError(f"{path} already holds {held:,} answers. Name a new file with --to.")

    requests = {question.id: partial(prompt.messages, question) for question in chosen}
    try:
        replies, paid = batch.run(requests, path.with_suffix(".replies.jsonl"), "Asking")
    except Unfinished as error:
        if len(error.replies) > held:
            _write(path, info, error.replies)
            notice(f"{path} has the answers so far, which --partial can score.")
        raise
    statuses, tokens = _write(path, info, replies)
    return Answers(path=path, statuses=statuses, tokens=tokens, tokens_now=Tokens.of(paid))


def _write(path: Path, info: Json, replies: dict[str, Reply]) -> tuple[dict[str, int], Tokens]:
    rows, statuses = [], dict.fromkeys(STATUSES, 0)
    for name, reply in replies.items():
        status, caption = read_answer(reply)
        statuses[status] += 1
        rows.append({"image_id": name, "caption": caption, "status": status})
    tokens = Tokens.of(list(replies.values()))
    write_predictions(path, info | {"tokens": asdict(tokens)}, rows)
    return statuses, tokens
