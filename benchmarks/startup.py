"""Wall time of commands, from a cold process.

python -m benchmarks.startup
"""

import asyncio
import statistics
import subprocess
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from tests.bot.worker import FOOTNOTE, Worker, environment
from tests.graphs.coach.exports import export


def timed(folder, *arguments):
    started = time.monotonic()
    subprocess.run(arguments, env=environment({}), cwd=folder, check=True, capture_output=True)
    return time.monotonic() - started


async def sandbox(folder):
    started = time.monotonic()
    async with Worker(
        {"search_provider": "docs"}, folder / "log", (*FOOTNOTE, "sandbox", "--no-browser")
    ):
        return time.monotonic() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seconds = statistics.median(timed(folder, *FOOTNOTE, "--help") for _ in range(5))
        print(f"--help: {seconds:.2f} s")
        print(f"sandbox, first start: {asyncio.run(sandbox(folder)):.1f} s")
        (folder / "activities.csv").write_bytes(export(20_000, timedelta(hours=6)))
        seconds = timed(folder, *FOOTNOTE, "coach", "import", "activities.csv")
        print(f"20,000 activities: {seconds:.1f} s")
