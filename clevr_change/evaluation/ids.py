"""Matches the many spellings of a pair's id, such as 17 and `CLEVR_default_000017.png`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from clevr_change.storage.folder import pair_id

_NAME = re.compile(
    r"(?:.*[/\\])?(?:clevr_(?P<view>default|semantic|nonsemantic)_)?"
    r"(?P<index>[0-9]{1,9})(?:\.0)?(?P<n>_n)?(?:\.png)?(?P<late_n>_n)?"
)


def canonical(name: str, distractor: bool = False) -> str:
    """Returns the standard spelling of a pair's id: `000017.png`, or `000017.png_n`.

    The second is a distractor's, and `distractor` forces it. A name that is no such id is only
    stripped and put in lower case.
    """
    if not (match := _NAME.fullmatch(name.strip().lower())):
        return name.strip().casefold()
    marked = match["view"] == "nonsemantic" or bool(match["n"] or match["late_n"])
    return pair_id(int(match["index"]), distractor or marked)


class IdLookup:
    """A lookup of known pair ids by any spelling or file name that fits one of them alone."""

    def __init__(self, known: Iterable[str], ids_by_file_name: Mapping[str, str]) -> None:
        self._known = {name: canonical(name) for name in known}
        uses = Counter(self._known.values())
        self._by_spelling = {key: name for name, key in self._known.items() if uses[key] == 1}
        self._by_file = {
            file: name for file, name in ids_by_file_name.items() if name in self._known
        }

    def find(self, name: str, distractor: bool = False) -> str | None:
        """Returns the known id that `name` stands for, or None.

        With `distractor`, a plain number stands for that sample's distractor pair.
        """
        if name in self._known and not distractor:
            return name
        return self._by_file.get(name) or self._by_spelling.get(canonical(name, distractor))


def list_first_few(names: Iterable[str]) -> str:
    """Returns the first eight names, quoted, and a count of the rest, for an error message."""
    listed = list(names)
    more = f" and {len(listed) - 8:,} more" if len(listed) > 8 else ""
    return ", ".join(repr(name[:60]) for name in listed[:8]) + more
