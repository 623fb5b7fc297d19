"""The vocabularies and label arrays that DUDA and its successors expect beside the dataset."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from clevr_change.captions.templates import Grammar, load_templates
from clevr_change.errors import ClevrChangeError
from clevr_change.exports.job import ExportJob
from clevr_change.plumbing.extras import import_extra
from clevr_change.plumbing.terminal import notice
from clevr_change.storage import atomic
from clevr_change.storage import folder as names
from clevr_change.storage.dependents import file_hash, receipt

_SPECIAL = ("<NULL>", "<UNK>", "<START>", "<END>")
_START, _END = 2, 3
_WORDS, _LONGEST = 72, 22  # fixed in those projects' configurations
_CHUNK_ROWS = 4096


def tokens(caption: str) -> list[str]:
    """As their own preprocessing splits a caption."""
    return re.sub(r"[;,]", r" \g<0>", re.sub(r"[?.]", "", caption)).split()


def write(job: ExportJob, target: Path) -> None:
    h5py = import_extra("h5py")
    used: set[str] = set()
    longest = _LONGEST
    for _, _, captions in _tokenized(job, "Reading captions"):
        used.update(*captions)
        longest = max(longest, *map(len, captions))
    vocabulary = {word: number for number, word in enumerate((*_SPECIAL, *_words(job, used)))}
    if len(vocabulary) > len(_SPECIAL) + _WORDS or longest > _LONGEST:
        notice(
            f"Warning: these captions outgrow the usual vocabulary of {len(_SPECIAL) + _WORDS} or "
            f"width of {_LONGEST + 1}. Set your model's vocabulary size to {len(vocabulary)} and "
            f"its sequence length to {longest + 1} ({longest + 2} with the transformer_ files)."
        )

    slots = max(job.source.change_types) + 1
    with (
        h5py.File(target / "labels.h5", "w") as plain,
        h5py.File(target / "transformer_labels.h5", "w") as ended,
    ):
        tables = {
            prefix: [
                _Table(plain, prefix, slots, longest + 1, []),
                _Table(ended, prefix, slots, longest + 2, [_END]),
            ]
            for prefix in ("", "neg_")
        }
        for prefix, index, captions in _tokenized(job, "Encoding captions"):
            for table in tables[prefix]:
                table.add(
                    index, [[_START, *map(vocabulary.__getitem__, words)] for words in captions]
                )
        for table in (table for twins in tables.values() for table in twins):
            table.finish()
    for name in ("vocab.json", "transformer_vocab.json"):
        (target / name).write_bytes(atomic.encode_json(vocabulary))

    outputs = sorted(target.iterdir())
    _refuse_overwriting(job, outputs)
    inputs = [job.folder.root / name for name in (names.CAPTIONS, names.NO_CHANGE_CAPTIONS)]
    (target / names.RECEIPT).write_bytes(atomic.encode_json(receipt(inputs, outputs), indent=2))


def _tokenized(job: ExportJob, label: str) -> Iterator[tuple[str, int, list[list[str]]]]:
    for pair in job.counted(label, job.source.samples()):
        yield "neg_" * (pair.type == "no_change"), pair.sample, list(map(tokens, pair.captions))


def _grammar_words(grammar: Grammar) -> set[str]:
    texts = [word for words in grammar.words.values() for word in words]
    texts += [text for group in grammar.patterns.values() for p in group for text in p.parts[::2]]
    texts += grammar.joiners
    return {token for text in texts for token in tokens(text)}


def _words(job: ExportJob, used: set[str]) -> list[str]:
    """All that the templates can write, so that the vocabulary stays as a dataset grows."""
    default = _grammar_words(load_templates(None).written)
    own = set()
    if job.source.manifest:
        extra_types = job.source.captioner.templates.extra_types
        own = _grammar_words(load_templates(job.folder.templates, extra_types).written)
    words = sorted(default if used | own <= default else (used | own) - set(_SPECIAL))
    return words + [f"<UNUSED{number}>" for number in range(_WORDS - len(words))]


def _refuse_overwriting(job: ExportJob, outputs: list[Path]) -> None:
    folder = job.folder
    ours = folder.read(names.RECEIPT)["outputs"] if folder.has(names.RECEIPT) else {}
    for new in outputs:
        old = folder.root / new.name
        if old.exists() and file_hash(old) not in (ours.get(new.name), file_hash(new)):
            raise ClevrChangeError(
                f"{old} was not made by this export, or was edited. Move it away."
            )


class _Table:
    """The four arrays for one kind of pair, written a chunk at a time."""

    def __init__(self, file: Any, prefix: str, slots: int, width: int, ending: list[int]) -> None:
        self._file, self._prefix, self._width, self._ending = file, prefix, width, ending
        self._spans = np.full((2, slots), -1, dtype=np.int64)  # -1 for an id that is no sample
        self._pending: list[list[int]] = []
        self._labels, self._lengths = (
            file.create_dataset(
                prefix + name, (0, *row), np.int64, maxshape=(None, *row), chunks=(256, *row)
            )
            for name, row in (("labels", [width]), ("label_length", []))
        )
        self._rows = 0

    def add(self, index: int, captions: list[list[int]]) -> None:
        self._spans[:, index] = self._rows, self._rows + len(captions) - 1
        self._rows += len(captions)
        self._pending += [caption + self._ending for caption in captions]
        if len(self._pending) >= _CHUNK_ROWS:
            self._flush()

    def _flush(self) -> None:
        padded = [row + [0] * (self._width - len(row)) for row in self._pending]
        for array, values in (
            (self._labels, padded),
            (self._lengths, list(map(len, self._pending))),
        ):
            array.resize(self._rows, axis=0)
            array[self._rows - len(values) :] = np.array(values)
        self._pending = []

    def finish(self) -> None:
        if self._pending:
            self._flush()
        for name, values in zip(("label_start_idx", "label_end_idx"), self._spans, strict=True):
            self._file.create_dataset(self._prefix + name, data=values)
