"""`footnote doctor`. Each check uses the real client, as the bot would.

A check takes the settings and yields results. Raising a `Failure` counts as a last, failed result.
"""

from collections.abc import AsyncIterator
from typing import Literal

Status = Literal["ok", "note", "FAIL"]
Results = AsyncIterator[tuple[Status, str]]
