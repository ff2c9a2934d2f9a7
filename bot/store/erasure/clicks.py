"""Taking a forgotten person's name off the buttons that they pressed in other people's threads."""

from collections.abc import Iterable
from typing import Any

from langchain_core.messages import ToolMessage
from sqlalchemy import ColumnElement, select, update

from bot.engine import Engine
from bot.store.checkpoint_tables import rewrite_checkpoints
from bot.store.tables import threads, turns
from graphs.timeline.prompts import prompt_pieces

SOMEONE = "someone"  # in place of their name and their id


async def threads_with_clicks(engine: Engine, person: str) -> set[str]:
    """The threads in which they decided a pause, and those that may have copied the decision."""
    decided_in = select(turns.c.thread).where(_made_by(person), turns.c.kind == "decide")
    families = select(threads.c.family).where(threads.c.id.in_(decided_in))
    related = select(threads.c.id).where(
        threads.c.id.in_(decided_in)
        | threads.c.family.in_(decided_in)
        | threads.c.family.in_(families)
    )
    async with engine.context.database.connect() as connection:
        return set(await connection.scalars(related))


async def unsign_clicks(engine: Engine, person: str, in_threads: Iterable[str]) -> None:
    """The ledger goes last, so that a second try after a fault finds the same threads."""
    database = engine.context.database
    theirs = select(turns).where(_made_by(person) | (turns.c.stopped_by == person))
    async with database.connect() as connection:
        rows = (await connection.execute(theirs)).all()
    decisions = {r.id for r in rows if r.kind == "decide" and r.request["user"] == person}
    for thread in in_threads:
        await _unsign_decisions(engine, thread, decisions)

    def without(stored: dict[str, Any] | None, key: str) -> dict[str, Any] | None:
        return {**stored, key: SOMEONE} if stored and stored.get(key) == person else stored

    async with database.begin() as connection:
        for row in rows:
            values = {
                "request": without(row.request, "user"),
                "ending": without(row.ending, "stopped_by"),
                "stopped_by": SOMEONE if row.stopped_by == person else row.stopped_by,
            }
            await connection.execute(update(turns).where(turns.c.id == row.id).values(values))


def _made_by(person: str) -> ColumnElement[bool]:
    made: ColumnElement[bool] = turns.c.request["user"].as_string() == person
    return made


async def _unsign_decisions(engine: Engine, thread: str, tickets: set[str]) -> None:
    """A decision's ticket is its turn's id. A rejection is also named in what the model is told."""
    rejections: set[str] = set()

    def unsigned(value: Any) -> Any:
        match value:
            case {"choice": choice, "ticket": str(ticket), "by": name} if ticket in tickets:
                if choice == "reject":
                    rejections.add(_rejected_by(name))
                return {**value, "by": SOMEONE}
            case ToolMessage(content=str(text)):
                return value.model_copy(update={"content": reworded(text)})
            case dict():
                return {key: unsigned(part) for key, part in value.items()}
            case list():
                return [unsigned(part) for part in value]
        return value

    def reworded(text: str) -> str:
        for rejection in rejections:
            text = text.replace(rejection, _rejected_by(SOMEONE))
        return text

    saver, database = engine.persistence.saver(), engine.context.database
    await rewrite_checkpoints(saver, database, thread, unsigned)
    if not rejections:
        return
    # Again, since the first pass learnt the name on its way.
    await rewrite_checkpoints(saver, database, thread, unsigned)
    pieces = prompt_pieces.c
    async with engine.context.database.begin() as connection:
        found = await connection.execute(select(prompt_pieces).where(pieces.thread == thread))
        for row in found.all():
            if (content := reworded(row.content.decode()).encode()) != row.content:
                which = (pieces.thread == thread, pieces.key == row.key)
                await connection.execute(
                    update(prompt_pieces).where(*which).values(content=content)
                )


def _rejected_by(name: str) -> str:
    """As `graphs.assistant.approval` words it."""
    return f"rejected by {name}."
