"""Time of commands, from a cold process whose bytecode is cached.

python -m benchmarks.startup [CHECKOUT]

With the folder of another checkout, it compares the CPU time of `footnote ask` with that one's.
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from tests.bot.worker import FOOTNOTE, Worker, environment
from tests.graphs.coach.exports import export
from tests.servers.model import ModelServer

HERE = Path(__file__).parents[1]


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


async def cpu_of_asking(folder, checkout, text, settings):
    own = {"data_dir": folder / checkout.name, "pythonpath": checkout, "search_provider": "docs"}
    before = os.times()
    process = await asyncio.create_subprocess_exec(
        *FOOTNOTE, "ask", text, env=environment(settings | own), cwd=folder, stdout=-1, stderr=-1
    )
    _, errors = await process.communicate()
    assert process.returncode == 0, errors
    return sum(os.times()[2:4]) - sum(before[2:4])


async def compare_asking(folder, other, rounds=3):
    """The checkouts take turns, so that both meet the same machine. The first round is dropped."""
    async with ModelServer() as model:
        model.respond = lambda request: "Hello."
        for name, text, settings in (
            ("a sum", "2+2", model.settings),
            ("a question, no model", "hello", {"llm_provider": "none"}),
            ("a question", "hello", model.settings),
        ):
            pairs = [
                [await cpu_of_asking(folder, each, text, settings) for each in (HERE, other)]
                for _ in range(1 + rounds)
            ]
            ours, theirs = map(statistics.median, zip(*pairs[1:], strict=True))
            print(f"{name}: {ours:.2f} s of CPU against {theirs:.2f}, {ours / theirs:.2f}×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if sys.argv[1:]:
            sys.exit(asyncio.run(compare_asking(folder, Path(sys.argv[1]).resolve())))
        seconds = statistics.median(timed(folder, *FOOTNOTE, "--help") for _ in range(5))
        print(f"--help: {seconds:.2f} s")
        print(f"sandbox, first start: {asyncio.run(sandbox(folder)):.1f} s")
        (folder / "activities.csv").write_bytes(export(20_000, timedelta(hours=6)))
        seconds = timed(folder, *FOOTNOTE, "coach", "import", "activities.csv")
        print(f"20,000 activities: {seconds:.1f} s")
