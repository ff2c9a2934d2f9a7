"""What every embedding model is made to look like."""

from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Role = Literal["query", "passage"]
Floats = NDArray[np.float32]


class Encoder(Protocol):
    identity: str  # changes whenever its vectors would
    batch_size: int

    async def load(self) -> None:
        """Fetches and opens the model. Raises `Failure`."""

    async def encode(self, texts: Sequence[str], role: Role) -> Floats:
        """One row for each text. Raises `Failure`."""

    async def close(self) -> None: ...
