"""The dataset card's section on the licences and makers of a user's models, floors and maps.

What their files say is put in code spans and blocks, so that it stays text.
"""

import re

from clevr_change.config.settings import Settings
from clevr_change.plumbing.terminal import printable
from clevr_change.plumbing.text import decode_text
from clevr_change.storage.models import read_credit
from clevr_change.storage.surroundings import credit_files

_INTRODUCTION = (
    "The pictures show other people's work, whose terms may apply to them. This is what came with "
    "each file, unchecked."
)


def credits_section(*plans: Settings) -> str:
    """Returns the section as Markdown, or nothing if these settings have no user's file."""
    lines: dict[str, None] = {}
    numbers: dict[str, int] = {}

    def add(line: str, texts: dict[str, str]) -> None:
        """Adds a line that points to its texts, of which equal ones are shown once."""
        for name, text in texts.items():
            line += f" See {_span(name)}, text {numbers.setdefault(text, len(numbers) + 1)} below."
        lines[line] = None

    for settings in plans:
        for name, model in settings.world.models:
            credit = read_credit(model)
            stated = f"Licence: {_span(credit.licence)}. Credit: {_span(credit.credit)}."
            origin = f" From: {_span(credit.origin)}." if credit.origin else ""
            add(f"- Model {_span(name)} ({_span(credit.file)}). {stated}{origin}", {**credit.texts})
        for label, paths in credit_files(settings).items():
            texts = {path.name: decode_text(path.read_bytes(), "latin_1") or "" for path in paths}
            add(f"- {_span(label)}.{'' if texts else ' Licence: unknown.'}", texts)
    if not lines:
        return ""
    blocks = (f"\n### Text {number}\n\n{_block(text)}\n" for text, number in numbers.items())
    return "\n".join(["\n## Credits\n", f"{_INTRODUCTION}\n", *lines, ""]) + "".join(blocks)


def _span(text: str) -> str:
    """Returns a text as a code span on one line, or `unknown` in words if it is empty."""
    if not (text := printable(" ".join(text.split()))):
        return "unknown"
    ticks, gap = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{gap}{text}{gap}{ticks}"


def _block(text: str) -> str:
    """Returns a text as a fenced code block."""
    lines = (printable(line.expandtabs()) for line in text.strip().split("\n"))
    return "\n".join([f"{_ticks(text, 3)}text", *lines, _ticks(text, 3)])


def _ticks(text: str, least: int) -> str:
    """Returns a run of backticks that is longer than any in the text."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
