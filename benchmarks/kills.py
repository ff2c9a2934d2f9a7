"""Seeded kills and Slack faults, in tool calls, research, approvals and forks.

python -m benchmarks.kills [--kills 500] [--seed 0] [--postgres]
"""

import argparse
import asyncio
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from sqlalchemy import create_engine, func, make_url, select

from bot.store.tables import turns
from tests.bot.chaos import run_chaos
from tests.bot.office import open_office
from tests.bot.worker import ForkedWorker
from tests.servers.postgres import Postgres


async def main(kills, seed, server, folder):
    url, started = server and server.new_database(), time.monotonic()
    async with open_office(folder, **({"database_url": url} if url else {})) as office:
        print(await run_chaos(office, folder, kills=kills, workers=3 if url else 1, seed=seed))
    if url:
        url = make_url(url).set(drivername="postgresql+psycopg")
    print("Turns that a kill cut short:", cut_short(url or f"sqlite:///{folder}/data/footnote.db"))
    print(
        f"{time.monotonic() - started:.0f} s, with {ForkedWorker.cpu_seconds:.0f} s of CPU "
        f"in workers and {time.process_time():.0f} s in the stand-ins"
    )


def cut_short(url):
    """By kind, which shows that the kills did land in each."""
    query = select(turns.c.kind, func.count()).where(turns.c.attempts > 1).group_by(turns.c.kind)
    with create_engine(url).connect() as connection:
        return dict(connection.execute(query).all())


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--postgres", action="store_true", help="three workers on Postgres")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() if options.postgres else nullcontext() as server,
    ):
        asyncio.run(main(options.kills, options.seed, server, Path(folder)))
