"""Footnote beside a plain bot, each as its own process, on Linux.

python -m benchmarks.load [cpu] [idle] [burst] [flood] [research] [long]
"""

import asyncio
import re
import signal
import sqlite3
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import asynccontextmanager, closing
from pathlib import Path

from bot.slack.outbox import key_of
from tests.bot.office import colleague, open_office
from tests.bot.worker import FOOTNOTE, Worker, cpu_seconds
from tests.servers.model import Slow

BOTS = {"plain": (sys.executable, "-m", "benchmarks.plain_bot"), "footnote": (*FOOTNOTE, "run")}


@asynccontextmanager
async def running(name, **options):
    with tempfile.TemporaryDirectory() as folder:
        async with (
            open_office(Path(folder), embedding_model="none", **options) as office,
            Worker(office.settings, Path(folder) / "log", BOTS[name]) as worker,
        ):
            await office.ask("warm up")
            yield office, worker


def took(asked, answer):
    return float(answer["ts"]) - float(asked["ts"])


async def cpu(turns=200):
    """The bots take turns, one question at a time, so that both meet the same machine."""
    async with running("plain") as plain, running("footnote") as footnote:
        for text in ("hello", "Multiply 2 and 3"):
            before = [cpu_seconds(worker) for _, worker in (plain, footnote)]
            for _ in range(turns):
                for office, _ in (plain, footnote):
                    await office.ask(text)
            theirs, ours = (
                (cpu_seconds(worker) - start) / turns * 1000
                for (_, worker), start in zip((plain, footnote), before, strict=True)
            )
            print(f"CPU for {text!r}: {ours:.1f} ms, plain {theirs:.1f} ms, {ours / theirs:.2f}×")


async def idle():
    for name in BOTS:
        async with running(name) as (office, _):
            times = []
            for _ in range(60):
                asked = await office.mention("hello")
                times.append(took(asked, await office.reply_to(asked)))
                await asyncio.sleep(0.1)
        print(f"idle, {name}: p50 {statistics.median(times) * 1000:.0f} ms")


def answer_times(slack, channels):
    """By thread, in one pass: this process also plays Slack, and must be free to time the acks."""
    times = defaultdict(list)
    for number in range(channels):
        for message in slack.messages(f"C{number}"):
            if "bot_id" in message and not (key_of(message) or "").endswith("/progress"):
                times[message["thread_ts"]].append(float(message["ts"]))
    return times


async def at_once(name, count, text="hello", spread=0.0, channels=1, **options):
    async with running(name, **options) as (office, worker):
        slack = office.slack
        office.model.respond = lambda request: Slow(colleague(request), 1)
        for number in range(channels):
            slack.add_channel(f"C{number}")
        slack.deliveries.clear()
        slack.calls.clear()
        before = cpu_seconds(worker)

        async def ask(number):
            await asyncio.sleep(spread * number / count)
            return await office.mention(text, channel=f"C{number % channels}")

        asked = await asyncio.gather(*map(ask, range(count)))
        deadline = time.monotonic() + 400
        while len(answer_times(slack, channels)) < count and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(1)
        await asyncio.sleep(1)
        times = answer_times(slack, channels)
        last = max(map(max, times.values()))
        acks = [attempt.ack_seconds for attempt in slack.deliveries]
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{worker.process.pid}/status").read_text())
        calls = Counter(call.method for call in slack.calls)
        print(
            f"{count} at once, {name}: {last - float(asked[0]['ts']):.1f} s;"
            f" {cpu_seconds(worker) - before:.1f} s of CPU;"
            f" answers each {dict(Counter(len(times[m['ts']]) for m in asked))};"
            f" slowest ack {max(filter(None, acks)):.2f} s, {acks.count(None)} missed;"
            f" {int(peak[1]) / 1000:.0f} MB;"
            f" {calls['chat.postMessage']} posts, {calls['chat.update']} edits,"
            f" {sum(call.error == 'ratelimited' for call in slack.calls)} limited"
        )
        return last - float(asked[0]["ts"])


async def burst(rounds=5):
    """The machine's speed drifts, so each ratio is of two runs that follow each other."""
    ratios = []
    for _ in range(rounds):
        theirs, ours = [await at_once(name, 200) for name in BOTS]
        ratios.append(ours / theirs)
    low, high = min(ratios), max(ratios)
    print(f"200 at once: {statistics.median(ratios):.2f}× the time ({low:.2f} to {high:.2f})")


async def flood():
    for name in BOTS:
        await at_once(name, 2000, spread=10)


async def research():
    await at_once("footnote", 200, "How many inhabitants has Oslo?", channels=20, rate_limits=True)


async def long():
    for name in BOTS:
        async with running(name) as (office, worker):
            office.model.respond = lambda request: "An answer of some length. " * 23
            answer, times, sizes = None, [], []
            for number in range(1, 201):
                asked = await office.mention(
                    f"Question {number}. " + "Some words to go with it. " * 23, answer
                )
                times.append(took(asked, answer := await office.reply_to(asked)))
                if number in (50, 100, 200):
                    sizes.append(f"{_stored(office.settings['data_dir']) / 1e6:.1f}")
            first, last = (statistics.median(part) * 1000 for part in (times[:50], times[-50:]))
            print(
                f"200 turns, {name}: {'/'.join(sizes)} MB at 50/100/200; "
                f"{first:.0f} ms a turn, then {last:.0f}"
            )
            if name == "footnote":
                started = time.monotonic()
                await office.open(answer, "History")
                print(f"its history opens in {time.monotonic() - started:.2f} s")
            await worker.kill(signal.SIGTERM)


def _stored(folder):
    total = 0
    for path in folder.glob("*.db"):
        with closing(sqlite3.connect(path)) as database:
            total += database.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).fetchone()[0]
    return total


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (cpu, idle, burst, flood, research, long)}
    for name in sys.argv[1:] or measures:
        asyncio.run(measures[name]())
