"""One random stream for each (seed, index, purpose), so that samples never affect each other."""

import zlib

import numpy as np


def stream(seed: int, index: int, purpose: str) -> np.random.Generator:
    """Returns a new random generator that depends only on the seed, sample index and purpose."""
    key = (index, zlib.crc32(purpose.encode()))
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)))


def subseed(seed: int, index: int, purpose: str) -> int:
    """Returns an integer seed from the same `stream`, for a generator outside numpy.

    It fits the signed 32 bits that Cycles takes.
    """
    return int(stream(seed, index, purpose).integers(2**31))
