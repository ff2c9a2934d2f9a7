"""The `footnote` command."""

import atexit
import gc
import io
import sys

from bot.cli.commands import app
from graphs.errors import Failure

__all__ = ["app", "main"]


def main() -> None:
    # Imports make many objects and no garbage. Walking them took a third of a command's start.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A pipe on Windows has no ≈, for one.
    try:
        app()
    except Failure as failure:
        sys.exit(str(failure))
