"""Which exports no longer agree with their dataset, and the command that renews each."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from clevr_change.captions.contexts import Context
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError
from clevr_change.plumbing.terminal import notice, printable
from clevr_change.storage import folder as names
from clevr_change.storage.contexts import find_context, stored_contexts
from clevr_change.storage.dependents import EDITED, file_hash, stale_files
from clevr_change.storage.early_exports import recover_inputs, stated_context
from clevr_change.storage.folder import Folder
from clevr_change.storage.holdings import CAPTIONS, HOLDINGS, PARTS, SPLIT, Holdings, marked_splits
from clevr_change.storage.listings import (
    context_by_name,
    find_exports,
    foreign_files,
    read_listing,
    usual_place,
)

_UNREADABLE = (ClevrChangeError, OSError)


class Stale(NamedTuple):
    """An export that is out of date or, if that is not `certain`, one that may be."""

    place: Path
    cause: str
    remedy: str
    certain: bool = True


@dataclass(frozen=True)
class _Export:
    place: Path
    listing: Json
    context_name: str | None = None
    context_option: str | None = None
    """The name or file to give to `--context`."""
    context: Context | None = None
    """It is None, in spite of a name, where the context cannot be found any more."""

    @property
    def context_lost(self) -> bool:
        return self.context_name is not None and self.context is None

    def held(self, parts: Sequence[str]) -> list[str]:
        return [part for part in HOLDINGS[self.listing["format"]] if part in parts]


def stale_exports(folder: Folder, parts: Sequence[str] = PARTS) -> Iterator[Stale]:
    """Yields each export folder that differs from the dataset in one of the `parts`."""
    holdings = Holdings(folder)
    for place in find_exports(folder):
        if stale := _judge(holdings, place, parts):
            yield stale


def stale_duda_files(folder: Folder) -> list[Stale]:
    """Returns each file of the `duda` export that is edited or out of date."""
    found = dict(stale_files(folder))
    edited = [folder.root / name for name, cause in found.items() if cause == EDITED]
    remedy = _remedy(folder, "--format duda", edited) if found else ""
    return [Stale(folder.root / name, cause, remedy) for name, cause in found.items()]


@contextmanager
def watching_exports(folder: Folder, parts: Sequence[str]) -> Iterator[None]:
    """Says which exports the block outdates. `parts` are those that it may change."""
    places, earlier = find_exports(folder), Holdings(folder)
    before = [_present_inputs(earlier, place, parts) for place in places]
    duda_before = _duda_inputs(folder)
    yield
    later = Holdings(folder)
    for place, inputs in zip(places, before, strict=True):
        changed = _present_inputs(later, place, parts) != inputs
        if changed and (stale := _judge(later, place, parts)):
            state = "is now" if stale.certain else "may be"
            notice(printable(f"The export {place} {state} stale: it {stale.cause}. {stale.remedy}"))
    with suppress(*_UNREADABLE):  # `verify` names a broken receipt
        if _duda_inputs(folder) != duda_before and (files := stale_duda_files(folder)):
            first = files[0]
            notice(f"The duda export is now stale: {first.place} {first.cause}. {first.remedy}")


def _duda_inputs(folder: Folder) -> list[str]:
    if not folder.has(names.RECEIPT):
        return []
    files = (names.CAPTIONS, names.NO_CHANGE_CAPTIONS)
    return [file_hash(folder.root / name) for name in files if folder.has(name)]


def _present_inputs(holdings: Holdings, place: Path, parts: Sequence[str]) -> Json | None:
    """Returns what an export would be made from now, or None if that cannot be read."""
    with suppress(*_UNREADABLE):
        export = _read(holdings.folder, place)
        inputs = holdings.digests(export.held(parts), export.context, holdings.split)
        # A context's file is edited before the command that stores it, so the stored copy counts.
        stored = stored_contexts(holdings.folder).get(export.context_name or "")
        return inputs | {"stored context": stored and file_hash(stored)}
    return None


def _judge(holdings: Holdings, place: Path, parts: Sequence[str]) -> Stale | None:
    folder, remedy = holdings.folder, "Delete it and export again."
    try:
        export = _read(folder, place)
        plan_id = holdings.manifest and holdings.manifest.plan_id
        if export.listing.get("plan_id", plan_id) != plan_id:
            return None  # another dataset was exported to this place
        if not any((place / name).exists() for name in export.listing["files"]):
            return None  # the export was deleted, all but its hidden listing
        try:
            cause = _difference(holdings, export, export.held(parts))
        except _UNREADABLE:
            remedy = _renewal(folder, export)
            raise
        return Stale(place, cause, _renewal(folder, export)) if cause else None
    except _UNREADABLE as error:
        return Stale(place, f"cannot be checked: {str(error).rstrip('.')}", remedy, certain=False)


def _read(folder: Folder, place: Path) -> _Export:
    listing = read_listing(place)
    if listing["format"] not in HOLDINGS:
        raise ClevrChangeError(f"its format {listing['format']!r} is unknown")
    context = None
    if entry := listing.get("context"):
        name = entry["name"]
        option = name if context_by_name(folder, entry) else entry.get("file", name)
        with suppress(ClevrChangeError):
            context = find_context(folder, option)
        return _Export(place, listing, name, option, context)
    try:
        stated = None if "inputs" in listing else stated_context(place, listing)
    except FileNotFoundError:
        stated = None  # `_recovered` names the file
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ClevrChangeError("its files were edited") from None
    if stated is None:
        return _Export(place, listing)
    with suppress(ClevrChangeError):
        named = find_context(folder, stated.name)
        # With other criteria than a shipped context's, it came from a file of the same name.
        if stated.name in stored_contexts(folder) or named.criteria.text() == stated.criteria:
            context = named
    return _Export(place, listing, stated.name, stated.name, context)


def _difference(holdings: Holdings, export: _Export, parts: Sequence[str]) -> str | None:
    """Returns the first way in which the export differs. It raises where that cannot be told."""
    if not parts:
        return None
    inputs = export.listing.get("inputs") or _recovered(export, parts)
    if SPLIT in parts and inputs[SPLIT] != holdings.split:
        return _split_difference(inputs[SPLIT], holdings.split)
    if export.context_lost and any(part in CAPTIONS for part in parts):
        raise ClevrChangeError(f"its context {export.context_option} cannot be found")
    known = [part for part in parts if part in inputs]
    present = holdings.digests(known, export.context, inputs[SPLIT])
    if differing := [part for part in known if present[part] != inputs[part]]:
        return f"holds other {' and '.join(differing)} than the dataset has now"
    return None


def _recovered(export: _Export, parts: Sequence[str]) -> Json:
    place, files = export.place, export.listing["files"]
    for name, known in files.items():
        if not (place / name).is_file() or file_hash(place / name) != known:
            raise ClevrChangeError(f"it does not list its inputs, and {name} is edited or missing")
    return recover_inputs(place, export.listing, parts)


def _split_difference(exported: str, present: str) -> str:
    old, new = marked_splits(exported), marked_splits(present)
    moves = Counter((name, new.get(k, "no split")) for k, name in old.items() if new.get(k) != name)
    if not moves:
        return f"holds {len(old):,} of the dataset's {len(new):,} samples"
    # A leak from test into training is the worst of them.
    was, now = max(moves, key=lambda move: (move == ("train", "test"), moves[move]))
    return (
        f"follows an earlier split, and {moves[was, now]:,} of its {was} samples "
        f"{'is' if moves[was, now] == 1 else 'are'} now in {now}"
    )


def _renewal(folder: Folder, export: _Export) -> str:
    place, format = export.place, export.listing["format"]
    options = ["--format", format]
    if export.context_option:
        options += ["--context", "FILE" if export.context_lost else export.context_option]
    if export.context_lost or place != usual_place(folder, format, export.context_name):
        options += ["--to", str(place)]
    in_the_way = [place / name for name in foreign_files(place, export.listing["files"])]
    remedy = _remedy(folder, shlex.join(options), in_the_way)
    return f"{remedy} FILE is its context's file." if export.context_lost else remedy


def _remedy(folder: Folder, options: str, in_the_way: Sequence[Path]) -> str:
    """Returns the `export` command, after all that has to be done for it to work."""
    steps = []
    if in_the_way:
        more = f" and {len(in_the_way) - 3:,} more" if len(in_the_way) > 3 else ""
        steps.append(f"move away what you edited ({', '.join(map(str, in_the_way[:3]))}{more})")
    manifest = Holdings(folder).manifest
    if manifest and any(len(done) < manifest.count for done in folder.rendered().values()):
        steps.append(f"run {folder.command('render')}")
    text = ", then ".join([*steps, f"run {folder.command('export', options)}"])
    return f"{text[0].upper()}{text[1:]}."
