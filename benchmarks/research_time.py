"""Time from `/research` to the answer, when each model or search call takes one second.

python -m benchmarks.research_time
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from tests.bot.office import colleague, open_office
from tests.servers.model import Slow


async def main(folder):
    async with open_office(folder) as office:
        office.model.respond = lambda request: Slow(colleague(request), 1)
        office.web.delay(1)
        await office.start()
        await office.ask("1+1")
        for effort in ("quick", "standard"):
            times = []
            for _ in range(5):
                started = time.monotonic()
                await office.reply_to(
                    await office.research(f"{effort} How many inhabitants has Oslo?")
                )
                times.append(time.monotonic() - started)
            print(f"{effort}: {statistics.median(times):.2f} units")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
