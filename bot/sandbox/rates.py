"""Slack's rate limits: a number a minute for each method, and about one post a second a channel."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable

POST_BURST = 3


class Rates:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._recent: dict[str, deque[float]] = defaultdict(deque)

    def wait_for(self, method: str, per_minute: int, channel: str) -> int:
        """Counts the call and returns 0, or returns the seconds for `Retry-After`."""
        windows = [(method, per_minute, 60)]
        if method == "chat.postMessage":
            windows.append((f"{method} {channel}", POST_BURST, POST_BURST))
        now = self._clock()
        for key, most, seconds in windows:
            recent = self._recent[key]
            while recent and recent[0] <= now - seconds:
                recent.popleft()
            if len(recent) >= most:
                return math.ceil(recent[0] + seconds - now)
        for key, _, _ in windows:
            self._recent[key].append(now)
        return 0
