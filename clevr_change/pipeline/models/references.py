"""Finds and reads the files that a model names, and never one outside the folder of models."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

from clevr_change.errors import UsageError

MAX_BYTES = 500_000_000
"""The limit on a model's file together with those that it names."""

_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_ABSOLUTE = re.compile(r"/|~/|[a-z]:|file:", re.IGNORECASE)
_TEXTURE_FOLDERS = (".", "textures", "texture", "tex", "maps", "images", "../textures")


def folded(name: str) -> str:
    """Returns a file name in a form that letter case and macOS's way with accents do not alter."""
    return unicodedata.normalize("NFC", name).casefold()


def lies_in(path: Path, root: Path) -> bool:
    """Tells whether a path is inside the folder `root`, once all links have been followed."""
    try:
        return path.resolve().is_relative_to(root.resolve())
    except RuntimeError:  # a loop of links
        return False


class References:
    """The files of one model. It collects their faults, so that one message can name them all."""

    def __init__(self, model: Path, root: Path) -> None:
        self.model, self._root = model, root
        self._faults: dict[str, None] = {}
        self._contents: dict[Path, bytes] = {}
        self._room = MAX_BYTES

    def read(self, path: Path) -> bytes:
        """Returns the content of the model's file, or of one that `find` gave."""
        if path not in self._contents:
            try:
                if (room := self._room - path.stat().st_size) < 0:
                    raise UsageError(f"is over the limit of {MAX_BYTES:,} bytes, with its files")
                self._contents[path], self._room = path.read_bytes(), room
            except OSError as cause:
                raise UsageError(f"cannot be read: {path.name}: {cause.strerror}") from None
        return self._contents[path]

    def find(self, name: str, kind: str, beside: Path | None = None) -> Path:
        """Returns the file that the model, or its file `beside`, calls `name`.

        `kind` says what it is, for the `UsageError` if it is missing or outside the folder.
        """
        if found := self.find_optional(name, kind, beside):
            return found
        raise UsageError(f"lacks the {kind} {name[:200]}")

    def find_optional(self, name: str, kind: str, beside: Path | None = None) -> Path | None:
        """Returns what `find` does, or None for a file that is merely missing.

        A path that leaves the folder of models is never followed. It stands for the file of that
        name beside the model, or in the usual folder of textures.
        """
        folder = (beside or self.model).parent
        if _URL.match(name):
            raise UsageError(f"names the URL {name[:200]} as a {kind}; nothing is downloaded")
        spellings = [text.replace("\\", "/") for text in dict.fromkeys((unquote(name), name))]
        outside = False
        for spelling in spellings:
            absolute = _ABSOLUTE.match(spelling)
            path = self._within_root(spelling) if absolute else self._walk(folder, spelling)
            if path and _is_file(path):
                return path
            outside |= path is None
        for spelling in spellings:
            for place in _TEXTURE_FOLDERS:
                path = self._walk(folder, f"{place}/{spelling.rpartition('/')[2]}")
                if path and _is_file(path):
                    return path
        if outside:
            raise UsageError(
                f"names the {kind} {name[:200]}, which is outside the folder of models. Put a copy "
                "beside the model"
            )
        return None

    def _within_root(self, absolute: str) -> Path | None:
        """Returns where an absolute path or `file:` URI leads, if it starts with the root's."""
        path, root = Path(absolute.removeprefix("file://")), self._root.resolve()
        for top in (root, self._root.absolute()):
            if path.is_relative_to(top):
                return self._walk(root, path.relative_to(top).as_posix())
        return None

    def _walk(self, folder: Path, relative: str) -> Path | None:
        """Returns where a relative path leads in any letter case, or None if it leaves the root."""
        path = folder
        for part in filter(None, relative.replace("\0", "?").split("/")):
            names = {}
            with suppress(OSError):
                if not (path / part).exists():
                    names = {folded(each.name): each.name for each in sorted(path.iterdir())}
            path /= names.get(folded(part), part)
            if not lies_in(path, self._root):
                return None
        return path.resolve()

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Keeps the message of a `UsageError` in the block for `require_all`, and goes on."""
        try:
            yield
        except UsageError as cause:
            self._faults[str(cause)] = None

    def require_all(self) -> None:
        """Raises one `UsageError` with every fault that was noted."""
        if self._faults:
            raise UsageError("; and it ".join(self._faults))


def _is_file(path: Path) -> bool:
    """Tells whether there is a plain file at a path, which may be too long to be one."""
    with suppress(OSError):
        return path.is_file()
    return False
