"""The ways in which people name a pair."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from clevr_change.storage.folder import pair_id

_NAME = re.compile(
    r"(?:.*[/\\])?(?:clevr_(?P<view>default|semantic|nonsemantic)_)?"
    r"(?P<index>[0-9]{1,9})(?:\.0)?(?P<n>_n)?(?:\.png)?(?P<late_n>_n)?"
)


def canonical(name: str, distractor: bool = False) -> str:
    """`000017.png` or `000017.png_n` for every spelling of them; any other name as it is."""
    if not (match := _NAME.fullmatch(name.strip().lower())):
        return name.strip().casefold()
    marked = match["view"] == "nonsemantic" or bool(match["n"] or match["late_n"])
    return pair_id(int(match["index"]), distractor or marked)


class Register:
    """Finds a known id by any spelling that fits it alone."""

    def __init__(self, known: Iterable[str], file_names: Mapping[str, str]) -> None:
        self._known = {name: canonical(name) for name in known}
        uses = Counter(self._known.values())
        self._by_spelling = {key: name for name, key in self._known.items() if uses[key] == 1}
        self._by_file = {file: name for file, name in file_names.items() if name in self._known}

    def find(self, name: str, distractor: bool = False) -> str | None:
        if name in self._known and not distractor:
            return name
        return self._by_file.get(name) or self._by_spelling.get(canonical(name, distractor))


def some(names: Iterable[str]) -> str:
    """The first few, for a message."""
    listed = list(names)
    more = f" and {len(listed) - 8:,} more" if len(listed) > 8 else ""
    return ", ".join(repr(name[:60]) for name in listed[:8]) + more
