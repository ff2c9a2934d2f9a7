"""`footnote history`. A thread's steps go by number, from the first."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from textwrap import indent
from typing import Any

from sqlalchemy import select

from bot.cli.terminal.output import aside, printable
from bot.cli.terminal.session import TerminalSession, conversation_in
from bot.cli.terminal.sums import new_thread
from bot.engine import Engine
from bot.store.tables import threads
from bot.store.threads import copy_speakers
from bot.views.history import route
from graphs.assistant.conversation import Conversation, Outcome
from graphs.errors import Failure
from graphs.timeline.fields import QUESTION, Field
from graphs.timeline.history import departure
from graphs.timeline.step_text import account_of, summary_of_step
from graphs.timeline.steps import Step

MOST_THREADS = 100


async def list_threads(engine: Engine) -> None:
    query = select(threads).order_by(threads.c.updated_at.desc()).limit(MOST_THREADS)
    async with engine.context.database.connect() as connection:
        rows = (await connection.execute(query)).all()
    for row in rows:
        when = datetime.fromtimestamp(row.updated_at, UTC).astimezone()
        _print(engine, f"{row.id}  {when:%Y-%m-%d %H:%M}  {row.title}")
    if not rows:
        aside("There are no threads yet. Start one with `footnote ask`.")


async def list_steps(engine: Engine, thread: str) -> None:
    for number, step in enumerate(await _steps(engine, thread), 1):
        account = summary_of_step(step, 180, engine.settings.without_secrets)
        _print(engine, f"{number:>3}. {route(step)}\n{indent(account, ' ' * 5)}")


async def show_step(engine: Engine, thread: str, number: int) -> None:
    step, conversation = await _step(engine, thread, number), conversation_in(engine, thread)
    account = await account_of(step, conversation.graph, conversation.context)
    _print(engine, f"{route(step)}\n\n{account}")
    if fields := step.fields:
        listed = "\n".join(f"{field.name}: {field.title}" for field in fields)
        _print(engine, f"\nFIELDS for --fork {number} --set FIELD=VALUE\n{listed}")


async def fork_at(engine: Engine, thread: str, number: int, changes: list[str]) -> bool:
    """Run a new thread from a step, with these changes. Return whether it was answered."""
    step = await _step(engine, thread, number)
    leaving = departure(step, dict(_change(each, step.fields) for each in changes))
    session = TerminalSession(engine, new_thread())

    async def start(conversation: Conversation, key: str) -> Outcome:
        await conversation.branch_from(thread, leaving)
        asked = await conversation_in(engine, thread).history.question_at(leaving.point)
        asked = " ".join(str(leaving.changes.get(QUESTION, asked)).split())
        await session.list_as(f"Fork of {thread} at step {number}: {asked}")
        async with engine.context.database.begin() as connection:
            await copy_speakers(connection, thread, session.thread)
        return await conversation.resume(key)

    answered = await session.turn(start)
    aside(f"Thread: {session.thread}")
    return answered


def _change(written: str, fields: list[Field]) -> tuple[str, Any]:
    """Read FIELD=VALUE. A value that is not text is JSON, or a list with semicolons."""
    name, _, text = written.partition("=")
    found = [field for field in fields if name in (field.name, field.name.rpartition(".")[2])]
    if len(found) != 1:
        names = ", ".join(field.name for field in fields) or "nothing"
        raise Failure(f"{name} is not one field of this step. Here you can set {names}.")
    if isinstance(found[0].value, str):
        return found[0].name, text
    try:
        return found[0].name, json.loads(text)
    except ValueError:
        is_list = isinstance(found[0].value, list)
        return found[0].name, [part.strip() for part in text.split(";")] if is_list else text


async def _steps(engine: Engine, thread: str) -> list[Step]:
    steps = [step async for step in conversation_in(engine, thread).history.steps()]
    if not steps:
        raise Failure(f"There is no thread {thread}. `footnote history` lists them.")
    return steps[::-1]


async def _step(engine: Engine, thread: str, number: int) -> Step:
    steps = await _steps(engine, thread)
    if not 1 <= number <= len(steps):
        raise Failure(f"This thread has steps 1 to {len(steps)}.")
    return replace(steps[number - 1], page=None)


def _print(engine: Engine, text: str) -> None:
    print(printable(engine.settings.without_secrets(text)))
