"""What every embedding model is made to look like, and how its vectors are kept and compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Role = Literal["query", "passage"]
Floats = NDArray[np.float32]

_PAIRS = {
    "How long should I boil an egg?": "For a firm yolk, cook eggs in simmering water for nine "
    "minutes, then cool them under the tap.",
    "Why does the sea rise and fall?": "Tides are caused by the pull of the Moon and the Sun on "
    "the oceans, and most coasts have two a day.",
    "What do I do about a flat bicycle tyre?": "To mend a puncture, take off the wheel, lever out "
    "the inner tube and glue a patch over the hole.",
    "Who built the pyramids?": "The tombs at Giza were raised by paid Egyptian labourers during "
    "the Fourth Dynasty, about 4,500 years ago.",
    "How do I undo my last commit?": "The command git reset moves the branch back to an earlier "
    "revision and can keep your changes in the working tree.",
    "Can I get my money back?": "Customers may return unused goods within thirty days for a full "
    "refund, if they have the receipt.",
}


class Encoder(Protocol):
    identity: str  # changes whenever its vectors would
    batch_size: int

    async def load(self) -> None:
        """Fetch and open the model. Raises `Failure`."""

    async def encode(self, texts: Sequence[str], role: Role) -> Floats:
        """Return a row for each text. Raises `Failure`."""

    async def close(self) -> None: ...


@dataclass(frozen=True)
class Scale:
    """Turns a model's cosines into closeness, which is 0 if unrelated and 1 for a usual answer."""

    unrelated: float
    answering: float
    centre: Floats  # what all of its vectors have in common, which says nothing about a text

    def closeness(self, query: Floats, packed: Mapping[int, bytes]) -> dict[int, float]:
        """Return how close each packed vector is to a query's, under the same keys."""
        if not packed:
            return {}
        cosines = unpack(list(packed.values())) @ query
        scaled = np.maximum((cosines - self.unrelated) / (self.answering - self.unrelated), 0)
        return dict(zip(packed, scaled.tolist(), strict=True))


async def calibrate(encoder: Encoder) -> Scale:
    """Find a model's scale by showing it a few questions with their answers. Raises `Failure`.

    One model gives unrelated texts a cosine of 0, and another 0.7.
    """
    questions = unit(await encoder.encode(list(_PAIRS), "query"))
    answers = unit(await encoder.encode(list(_PAIRS.values()), "passage"))
    cosines, is_pair = questions @ answers.T, np.eye(len(_PAIRS), dtype=bool)
    unrelated, answering = float(cosines[~is_pair].mean()), float(cosines[is_pair].mean())
    centre = unit(np.concatenate([questions, answers]).mean(0)) * max(unrelated, 0) ** 0.5
    if answering <= unrelated + 0.05:  # a model that knows no English cannot tell the pairs apart
        unrelated, answering = 0, 0.5
    return Scale(unrelated, answering, centre)


def unit(vectors: Floats) -> Floats:
    """Return each row scaled to length 1."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def pack(vectors: Floats) -> list[bytes]:
    """Return each row at a byte a dimension. Its length is lost, which a cosine does not need."""
    largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return [row.tobytes() for row in np.rint(vectors / largest * 127).astype(np.int8)]


def unpack(packed: Sequence[bytes]) -> Floats:
    """Return one or more packed vectors as rows of length 1."""
    rows = np.frombuffer(b"".join(packed), dtype=np.int8).reshape(len(packed), -1)
    return unit(rows.astype(np.float32))
