"""Stores a thread, a memory, a pending approval and a queued turn, for later versions to open.

python -m tests.bot.turns.store_installation NAME
"""

import asyncio
import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.bot.office import open_office
from tests.servers.model import Call, Hold


async def store(folder, name):
    async with open_office(folder, approve_tools="multiply") as office:
        await office.start()
        answer = await office.ask("How many inhabitants has Oslo?")
        office.model.script(Call("remember", fact="we deploy on Fridays"))
        await office.ask("remember that we deploy on Fridays", answer)
        await office.ask("Multiply 2 and 3")
        office.model.script(hold := Hold())
        running = await office.mention("hello")
        await hold.reached.wait()
        await office.mention("6*7", running)
        await office.stop()
        (folder / "data" / "messages.json").write_text(json.dumps(office.slack.messages()))
    (folder / "data" / "footnote.lock").unlink(missing_ok=True)
    shutil.make_archive(Path(__file__).parent / "stored" / name, "zip", folder / "data")


if __name__ == "__main__":
    asyncio.run(store(Path(tempfile.mkdtemp()), sys.argv[1]))
