"""What a front end shows about the embedded model."""

from dataclasses import dataclass
from typing import Literal

Phase = Literal["unavailable", "absent", "downloading", "converting", "loading", "ready", "failed"]


@dataclass(frozen=True)
class Status:
    state: Phase
    """`unavailable`: the `local` extra is not installed. `absent`: not downloaded yet."""
    size: int | None = None
    """Bytes to download: the most it can be until the download starts, or None if unknown."""
    progress: float = 0.0
    """From 0 to 1, within `downloading` and again within `converting`."""
    error: str = ""

    @property
    def busy(self) -> bool:
        return self.state in ("downloading", "converting", "loading")

    def __str__(self) -> str:
        match self.state:
            case "absent":
                return "not downloaded yet"
            case "downloading":
                total = f" of {readable_size(self.size)}" if self.size else ""
                return f"downloading ({self.progress:.0%}{total})"
            case "converting":
                return f"converting ({self.progress:.0%})"
        return self.error or self.state


def readable_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"
