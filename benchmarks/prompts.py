"""What recording prompts costs a plain turn, in CPU and on disk.

python -m benchmarks.prompts
"""

import asyncio
import random
import time
from contextlib import nullcontext
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from sqlalchemy import func, select

from bot.engine import Engine, open_engine
from bot.settings import Settings
from graphs.assistant.state import question
from graphs.context import Person, Place
from graphs.sources import files, supplied
from graphs.timeline.prompts import Recorder, prompt_pieces
from tests.servers.model import ModelServer

TURNS = 200
DOCUMENT_TURNS = 10


async def cpu_of_turn(engine: Engine, thread: str, *, recorded: bool) -> float:
    """Without recording, the callback is still there but notes nothing."""
    off = patch.object(Recorder, "on_chat_model_start", lambda *_, **__: None)
    with nullcontext() if recorded else off:
        started = time.process_time()
        conversation = engine.conversation(thread, Person(), Place())
        await conversation.ask(thread, [question(thread, "hello")])
        return time.process_time() - started


async def stored_bytes(engine: Engine, thread: str) -> int:
    size = func.sum(func.length(prompt_pieces.c.content))
    async with engine.context.database.connect() as connection:
        return await connection.scalar(select(size).where(prompt_pieces.c.thread == thread)) or 0


async def ask_about_a_document(engine: Engine, model: ModelServer) -> None:
    chance = random.Random(1)
    words = [chance.randbytes(3).hex() for _ in range(2000)]
    text = "\n\n".join(" ".join(chance.choices(words, k=60)) + "." for _ in range(100))
    file = files.File("F1", "report.txt", "https://example.org/report.txt", text)
    await files.attach(engine.context.database, "document", file)
    first = len(model.requests)
    for turn in range(DOCUMENT_TURNS):
        conversation = engine.conversation("document", Person(), Place())
        asked = f"What does the report say about {words[turn]}"
        extras = await supplied.for_question(asked, [] if turn else [file], conversation.context)
        await conversation.ask(f"turn {turn}", [question(f"turn {turn}", asked, **extras)])
    sent = sum(len(request.text) for request in model.requests[first:])
    stored = await stored_bytes(engine, "document")
    print(f"{DOCUMENT_TURNS} questions on {len(text):,} bytes: {sent:,} sent, {stored:,} stored")


async def main() -> None:
    with TemporaryDirectory() as folder:
        async with ModelServer() as model:
            model.respond = lambda request: "Noted."
            offline = {"search_provider": "docs", "embedding_model": "none"}
            settings = Settings(data_dir=Path(folder), **offline, **model.settings)
            async with open_engine(settings) as engine:
                times: dict[bool, list[float]] = {True: [], False: []}
                for turn in range(2 * TURNS):
                    recorded = turn % 2 == 0
                    times[recorded].append(await cpu_of_turn(engine, str(turn), recorded=recorded))
                on, off = median(times[True]), median(times[False])
                print(f"CPU a turn: {on * 1000:.1f} ms, against {off * 1000:.1f}: {on / off:.2f}×")
                print(f"A plain turn stores {await stored_bytes(engine, '0'):,} bytes")
                await ask_about_a_document(engine, model)


if __name__ == "__main__":
    asyncio.run(main())
