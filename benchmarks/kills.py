"""Seeded kills and Slack faults.

python -m benchmarks.kills [--kills 200] [--postgres]
"""

import argparse
import asyncio
import tempfile
from contextlib import nullcontext
from pathlib import Path

from tests.bot.chaos import run_chaos
from tests.bot.office import open_office
from tests.servers.postgres import Postgres


async def main(kills, server, folder):
    storage = {"database_url": server.new_database()} if server else {}
    async with open_office(folder, **storage) as office:
        print(await run_chaos(office, folder, kills=kills, workers=3 if server else 1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--postgres", action="store_true", help="three workers on Postgres")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() if options.postgres else nullcontext() as server,
    ):
        asyncio.run(main(options.kills, server, Path(folder)))
