"""The questions that an export puts to a model: the templates', or those that the user wrote."""

import re
from pathlib import Path
from weakref import WeakSet

from clevr_change.captions.contexts import Criteria
from clevr_change.captions.misleading import is_english
from clevr_change.errors import UsageError
from clevr_change.plumbing.parsing import parse_json
from clevr_change.plumbing.reading import MAX_INPUT_BYTES, read_bytes
from clevr_change.plumbing.terminal import notice
from clevr_change.plumbing.text import text_of
from clevr_change.reader.source import LabelSource
from clevr_change.storage.export_options import ExportOptions

_MEDIA_TAG = re.compile("<(?:image|video|audio)>")
_HEADING = re.compile(r"(question|prompt)s?:?", re.IGNORECASE)
_JSON_START = re.compile(r'\s*[\[{]\s*["\[\]{]')
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".toml", ".yaml", ".yml")
_LANGUAGE_CHECKED: WeakSet[LabelSource] = WeakSet()


def own_questions(options: ExportOptions) -> list[str]:
    """Returns the checked questions that the user gave, which is none by default."""
    if options.questions is not None:
        source, questions = options.questions, _read_questions(Path(options.questions))
    elif options.question is not None:
        source, questions = "--question", [options.question]
    else:
        return []
    if not any(map(str.strip, questions)):
        raise UsageError(f"{source} holds no question.")
    return [_checked(question, source) for question in questions if question.strip()]


def whole_question(source: LabelSource, own: str | None, json_request: str | None) -> str:
    """Returns a user's question or the templates', and then any criteria and request for JSON.

    Without a context, the default question lists the kinds of change if any comes after `replace`,
    since a model might put a slight turn or another shade down to the camera or the light.
    """
    key = "in_context" if source.context else "json" if json_request else "caption"
    criteria = source.context.criteria.text(source.prose) if source.context else None
    types = source.manifest.settings.extra_types if source.manifest else ()
    if not (own or source.context or key in source.prose.questions) and set(types) - {"replace"}:
        criteria = Criteria(source.stated_context.criteria.detect).text(source.prose)
    return "\n\n".join(
        filter(None, (own or templates_question(source, key), criteria, json_request))
    )


def templates_question(source: LabelSource, key: str) -> str:
    """Returns an entry of the dataset's `questions.json`, or else the default one.

    It warns, once for each export, if that is English and the captions are not.
    """
    if key not in source.prose.questions and source not in _LANGUAGE_CHECKED:
        _LANGUAGE_CHECKED.add(source)
        has_templates = source.manifest and source.folder.templates.is_dir()
        if has_templates and not is_english(source.captioner.templates):
            notice(
                f"Warning: the captions are not in English, but the question {key!r} is. Translate "
                "it in questions.json of your templates, and run "
                f"{source.folder.command('caption', '--templates FOLDER')}."
            )
    return _checked(source.prose.question(key), f"{source.folder.templates / 'questions.json'}")


def _checked(question: str, source: str) -> str:
    """Returns a question without space around it, and raises if trainers could not take it."""
    if tag := _MEDIA_TAG.search(question):
        raise UsageError(
            f"{source} has {tag[0]}, which trainers take for one more file to show. "
            "Leave it out: the export puts both pictures before the question."
        )
    if re.search("[\0\ud800-\udfff]", question):
        raise UsageError(f"{source} is not UTF-8 text.")
    return question.strip()


def _read_questions(path: Path) -> list[str]:
    """Reads a JSON list of texts, or a text file with a question on each line.

    In a text file, a line that starts with `#` is left out, and so is a heading like `Questions:`.
    """
    form = "a text file with one question on each line, or a .json file with a list of texts"
    if path.suffix.lower() in _TABLE_SUFFIXES:
        raise UsageError(f"--questions takes {form}, and not a {path.suffix} file.")
    is_json = path.suffix.lower() == ".json"
    text = text_of(read_bytes(path, MAX_INPUT_BYTES), path, western=not is_json)
    if is_json or _JSON_START.match(text):  # a pipe has no suffix to go by
        try:
            data = parse_json(text)
        except ValueError as cause:
            raise UsageError(f"{path} is not valid JSON: {cause}.") from None
        if not (isinstance(data, list) and all(isinstance(item, str) for item in data)):
            raise UsageError(f"{path} is no list of texts. --questions takes {form}.")
        return data
    lines = map(str.strip, text.split("\n"))
    return [line for line in lines if not (line.startswith("#") or _HEADING.fullmatch(line))]
