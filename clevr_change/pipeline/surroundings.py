"""Finds and checks the floor images and environment maps that a request names."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from clevr_change import schemas
from clevr_change.config.request import RequestedSettings
from clevr_change.config.surroundings import ALL, NONE
from clevr_change.core.scene import Json
from clevr_change.core.surroundings import BUILT_IN, IMAGE_SIZE
from clevr_change.errors import UsageError
from clevr_change.geometry import floor_images, map_files
from clevr_change.pipeline.models.licences import texts_beside
from clevr_change.plumbing.terminal import notice
from clevr_change.storage.surroundings import STEMS, file_digest

MAX_FILES = 1000
"""The limit on the floors, and on the maps, of one dataset."""
MAX_BYTES = 300_000_000
"""The limit on one image or map."""

_SUFFIXES = {"floors": floor_images.SUFFIXES, "environments": map_files.SUFFIXES}
_NAME_LENGTH = 60
_PASSED_OVER = (
    "seem to be previews or other parts of a texture set, or lie in or below a 3D model's folder. "
    "Name a file to use it anyway."
)


class _Found(NamedTuple):
    """A user's file, the folder up to which its credits are looked for, and its entry as given."""

    path: Path
    top: Path
    name: str = ""
    entry: Mapping[str, Any] = {}


def with_surrounding_files(request: RequestedSettings) -> RequestedSettings:
    """Returns the request with the files and folders among its floors and maps read in.

    In the result, each of those settings is a table whose `file` is a key of the value `files`, and
    each held-out setting is a list of names. Raises `UsageError` for a file that will not do.
    """
    values: Json = dict(request.values)
    files: dict[str, Path] = {}
    for setting in BUILT_IN:
        names: dict[Path, str] = {}
        if setting in values:
            values[setting], names = _read_table(setting, values[setting], files)
        if (held_out := f"held_out_{setting}") in values:
            values[held_out] = [n for text in values[held_out] for n in _names_of(text, names)]
    return replace(request, values=values | ({"files": files} if files else {}))


def _read_table(
    setting: str, given: Mapping[str, Json] | Sequence[str], files: dict[str, Path]
) -> tuple[Json, dict[Path, str]]:
    """Returns `floors` or `environments` as a table, and the name that each file got in it.

    It adds the files and their credits to `files`. A file that is there twice counts once, so that
    it cannot be in training under one name and held out under another.
    """
    words = (*BUILT_IN[setting], ALL, NONE)
    if isinstance(given, Mapping):
        table = {name: entry for name, entry in given.items() if "file" not in entry}
        paths = {name: Path(entry["file"]) for name, entry in given.items() if name not in table}
        found = [_Found(path, path.parent, name, given[name]) for name, path in paths.items()]
    else:
        table = {word: {} for word in given if word in words}
        found = [each for text in given if text not in words for each in _find(setting, text)]
    if len(found) > MAX_FILES:
        raise UsageError(f"{setting}: {len(found):,} files are more than {MAX_FILES:,}, the limit.")
    entries = [_read_entry(setting, each) for each in found]
    firsts: dict[str, _Found] = {}
    for each, entry in zip(found, entries, strict=True):
        first = firsts.setdefault(entry["file"], each)
        if first.name != each.name:
            raise UsageError(f"{setting}: {first.name} and {each.name} are the same file.")
    names = _unique_names(firsts, words)
    table |= {names[entry["file"]]: entry for entry in entries}
    for key, each in firsts.items():
        files[key] = each.path.absolute()
        for name in texts_beside(each.path, each.top):
            files[f"{Path(key).parent}/{name.replace('/', '-')}"] = (each.top / name).absolute()
    return table, {f.path.resolve(): names[e["file"]] for f, e in zip(found, entries, strict=True)}


def _find(setting: str, text: str) -> list[_Found]:
    """Returns the file that a path names, or the floors or maps in a folder and its subfolders."""
    path, suffixes = Path(text), _SUFFIXES[setting]
    if not path.is_dir():
        if not (path.suffix or path.exists()):
            unknown = schemas.unknown(setting.removesuffix("s"), path.name, BUILT_IN[setting])
            raise UsageError(f"{setting}: {unknown} There is no file or folder {path} either.")
        return [_Found(path, path.parent)]
    listed = [
        file
        for file in sorted(path.rglob("*"))
        if not any(part.startswith((".", "__MACOSX")) for part in file.relative_to(path).parts)
        and not file.is_dir()
    ]
    every = [file for file in listed if file.suffix.lower() in suffixes]
    chosen = floor_images.color_images(listed) if setting == "floors" else every
    if every and not chosen:
        raise UsageError(
            f"floors: {path} holds no colour image. Its images, such as {every[0]}, {_PASSED_OVER}"
        )
    if not chosen:
        kind = "colour image" if setting == "floors" else "map"
        raise UsageError(f"{setting}: {path} holds no {kind} ({', '.join(suffixes)}).")
    if len(chosen) < len(every):
        notice(
            f"{path}: {len(chosen):,} of {len(every):,} images are floors. The rest {_PASSED_OVER}"
        )
    return [_Found(file, path) for file in chosen]


def _read_entry(setting: str, found: _Found) -> Json:
    """Checks one image or map, and returns its entry as a dataset's settings store it."""
    path, suffix, entry = found.path, found.path.suffix.lower(), {}
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"is larger than the limit of {MAX_BYTES:,} bytes")
        if suffix not in _SUFFIXES[setting]:
            raise UsageError(f"is none of {', '.join(_SUFFIXES[setting])}")
        if not path.is_file():
            raise UsageError("has to be a plain file")
        if setting == "floors":
            size = float(found.entry.get("size", IMAGE_SIZE))
            pixels = floor_images.read_image(path)
            entry = {"color": floor_images.mean_color(pixels), "size": size}
            if floor_images.is_patchy(pixels):
                notice(
                    f"Warning: {path} has large patches of very different colours. Objects stand "
                    "out from its mean colour, and can still be lost on a patch."
                )
        else:
            map_files.check_map(path)
        return entry | {"file": f"{file_digest(path)}/{STEMS[setting]}{suffix}"}
    except OSError as cause:
        raise UsageError(f"{setting}: {path} cannot be read: {cause.strerror}.") from None
    except UsageError as cause:
        raise UsageError(f"{setting}: {path} {cause}.") from None


def _unique_names(found: Mapping[str, _Found], taken: Sequence[str]) -> dict[str, str]:
    """Returns a name for each file, by its key. It is the given one, or else the file's own.

    Where that is taken or shared, the folder's name goes before it, and then the digest after it.
    """
    names = {key: each.name or _slug(each.path.stem) for key, each in found.items()}
    for by_folder in (True, False):
        counts = Counter([*taken, *names.values(), ""])
        for key, each in found.items():
            if counts[names[key]] > 1 and not each.name:
                parts = each.path.resolve().parent.name, names[key]
                names[key] = _slug(" ".join(parts)) if by_folder else f"{names[key]}_{key[:8]}"
    return names


def _slug(text: str, length: int | None = _NAME_LENGTH) -> str:
    """Returns a file's name in lower case, with `_` for whatever is no letter or digit."""
    return re.sub(r"[\W_]+", "_", text.lower()).strip("_")[-(length or 0) :]


def _names_of(text: str, names: Mapping[Path, str]) -> list[str]:
    """Returns the names that a held-out entry means: those of the files at that path, or its own.

    The request has made every entry but a built-in name an absolute path.
    """
    path = Path(text)
    there = [name for file, name in names.items() if file.is_relative_to(path.resolve())]
    name = _slug(path.stem if path.suffix[1:].isalpha() else path.name, None)
    return there if there and path.is_absolute() else [name]
