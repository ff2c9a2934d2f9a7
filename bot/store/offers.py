"""Offers: a message is offered to its asker's unended turns, as a possible correction.

The message is a turn of its own all along. It is finished without running only in the transaction
that stores the correction, so whatever happens it is either applied or answered.
"""

import time
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, delete, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.domain.ending import Ending
from bot.domain.kinds import Ask, read_turn
from bot.domain.lifecycle import Move
from bot.domain.thread import Thread
from bot.domain.turn import Turn
from bot.store.tables import offers, threads, turns
from bot.store.threads import in_channel
from bot.store.turn_records import ACTIVE, UNFINISHED, updating
from graphs.assistant.corrections import Correction
from graphs.resources.database import insert_new

_IS_LIVE = and_(UNFINISHED, turns.c.ending.is_(None), turns.c.stopped_by.is_(None))


def within_reach(message: Ask) -> ColumnElement[bool]:
    """Select the turns that a message may correct. People do not thread their DMs."""
    near = turns.c.thread == message.thread.id
    if message.is_unthreaded:
        near |= in_channel(turns.c.thread, message.thread) & ACTIVE
    return and_(_IS_LIVE, turns.c.person == message.user, near)


async def offer(connection: AsyncConnection, message: Ask) -> dict[str, int]:
    """Offer a message to the turns that it may correct. Return each one's count of offers."""
    counts, is_away = {}, False
    found = select(turns).where(within_reach(message), turns.c.id != message.id)
    for row in (await connection.execute(found.order_by(turns.c.at))).all():
        turn = read_turn(row.kind, row.request)
        if not message.may_correct(turn):
            continue
        counting = updating(Move.OFFER).where(turns.c.id == turn.id)
        if count := await connection.scalar(counting.returning(turns.c.offers)):
            values = {"turn": turn.id, "message": message.id, "thread": turn.thread.id}
            await connection.execute(insert(offers).values(values))
            counts[turn.id] = count
            is_away |= turn.thread != message.thread
    if is_away:
        marking = update(turns).where(turns.c.id == message.id).values(offered_away=True)
        await connection.execute(marking)
    return counts


@dataclass(frozen=True)
class Offer:
    """A message that was offered to a turn."""

    message: Ask
    is_read: bool
    is_live: bool  # the message is still to be answered


@dataclass(frozen=True)
class Offers:
    database: AsyncEngine

    async def to(self, turn: Turn) -> list[Offer]:
        """Return the messages that were offered to a turn, in Slack's order."""
        query = (
            select(offers, turns.c.request, _IS_LIVE.label("is_live"))
            .join(turns, turns.c.id == offers.c.message)
            .where(offers.c.turn == turn.id, offers.c.message != turn.id)
            .order_by(turns.c.at)
        )
        async with self.database.connect() as connection:
            rows = (await connection.execute(query)).all()
        return [
            Offer(Ask.model_validate(row.request), row.read_at is not None, bool(row.is_live))
            for row in rows
        ]

    async def unread_by(self, message: Turn) -> list[str]:
        """Return the turns of the message's own thread that were offered it and never read it."""
        unread = (offers.c.message == message.id, offers.c.read_at.is_(None))
        query = select(offers.c.turn).where(offers.c.thread == message.thread.id, *unread)
        async with self.database.connect() as connection:
            return sorted(await connection.scalars(query))

    async def corrections_in(self, turn: Turn) -> list[tuple[str, Correction]]:
        """Return the corrections in the turn's thread in order, each after its taker's id."""
        query = select(offers).where(
            offers.c.thread == turn.thread.id, offers.c.correction.is_not(None)
        )
        async with self.database.connect() as connection:
            rows = await connection.execute(query.order_by(offers.c.read_at))
            return [(row.turn, Correction.model_validate(row.correction)) for row in rows]

    async def messages_taken_in(self, thread: Thread) -> list[Ask]:
        """Return the messages and edits that corrected a question here, wherever they were sent."""
        query = (
            select(offers.c.correction, turns.c.request)
            .outerjoin(turns, turns.c.id == offers.c.message)
            .where(offers.c.thread == thread.id, offers.c.correction.is_not(None))
        )
        async with self.database.connect() as connection:
            rows = (await connection.execute(query)).all()
        # An edit that was only kept for `retry` has no turn.
        return [
            Ask.model_validate(request)
            if request
            else Ask(thread=thread, user="", text=correction.get("said") or correction["question"])
            for correction, request in rows
        ]

    async def accept(
        self, turn: Turn, message: Ask, correction: Correction, *, was_stopped: bool = False
    ) -> bool:
        """Store a correction, and finish its message's own turn.

        Return False if the message has been stopped or has gone on as a question. With
        `was_stopped`, a stopped message is accepted too.
        """
        ending = Ending(corrected=turn.id).stored()
        finishing = update(turns) if was_stopped else updating(Move.FINISH).where(_IS_LIVE)
        finishing = finishing.where(turns.c.id == message.id)
        async with self.database.begin() as connection:
            if not await _mark_read(connection, message, turn):
                return False
            if not (await connection.execute(finishing.values(ending=ending))).rowcount:
                return False
            this = (offers.c.turn == turn.id, offers.c.message == message.id)
            await connection.execute(
                update(offers).where(*this).values(correction=correction.stored())
            )
            if message.thread != turn.thread and message.at == message.thread.ts:
                # The next word at the top of the DM must find the question's thread.
                await connection.execute(delete(threads).where(threads.c.id == message.thread.id))
        return True

    async def decline(self, message: Ask, turn: Turn | None = None) -> None:
        """Record that the message does not correct `turn`, or without one, any turn."""
        async with self.database.begin() as connection:
            await _mark_read(connection, message, turn)

    async def is_open(self, message: Turn) -> bool:
        """Return True if a turn in another thread has yet to read this message."""
        query = (
            select(offers.c.turn)
            .join(turns, turns.c.id == offers.c.turn)
            .where(offers.c.message == message.id, offers.c.read_at.is_(None), _IS_LIVE)
            .where(offers.c.thread != message.thread.id)
        )
        async with self.database.connect() as connection:
            return await connection.scalar(query.limit(1)) is not None

    async def note(self, request: Turn, edit: Ask, correction: Correction) -> None:
        """Keep a correction that no running turn took: one for `retry`, or one made at a card."""
        async with self.database.begin() as connection:
            await insert_new(
                connection,
                offers,
                turn=request.id,
                message=edit.id,
                thread=request.thread.id,
                read_at=time.time(),
                correction=correction.stored(),
            )


async def _mark_read(connection: AsyncConnection, message: Ask, by: Turn | None) -> bool:
    unread = update(offers).where(offers.c.message == message.id, offers.c.read_at.is_(None))
    if by:
        unread = unread.where(offers.c.turn == by.id)
    return bool((await connection.execute(unread.values(read_at=time.time()))).rowcount)
