"""Which threads hold a person's words.

Having been in a thread is not enough. A fork holds only what was said before the step that it left
from, and a remark that the bot never read is stored nowhere.
"""

from collections.abc import Iterator
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.graph import START
from sqlalchemy import Row, select, union

from bot.engine import Engine
from bot.store.tables import threads, turns, voices
from graphs.assistant.extras import extras_of
from graphs.sources.channels.reads import channel_reads
from graphs.timeline.points import backwards


async def threads_holding(engine: Engine, person: str) -> set[str]:
    """The threads that hold their words, and those they started in which nobody else has asked."""
    is_theirs = turns.c.request["user"].as_string() == person  # an approver's turn is the asker's
    took_part = union(
        select(voices.c.thread).where(voices.c.person == person),
        select(turns.c.thread).where(is_theirs),
    )
    families = select(threads.c.family).where(threads.c.id.in_(took_part))
    related = select(threads.c.id).where(
        threads.c.id.in_(took_part)
        | threads.c.family.in_(took_part)
        | threads.c.family.in_(families)
    )
    asked_in = select(turns.c.thread).where(turns.c.kind == "ask")
    started = select(threads.c.id).where(threads.c.owner == person, threads.c.id.not_in(asked_in))
    async with engine.context.database.connect() as connection:
        spoken = {
            row.id: row.thread
            for row in await connection.execute(select(turns).where(is_theirs))
            if _has_words(row)
        }
        holding = {*spoken.values(), *await connection.scalars(started)}
        heard_in = set(await connection.scalars(took_part))
        doubtful = set(await connection.scalars(related)) - holding
    for thread in doubtful:
        if await _holds(engine, thread, person, set(spoken), heard_in):
            holding.add(thread)
    return holding


async def threads_reading(engine: Engine, person: str) -> set[str]:
    """The threads that have read their messages in a channel."""
    reading = select(channel_reads.c.thread).where(channel_reads.c.author == person)
    async with engine.context.database.connect() as connection:
        return set(await connection.scalars(reading))


def messages_entering(saved: CheckpointTuple) -> Iterator[BaseMessage]:
    """The messages that a run was started with, if this is its first checkpoint."""
    given = saved.checkpoint["channel_values"].get(START)
    messages = given.get("messages", ()) if isinstance(given, dict) else ()
    return (message for message in messages if isinstance(message, BaseMessage))


def _has_words(turn: Row[Any]) -> bool:
    """A question, a reason or an edit, as against a bare click."""
    decision, departure = turn.request.get("decision", {}), turn.request.get("departure", {})
    is_edit = turn.kind == "begin" and departure.get("changes")
    return bool(
        turn.kind == "ask" or is_edit or decision.get("reason") or decision.get("arguments")
    )


async def _holds(
    engine: Engine, thread: str, person: str, spoken: set[str], heard_in: set[str]
) -> bool:
    """Checkpoints from 0.1 name no author. Where nothing else does, anyone present may be it."""
    unsigned_runs = set()
    async for saved in backwards(engine.persistence.saver(), thread):
        stamp: dict[str, Any] = dict(saved.metadata)
        if stamp.get("author") == person or stamp.get("run_id") in spoken:
            return True
        if "author" not in stamp and stamp.get("source") == "input" and "run_id" in stamp:
            unsigned_runs.add(stamp["run_id"])
        for message in messages_entering(saved):
            extras, said_in = extras_of(message), str(message.id).rpartition(":")[0]
            was_present = extras.get("overheard") and not heard_in.isdisjoint((thread, said_in))
            if extras.get("author", person if was_present else "") == person:
                return True
    if not unsigned_runs or thread not in heard_in:
        return False
    async with engine.context.database.connect() as connection:
        known = await connection.scalars(select(turns.c.id).where(turns.c.id.in_(unsigned_runs)))
        return bool(unsigned_runs.difference(known))
