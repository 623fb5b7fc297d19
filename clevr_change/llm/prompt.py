"""The prompt, in the structure of C3-Bench's: task, criteria, output format, tagged pictures."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass

from clevr_change import schemas
from clevr_change.captions.contexts import Criteria
from clevr_change.captions.roles import CONDITION_ROLES, roles_of
from clevr_change.captions.templates import Templates
from clevr_change.core.changes import CHANGE_TYPES
from clevr_change.core.scene import Json
from clevr_change.errors import UsageError
from clevr_change.llm.criteria import criteria_text
from clevr_change.llm.prompt_files import CRITERIA, IMAGE_ORDER, PREDICTION, fill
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
    form: str | None
    """The text that asks for fixed sentence forms or for JSON, or None for a free answer."""
    template: str | None = None
    """The text of the user's prompt file, which takes the place of our instructions."""

    def __post_init__(self) -> None:
        if self.template is None:
            return
        if PREDICTION in self.template:
            raise UsageError(f"--prompt has {PREDICTION}, so it is a prompt for judge.")
        if self.after_first and "tags" in self.without and IMAGE_ORDER not in self.template:
            raise UsageError(
                f"--prompt needs {IMAGE_ORDER}, or nothing says that the after picture is first."
            )

    @property
    def has_criteria(self) -> bool:
        """Whether the instructions give the pair's criteria."""
        return "criteria" not in self.without and CRITERIA in (self.template or CRITERIA)

    def messages(self, question: PairQuestion) -> list[Json]:
        """Returns the chat messages for one pair: the instructions, then the two pictures."""
        files = question.pngs()[:: -1 if self.reverse else 1]
        shown = list(zip(self._tags, files, strict=True))
        content: list[Json] = []
        for tag, png in shown[:: -1 if self.after_first else 1]:
            if "tags" not in self.without:
                content.append({"type": "text", "text": tag})
            url = f"data:image/png;base64,{base64.b64encode(png).decode()}"
            content.append({"type": "image_url", "image_url": {"url": url}})
        text = self.instructions(question.criteria)
        if self.template is not None:  # C3-Bench's code sends no system message
            return [{"role": "user", "content": [{"type": "text", "text": text}, *content]}]
        return [{"role": "system", "content": text}, {"role": "user", "content": content}]

    def instructions(self, criteria: Criteria | str) -> str:
        """Returns the text before the pictures: the task, the criteria and the answer's form."""
        rules = criteria_text(criteria, self.without) if self.has_criteria else ""
        if self.template is not None:
            text = fill(self.template, {CRITERIA: rules, IMAGE_ORDER: self._image_order()})
            return f"{text.rstrip()}\n\n{self.form}" if self.form else text
        if "tags" not in self.without:
            old, new = "the <before> picture", "the <after> picture"
        else:
            old, new = ("the first picture", "the second picture")[:: -1 if self.after_first else 1]
        task = f"You are shown two pictures. Tell what changed from {old} to {new}"
        form = self.form or (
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

    @property
    def _tags(self) -> tuple[str, str]:
        """The tags of the before and after pictures: C3-Bench's, if the prompt has its names."""
        if "image_t0" in (self.template or ""):
            return "[image_t0]", "[image_t1]"
        return "<before>", "<after>"

    def _image_order(self) -> str:
        """Returns what a prompt file is told about which picture is which."""
        if "tags" not in self.without:
            return "The earlier picture follows {}, and the later one follows {}.".format(
                *self._tags
            )
        # C3-Bench's code leaves a line break here when the order goes without saying.
        return (
            "The later picture comes first, and the earlier one second."
            if self.after_first
            else "\n"
        )


def grammar_request(templates: Templates) -> str:
    """Returns the instructions to answer in the sentence forms that exact scoring can parse.

    They are the same for every pair, and so give no answer away.
    """
    patterns, words = templates.written.patterns, templates.written.words
    slots = {name: f"[{name}]" for name in ("size", "color", "material", "shape", "relation")}
    slots |= dict.fromkeys(("referent", "phrase"), "[object]")
    slots |= {"landmark": "[other object]", "result": "[new object]", "partner": "[object]"}
    roles = [role for name in CHANGE_TYPES for role in roles_of(name)]
    forms = [
        patterns[role][0].fill(slots | {"value": f"[{role}]"})
        for role in (*roles, *CONDITION_ROLES, "no_change")
        if patterns.get(role)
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
