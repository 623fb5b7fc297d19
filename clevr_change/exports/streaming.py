"""Writes a JSON object whose lists are too long to hold in memory."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from clevr_change.core.scene import Json
from clevr_change.storage.atomic import encode_json


@contextmanager
def stream_json(
    path: Path, head: Json, keys: Sequence[str]
) -> Iterator[Callable[[str, Json], None]]:
    """Writes a JSON object with the entries of `head`, and a long list under each of `keys`.

    Yields a function `append(key, item)`. The file is written when the block ends. `head` must not
    be empty.
    """
    with ExitStack() as stack:
        lists = {key: stack.enter_context(tempfile.TemporaryFile(dir=path.parent)) for key in keys}

        def append(key: str, item: Json) -> None:
            """Appends an item to the list under `key`."""
            lists[key].write(b"," * bool(lists[key].tell()) + encode_json(item))

        yield append
        with path.open("wb") as file:
            file.write(encode_json(head).rstrip()[:-1])
            for key, items in lists.items():
                file.write(b',"%s":[\n' % key.encode())
                items.seek(0)
                shutil.copyfileobj(items, file)
                file.write(b"]")
            file.write(b"}\n")
