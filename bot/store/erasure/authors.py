"""Which threads hold a person's words, and taking their name off their clicks in the others.

Having been in a thread is not enough. A fork holds only what was said before the step that it left
from, and a remark that the bot never read is stored nowhere.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.graph import START
from sqlalchemy import ColumnElement, Row, select, union, update

from bot.store.backend.checkpoint_tables import rewrite_checkpoints
from bot.store.erasure.holders import with_forks
from bot.store.erasure.hooks import Stores
from bot.store.tables import threads, turns, voices
from graphs.assistant.extras import extras_of
from graphs.sources.channels.reads import channel_reads
from graphs.timeline.checkpoints import backwards
from graphs.timeline.passage_saver import passages
from graphs.timeline.prompts import prompt_pieces

SOMEONE = "someone"  # in place of their name and their id
# How the graphs name a person to the model.
_SIGNATURES = ("rejected by {}.", "({} chose these arguments.)", "(edited by {};", "(edited by {})")


async def threads_holding(stores: Stores, person: str) -> set[str]:
    """Return the threads that hold a person's words, or that they began and nobody asked in."""
    is_theirs = turns.c.request["user"].as_string() == person  # an approver's turn is the asker's
    took_part = union(
        select(voices.c.thread).where(voices.c.person == person),
        select(turns.c.thread).where(is_theirs),
    )
    asked_in = select(turns.c.thread).where(turns.c.kind == "ask")
    started = select(threads.c.id).where(threads.c.owner == person, threads.c.id.not_in(asked_in))
    async with stores.context.database.connect() as connection:
        spoken = {
            row.id: row.thread
            for row in await connection.execute(select(turns).where(is_theirs))
            if _has_words(row)
        }
        holding = {*spoken.values(), *await connection.scalars(started)}
        heard_in = set(await connection.scalars(took_part))
    for thread in await with_forks(stores.context.database, heard_in) - holding:
        if await _holds(stores, thread, person, set(spoken), heard_in):
            holding.add(thread)
    return holding


async def threads_reading(stores: Stores, person: str) -> set[str]:
    """Return the threads that have read a person's messages in a channel."""
    reading = select(channel_reads.c.thread).where(channel_reads.c.author == person)
    async with stores.context.database.connect() as connection:
        return set(await connection.scalars(reading))


def messages_entering(saved: CheckpointTuple) -> Iterator[BaseMessage]:
    """Return the messages that a run was started with, if this is its first checkpoint."""
    given = saved.checkpoint["channel_values"].get(START)
    messages = given.get("messages", ()) if isinstance(given, dict) else ()
    return (message for message in messages if isinstance(message, BaseMessage))


async def unsign_decisions(stores: Stores, which: ColumnElement[bool]) -> None:
    """Take the name off these decisions, in their threads and in all that may have copied them."""
    database, saver = stores.context.database, stores.persistence.saver()
    async with database.connect() as connection:
        decided = (
            await connection.execute(select(turns).where(which, turns.c.kind == "decide"))
        ).all()
    related = await with_forks(database, {row.thread for row in decided})
    signatures = _Signatures({row.id for row in decided})
    for thread in [*related, *related]:  # twice, since the first round also learns the names
        await rewrite_checkpoints(saver, database, thread, signatures.without)
    async with database.begin() as connection:
        for column in (prompt_pieces.c.content, passages.c.json, turns.c.request, turns.c.ending):
            table = column.table
            rows = await connection.execute(select(table).where(table.c.thread.in_(related)))
            for row in rows.mappings().all():
                old = json.loads(row[column]) if table is passages else row[column]
                if (new := signatures.without(old)) != old:
                    new = json.dumps(new) if table is passages else new
                    this = (key == row[key] for key in table.primary_key)
                    await connection.execute(update(table).where(*this).values({column: new}))


async def unsign_turns(stores: Stores, person: str) -> None:
    """Take a person's id off the turns that they decided or stopped for other people."""

    def without(stored: dict[str, Any] | None, key: str) -> dict[str, Any] | None:
        return {**stored, key: SOMEONE} if stored and stored.get(key) == person else stored

    theirs = (turns.c.request["user"].as_string() == person) | (turns.c.stopped_by == person)
    async with stores.context.database.begin() as connection:
        for row in (await connection.execute(select(turns).where(theirs))).all():
            values = {
                "request": without(row.request, "user"),
                "ending": without(row.ending, "stopped_by"),
                "stopped_by": SOMEONE if row.stopped_by == person else row.stopped_by,
            }
            await connection.execute(update(turns).where(turns.c.id == row.id).values(values))


@dataclass
class _Signatures:
    """Takes a name out of stored values. It learns the name from the decisions themselves."""

    tickets: set[str]  # a decision's ticket is its turn's id
    names: set[str] = field(default_factory=set)

    def without(self, value: Any) -> Any:
        match value:
            case {"ticket": str(ticket), "by": str(name)} if ticket in self.tickets:
                self.names.add(name)
                return {**value, "by": SOMEONE}
            case str():
                for name, signature in product(self.names, _SIGNATURES):
                    value = value.replace(signature.format(name), signature.format(SOMEONE))
            case bytes() if self.names:
                with suppress(UnicodeDecodeError):
                    return self.without(value.decode()).encode()
            case BaseMessage():
                return value.model_copy(update={"content": self.without(value.content)})
            case dict():
                signed = (key for key in ("edited_by", "kept_by") if value.get(key) in self.names)
                parts = {key: self.without(part) for key, part in value.items()}
                return parts | dict.fromkeys(signed, SOMEONE)
            case list():
                return [self.without(part) for part in value]
        return value


def _has_words(turn: Row[Any]) -> bool:
    """Return True for a question, a reason or an edit, and False for a bare click."""
    decision, departure = turn.request.get("decision", {}), turn.request.get("departure", {})
    is_edit = turn.kind == "begin" and departure.get("changes")
    return bool(
        turn.kind == "ask" or is_edit or decision.get("reason") or decision.get("arguments")
    )


async def _holds(
    stores: Stores, thread: str, person: str, spoken: set[str], heard_in: set[str]
) -> bool:
    """Return True if the thread's checkpoints hold this person's words.

    Checkpoints from 0.1 name no author. Where nothing else names one, anyone who was present may be
    the author.
    """
    unsigned_runs = set()
    async for saved in backwards(stores.persistence.saver(), thread):
        stamp: dict[str, Any] = dict(saved.metadata)
        if stamp.get("author") == person or stamp.get("run_id") in spoken:
            return True
        if "author" not in stamp and stamp.get("source") == "input" and "run_id" in stamp:
            unsigned_runs.add(stamp["run_id"])
        for message in messages_entering(saved):
            extras, said_in = extras_of(message), str(message.id).rpartition(":")[0]
            was_present = extras.get("overheard") and not heard_in.isdisjoint((thread, said_in))
            if extras.get("author") == person or ("author" not in extras and was_present):
                return True
    if not unsigned_runs or thread not in heard_in:
        return False
    async with stores.context.database.connect() as connection:
        known = await connection.scalars(select(turns.c.id).where(turns.c.id.in_(unsigned_runs)))
        return bool(unsigned_runs.difference(known))
