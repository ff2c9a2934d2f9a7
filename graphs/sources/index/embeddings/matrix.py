"""Vectors as they are stored: at one byte for each dimension, with a checksum."""

import zlib
from collections.abc import Sequence

import numpy as np

from graphs.sources.index.embeddings.calibration import unit
from graphs.sources.index.embeddings.encoder import Floats


def pack(vectors: Floats) -> list[bytes]:
    """Each row as bytes. Its length is lost, which a cosine does not need."""
    largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return [row.tobytes() for row in np.rint(vectors / largest * 127).astype(np.int8)]


def unpack(packed: Sequence[bytes]) -> Floats:
    """One or more packed vectors, as rows of length 1."""
    rows = np.frombuffer(b"".join(packed), dtype=np.int8).reshape(len(packed), -1)
    return unit(rows.astype(np.float32))


def with_checksum(data: bytes) -> bytes:
    return data + zlib.crc32(data, 1).to_bytes(4)


def without_checksum(stored: object) -> bytes:
    """Return the data that `with_checksum` was given, or nothing if it is damaged."""
    return (
        stored[:-4] if isinstance(stored, bytes) and with_checksum(stored[:-4]) == stored else b""
    )
