"""The stored copy of the indexed channels' messages, which all workers share.

The index is built from it, so that a rebuild costs no call to Slack. Every search result is read
back from it, so that a message is gone once it has left here, however far the index lags.
"""

import asyncio
import hashlib
import time
from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Double,
    Index,
    Integer,
    Table,
    Text,
    delete,
    select,
    tuple_,
    update,
)
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from graphs.context import ChannelMessage
from graphs.resources.database import insert, metadata, overwrite, upsert

indexed_channels = Table(
    "indexed_channels",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("wholly_scanned_at", Double, nullable=False, default=0),
    Column("scanned_at", Double, nullable=False, default=0),
)
channel_messages = Table(
    "channel_messages",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("author", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("parent", Text, nullable=False),
    Column("last_reply_at", Double, nullable=False),
    Column("replies", Integer, nullable=False),
    Column("edited_at", Double, nullable=False),
    Column("started_at", Double, nullable=False),  # when its thread began
    Column("seen_at", Double, nullable=False),
    Column("is_deleted", Boolean, nullable=False),  # so that a late event cannot bring it back
    Column("is_lost", Boolean, nullable=False),  # see `Archive.losses`
    Index("channel_messages_started", "channel", "started_at"),
    Index("channel_messages_lost", "is_lost"),
)
# The threads whose replies have all been fetched, as they were then.
channel_threads = Table(
    "channel_threads",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("started_at", Double, primary_key=True),
    Column("last_reply_at", Double, nullable=False),
    Column("replies", Integer, nullable=False),
    Column("read_at", Double, nullable=False),
)
# A rescan must not bring back what `footnote forget` removed.
forgotten_authors = Table(
    "forgotten_authors",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("forgotten_at", Double, nullable=False),
)

FOREVER = 1e12
_channels, _rows, _threads = indexed_channels.c, channel_messages.c, channel_threads.c
_MESSAGE = [_rows[each.name] for each in fields(ChannelMessage)]
_BLANK: dict[str, Any] = {"author": "", "name": "", "text": ""}
_AT_ONCE = 500


class ThreadState(NamedTuple):
    last_reply_at: float
    replies: int
    read_at: float


class Loss(NamedTuple):
    channel: str
    id: str
    seen_at: float


def started_at(message: ChannelMessage) -> float:
    """Return when a message's thread began. A message's id is its time."""
    return float(message.parent) if message.parent else message.at


class Archive:
    """Reads and writes the stored messages.

    `since` and `until` go by when a message's thread began, and `until` is not included.
    """

    def __init__(self, database: AsyncEngine) -> None:
        self._database = database

    async def name_of(self, channel: str) -> str | None:
        """Return the channel's name, or None unless it is indexed."""
        query = select(_channels.name).where(_channels.channel == channel)
        async with self._database.connect() as connection:
            name: str | None = await connection.scalar(query)
        return name

    async def messages(
        self, channel: str, since: float = 0, until: float = FOREVER
    ) -> list[ChannelMessage]:
        """Return a span's messages in reading order. Those that are gone have no text."""
        return await self._select(_within(channel, since, until))

    async def threads(self, channel: str) -> dict[float, ThreadState]:
        """Return the threads that have been fetched, by when they began."""
        query = select(channel_threads).where(_threads.channel == channel)
        async with self._database.connect() as connection:
            return {row[1]: ThreadState(*row[2:]) for row in await connection.execute(query)}

    async def threads_since(self, channel: str, since: float) -> list[ChannelMessage]:
        """Return the fetched threads that have replies after `since`, whole."""
        replied = select(_rows.started_at).where(
            _rows.channel == channel, _rows.parent != "", _rows.at > since
        )
        fetched = select(_threads.started_at).where(
            _threads.channel == channel, _threads.started_at.in_(replied)
        )
        return await self._select((_rows.channel == channel) & _rows.started_at.in_(fetched))

    async def losses(self) -> list[Loss]:
        """Return messages that a rescan found deleted or reworded, and threads may still quote."""
        query = select(_rows.channel, _rows.id, _rows.seen_at).where(_rows.is_lost)
        async with self._database.connect() as connection:
            return [Loss(*row) for row in await connection.execute(query.limit(_AT_ONCE))]

    async def settle(self, losses: Sequence[Loss]) -> None:
        """Note that these losses have been withdrawn from the threads that quoted them."""
        these = tuple_(_rows.channel, _rows.id).in_([loss[:2] for loss in losses])
        async with self._database.begin() as connection:
            await connection.execute(update(channel_messages).where(these).values(is_lost=False))

    async def add_channel(self, channel: str, name: str) -> None:
        async with self._database.begin() as connection:
            await upsert(connection, indexed_channels, _renamed, channel=channel, name=name)

    async def scans(self, channel: str) -> tuple[float, float]:
        """Return when all of a channel's history was last copied, and when any of it was."""
        query = select(_channels.wholly_scanned_at, _channels.scanned_at)
        async with self._database.connect() as connection:
            row = (await connection.execute(query.where(_channels.channel == channel))).first()
        return (row[0], row[1]) if row else (0, 0)

    async def note_scan(self, channel: str, at: float, *, is_whole: bool) -> None:
        times = {"scanned_at": at} | ({"wholly_scanned_at": at} if is_whole else {})
        this = update(indexed_channels).where(_channels.channel == channel)
        async with self._database.begin() as connection:
            await connection.execute(this.values(times))

    async def drop_channel(self, channel: str) -> None:
        async with self._database.begin() as connection:
            for table in (indexed_channels, channel_messages, channel_threads):
                await connection.execute(delete(table).where(table.c.channel == channel))

    async def keep_only(self, channels: Collection[str]) -> bool:
        """Drop every other channel. Return True if there was one."""
        others = select(indexed_channels).where(_channels.channel.not_in(channels))
        async with self._database.connect() as connection:
            dropped = list(await connection.scalars(others))
        for channel in dropped:
            await self.drop_channel(channel)
        return bool(dropped)

    async def put(self, channel: str, message: ChannelMessage) -> None:
        """Store a message that has just been written or edited."""
        async with self._database.begin() as connection:
            await _store(connection, channel, [message], time.time(), is_rescan=False)

    async def put_history(
        self,
        channel: str,
        messages: Sequence[ChannelMessage],
        since: float,
        until: float,
        asked_at: float,
    ) -> None:
        """Store all that a span has besides replies, and blank whatever it no longer has."""
        listed = {message.id: message for message in messages}
        known = select(_rows.id, _rows.parent).where(
            _within(channel, since, until), _expected(asked_at)
        )
        async with self._database.begin() as connection:
            gone = [
                id
                for id, parent in await connection.execute(known)
                if id not in listed and not (parent in listed and listed[parent].last_reply_at)
            ]
            await _lose(connection, channel, gone, asked_at)
            await _store(connection, channel, messages, asked_at)

    async def put_thread(
        self, channel: str, began: float, messages: Sequence[ChannelMessage], asked_at: float
    ) -> None:
        """Store a whole thread, and blank whatever it no longer has."""
        first = next((message for message in messages if not message.parent), None)
        last_reply_at, replies = (first.last_reply_at, first.replies) if first else (0, 0)
        known = select(_rows.id).where(
            _rows.channel == channel, _rows.started_at == began, _expected(asked_at)
        )
        async with self._database.begin() as connection:
            gone = set(await connection.scalars(known)) - {message.id for message in messages}
            await _lose(connection, channel, list(gone), asked_at)
            if await _store(connection, channel, messages, asked_at):
                row: dict[str, Any] = {"channel": channel, "started_at": began}
                row |= ThreadState(last_reply_at, replies, asked_at)._asdict()
                await upsert(connection, channel_threads, overwrite, **row)

    async def delete(self, channel: str, id: str) -> float:
        """Blank a message for good, even one that has not arrived. Return when its thread began."""
        row = _row(channel, ChannelMessage(id, float(id), "", "", "", ""), time.time())
        async with self._database.begin() as connection:
            statement = insert(connection, channel_messages).on_conflict_do_update(
                index_elements=["channel", "id"], set_=_BLANK | {"is_deleted": True}
            )
            statement = statement.values(row | {"is_deleted": True})
            return float((await connection.execute(statement.returning(_rows.started_at))).one()[0])

    async def blank(self, channel: str, id: str, edited_at: float) -> None:
        """Blank a message that an edit has left with nothing to index."""
        this = (_rows.channel == channel) & (_rows.id == id) & (_rows.edited_at <= edited_at)
        async with self._database.begin() as connection:
            await connection.execute(
                update(channel_messages).where(this).values(_BLANK | {"edited_at": edited_at})
            )

    async def written_by(self, author: str) -> list[tuple[str, float]]:
        """Return the channel and the start of each thread in which someone has a message."""
        query = select(_rows.channel, _rows.started_at).where(_rows.author == author).distinct()
        async with self._database.connect() as connection:
            return [(row[0], row[1]) for row in await connection.execute(query)]

    async def forget(self, author: str) -> None:
        """Blank all that someone has written until now, and keep it out from now on."""
        theirs = update(channel_messages).where(_rows.author == author)
        row = {"digest": _digest(author), "forgotten_at": time.time()}
        async with self._database.begin() as connection:
            await upsert(connection, forgotten_authors, overwrite, **row)
            await connection.execute(theirs.values(_BLANK | {"is_deleted": True}))

    async def _select(self, which: ColumnElement[bool]) -> list[ChannelMessage]:
        query = select(*_MESSAGE).where(which).order_by(_rows.started_at, _rows.at)
        messages: list[ChannelMessage] = []
        async with self._database.connect() as connection:
            async for rows in (await connection.stream(query)).partitions(_AT_ONCE):
                messages += (ChannelMessage(*row) for row in rows)
                await asyncio.sleep(0)  # SQLite runs on the event loop, which acks need too
        return messages


async def _store(
    connection: AsyncConnection,
    channel: str,
    messages: Sequence[ChannelMessage],
    seen_at: float,
    *,
    is_rescan: bool = True,
) -> bool:
    """Write the messages that are new or changed. Return False if the channel has been dropped."""
    indexed = select(indexed_channels).where(_channels.channel == channel)
    if not (await connection.execute(indexed)).first():
        return False
    forgotten = {row[0]: row[1] for row in await connection.execute(select(forgotten_authors))}
    stored = select(*_MESSAGE, _rows.is_deleted).where(
        _rows.channel == channel, _rows.id.in_([message.id for message in messages])
    )
    known = {row.id: row for row in await connection.execute(stored)}
    rows = []
    for message in messages:
        old = ChannelMessage(*known[message.id][:-1]) if message.id in known else None
        is_deleted = bool(old and known[message.id].is_deleted)
        is_forgotten = forgotten and message.at <= forgotten.get(_digest(message.author), 0)
        if is_deleted or is_forgotten:
            message, is_deleted = replace(message, **_BLANK), True
        if message != old:
            is_lost = is_rescan and old is not None and _has_lost_words(old, message)
            flags = {"is_deleted": is_deleted, "is_lost": is_lost}
            rows.append(_row(channel, message, seen_at) | flags)
    if rows:
        statement = insert(connection, channel_messages)
        new = statement.excluded
        # An event may have overtaken a rescan, or another event.
        is_newer = (new.edited_at >= _rows.edited_at) & (new.is_deleted | ~_rows.is_deleted)
        values = overwrite(_rows, new) | {"is_lost": new.is_lost | _rows.is_lost}
        await connection.execute(
            statement.on_conflict_do_update(
                index_elements=["channel", "id"], set_=values, where=is_newer
            ),
            rows,
        )
    return True


def _has_lost_words(old: ChannelMessage, new: ChannelMessage) -> bool:
    """Return True if an edit has taken words out of a message."""
    return new.edited_at > old.edited_at and not set(old.text.split()) <= set(new.text.split())


async def _lose(connection: AsyncConnection, channel: str, ids: list[str], seen_at: float) -> None:
    """Blank the messages that a rescan no longer found, and mark them as losses."""
    lost = _BLANK | {"last_reply_at": 0, "replies": 0, "is_lost": True, "seen_at": seen_at}
    for at in range(0, len(ids), _AT_ONCE):
        these = (_rows.channel == channel) & _rows.id.in_(ids[at : at + _AT_ONCE])
        await connection.execute(update(channel_messages).where(these).values(lost))
        # If Slack shows such a thread again, as after a change of plan, it is fetched again.
        began = _threads.started_at.in_(select(_rows.started_at).where(these))
        await connection.execute(delete(channel_threads).where(_threads.channel == channel, began))


def _row(channel: str, message: ChannelMessage, seen_at: float) -> dict[str, Any]:
    place = {"channel": channel, "started_at": started_at(message), "seen_at": seen_at}
    return vars(message) | place | {"is_deleted": False, "is_lost": False}


def _within(channel: str, since: float, until: float) -> ColumnElement[bool]:
    return (_rows.channel == channel) & (_rows.started_at >= since) & (_rows.started_at < until)


def _expected(asked_at: float) -> ColumnElement[bool]:
    """Match the messages that Slack should have listed: those stored before it was asked."""
    return ((_rows.text != "") | (_rows.last_reply_at > 0)) & (_rows.seen_at < asked_at)


def _renamed(old: Any, new: Any) -> dict[str, Any]:
    return {"name": new.name}


def _digest(author: str) -> str:
    return hashlib.sha256(author.encode()).hexdigest()
