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
from clevr_change.llm.questions import Question

PARTS = ("criteria", "detect", "ignore", "tone", "tags")


def read_parts(given: str | Iterable[str]) -> frozenset[str]:
    names = given.replace(",", " ").split() if isinstance(given, str) else given
    parts = frozenset(name.strip().lower() for name in names)
    for part in sorted(parts.difference(PARTS)):
        raise UsageError(f"--without: {schemas.unknown('part', part, PARTS)}")
    return parts


@dataclass(frozen=True)
class Prompt:
    without: frozenset[str]
    reverse: bool
    """The pair is swapped: the later picture is called the before."""
    after_first: bool
    """Only the order in which the pictures are shown. The question stays the same."""
    grammar: str | None

    def messages(self, question: Question) -> list[Json]:
        files = question.pngs()[:: -1 if self.reverse else 1]
        shown = list(zip(("<before>", "<after>"), files, strict=True))
        content: list[Json] = []
        for tag, png in shown[:: -1 if self.after_first else 1]:
            if "tags" not in self.without:
                content.append({"type": "text", "text": tag})
            url = f"data:image/png;base64,{base64.b64encode(png).decode()}"
            content.append({"type": "image_url", "image_url": {"url": url}})
        return [
            {"role": "system", "content": self.instructions(question.criteria)},
            {"role": "user", "content": content},
        ]

    def instructions(self, criteria: Criteria | str) -> str:
        rules = self._criteria(criteria)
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

    def _criteria(self, criteria: Criteria | str) -> str:
        if "criteria" in self.without:
            return ""
        if not isinstance(criteria, str):
            return Criteria(
                **{k: v for k, v in criteria._asdict().items() if k not in self.without}
            ).text()
        if self.without.intersection(Criteria._fields):
            raise UsageError("To leave a part out, give criteria as detect, ignore and tone.")
        return criteria


def grammar_request(templates: Templates) -> str:
    """The forms that exact scoring reads. They are the same for every pair, and give none away."""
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
        known = (synonyms[0] for (kind, value), synonyms in words.items() if kind == name and value)
        lines.append(f"[{name}] is one of: {', '.join(known)}.")
    return "\n".join(lines)
