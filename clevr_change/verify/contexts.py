"""Checks the captions of each context against the records."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from clevr_change.core.scene import Json
from clevr_change.errors import CaptionError
from clevr_change.plumbing.processes.pool import map_samples
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.contexts import find_context, stored_contexts
from clevr_change.storage.folder import CAPTION_FILES, Folder, image_name, read_stored
from clevr_change.storage.records import read_record_file
from clevr_change.verify.evidence import Evidence

CONTEXTS = "truth.contexts"


def check_contexts(evidence: Evidence) -> None:
    """Checks the captions of every stored context, and tries the trial context on each sample."""
    folder, stored = evidence.folder, stored_contexts(evidence.folder)
    if not (trial := evidence.trial_context) and not stored:
        return
    unsound = {"missing_record", "bad_record", "wrong_change", "bad_templates"}
    if not evidence.manifest or any(fault.kind in unsound for fault in evidence.faults):
        evidence.skip([CONTEXTS], "some records or templates are unusable")
        return
    captioner_of, notes = partial(Captioner.of, folder, evidence.manifest.settings), list(stored)
    for name, path in stored.items():
        context = evidence.try_read("bad_context", path, find_context, folder, name)
        captioner = context and evidence.try_read("bad_context", path, captioner_of, context)
        if captioner and (tables := _read_captions(evidence, path.parent)):
            _check_context(evidence, captioner, path.parent, tables)
        if trial and context and (trial.name, trial.data) == (name, context.data):
            trial = None
    if trial:
        _check_context(evidence, captioner_of(trial), folder.contexts / trial.name, None)
        notes.append(f"{trial.name} (not stored: captioned for this check)")
    evidence.notes[CONTEXTS] = ", ".join(notes)


def _read_captions(evidence: Evidence, directory: Path) -> Json | None:
    """Returns a context's caption files by kind of pair, or None after reporting a faulty one."""
    tables, expected = {}, set(map(image_name, evidence.samples))
    for kind, name in CAPTION_FILES.items():
        path = directory / name
        table = evidence.try_read("bad_context", path, read_stored, path, "folder#captions")
        if table is None:
            continue
        if odd := expected ^ table.keys():
            evidence.fault("bad_context", path, f"and the records disagree about {min(odd)}")
        else:
            tables[kind] = table
    return tables if len(tables) == len(CAPTION_FILES) else None


def _check_context(
    evidence: Evidence, captioner: Captioner, directory: Path, tables: Json | None
) -> None:
    """Reports each sample whose captions in a context's `tables` are false.

    Without tables, it reports each sample for which the context's captions cannot be written.
    """
    work = partial(_caption_fault, evidence.folder, captioner, tables)
    causes = map_samples(work, evidence.samples, f"Verifying {directory.name}")
    for index, cause in zip(evidence.samples, causes, strict=True):
        if cause:
            evidence.fault("bad_context", directory, cause, index)


def _caption_fault(
    folder: Folder, captioner: Captioner, tables: Json | None, index: int
) -> str | None:
    """Returns what is wrong with one sample's captions in a context, or None if nothing is.

    Without `tables` of stored captions, it only tries to write the sample's captions.
    """
    record = read_record_file(folder.records[index])
    try:
        if tables is None:
            captioner.captioned(record)
            return None
        captions = {kind: tuple(table[image_name(index)]) for kind, table in tables.items()}
        return next(captioner.faults(replace(record, captions=captions)), None)
    except CaptionError as cause:
        return str(cause)
