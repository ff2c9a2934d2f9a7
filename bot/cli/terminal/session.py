"""Asking questions from a terminal."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar
from uuid import uuid4

from sqlalchemy import update
from tzlocal import get_localzone_name

from bot.cli.terminal.output import (
    aside,
    printable,
    show_answer,
    show_json,
    show_progress,
    terminal_settings,
    wait_for_model,
)
from bot.cli.terminal.prompts import ask_person, read_line
from bot.cli.terminal.sums import new_thread, waiting_sums
from bot.domain.kinds import TITLE_CHARS
from bot.domain.thread import place_of
from bot.engine import Engine, open_engine
from bot.settings import Settings
from bot.store.backend.disk import saved_files
from bot.store.tables import threads
from bot.store.threads import note_thread
from graphs.assistant.conversation import Conversation, Outcome, PausedRun
from graphs.assistant.extras import Handoff
from graphs.assistant.state import question
from graphs.context import Person
from graphs.errors import Failure
from graphs.events import Answer, Decision
from graphs.models.usage import Meter
from graphs.sources import audiences
from graphs.timeline.breakpoints import Breakpoints

T = TypeVar("T")
Start = Callable[[Conversation, str], Awaitable[Outcome]]


def in_terminal(
    work: Callable[[Engine], Awaitable[T]],
    settings: Settings | None = None,
    *,
    needs_threads: bool = True,
) -> T:
    """Run `work` with an open engine. `needs_threads` says whether it may read earlier threads."""

    async def opened() -> T:
        async with open_engine(settings or terminal_settings()) as engine:
            if needs_threads:
                await _store_sums(engine)
            return await work(engine)

    return asyncio.run(opened())


async def _store_sums(engine: Engine) -> None:
    """Run each sum that was answered without the engine, so that its thread exists."""
    for path in waiting_sums(engine.settings):
        with suppress(FileNotFoundError):  # another command has just stored it
            thread, asked_at, text = path.name, path.stat().st_mtime, path.read_text("utf-8")
            await TerminalSession(engine, thread).list_as(text)
            await conversation_in(engine, thread).ask(thread, [question(thread, text)])
            async with engine.context.database.begin() as connection:
                dating = update(threads).where(threads.c.id == thread).values(updated_at=asked_at)
                await connection.execute(dating)
            path.unlink()


def conversation_in(
    engine: Engine,
    thread: str,
    breakpoints: Breakpoints | None = None,
    ticket: str = "",
    meter: Meter | None = None,
    *,
    is_attended: bool = False,
) -> Conversation:
    """Return a thread's conversation, with the operator as its asker."""
    person = Person(timezone=get_localzone_name() or "UTC")
    return engine.conversation(
        thread,
        person,
        place_of(thread),
        ticket=ticket,
        breakpoints=breakpoints or Breakpoints(),
        is_attended=is_attended,
        listen=show_progress,
        meter=meter,
    )


@dataclass
class TerminalSession:
    """One thread, driven from the terminal."""

    engine: Engine
    thread: str
    as_json: bool = False
    is_attended: bool = field(default_factory=sys.stdin.isatty)  # someone can answer a pause
    breakpoints: Breakpoints = field(default_factory=Breakpoints)

    async def ask(self, text: str, handoff: Handoff) -> bool:
        async def start(conversation: Conversation, key: str) -> Outcome:
            if not text:
                raise Failure("The question is empty.")
            await self.list_as(text)
            return await conversation.ask(key, [question(key, text, handoff=handoff)])

        return await self.turn(start)

    async def list_as(self, title: str) -> None:
        """Enter the thread under this title, so that `footnote history` lists it."""
        async with self.engine.context.database.begin() as connection:
            await note_thread(connection, self.thread, "local", title[:TITLE_CHARS])

    async def turn(self, start: Start) -> bool:
        """Run to an answer and print it, or print the failure. Return whether it was answered."""
        await wait_for_model(self.engine.context.models)
        meter, folder = Meter(), saved_files(self.engine.context.settings, self.thread)
        try:
            answer = await self.through_pauses(start, meter)
        except Failure as failure:
            if self.as_json:
                show_json(Answer(text=""), meter, self.thread, folder, error=str(failure))
            print(printable(str(failure)), file=sys.stderr)
            return False
        if self.as_json:
            show_json(answer, meter, self.thread, folder)
        else:
            show_answer(answer, folder)
        return True

    async def through_pauses(self, start: Start, meter: Meter) -> Answer:
        """Run `start`, and decide each pause until there is an answer."""

        def driven(breakpoints: Breakpoints, ticket: str) -> Conversation:
            return conversation_in(
                self.engine, self.thread, breakpoints, ticket, meter, is_attended=self.is_attended
            )

        # The terminal sees every source, so in Slack only those who may too can open History.
        context = self.engine.context
        seen = {audiences.ANY, *context.library.audiences}
        await audiences.record(context.database, self.thread, seen)
        breakpoints, key = self.breakpoints, str(uuid4())
        outcome = await start(driven(breakpoints, key), key)
        while isinstance(outcome, PausedRun):
            decision, key = await self._decision(outcome), str(uuid4())
            if decision.choice == "reject" and outcome.pause.kind != "approval":
                raise Failure("Stopped.")
            if decision.choice == "finish":
                breakpoints = Breakpoints()
            decision = decision.model_copy(update={"ticket": key})
            outcome = await driven(breakpoints, key).decide(key, outcome, decision)
        return outcome

    async def _decision(self, waiting: PausedRun) -> Decision:
        pause = waiting.pause
        if self.is_attended and (decision := await ask_person(pause)):
            return decision
        # With nobody to ask, research goes ahead as planned and then wraps up. No tool runs.
        if pause.harmless:
            return Decision(choice="approve")
        if pause.finish:
            return Decision(choice="finish")
        raise Failure(f"{pause.title} That needs a decision: run `footnote ask` with no question.")


async def converse(
    engine: Engine, text: str | None, thread: str, handoff: Handoff, *, as_json: bool
) -> bool:
    """Answer a question, one a line (`-`) or a chat (None). Return whether none failed."""
    if text == "-":
        all_answered = True
        while (line := await read_line()) is not None:
            if line:
                session = TerminalSession(
                    engine, thread or new_thread(), as_json, is_attended=False
                )
                all_answered &= await session.ask(line, handoff)
        return all_answered
    session = TerminalSession(engine, thread or new_thread(), as_json)
    if text is not None:
        answered = await session.ask(text.strip(), handoff)
        if not as_json:
            aside(f"Thread: {session.thread}")
        return answered
    await _chat(session, handoff)
    return True


async def _chat(session: TerminalSession, handoff: Handoff) -> None:
    session.is_attended = True
    aside(f"Thread: {session.thread}. Also: retry, step on, step off, exit.")
    while (line := await read_line("> ")) is not None and line.lower() not in ("exit", "quit"):
        if line.lower() in ("step on", "step off"):
            session.breakpoints = Breakpoints(everywhere=line.lower() == "step on")
        elif line.lower() == "retry":
            await session.turn(lambda conversation, key: conversation.again(key))
        elif line:
            await session.ask(line, handoff)
