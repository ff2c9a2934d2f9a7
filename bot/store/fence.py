"""Fencing: the check that keeps a worker that has been replaced from writing."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Fence:
    """A peer ends every Postgres session called `name`, and `check` refuses new ones."""

    name: str = "footnote"
    check: Callable[[], None] = lambda: None
