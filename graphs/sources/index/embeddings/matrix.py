"""Vectors at one byte for each dimension, and the search among them."""

from collections.abc import Sequence

import numpy as np

from graphs.sources.index.embeddings.encoder import Floats

_BLOCK_ROWS = 1024  # widened to floats a block at a time, which stays in the processor's cache


def pack(vectors: Floats) -> list[bytes]:
    """Each row as bytes. Its length is lost, which a cosine does not need."""
    largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return [row.tobytes() for row in np.rint(vectors / largest * 127).astype(np.int8)]


class Matrix:
    """One or more packed vectors, compared with a query exactly."""

    def __init__(self, packed: Sequence[bytes]) -> None:
        rows = np.frombuffer(b"".join(packed), dtype=np.int8).reshape(len(packed), -1)
        self._blocks = [rows[at : at + _BLOCK_ROWS] for at in range(0, len(rows), _BLOCK_ROWS)]
        lengths = [np.linalg.norm(block.astype(np.float32), axis=1) for block in self._blocks]
        self._lengths = np.maximum(np.concatenate(lengths), 1)

    def cosines(self, query: Floats) -> Floats:
        """With each row, for a query of length 1."""
        products = np.concatenate([block.astype(np.float32) @ query for block in self._blocks])
        cosines: Floats = products / self._lengths
        return cosines
