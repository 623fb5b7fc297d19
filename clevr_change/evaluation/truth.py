"""What predictions are scored against: a dataset's split, or a file of references."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from clevr_change.captions.contexts import Context
from clevr_change.captions.language import CaptionLanguage
from clevr_change.captions.templates import load_templates
from clevr_change.core.changes import EXTRA_TYPES, NO_CHANGE
from clevr_change.core.record import AnnotatedScene
from clevr_change.core.rules import UNSTATED_RULES
from clevr_change.errors import UsageError
from clevr_change.evaluation.field_choice import UNNAMED, NamedFields
from clevr_change.evaluation.ids import IdLookup, canonical
from clevr_change.evaluation.references import ALL as ALL
from clevr_change.evaluation.references import read_references
from clevr_change.plumbing.reading import PathLike
from clevr_change.reader.pair import Pair, pairs_of
from clevr_change.reader.source import LabelSource
from clevr_change.storage.benchmark import benchmark_label
from clevr_change.storage.folder import CAPTIONS, COCO_CAPTIONS, Folder, pair_id
from clevr_change.storage.sample_parts import read_sample_parts


@dataclass(frozen=True)
class ScoredPair:
    """The ground truth for one pair that is scored. What the files do not give is None or empty."""

    id: str
    sample: str
    """The pair's sample. Its pairs share their before picture, and are resampled together."""
    changed: bool | None
    """Whether there is a change to tell, or None if the references do not show that."""
    references: Sequence[str]
    pair: Pair | None = None
    scenes: tuple[AnnotatedScene, AnnotatedScene] | None = None
    """The before and after scenes."""
    part: str = ""
    """The name of its level in a sweep, or of its tier in a benchmark."""

    @property
    def type(self) -> str | None:
        """The pair's true change type, or None without a dataset."""
        return self.pair.type if self.pair else None

    @property
    def iou(self) -> float | None:
        """The pair's IoU, which is low for a large shift of viewpoint, or None if unknown."""
        return self.pair.iou if self.pair else None


@dataclass
class GroundTruth:
    """The labels that predictions are scored against: a dataset's split, or reference captions."""

    name: str
    split: str
    ids: list[str]
    """The ids of the pairs to score."""
    language: CaptionLanguage
    elsewhere: dict[str, str] = field(default_factory=dict)
    """The split of each pair that is known, but not scored."""
    pairs: dict[str, Pair] = field(default_factory=dict)
    references: dict[str, list[str]] = field(default_factory=dict)
    """The captions by id, from a COCO-style file, where there are no records or caption files."""
    aliases: Sequence[tuple[str, str]] = ()
    """Other names that this file gives to the pairs, each with the pair's id."""
    uncaptioned: frozenset[str] = frozenset()
    """The pairs that this file has no sentences for. Predictions for them are passed over."""
    notes: Sequence[str] = ()
    """Sentences on what was left out of this file."""
    named: frozenset[str] = frozenset()
    """Which of `id` and `caption` come from fields of this file that the user has named."""
    source: LabelSource | None = None
    """The dataset's labels. It is None for a file of references."""
    parts: dict[int, str] = field(default_factory=dict)
    """The level or the tier of each sample, by index. It is empty if the dataset has no parts."""
    benchmark: str = ""
    """The label of the named benchmark that the dataset is, or "" if it is none."""

    def __post_init__(self) -> None:
        self.id_lookup = IdLookup(
            [*self.ids, *self.elsewhere, *sorted(self.uncaptioned)], self.aliases
        )

    @classmethod
    def of_dataset(
        cls, folder: Folder, split: str | None, context: PathLike | None = None
    ) -> "GroundTruth":
        """Returns the ground truth of a dataset's split: `test` if None, every pair if `all`."""
        source = LabelSource(folder.root, context)
        wanted = str(split or "test").strip().lower()
        chosen = list(pairs_of(source, source.samples(None if wanted == ALL else wanted)))
        if not (pairs := {pair.id: pair for pair in chosen}):
            raise UsageError(f"{folder.root} has no {wanted} split. Choose another with --split.")
        elsewhere = {
            key: other_split
            for index, other_split in source.split_of.items()
            for key in (pair_id(index), pair_id(index, True))
            if key not in pairs
        }
        language = source.captioner.language if source.manifest else default_language()
        references = {}
        if not (source.manifest or folder.has(CAPTIONS)) and folder.has(COCO_CAPTIONS):
            references = read_references(folder.root / COCO_CAPTIONS).captions
        name, split = folder.root.resolve().name, ALL if wanted == ALL else str(chosen[0].split)
        truth = cls(name, split, list(pairs), language, elsewhere, pairs, references, source=source)
        if source.manifest:
            truth.parts = read_sample_parts(folder, source.manifest)
            truth.benchmark = benchmark_label(folder, source.manifest)
        return truth

    @classmethod
    def of_references(
        cls, path: Path, split: str | None = None, named: NamedFields = UNNAMED
    ) -> "GroundTruth":
        """Returns the ground truth in a file of reference captions, without scenes or types."""
        read = read_references(path, split, named)
        return cls(
            path.name,
            read.split,
            list(read.captions),
            default_language(EXTRA_TYPES),
            read.elsewhere,
            references=read.captions,
            aliases=read.aliases,
            uncaptioned=frozenset(read.uncaptioned),
            notes=read.notes,
            named=read.named,
        )

    @property
    def stated_context(self) -> Context | None:
        """The context that says which changes to tell, or None unless the truth is a dataset."""
        return self.source.stated_context if self.source else None

    def cases(self, ids: Sequence[str]) -> Iterator[ScoredPair]:
        """Yields the ground truth for each of the pair ids, in order."""
        marks_distractors = any(canonical(name).endswith(".png_n") for name in self.references)
        for name in ids:
            if pair := self.pairs.get(name):
                record = self.source and self.source.record(pair.sample)
                scenes = (record.views["before"], record.views[pair.after.name]) if record else None
                references = pair.captions or self.references.get(name, [])
                changed, part = pair.type != NO_CHANGE, self.parts.get(pair.sample, "")
                yield ScoredPair(name, str(pair.sample), changed, references, pair, scenes, part)
            else:
                key = canonical(name)
                is_change = not key.endswith(".png_n") if marks_distractors else None
                yield ScoredPair(name, key.removesuffix("_n"), is_change, self.references[name])


def default_language(extra_types: Sequence[str] = ()) -> CaptionLanguage:
    """Returns the default templates, for parsing alone. Fixed rules keep their signature fixed."""
    return CaptionLanguage(load_templates(None, extra_types), rules=UNSTATED_RULES)
