"""The prompt, in the structure of C3-Bench's: task, criteria, output format, tagged pictures."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass

from clevr_change import schemas
from clevr_change.captions.contexts import Criteria
from clevr_change.captions.templates import CONDITION_ROLES, Templates
from clevr_change.core.changes import CHANGE_TYPES
from clevr_change.core.scene import Json
from clevr_change.errors import UsageError
from clevr_change.llm.questions import PairQuestion

PARTS = ("criteria", "detect", "ignore", "tone", "tags")


def read_parts(given: str | Iterable[str]) -> frozenset[str]:
    """Returns the prompt parts named in a list or a comma-separated string, checked for typos."""
    names = given.replace(",", " ").split() if isinstance(given, str) else given
    parts = frozenset(name.strip().lower() for name in names)
    if unknown := parts.difference(PARTS):
        raise UsageError(f"--without: {schemas.unknown('part', min(unknown), PARTS)}")
    return parts


@dataclass(frozen=True)
class Prompt:
    """The options that shape the prompt for every pair, and the messages built from them."""

    without: frozenset[str]
    """The `PARTS` to leave out."""
    reverse: bool
    """Whether the pair is swapped, so that the later picture is called the before."""
    after_first: bool
    """Whether the after picture is shown first. The question stays the same."""
    grammar: str | None
    """The text that asks for fixed sentence forms, or None for a free answer."""

    def messages(self, question: PairQuestion) -> list[Json]:
        """Returns the chat messages for one pair: the instructions, then the two pictures."""
        files = question.pngs()[:: -1 if self.reverse else 1]
        shown = list(zip(("<before>", "<after>"), files, strict=True))
        content: list[Json] = []
        for tag, png in shown[:: -1 if self.after_first else 1]:
            if "tags" not in self.without:
                content.append({"type": "text", "text": tag})
            url = f"data:image/png;base64,{base64.b64encode(png).decode()}"
            content.append({"type": "image_url", "image_url": {"url": url}})
        system = self.instructions(question.criteria)
        return [{"role": "system", "content": system}, {"role": "user", "content": content}]

    def instructions(self, criteria: Criteria | str) -> str:
        """Returns the system prompt: the task, the criteria and the form of the answer."""
        rules = self._criteria_text(criteria)
        if "tags" not in self.without:
            old, new = "the <before> picture", "the <after> picture"
        else:
            old, new = ("the first picture", "the second picture")[:: -1 if self.after_first else 1]
        task = f"You are shown two pictures. Tell what changed from {old} to {new}"
        form = self.grammar or (
            "Write one paragraph that tells these changes and nothing else. "
            "If there is none to tell, say that nothing changed."
        )
        sections = {
            "Task": f"{task}, by the criteria below." if rules else f"{task}.",
            "Criteria": rules,
            "Answer": f"{form}\nPut your final answer between <output> and </output>.",
            "Pictures": "" if "tags" in self.without else "Each one follows its tag.",
        }
        return "\n\n".join(f"# {title}\n{text}" for title, text in sections.items() if text)

    def _criteria_text(self, criteria: Criteria | str) -> str:
        """Returns the criteria as text, less the parts that are left out."""
        if "criteria" in self.without:
            return ""
        if not isinstance(criteria, str):
            kept = {k: v for k, v in criteria._asdict().items() if k not in self.without}
            return Criteria(**kept).text()
        if self.without.intersection(Criteria._fields):
            raise UsageError("To leave a part out, give criteria as detect, ignore and tone.")
        return criteria


def grammar_request(templates: Templates) -> str:
    """Returns the instructions to answer in the sentence forms that exact scoring can parse.

    They are the same for every pair, and so give no answer away.
    """
    patterns, words = templates.written.patterns, templates.written.words
    slots = {name: f"[{name}]" for name in ("size", "color", "material", "shape", "relation")}
    slots |= dict.fromkeys(("referent", "phrase"), "[object]")
    slots |= {"landmark": "[other object]", "result": "[new object]"}
    forms = [
        patterns[role][0].fill(slots | {"value": f"[{role}]"})
        for role in (*CHANGE_TYPES, *CONDITION_ROLES, "no_change")
        if role in patterns
    ]
    lines = ["Answer in one of these forms, with no other words:", *(f"- {form}" for form in forms)]
    if joiners := templates.written.joiners:
        lines.append(f'Join the forms for several changes with "{joiners[0].strip()}".')
    lines += [
        f"An [object] is: {patterns['phrase'][0].fill(slots)}. Describe it as it was before, "
        "unless it is new.",
        f"If another looks the same, write: {patterns['relational'][0].fill(slots)}.",
    ]
    for name in ("size", "color", "material", "shape", "relation"):
        known = (synonyms[0] for (slot, value), synonyms in words.items() if slot == name and value)
        lines.append(f"[{name}] is one of: {', '.join(known)}.")
    return "\n".join(lines)
