"""The field's metrics, through pycocoevalcap. One that cannot run is never approximated."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property

from clevr_change.evaluation.ids import some
from clevr_change.evaluation.measures import TITLES, Measure, NotRun
from clevr_change.evaluation.metrics import overlap, spice
from clevr_change.evaluation.metrics.meteor import Meteor
from clevr_change.evaluation.metrics.tokenizer import tokenize

Texts = Sequence[str]


class TextMetrics(ExitStack):
    """Scores models against one set of references. Its measures work until it is closed."""

    def __init__(self, references: Mapping[str, Texts]) -> None:
        super().__init__()
        self._raw = references

    @cached_property
    def _references(self) -> list[list[str]]:
        if lacking := [name for name, texts in self._raw.items() if not texts]:
            raise NotRun(f"The folder has no reference captions for {some(lacking)}.")
        flat = iter(tokenize([text for texts in self._raw.values() for text in texts]))
        return [[next(flat) for _ in texts] for texts in self._raw.values()]

    @cached_property
    def _meteor(self) -> Meteor:
        self.callback((meteor := Meteor()).close)
        return meteor

    def measures(
        self, captions: Texts, wanted: set[str]
    ) -> tuple[dict[str, Measure], dict[str, str]]:
        """The wanted measures, and the reason for each that cannot run."""
        names = [name for name in TITLES["text"] if name in wanted]
        try:
            references, said = (self._references, tokenize(captions)) if names else ([], [])
        except NotRun as reason:
            return {}, dict.fromkeys(names, str(reason))
        bleu = overlap.bleu(references, said) if any("bleu" in name for name in names) else {}
        makers: Mapping[str, Callable[[], Measure]] = {
            "meteor": lambda: self._meteor.measure(references, said),
            "rouge_l": lambda: overlap.rouge_l(references, said),
            "cider": lambda: overlap.cider(references, said),
            "spice": lambda: spice.measure(references, said),
        }
        measures, not_run = {}, {}
        for name in names:
            try:
                measures[name] = bleu.get(name) or makers[name]()
            except NotRun as reason:
                not_run[name] = str(reason)
        return measures, not_run
