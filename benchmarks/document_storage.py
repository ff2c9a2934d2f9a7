"""What each turn adds to the stores, in a thread with a long file that is read whole.

python -m benchmarks.document_storage FILE
"""

import asyncio
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from bot.engine import open_engine
from bot.settings import Settings
from graphs.assistant.state import question
from graphs.attachments import read_file
from graphs.context import Person, Place
from graphs.sources.files import attach
from graphs.sources.supplied import for_question
from tests.graphs.research.script import researcher
from tests.servers.model import ModelServer

TURNS = 40


def stored(folder):
    """Bytes in use in the ledger and the checkpoints."""
    size = "SELECT (page_count - freelist_count) * page_size FROM "
    size += "pragma_page_count, pragma_freelist_count, pragma_page_size"
    total = 0
    for name in ("footnote.db", "checkpoints.db"):
        with closing(sqlite3.connect(folder / name)) as database:
            total += database.execute(size).fetchone()[0]
    return total


def reply(request):
    if request.schema == "Plan":
        return {"queries": [], "scope": "thread"}
    return researcher(request) or "The file says so [1]."


async def measure(engine, file, handoff, folder):
    thread, sizes = f"thread-{len(handoff)}", [stored(folder)]
    await attach(engine.context.database, thread, file)
    for turn in range(TURNS):
        conversation = engine.conversation(thread, Person(), Place())
        key, text = f"{thread}-{turn}", f"What does it say about point {turn}?"
        extras = await for_question(text, [] if turn else [file], conversation.context)
        await conversation.ask(key, [question(key, text, handoff=handoff, **extras)])
        sizes.append(stored(folder))
    early, late = (sizes[-11] - sizes[-21]) / 10, (sizes[-1] - sizes[-11]) / 10
    print(
        f"{handoff.get('name', 'assistant')}: first turn {(sizes[1] - sizes[0]) / 1000:.0f} kB, "
        f"{early / 1000:.0f} kB a turn in turns 21 to 30, and {late / 1000:.0f} kB in 31 to 40"
    )


async def main(path, folder):
    file = read_file("F1", path.name, "https://files.example/F1", path.read_bytes())
    print(f"{len(file.text):,} characters")
    async with ModelServer() as model:
        model.respond = reply
        plain = {"search_provider": "docs", "embedding_model": "none", "check_with_model": False}
        async with open_engine(Settings(data_dir=folder, **plain, **model.settings)) as engine:
            for handoff in ({}, {"name": "research"}):
                await measure(engine, file, handoff, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(sys.argv[1]), Path(temporary)))
