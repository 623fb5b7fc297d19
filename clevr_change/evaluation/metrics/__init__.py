"""The field's metrics, through pycocoevalcap. One that cannot run is never approximated."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property

from clevr_change.evaluation.ids import list_first_few
from clevr_change.evaluation.measures import TITLES, Measure, NotRun
from clevr_change.evaluation.metrics import overlap, spice
from clevr_change.evaluation.metrics.meteor import Meteor
from clevr_change.evaluation.metrics.tokenizer import tokenize

Texts = Sequence[str]


class TextMetrics(ExitStack):
    """A scorer of BLEU, METEOR, ROUGE-L, CIDEr and SPICE against one set of references.

    Use it in a `with` block. Its measures work until the block ends, which stops METEOR's process.
    """

    def __init__(self, references: Mapping[str, Texts]) -> None:
        super().__init__()
        self._raw_references = references

    @cached_property
    def _references(self) -> list[list[str]]:
        """The tokenized references of each pair. Raises NotRun if a pair has none."""
        if lacking := [name for name, texts in self._raw_references.items() if not texts]:
            raise NotRun(f"The folder has no reference captions for {list_first_few(lacking)}.")
        flat = iter(tokenize([text for texts in self._raw_references.values() for text in texts]))
        return [[next(flat) for _ in texts] for texts in self._raw_references.values()]

    @cached_property
    def _meteor(self) -> Meteor:
        """The METEOR process, started on first use."""
        self.callback((meteor := Meteor()).close)
        return meteor

    def measures(
        self, captions: Texts, wanted: set[str]
    ) -> tuple[dict[str, Measure], dict[str, str]]:
        """Returns the `wanted` measures that can run, and the reason for each that cannot.

        `captions` are one model's, in the order of the references.
        """
        names = [name for name in TITLES["text"] if name in wanted]
        if not names:
            return {}, {}
        try:
            references, tokenized = self._references, tokenize(captions)
        except NotRun as reason:
            return {}, dict.fromkeys(names, str(reason))
        bleu = overlap.bleu(references, tokenized) if any("bleu" in name for name in names) else {}
        makers: Mapping[str, Callable[[], Measure]] = {
            "meteor": lambda: self._meteor.measure(references, tokenized),
            "rouge_l": lambda: overlap.rouge_l(references, tokenized),
            "cider": lambda: overlap.cider(references, tokenized),
            "spice": lambda: spice.measure(references, tokenized),
        }
        measures, not_run = {}, {}
        for name in names:
            try:
                measures[name] = bleu.get(name) or makers[name]()
            except NotRun as reason:
                not_run[name] = str(reason)
        return measures, not_run
