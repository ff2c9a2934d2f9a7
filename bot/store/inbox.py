"""The inbox: messages, clicks and commands that are acked, but still wait for a slow Slack."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, and_, delete, select, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.domain.thread import Thread
from bot.store.tables import inbox
from graphs.resources.database import insert_new

Event = dict[str, Any]
REQUEST = "request"  # the kind of a click, command or form, whose trigger stands for its `ts`


@dataclass(frozen=True)
class Inbox:
    database: AsyncEngine

    async def add(self, thread: Thread, event: Event) -> None:
        async with self.database.begin() as connection:
            await insert_new(
                connection,
                inbox,
                thread=thread.id,
                ts=event["ts"],
                kind=event["type"],
                person=event["user"],
                event=event,
                created_at=time.time(),
            )

    async def current(self, thread: Thread, event: Event) -> Event | None:
        """Return the event as edited since, or None if it was served or its message deleted."""
        query = select(inbox.c.event).where(_is_event(thread, event))
        async with self.database.connect() as connection:
            found: Event | None = await connection.scalar(query)
        return found

    async def older_than(self, moment: float) -> list[tuple[Thread, Event]]:
        """Return the messages' events that were stored by then, in Slack's order."""
        waiting = (inbox.c.created_at <= moment, inbox.c.kind != REQUEST)
        query = select(inbox).where(*waiting).order_by(inbox.c.ts)
        async with self.database.connect() as connection:
            return [(Thread.parse(r.thread), r.event) for r in await connection.execute(query)]

    async def edit(self, thread: Thread, ts: str, text: str) -> None:
        query = select(inbox.c.event).where(_is_message(thread, ts))
        async with self.database.begin() as connection:
            for event in (await connection.scalars(query)).all():
                editing = update(inbox).where(_is_event(thread, event))
                await connection.execute(editing.values(event=event | {"text": text}))

    async def remove(self, thread: Thread, event: Event) -> None:
        await self._delete(_is_event(thread, event))

    async def withdraw(self, thread: Thread, ts: str) -> None:
        """Remove every event of a message that was deleted."""
        await self._delete(_is_message(thread, ts))

    async def add_request(self, person: str, body: Event) -> None:
        """Store a click, command or form, which Slack would never send again."""
        key = {"thread": "", "ts": body["trigger_id"], "kind": REQUEST}
        async with self.database.begin() as connection:
            await insert_new(
                connection, inbox, **key, person=person, event=body, created_at=time.time()
            )

    async def requests_before(self, moment: float) -> list[Event]:
        query = select(inbox.c.event).where(inbox.c.created_at <= moment, inbox.c.kind == REQUEST)
        async with self.database.connect() as connection:
            return list(await connection.scalars(query.order_by(inbox.c.created_at)))

    async def remove_request(self, body: Event) -> None:
        await self._delete(and_(inbox.c.kind == REQUEST, inbox.c.ts == body["trigger_id"]))

    async def _delete(self, condition: ColumnElement[bool]) -> None:
        async with self.database.begin() as connection:
            await connection.execute(delete(inbox).where(condition))


def _is_message(thread: Thread, ts: str) -> ColumnElement[bool]:
    return and_(inbox.c.thread == thread.id, inbox.c.ts == ts)


def _is_event(thread: Thread, event: Event) -> ColumnElement[bool]:
    return and_(_is_message(thread, event["ts"]), inbox.c.kind == event["type"])
