"""Writes small environment maps and floor images."""

import struct

import numpy as np
from PIL import Image


def hdr_bytes(width=64, height=32, level=128):
    """Returns a Radiance file, without run-length encoding, of a sky with one bright patch."""
    pixels = np.full((height, width, 4), (level, level, level, 128), dtype=np.uint8)
    pixels[4:8, 4:8, 3] = 134
    header = f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {height} +X {width}\n"
    return header.encode() + pixels.tobytes()


def exr_bytes(width=16, height=8):
    """Returns as much of an uncompressed OpenEXR file as is checked before rendering."""
    window = b"dataWindow\0box2i\0" + struct.pack("<I4i", 16, 0, 0, width - 1, height - 1)
    header = b"v/1\x01\x02\0\0\0compression\0compression\0\x01\0\0\0\0" + window + b"\0"
    rows = [struct.pack("<iI", y, 4 * width) + bytes(4 * width) for y in range(height)]
    offsets = [len(header) + 8 * height + y * len(rows[0]) for y in range(height)]
    return header + struct.pack(f"<{height}Q", *offsets) + b"".join(rows)


def write_floor(path, color=(70, 50, 40), size=(32, 16)):
    """Writes an image of that colour with a lighter stripe."""
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.new("RGB", size, color)
    image.paste(tuple(channel + 25 for channel in color), (0, 0, size[0] // 4, size[1]))
    image.save(path)
    return path
