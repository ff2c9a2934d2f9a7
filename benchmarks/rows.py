"""What a long job costs and how long it takes, with a scripted model whose calls take a set time.

python -m benchmarks.rows [--rows 200] [--seconds 2]
"""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path

from tests.bot.graphs.test_rows import form, questions
from tests.bot.office import open_office
from tests.graphs.rows.clerk import Clerk
from tests.servers.model import Slow


async def main(rows, seconds, folder):
    (docs := folder / "docs").mkdir()
    facts = (f"## Vault{n}\n\nThe code of vault{n} is {1000 + n}." for n in range(rows) if n % 5)
    (docs / "vaults.md").write_text("\n\n".join(facts))  # every fifth row takes a second look
    async with open_office(folder, docs_dir=docs) as office:
        clerk = Clerk()
        office.model.respond = lambda request: Slow(clerk(request), seconds)
        await office.start()
        card = await office.reply_to(await office.mention("Go", files=form(questions(rows))), 60)

        started = time.monotonic()
        await office.slack.click(card, "Approve")
        await asyncio.sleep(3 * seconds)
        asked = time.monotonic()
        await office.ask("hello", user="UBOB")
        waited = time.monotonic() - asked
        await office.reply_to(card, 3600)
        took, calls = time.monotonic() - started, len(office.model.requests) - 1
        await office.idle()
    print(f"{calls / rows:.2f} calls a row, and all in the time of {took / seconds:.0f} calls.")
    print(f"A question of one call meanwhile took the time of {waited / seconds:.1f}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(options.rows, options.seconds, Path(scratch)))
