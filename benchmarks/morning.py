"""Many digests fall due at once, under Slack's rate limits, while a person asks for sums.

python -m benchmarks.morning [DIGESTS] [postgres]

It takes as long as Slack's limits make it: about a minute for every 12 digests.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from benchmarks.load import took
from bot.domain.schedule import Schedule
from bot.domain.thread import Thread
from bot.sandbox.reading import text_of
from bot.store.watches import Watch
from tests.bot.office import open_office
from tests.bot.slack.channels.company import DECISION, reader, write
from tests.bot.worker import Worker, cpu_seconds
from tests.servers.model import Slow
from tests.servers.postgres import Postgres

CHANNELS = 50
SUM_EVERY_SECONDS = 20


async def add_digests(office, count):
    """Return the posts that the digests hang from. Each is of the channel after its own."""
    slack, posts = office.slack, []
    for number in range(CHANNELS):
        slack.add_channel(f"CTEAM{number}")
        write(slack, f"CTEAM{number}", DECISION)
    await office.start()
    for number in range(count):
        posts.append(post := write(slack, f"CTEAM{number % CHANNELS}", "A watch.", days_ago=30))
        thread = Thread(team=office.bot.me.team, channel=post["channel"], ts=post["ts"])
        source = f"<#CTEAM{(number + 1) % CHANNELS}>"
        daily = Schedule(every="daily", timezone="UTC")
        await office.bot.watches.add(Watch(thread, "UBOB", source, daily, time.time() + 30))
    await office.stop()
    return posts


async def morning(folder, count, **storage):
    async with open_office(folder, rate_limits=True, embedding_model="none", **storage) as office:
        office.model.respond = lambda request: Slow(reader(request), 1)
        posts = await add_digests(office, count)
        async with Worker(office.settings, folder / "log") as worker:
            asked = await office.mention("1+1")
            await office.reply_to(asked)
            await office.slack.until(lambda: office.model.requests, 150)
            started, cpu, waits = time.monotonic(), cpu_seconds(worker), []
            while not all(map(office.replies, posts)):
                asked = await office.mention("2+2")
                waits.append(took(asked, await office.reply_to(asked, timeout=1000)))
                await asyncio.sleep(SUM_EVERY_SECONDS)
            cpu = cpu_seconds(worker) - cpu
        failed = sum(DECISION not in text_of(office.replies(post)[0]) for post in posts)
        print(
            f"{count} digests in {time.monotonic() - started:.0f} s and {cpu:.0f} s of CPU;"
            f" {failed} failed;"
            f" {sum(call.error == 'ratelimited' for call in office.slack.calls)} calls limited;"
            f" 2+2 took {waits[0]:.2f} s at first, median {statistics.median(waits):.2f} s,"
            f" worst {max(waits):.2f} s of {len(waits)}"
        )


if __name__ == "__main__":
    count = next((int(word) for word in sys.argv[1:] if word.isdecimal()), 500)
    database = Postgres() if "postgres" in sys.argv else nullcontext()
    with tempfile.TemporaryDirectory() as name, database as server:
        storage = {"database_url": server.new_database()} if server else {}
        asyncio.run(morning(Path(name), count, **storage))
