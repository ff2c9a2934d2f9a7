"""What it takes to index a Slack channel: calls, CPU time, and searches for old error codes.

    python -m benchmarks.slack_source [--messages 25000]

The messages are generated, and served by the local Slack without its rate limits. CPU time includes
that server's and leaves out embedding.
"""

import argparse
import asyncio
import os
import random
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from bot.engine import open_archive, open_library
from bot.sandbox.server import LocalSlack
from bot.settings import Settings
from bot.slack.manifest import required_scopes
from bot.slack.rate_limit import RateLimiter
from graphs.sources.channels.passages import resolve
from graphs.sources.connectors.registry import manual_folder

CHANNEL, SOURCE = "CHELP", "chat/CHELP"
YEAR = 365 * 86_400
THREAD_SHARE, PLANTED = 0.1, 50


def fill(workspace, count):
    """Write a year of chat in the manual's words. Return the planted codes by their messages."""
    draw = random.Random(0)
    words = " ".join(p.read_text("utf-8") for p in sorted(manual_folder().glob("*.md"))).split()
    codes = {
        number: f"ERR_{draw.getrandbits(24):06X}" for number in draw.sample(range(count), PLANTED)
    }
    planted, parent, replies_left, at = {}, {}, 0, time.time() - 1.1 * YEAR
    for number in range(count):
        at += draw.expovariate(count / YEAR)
        start = draw.randrange(len(words))
        text = " ".join([*words[start : start + draw.randint(1, 35)], codes.get(number, "")])
        ts, user = f"{at:.6f}", draw.choice(["UALICE", "UBOB"])
        workspace.post(
            CHANNEL, {"ts": ts, "user": user, "text": text} | (parent if replies_left else {})
        )
        if replies_left:
            replies_left -= 1
        elif draw.random() < THREAD_SHARE:
            parent, replies_left = {"thread_ts": ts}, draw.randint(1, 12)
        if number in codes:
            planted[codes[number]] = ts.replace(".", "")
    return planted


def cpu_seconds():
    """Of this process and its parsing workers. It needs Linux."""
    tasks = Path("/proc/self/task").glob("*/children")
    own = os.times()
    total = own.user + own.system + own.children_user + own.children_system
    pending = [child for task in tasks for child in task.read_text().split()]
    for child in pending:
        ticks = Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[11:15]
        total += sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        pending += Path(f"/proc/{child}/task/{child}/children").read_text().split()
    return total


async def measure(root, count):
    async with LocalSlack(scopes=required_scopes(), rate_limits=False) as slack:
        slack.add_channel(CHANNEL)
        planted = fill(slack.workspace, count)
        (root / "sources.yml").write_text(f"chat: {{type: slack, channels: [{CHANNEL}]}}")
        settings = Settings(
            sources=root / "sources.yml",
            data_dir=root / "data",
            database_url=None,
            embedding_model="none",
            search_provider="docs",
            slack_bot_token=slack.bot_token,
            slack_api_url=slack.api_url,
        )
        async with (
            open_archive(settings) as archive,
            open_library(settings, watch=False, archive=archive) as library,
        ):
            for label in ("First sync", "Whole rescan"):
                slack.calls.clear()
                before = cpu_seconds()
                status = await library.documents.sync(SOURCE)
                calls = dict(Counter(call.method for call in slack.calls))
                print(f"{label}: {cpu_seconds() - before:.1f} CPU-s, {calls} {status.failure}")
            print(f"{status.documents:,} documents, {status.passages:,} passages")
            first, before = 0, time.process_time()
            for code, ts in planted.items():
                query = f"Has anyone seen {code} before?"
                found = await library.search(query, scope="documents", strong_only=True)
                passages = (await resolve(found.passages, query, archive, "UTC")).passages
                first += bool(passages) and f"/p{ts}" in passages[0]["url"]
            each = (time.process_time() - before) / len(planted)
            print(
                f"The right message came first for {first} of {len(planted)}, in {each:.3f} CPU-s"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=25_000)
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(RateLimiter, "is_below", lambda *_: True),
    ):
        asyncio.run(measure(Path(folder), parser.parse_args().messages))
