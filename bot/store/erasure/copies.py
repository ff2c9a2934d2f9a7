"""Removing a forgotten DM thread's words from the thread that came next.

A DM thread starts with a copy of the exchange before it, files included: see
`bot.turns.earlier_messages`.
"""

import json
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from langchain_core.messages import BaseMessage
from sqlalchemy import delete, or_, select, update

from bot.domain.thread import Thread
from bot.engine import Engine
from bot.store.checkpoint_tables import rewrite_checkpoints
from bot.store.erasure.authors import messages_entering
from bot.store.tables import threads, turns
from bot.store.threads import in_channel
from graphs.assistant.extras import extras_of
from graphs.sources.files import files
from graphs.sources.images import images
from graphs.sources.storage import passages
from graphs.timeline.points import backwards
from graphs.timeline.prompts import prompt_pieces

FORGOTTEN = "(forgotten)"
COPY_MARK = "/before/"  # in the id of a copied message
SHORTEST_CUT = 300  # a specialist gets the conversation's end, in no fewer characters than this


async def forget_copies(engine: Engine, thread: str) -> None:
    """Call it while `thread` is still stored."""
    if thread.count(":") != 2 or not (source := Thread.parse(thread)).place.direct:
        return
    for follower in await _followers(engine, source):
        copies = {
            f"{extras_of(message).get('speaker', 'Person')}: {message.text}"
            async for saved in backwards(engine.persistence.saver(), follower)
            for message in messages_entering(saved)
            if COPY_MARK in str(message.id) and message.text != FORGOTTEN
        }
        if copies:
            await _forget_files(engine, thread, follower)
            async with engine.context.database.begin() as connection:
                await connection.execute(
                    delete(prompt_pieces).where(prompt_pieces.c.thread == follower)
                )
            saver, database = engine.persistence.saver(), engine.context.database
            await rewrite_checkpoints(saver, database, follower, _Eraser(copies).without)


async def _followers(engine: Engine, source: Thread) -> list[str]:
    """The threads that began right after a question in `source`, and their forks."""
    questions = select(turns.c.at, turns.c.thread).where(
        turns.c.kind == "ask", in_channel(turns.c.thread, source), turns.c.at >= float(source.ts)
    )
    families = select(threads.c.family).where(in_channel(threads.c.family, source))
    async with engine.context.database.connect() as connection:
        asked = {row.at: row.thread for row in await connection.execute(questions)}
        for family in await connection.scalars(families):  # its first thread may be gone
            asked.setdefault(float(Thread.parse(family).ts), family)
        times = sorted(asked)
        roots = [
            asked[later]
            for earlier, later in pairwise(times)
            if asked[earlier] == source.id != asked[later]
            and later == float(Thread.parse(asked[later]).ts)
        ]
        related = or_(threads.c.id.in_(roots), threads.c.family.in_(roots))
        return list(await connection.scalars(select(threads.c.id).where(related)))


async def _forget_files(engine: Engine, source: str, follower: str) -> None:
    """The files that came over with the exchange, their images and their passages."""
    sent = select(files.c.id).where(files.c.thread == source)
    copied = (files.c.thread == follower) & files.c.id.in_(sent)
    stored = passages.c.thread == follower
    async with engine.context.database.begin() as connection:
        await connection.execute(
            delete(images).where(images.c.thread == follower, images.c.file.in_(sent))
        )
        urls = set(await connection.scalars(delete(files).where(copied).returning(files.c.url)))
        for row in (await connection.execute(select(passages).where(stored))).all() if urls else ():
            if isinstance(passage := json.loads(row.json), dict) and passage["url"] in urls:
                blank = {key: passage[key] for key in ("title", "url", "origin")}
                emptied = update(passages).values(json=json.dumps({**blank, "text": FORGOTTEN}))
                await connection.execute(emptied.where(stored, passages.c.key == row.key))


@dataclass(frozen=True)
class _Eraser:
    copies: set[str]  # as a transcript has them, after the speaker's name

    def without(self, value: Any) -> Any:
        match value:
            case BaseMessage() if "summary" in extras_of(value):
                return value.model_copy(update={"content": self.without(value.content)})
            case BaseMessage() if COPY_MARK in str(value.id):
                return value.model_copy(update={"content": FORGOTTEN})
            case str():
                return self._text_without(value)
            case dict():
                return {key: self.without(part) for key, part in value.items()}
            case list() | tuple():
                return getattr(value, "_make", type(value))([self.without(part) for part in value])
        return value

    def _text_without(self, text: str) -> str:
        """A transcript may hold a copy whole, or start in the middle of one."""
        is_cut = len(text) >= SHORTEST_CUT
        for copy in sorted(self.copies, key=len, reverse=True):
            text = text.replace(copy, FORGOTTEN)
            if is_cut and (start := copy.find(text[:20])) >= 0 and text.startswith(copy[start:]):
                text = FORGOTTEN + text[len(copy) - start :]
        return text
