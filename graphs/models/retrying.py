"""When a failed model call is tried again, and after how long."""

from dataclasses import dataclass

from graphs.models.failures import ModelError

LONG_WAIT = 5.0
"""A wait of this many seconds is shown to the asker, and uses up no retry."""
_LONGEST_WAIT = 120.0
_MOST_WAITING = 300.0


@dataclass
class Retries:
    """What one call has left. A per-minute limit may take several waits when calls queue up."""

    allowed: int
    used: int = 0
    waited: float = 0.0

    def take(self, error: ModelError) -> bool:
        """Whether to try again after `error`."""
        if not error.passing or not self.allowed:
            return False
        if error.wait is not None and error.wait >= LONG_WAIT:
            self.waited += error.wait
            return error.wait <= _LONGEST_WAIT and self.waited <= _MOST_WAITING
        self.used += 1
        return self.used <= (1 if error.cause in ("timeout", "cut_off") else self.allowed)
