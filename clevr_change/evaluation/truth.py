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
from clevr_change.evaluation.caption_files import read_file_names, read_rows
from clevr_change.evaluation.ids import Register, canonical
from clevr_change.plumbing.reading import PathLike
from clevr_change.reader.pair import Pair, pairs_of
from clevr_change.reader.source import LabelSource
from clevr_change.storage import folder as names
from clevr_change.storage.folder import Folder, pair_id

ALL = "all"


@dataclass(frozen=True)
class ScoredPair:
    """One pair. What the files do not give is None, or empty."""

    id: str
    sample: str
    """A change and its distractor share their before picture, and are resampled together."""
    changed: bool | None
    references: Sequence[str]
    pair: Pair | None = None
    scenes: tuple[AnnotatedScene, AnnotatedScene] | None = None

    @property
    def type(self) -> str | None:
        return self.pair.type if self.pair else None

    @property
    def iou(self) -> float | None:
        return self.pair.iou if self.pair else None


@dataclass
class GroundTruth:
    name: str
    split: str
    ids: list[str]
    language: CaptionLanguage
    elsewhere: dict[str, str] = field(default_factory=dict)
    """The split of each pair that is known, but not scored."""
    pairs: dict[str, Pair] = field(default_factory=dict)
    references: dict[str, list[str]] = field(default_factory=dict)
    """From a COCO file, where there are no records or caption files."""
    file_names: dict[str, str] = field(default_factory=dict)
    """The id for each name in that file's table of images."""
    source: LabelSource | None = None
    """The dataset's labels. It is None for a file of references."""

    def __post_init__(self) -> None:
        self.register = Register([*self.ids, *self.elsewhere], self.file_names)

    @classmethod
    def of_dataset(
        cls, folder: Folder, split: str | None, context: PathLike | None = None
    ) -> "GroundTruth":
        source = LabelSource(folder.root, context)
        name = str(split or "test").strip().lower()
        chosen = list(pairs_of(source, source.samples(None if name == ALL else name)))
        if not (pairs := {pair.id: pair for pair in chosen}):
            raise UsageError(f"{folder.root} has no {name} split. Choose another with --split.")
        elsewhere = {
            key: home
            for index, home in source.split_of.items()
            for key in (pair_id(index), pair_id(index, True))
            if key not in pairs
        }
        language = source.captioner.language if source.manifest else default_language()
        references = {}
        if not (source.manifest or folder.has(names.CAPTIONS)) and folder.has(names.COCO_CAPTIONS):
            references = _references(folder.root / names.COCO_CAPTIONS)
        name = name if name == ALL else str(chosen[0].split)
        return cls(
            folder.root.resolve().name,
            name,
            list(pairs),
            language,
            elsewhere,
            pairs,
            references,
            source=source,
        )

    @classmethod
    def of_references(cls, path: Path) -> "GroundTruth":
        references = _references(path)
        return cls(
            path.name,
            ALL,
            list(references),
            default_language(EXTRA_TYPES),
            references=references,
            file_names=read_file_names(path),
        )

    @property
    def stated_context(self) -> Context | None:
        """None unless the truth is a dataset."""
        return self.source.stated_context if self.source else None

    def cases(self, ids: Sequence[str]) -> Iterator[ScoredPair]:
        marks_distractors = any(canonical(name).endswith(".png_n") for name in self.references)
        for name in ids:
            if pair := self.pairs.get(name):
                record = self.source and self.source.record(pair.sample)
                scenes = (record.views["before"], record.views[pair.after.name]) if record else None
                references = pair.captions or self.references.get(name, [])
                yield ScoredPair(
                    name, str(pair.sample), pair.type != NO_CHANGE, references, pair, scenes
                )
            else:
                key = canonical(name)
                changed = not key.endswith(".png_n") if marks_distractors else None
                yield ScoredPair(name, key.removesuffix("_n"), changed, self.references[name])


def default_language(extra_types: Sequence[str] = ()) -> CaptionLanguage:
    """Returns the default templates, for parsing alone. Fixed rules keep their signature fixed."""
    return CaptionLanguage(load_templates(None, extra_types), rules=UNSTATED_RULES)


def _references(path: Path) -> dict[str, list[str]]:
    references: dict[str, list[str]] = {}
    for row in read_rows(path):
        references.setdefault(row.id, []).append(row.caption)
    return references
