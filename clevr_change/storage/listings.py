"""The listing that each export's folder carries, and how a dataset finds its exports again."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from clevr_change.captions.contexts import Context
from clevr_change.core.scene import Json
from clevr_change.errors import ClevrChangeError, StorageError
from clevr_change.plumbing.terminal import notice
from clevr_change.storage import atomic
from clevr_change.storage.contexts import find_context
from clevr_change.storage.dependents import file_hash
from clevr_change.storage.folder import FORMAT_VERSION, Folder, read_stored
from clevr_change.storage.holdings import HOLDINGS, Holdings
from clevr_change.storage.manifest import digest

LISTING = ".clevr-change-export.json"


def usual_place(folder: Folder, format: str, context: str | None) -> Path:
    """Returns the folder that an export goes to with no `--to`."""
    return folder.exports / (format if context is None else f"{format}-{context}")


def files_in(place: Path) -> Iterator[str]:
    """Yields the relative path of each file in an export's folder, apart from the listing."""
    for path in sorted(place.rglob("*")):
        if (path.is_symlink() or not path.is_dir()) and path.name != LISTING:
            yield path.relative_to(place).as_posix()


def foreign_files(place: Path, known: Json) -> Iterator[str]:
    """Yields the files that were added or edited since the export had the hashes `known`."""
    for name in files_in(place):
        if name not in known or file_hash(place / name) != known[name]:
            yield name


def read_listing(place: Path) -> Json:
    listing: Json = read_stored(place / LISTING, "folder#export")
    return listing


def write_listing(place: Path, format: str, folder: Folder, context: Context | None) -> None:
    """Lists the files of a new export, and what in the dataset they were made from."""
    holdings = Holdings(folder)
    listing: Json = {
        "format_version": FORMAT_VERSION,
        "format": format,
        "files": {name: file_hash(place / name) for name in files_in(place)},
        "inputs": holdings.digests(HOLDINGS[format], context, holdings.split),
    }
    if holdings.manifest:
        listing["plan_id"] = holdings.manifest.plan_id
    if context:
        listing["context"] = {"name": context.name, "digest": digest(context.data)}
        if not context_by_name(folder, listing["context"]):
            listing["context"]["file"] = str(context.source.absolute())
    (place / LISTING).write_bytes(atomic.encode_json(listing, indent=2))


def context_by_name(folder: Folder, entry: Json) -> Context | None:
    """Returns the context of a listing's entry, if its name alone gives the very same one."""
    with suppress(ClevrChangeError):
        if digest((context := find_context(folder, entry["name"])).data) == entry["digest"]:
            return context
    return None


def remember(folder: Folder, place: Path) -> None:
    """Notes the resolved path of an export in the dataset, unless `find_exports` looks there."""
    root = folder.root.resolve()
    if place.parent == folder.exports.resolve():
        return
    where = str(place.relative_to(root) if place.is_relative_to(root) else place)
    entry = {
        "format_version": FORMAT_VERSION,
        "place": where,
        "dataset": str(root),
        "listing": file_hash(place / LISTING),
    }
    try:
        folder.write(folder.exported_to / f"{digest(where)}.json", entry, indent=2)
    except StorageError:
        notice(f"{folder.root} cannot be written, so it will not say when this export is stale.")


def find_exports(folder: Folder) -> list[Path]:
    """Returns the folders under `exports/`, and those elsewhere that are still its own."""
    places = []
    with suppress(OSError):
        for place in sorted(folder.exports.iterdir()):
            with suppress(OSError):
                if not place.name.startswith(".tmp-") and (place / LISTING).exists():
                    places.append(place)
    for path in sorted(folder.exported_to.glob("*.json")):
        try:
            entry = read_stored(path, "folder#exported_to")
        except ClevrChangeError as cause:
            notice(f"Ignoring the note of an export: {cause}")
            continue
        with suppress(OSError):  # the export was deleted or moved
            if _is_own(folder, path.name, entry):
                places.append(folder.root / entry["place"])
    return list({place.resolve(): place for place in places}.values())


def _is_own(folder: Folder, name: str, entry: Json) -> bool:
    """An export outside the dataset follows it when it is moved, but not into a copy."""
    origin = Folder(Path(entry["dataset"]))
    copied = (origin.exported_to / name).exists() and not origin.root.samefile(folder.root)
    if copied and Path(entry["place"]).is_absolute():
        return False
    return bool(file_hash(folder.root / entry["place"] / LISTING) == entry["listing"])
