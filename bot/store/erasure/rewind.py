"""Taking a message or a file out of a thread that goes on.

Whatever ran after the words came in may hold them in any form: as a query, an argument, a summary
or a prompt. So the thread is cut back to the question with which they came, which is found by ids
alone. What people have said since is then put back, and so is each answer that neither drew on
the words nor repeats one of them. Nothing here knows a node or a specialist's state.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from langchain_core.messages import BaseMessage, ToolMessage
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.graph import END
from sqlalchemy import Row, delete, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.domain.kinds import Ask, Withdraw
from bot.domain.thread import Thread, place_of
from bot.store.backend.checkpoint_tables import delete_checkpoints
from bot.store.erasure.authors import messages_entering
from bot.store.erasure.holders import BUSY, next_dm_threads
from bot.store.erasure.hooks import Stores
from bot.store.erasure.traces import (
    COPY_MARK,
    Traces,
    find_traces,
    messages_from,
    start_of_cut,
    strings_in,
)
from bot.store.pauses import Pauses
from bot.store.tables import citations, offers, pauses, posts, threads, turns
from bot.store.turn_records import WITHDRAWN
from graphs.assistant.conversation import Conversation
from graphs.assistant.corrections import original_id
from graphs.context import Person
from graphs.sources.files import files, remove_files
from graphs.sources.memory import Memory
from graphs.sources.store import results_in
from graphs.text.terms import terms
from graphs.timeline.checkpoints import backwards
from graphs.timeline.passage_saver import PassageSaver
from graphs.timeline.prompts import keys_in, prompt_pieces, unfinished_calls


@dataclass(frozen=True)
class Rewind:
    """One withdrawal in one thread. `prepare` only reads, and `apply` is safe to repeat."""

    stores: Stores
    thread: str
    withdrawal: Withdraw
    traces: Traces
    rows: Sequence[Row[Any]]  # the thread's turns
    cut: Sequence[CheckpointTuple]  # the checkpoints that go, oldest first
    restored: Sequence[BaseMessage]
    dropped: Sequence[BaseMessage]

    @classmethod
    async def prepare(cls, stores: Stores, withdrawal: Withdraw, thread: str = "") -> Self:
        """Work out what goes, from the withdrawal's own thread or else from a terminal's."""
        thread = thread or withdrawal.thread.id
        line = [saved async for saved in backwards(stores.persistence.saver(), thread)][::-1]
        async with stores.context.database.connect() as connection:
            rows = (await connection.execute(select(turns).where(turns.c.thread == thread))).all()
            sent = (files.c.thread == thread, files.c.id.in_(withdrawal.ids))
            texts = list(await connection.scalars(select(files.c.text).where(*sent)))
        texts += [row.request.get("text", "") for row in rows if row.id in withdrawal.ids]
        start = start_of_cut(withdrawal, line)
        traces = find_traces(withdrawal, line, start, texts)
        messages = []
        if cut := line[start:]:
            messages = await messages_from(withdrawal, line, start, _conversation(stores, thread))
        return cls(stores, thread, withdrawal, traces, rows, cut, *traces.sort(messages))

    async def copies(self) -> list[Withdraw]:
        """Return the withdrawals that the next DM threads need for what they copied from here."""
        database, saver = self.stores.context.database, self.stores.persistence.saver()
        gone = {frozenset(terms(str(message.text))) for message in self.dropped}
        async with database.connect() as connection:
            busy = set(await connection.scalars(BUSY))
        found = []
        for thread in await next_dm_threads(database, self.withdrawal.thread):
            copies = {
                str(message.id): str(message.text)
                async for saved in backwards(saver, thread)
                for message in messages_entering(saved)
                if COPY_MARK in str(message.id)
            }
            marks = [
                id
                for id, t in copies.items()
                if self.traces.are_repeated_in(t) or set(terms(t)) in gone
            ]
            if self.traces.words and not copies and thread in busy:  # it is making its copy now
                marks = [COPY_MARK]
            async with database.connect() as connection:
                sent = (files.c.thread == thread, files.c.id.in_(self.withdrawal.ids))
                marks += await connection.scalars(select(files.c.id).where(*sent))
            if marks:
                found.append(Withdraw.of(Thread.parse(thread), marks=sorted(marks)))
        return found

    async def apply(self) -> None:
        """Erase and restore. The checkpoints go late, since a second try finds the rest by them."""
        database, thread = self.stores.context.database, self.thread
        if self.cut:
            await self._drop_memories()
            if pending := await Pauses(database).open_in(self.withdrawal.thread):
                await Pauses(database).close(pending, self.withdrawal.id)
        async with database.begin() as connection:
            await self._clear_turns(connection)
            await self._clear_title(connection)
            await self._clear_corrections(connection)
            made = results_in(m for m in self.dropped if isinstance(m, ToolMessage)).files
            ids = [*self.withdrawal.ids, *(file["id"] for file in made)]
            await remove_files(connection, thread, ids)
        if self.cut:
            saver = self.stores.persistence.saver()
            await delete_checkpoints(saver, database, thread, self.cut[0].checkpoint["id"])
        await self._drop_unused_text()
        if self.restored:
            await _add_without_running(_conversation(self.stores, thread), list(self.restored))

    @property
    def _cut_at(self) -> float:
        return datetime.fromisoformat(self.cut[0].checkpoint["ts"]).timestamp()

    async def _drop_memories(self) -> None:
        """Drop the memories that a tool call of the cut turns made of the erased words."""
        given = " ".join(strings_in([getattr(m, "tool_calls", ()) for m in self.dropped])).split()
        memory = Memory(self.stores.persistence.store, place_of(self.thread))
        for fact in await memory.facts():
            if (
                fact.at >= self._cut_at
                and fact.text in " ".join(given)
                and self.traces.are_repeated_in(fact.text)
            ):
                await memory.drop(fact.key)

    def _is_erased_question(self, row: Row[Any]) -> bool:
        return row.id in self.withdrawal.ids and row.kind == "ask"

    async def _clear_turns(self, connection: AsyncConnection) -> None:
        """Empty the turns' rows. They stay, since they tell a repeated event from a new one."""
        runs = {original_id(str(saved.metadata.get("run_id"))) for saved in self.cut}
        for row in self.rows:
            is_own = self._is_erased_question(row)
            is_cut = bool(self.cut) and (row.id in runs or row.created_at >= self._cut_at)
            values: dict[str, Any] = {"request": self._request_without(row, is_own, is_cut)}
            cites_it = row.request.get("is_overheard") and self.traces.are_named_in(row.ending)
            if cites_it or ((is_own or is_cut) and row.ending and self._is_tainted(row.ending)):
                values["ending"] = {}
                await connection.execute(delete(citations).where(citations.c.turn == row.id))
            if is_own and self.withdrawal.kept is None:
                values["stop"] = WITHDRAWN
            if is_own or is_cut or cites_it or values["request"] != row.request:
                await connection.execute(update(turns).where(turns.c.id == row.id).values(values))
            if is_cut:
                await connection.execute(delete(pauses).where(pauses.c.id == row.id))
            if is_own:
                await clear_command(connection, row.id)

    async def _clear_title(self, connection: AsyncConnection) -> None:
        this_thread = threads.c.id == self.thread
        title = await connection.scalar(select(threads.c.title).where(this_thread))
        erased = [Ask.model_validate(r.request) for r in self.rows if self._is_erased_question(r)]
        if self.traces.are_repeated_in(title) or any(
            question.title == title for question in erased
        ):
            edited = Ask(thread=self.withdrawal.thread, user="", text=self.withdrawal.kept or "")
            await connection.execute(update(threads).where(this_thread).values(title=edited.title))

    async def _clear_corrections(self, connection: AsyncConnection) -> None:
        """Drop the corrections that hold the words, unless this edit or a later one made them."""
        edited_at = self.withdrawal.edited_at
        made = select(offers).where(
            offers.c.thread == self.thread, offers.c.correction.is_not(None)
        )
        for offer in (await connection.execute(made)).all():
            is_own = self.traces.are_named_in(
                [offer.turn, offer.message]
            ) or self.traces.are_repeated_in(offer.correction)
            is_current = edited_at and float(offer.message.rpartition(":")[2]) >= float(edited_at)
            if is_own and not is_current:
                this = (offers.c.turn == offer.turn, offers.c.message == offer.message)
                await connection.execute(update(offers).where(*this).values(correction=None))

    def _request_without(self, row: Row[Any], is_own: bool, is_cut: bool) -> dict[str, Any]:
        """Return a turn's stored request without the erased words and files."""
        request, withdrawal = dict(row.request), self.withdrawal
        is_the_edit = withdrawal.edited_at and row.id.endswith(withdrawal.edited_at)
        if "files" in request and not is_the_edit:
            request["files"] = [
                f for f in request["files"] if not self.traces.are_named_in(f["id"])
            ]
        if is_own:
            request["text"] = withdrawal.kept or ""
        elif row.kind == "withdraw":
            if row.state == "done" and request.get("request") == withdrawal.request:
                request.pop("kept", None)
        elif is_cut:  # these began as the model's words, or as the question's
            request.pop("standing", None)
            is_a_button = request.get("deepens") or request.get("reading")
            for name in ("title", "text") if is_a_button else ("title",):
                if self.traces.are_repeated_in(request.get(name)):
                    request[name] = ""
            for name, parts in (("decision", ["arguments"]), ("departure", ["changes", "kept"])):
                if request.get(name) and row.state == "done":
                    request[name] = {k: v for k, v in request[name].items() if k not in parts}
        return request

    def _is_tainted(self, ending: dict[str, Any]) -> bool:
        """Return True if a stored ending may hold something of the erased text."""
        if answer := ending.get("answer"):
            is_restored = any(message.text == answer["text"] for message in self.restored)
            return not is_restored or self.traces.are_repeated_in(ending)
        return "corrected" not in ending and (
            "waiting" in ending or self.traces.are_repeated_in(ending)
        )

    async def _drop_unused_text(self) -> None:
        """Delete the passages and pieces of prompts to which no checkpoint refers any longer."""
        thread, database = self.thread, self.stores.context.database
        saver, used = self.stores.persistence.saver(), set[str]()
        assert isinstance(saver, PassageSaver)
        async for saved in backwards(saver, thread):
            used |= keys_in(saved.metadata) | keys_in({"prompts": unfinished_calls(saved)})
        await saver.delete_unread(thread)
        pieces = prompt_pieces.c
        async with database.begin() as connection:
            stored = await connection.scalars(select(pieces.key).where(pieces.thread == thread))
            for key in set(stored) - used:
                await connection.execute(
                    delete(prompt_pieces).where(pieces.thread == thread, pieces.key == key)
                )


async def clear_command(connection: AsyncConnection, question: str) -> None:
    """Delete the command, shortcut or fork that posted a question, which is in another thread."""
    thread, ts = Thread.parse(question), question.rpartition(":")[2]
    places = (thread.id, thread.at("").id)
    posted = (posts.c.thread.in_(places), posts.c.ts == ts)
    for key in (await connection.scalars(select(posts.c.key).where(*posted))).all():
        await connection.execute(delete(turns).where(turns.c.id == key.rpartition("/")[0]))


def _conversation(stores: Stores, thread: str) -> Conversation:
    return stores.conversation(thread, Person(""), place_of(thread))


async def _add_without_running(conversation: Conversation, messages: list[BaseMessage]) -> None:
    graph, config = conversation.graph, conversation.config
    config["metadata"] = {"erased": True}
    await graph.ainvoke(
        {"messages": messages},
        config,
        context=conversation.context,
        interrupt_before="*",
        durability="sync",
    )
    await graph.aupdate_state(config, None, as_node=END)
