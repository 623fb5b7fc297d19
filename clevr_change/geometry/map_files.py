"""Checks an environment map's file as far as that can be done without Blender to decode it."""

import re
import struct
from pathlib import Path

from clevr_change.errors import UsageError

SUFFIXES = (".hdr", ".exr")
MAX_WIDTH = 8192
"""The limit on a map's width, in pixels."""

_DAMAGED = "is damaged or cut short"
_EXR_MAGIC, _EXR_TILED, _EXR_DEEP_OR_PARTS = b"v/1\x01", 0x200, 0x1800
_EXR_ROWS_PER_CHUNK = (1, 1, 1, 16, 32, 16, 32, 32, 32, 256)  # for each kind of compression


def check_map(path: Path) -> None:
    """Raises `UsageError` unless the file is a whole panorama in Radiance's or OpenEXR's format.

    The message is worded to follow the file's name.
    """
    content = path.read_bytes()
    if path.suffix.lower() == ".hdr":
        _check_radiance(content)
        return
    try:
        _check_exr(content)
    except (struct.error, ValueError, LookupError):
        raise UsageError(_DAMAGED) from None


def _check_size(width: int, height: int) -> None:
    """Raises `UsageError` unless the size is that of an equirectangular map within the limit."""
    if width > MAX_WIDTH:
        raise UsageError(f"is {width:,} pixels wide, and the limit is {MAX_WIDTH:,}. 1K is enough")
    if height < 1 or abs(width - 2 * height) > 0.02 * width:
        raise UsageError(
            f"is {width}x{height}, and an equirectangular panorama is twice as wide as it is high"
        )


def _check_radiance(content: bytes) -> None:
    """Checks the header of a Radiance file, and that the file has every row."""
    size = re.compile(rb"\n\r?\n-Y (\d{1,9}) \+X (\d{1,9})\r?\n").search(content, 0, 100_000)
    if not (content.startswith(b"#?") and size):
        raise UsageError("is not a Radiance HDR file")
    height, width = int(size[1]), int(size[2])
    _check_size(width, height)
    # A row that is run-length encoded begins with this mark, and any other has 4 bytes a pixel.
    rows = content.count(b"\x02\x02" + width.to_bytes(2), size.end())
    if rows < height and len(content) - size.end() < 4 * width * height:
        raise UsageError(_DAMAGED)


def _check_exr(content: bytes) -> None:
    """Checks the header of an OpenEXR file, and that each chunk of rows lies within the file."""
    if not content.startswith(_EXR_MAGIC):
        raise UsageError("is not an OpenEXR file")
    (flags,), header, at = struct.unpack_from("<I", content, 4), {}, 8
    while content[at]:  # an attribute is its name, its type, its length and its value
        name_end = content.index(0, at)
        start = content.index(0, name_end + 1) + 5
        (length,) = struct.unpack_from("<I", content, start - 4)
        header[content[at:name_end]], at = content[start : start + length], start + length
    left, top, right, bottom = struct.unpack("<4i", header[b"dataWindow"])
    _check_size(right - left + 1, bottom - top + 1)
    if flags & (_EXR_TILED | _EXR_DEEP_OR_PARTS):
        return  # their chunks are laid out otherwise, and Blender reports any that is missing
    chunks = (bottom - top) // _EXR_ROWS_PER_CHUNK[header[b"compression"][0]] + 1
    for offset in struct.unpack_from(f"<{chunks}Q", content, at + 1):
        whole = at < offset < len(content)
        if not whole or offset + 8 + struct.unpack_from("<iI", content, offset)[1] > len(content):
            raise UsageError(_DAMAGED)
