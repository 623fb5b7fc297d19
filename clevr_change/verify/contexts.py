"""Checks the captions of each context against the records."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from clevr_change.captions.contexts import Context
from clevr_change.core.scene import Json
from clevr_change.errors import CaptionError
from clevr_change.plumbing.processes.pool import map_samples
from clevr_change.storage.captioning import Captioner
from clevr_change.storage.contexts import find_context, stored_contexts
from clevr_change.storage.folder import CAPTION_FILES, Folder, image_name, read_stored
from clevr_change.storage.records import read_record_file
from clevr_change.verify.evidence import Evidence
from clevr_change.verify.findings import Fault

CONTEXTS = "truth.contexts"


def check_contexts(evidence: Evidence, trial: Context | None) -> None:
    """Every stored context. A `trial` context that is not stored is tried on each sample."""
    folder, stored = evidence.folder, stored_contexts(evidence.folder)
    if not stored and trial is None:
        return
    unsound = {"missing_record", "bad_record", "wrong_change", "bad_templates"}
    if not evidence.manifest or any(fault.kind in unsound for fault in evidence.faults):
        evidence.skip([CONTEXTS], "some records or templates are unusable")
        return
    captioner_of, notes = partial(Captioner.of, folder, evidence.manifest.settings), list(stored)
    for name, path in stored.items():
        where = str(path.relative_to(folder.root))
        context = evidence.attempt("bad_context", where, partial(find_context, folder, name))
        captioner = context and evidence.attempt(
            "bad_context", where, partial(captioner_of, context)
        )
        if captioner and (tables := _tables(evidence, path.parent)):
            _check(evidence, captioner, path.parent, tables)
        if trial and context and (trial.name, trial.data) == (name, context.data):
            trial = None
    if trial:
        _check(evidence, captioner_of(trial), folder.contexts / trial.name, None)
        notes.append(f"{trial.name} (not stored: captioned for this check)")
    evidence.notes[CONTEXTS] = ", ".join(notes)


def _tables(evidence: Evidence, home: Path) -> dict[str, Json] | None:
    tables, due = {}, set(map(image_name, evidence.samples))
    for kind, name in CAPTION_FILES.items():
        where = str((home / name).relative_to(evidence.folder.root))
        read = partial(read_stored, home / name, "folder#captions")
        if (table := evidence.attempt("bad_context", where, read)) is None:
            continue
        if odd := due ^ table.keys():
            evidence.fault("bad_context", where, f"and the records disagree about {min(odd)}")
        else:
            tables[kind] = table
    return tables if len(tables) == len(CAPTION_FILES) else None


def _check(
    evidence: Evidence, captioner: Captioner, home: Path, tables: dict[str, Json] | None
) -> None:
    work = partial(_fault, evidence.folder, captioner, tables)
    causes = map_samples(work, evidence.samples, f"Verifying {home.name}")
    for index, cause in zip(evidence.samples, causes, strict=True):
        if cause:
            evidence.faults.append(Fault("bad_context", home, cause, index))


def _fault(
    folder: Folder, captioner: Captioner, tables: dict[str, Json] | None, index: int
) -> str | None:
    record = read_record_file(folder.records[index])
    try:
        if tables is None:
            captioner.captioned(record)
            return None
        captions = {kind: tuple(table[image_name(index)]) for kind, table in tables.items()}
        return next(captioner.faults(replace(record, captions=captions)), None)
    except CaptionError as cause:
        return str(cause)
