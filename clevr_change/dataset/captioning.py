"""A record's captions, and the folder's own copy of the templates."""

import json
from collections.abc import Iterator
from pathlib import Path

from clevr_change import studio
from clevr_change.captions import CaptionEngine
from clevr_change.captions.judge import judge
from clevr_change.captions.pairs import read_pair
from clevr_change.dataset import atomic
from clevr_change.dataset.folder import Folder
from clevr_change.errors import CaptionError, ClevrChangeError
from clevr_change.scene import RELATION_MARGIN, Json
from clevr_change.seeds import subseed

# Trainers swap the before and distractor images at random, so captions hold from both cameras.
_PAIRS = {
    "change": ("before", "after"),
    "distractor": ("before", "distractor"),
    "reverse": ("after", "before"),
}


class Captioner:
    def __init__(self, templates: Path | None) -> None:
        self.engine = CaptionEngine(templates)
        self._templates = self.engine._templates
        for attribute, values in studio.ATTRIBUTE_VALUES.items():
            for value in values:
                self._templates.words(attribute, value)  # a missing word is named before any work

    @classmethod
    def of(cls, folder: Folder) -> "Captioner":
        if not folder.templates.is_dir():
            raise ClevrChangeError(
                f"{folder.templates} is missing. Restore it, or run "
                f"{folder.command('caption', '--templates default')}."
            )
        return cls(folder.templates)

    def same_templates(self, other: "Captioner") -> bool:
        return self._templates.data == other._templates.data

    def store_templates(self, folder: Folder) -> None:
        """Every file, defaults too, so that the folder does not depend on a release's defaults."""
        for name, content in self._templates.data.items():
            text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
            atomic.write_bytes(folder.templates / f"{name}.json", text.encode())

    def captioned(self, record: Json, seed: int) -> Json:
        """The record with new captions, each of which has been read back and judged."""
        index, further = record["index"], [record["distractor"]]
        try:
            captions = {
                kind: self.engine.describe(
                    record[first], record[second], subseed(seed, index, kind), also_from=further
                )
                for kind, (first, second) in _PAIRS.items()
            }
            record = record | {"captions": captions}
            for fault in self.faults(record):
                raise CaptionError(f"the templates give a caption that fails its check: {fault}")
        except CaptionError as cause:
            raise CaptionError(f"Sample {index}: {cause}") from None
        return record

    def faults(self, record: Json) -> Iterator[str]:
        limit = self._templates.limits["max_words"]
        for kind, (first, second) in _PAIRS.items():
            captions = record["captions"][kind]
            pair = read_pair(record[first], record[second], [record["distractor"]])
            if len(set(captions)) < len(captions):
                yield f"a {kind} caption is there twice"
            for caption in captions:
                verdict = judge(self.engine.parse(caption), pair, RELATION_MARGIN)
                if not verdict.ok:
                    yield f"{kind} caption {caption!r} is {verdict.reason}: {verdict.explanation}"
                elif len(caption.split()) > limit:
                    yield f"{kind} caption {caption!r} has more than {limit} words"
