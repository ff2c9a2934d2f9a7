"""Taking a message or a file out of a thread that goes on.

Whatever ran after the words came in may hold them in any form: as a query, an argument, a summary
or a prompt. So the thread is cut back to the question with which they came, which is found by ids
alone. What people have said since is then put back, and so is each answer that neither drew on
the words nor repeats one of them. Nothing here knows a node or a specialist's state.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.graph import END
from langgraph.types import Send
from sqlalchemy import Row, delete, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.domain.kinds import Ask, Withdraw
from bot.domain.mrkdwn import plain_text
from bot.domain.thread import Thread
from bot.store.backend.checkpoint_tables import delete_checkpoints
from bot.store.erasure.authors import messages_entering
from bot.store.erasure.holders import BUSY, next_dm_threads
from bot.store.erasure.hooks import Stores
from bot.store.pauses import Pauses
from bot.store.tables import citations, offers, pauses, posts, threads, turns
from bot.store.turn_records import WITHDRAWN
from graphs.assistant.conversation import Conversation
from graphs.assistant.correcting import original_id
from graphs.assistant.state import answer_in
from graphs.context import Person
from graphs.sources.files import files, remove_files
from graphs.sources.memory import Memory
from graphs.sources.store import results_in
from graphs.text.terms import terms
from graphs.timeline.passage_saver import PassageSaver
from graphs.timeline.points import backwards
from graphs.timeline.prompts import keys_in, prompt_pieces, unfinished_calls

COPY_MARK = "/before/"  # in the id of a message that was copied from the DM thread before
# The other extras of a question were worked out for its turn, and may quote anything.
_OWN_EXTRAS = ("speaker", "author", "overheard", "handoff")


@dataclass
class Rewind:
    """One withdrawal in one thread. `prepare` only reads, and `apply` is safe to repeat."""

    stores: Stores
    withdrawal: Withdraw
    cut: list[CheckpointTuple] = field(default_factory=list)  # those that go, oldest first
    rows: Sequence[Row[Any]] = ()  # the thread's turns
    words: set[str] = field(default_factory=set)  # those that only the erased text has
    restored: list[BaseMessage] = field(default_factory=list)
    dropped: list[BaseMessage] = field(default_factory=list)

    @classmethod
    async def prepare(cls, stores: Stores, withdrawal: Withdraw) -> Self:
        self, thread = cls(stores, withdrawal), withdrawal.thread.id
        line = [saved async for saved in backwards(stores.persistence.saver(), thread)][::-1]
        self.cut = line[self._start_of_cut(line) :]
        async with stores.context.database.connect() as connection:
            found = await connection.execute(select(turns).where(turns.c.thread == thread))
            self.rows = found.all()
            sent = (files.c.thread == thread, files.c.id.in_(withdrawal.ids))
            erased = list(await connection.scalars(select(files.c.text).where(*sent)))
        erased += [row.request.get("text", "") for row in self.rows if row.id in withdrawal.ids]
        erased += [text for saved in self.cut for text in self._erased_texts(_contents(saved))]
        said = [m for saved in line for m in messages_entering(saved) if self._is_own_words(m)]
        standing = " ".join([withdrawal.kept or "", *(str(message.text) for message in said)])
        self.words = set(terms(" ".join(erased))).difference(terms(standing))
        if self.cut:
            self._sort(await self._messages_since(line[: -len(self.cut)]))
        return self

    async def copies(self) -> list[Withdraw]:
        """The withdrawals that the next DM threads need, for what they copied of this."""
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
            marks = [id for id, t in copies.items() if self.repeats(t) or set(terms(t)) in gone]
            if self.words and not copies and thread in busy:  # it is making its copy now
                marks = [COPY_MARK]
            async with database.connect() as connection:
                sent = (files.c.thread == thread, files.c.id.in_(self.withdrawal.ids))
                marks += await connection.scalars(select(files.c.id).where(*sent))
            if marks:
                found.append(Withdraw.of(Thread.parse(thread), marks=sorted(marks)))
        return found

    async def apply(self) -> None:
        """The checkpoints go late, since a second try finds everything else by them."""
        database, thread = self.stores.context.database, self.withdrawal.thread
        if self.cut:
            await self._drop_memories()
            if pending := await Pauses(database).open_in(thread):
                await Pauses(database).close(pending, self.withdrawal.id)
        async with database.begin() as connection:
            await self._clear_ledger(connection)
            made = results_in(m for m in self.dropped if isinstance(m, ToolMessage)).files
            ids = [*self.withdrawal.ids, *(file["id"] for file in made)]
            await remove_files(connection, thread.id, ids)
        if self.cut:
            saver = self.stores.persistence.saver()
            await delete_checkpoints(saver, database, thread.id, self.cut[0].checkpoint["id"])
        await self._drop_unused_text()
        if self.restored:
            await _add_without_running(self._conversation(), self.restored)

    def repeats(self, value: Any) -> bool:
        return any(not self.words.isdisjoint(terms(text)) for text in _strings(value))

    def _names_it(self, value: Any) -> bool:
        return any(mark in text for text in _strings(value) for mark in self.withdrawal.ids)

    def _start_of_cut(self, line: Sequence[CheckpointTuple]) -> int:
        start = 0
        for index, saved in enumerate(line):
            if saved.metadata.get("source") == "input" and not saved.metadata.get("parents"):
                start = index
            if self._names_it(_contents(saved)):
                return start
        return len(line)

    def _erased_texts(self, value: Any) -> Iterator[str]:
        for part in _parts(value):
            if isinstance(part, HumanMessage) and self._names_it(part.id):
                yield str(part.text)
            elif isinstance(part, dict) and self._names_it(part.get("url")):
                yield str(part.get("text", ""))

    def _is_own_words(self, message: BaseMessage) -> bool:
        """Whether a person wrote it as it stands, and has not taken it back."""
        id = str(message.id)
        is_derived = COPY_MARK in id or id != original_id(id)
        return isinstance(message, HumanMessage) and not is_derived and not self._names_it(id)

    def _conversation(self) -> Conversation:
        thread = self.withdrawal.thread
        return self.stores.conversation(thread.id, Person(""), thread.place)

    async def _messages_since(self, before: Sequence[CheckpointTuple]) -> list[BaseMessage]:
        """The messages from the cut on, with the questions that a summary has replaced."""
        entered = {
            message.id: (message, dict(saved.metadata).get("author", ""))
            for saved in self.cut
            for message in messages_entering(saved)
            if isinstance(message, HumanMessage)
        }
        conversation, known = self._conversation(), set()
        if roots := [saved for saved in before if not saved.metadata.get("parents")]:
            state = await conversation.graph.aget_state(roots[-1].config)
            known = {message.id for message in state.values.get("messages", [])}
        current = [m for m in await conversation.messages() if "summary" not in m.additional_kwargs]
        present = {original_id(str(m.id)) for m in current if not self._names_it(m.id)}
        present |= {original_id(str(m.id)) for m in current} & set(self.withdrawal.ids)
        older = [m for m, _ in entered.values() if original_id(str(m.id)) not in present]
        messages: list[BaseMessage] = [m for m in (*older, *current) if m.id not in known]
        for message in messages:
            if message.id in entered:  # so that forgetting its author still finds it
                message.additional_kwargs.setdefault("author", entered[message.id][1])
        return messages

    def _sort(self, messages: Sequence[BaseMessage]) -> None:
        """Fill `restored` and `dropped`."""
        edited_at = self.withdrawal.edited_at
        is_drawn_on = not self._names_it(messages)  # then a specialist read it, in the first turn
        for message in messages:
            if edited_at and str(message.id).endswith(edited_at):  # the question as edited
                is_drawn_on = False
            elif COPY_MARK not in str(message.id):
                is_drawn_on |= self._names_it(message)
            kept: BaseMessage | None = None
            if isinstance(message, HumanMessage):
                kept = self._as_it_stands(message)
            elif answer := answer_in(message):  # type: ignore[arg-type]
                is_clean = not (is_drawn_on or answer.attachments or self.repeats(answer.stored()))
                kept, is_drawn_on = message if is_clean else None, False
            (self.restored if kept else self.dropped).append(kept or message)

    def _as_it_stands(self, message: HumanMessage) -> HumanMessage | None:
        id, text, edit = str(message.id), str(message.text), self.withdrawal
        if edit.kept and original_id(id) in edit.ids:
            asked_at = float(re.split("[:/]", id)[-1])  # by this edit or a later one, it is right
            text = text if asked_at >= float(edit.edited_at) else plain_text(edit.kept)
        elif self._names_it(id) or (not self._is_own_words(message) and self.repeats(text)):
            return None
        old = message.additional_kwargs
        extras = {name: old[name] for name in _OWN_EXTRAS if old.get(name)}
        if sent := [file for file in old.get("files", []) if not self._names_it(file["id"])]:
            extras["files"] = sent
        return HumanMessage(text, id=id, additional_kwargs=extras)

    @property
    def _cut_at(self) -> float:
        return datetime.fromisoformat(self.cut[0].checkpoint["ts"]).timestamp()

    async def _drop_memories(self) -> None:
        """Those that a tool call of these turns made of the erased words."""
        given = " ".join(_strings([getattr(m, "tool_calls", ()) for m in self.dropped])).split()
        memory = Memory(self.stores.persistence.store, self.withdrawal.thread.place)
        for fact in await memory.facts():
            if fact.at >= self._cut_at and fact.text in " ".join(given) and self.repeats(fact.text):
                await memory.drop(fact.key)

    async def _clear_ledger(self, connection: AsyncConnection) -> None:
        """The rows stay, since they are what tells an event that comes again from a new one."""
        withdrawal, thread = self.withdrawal, self.withdrawal.thread
        runs = {original_id(str(saved.metadata.get("run_id"))) for saved in self.cut}
        this_thread = threads.c.id == thread.id
        title = await connection.scalar(select(threads.c.title).where(this_thread))
        is_title_gone = self.repeats(title)
        for row in self.rows:
            is_own = row.id in withdrawal.ids and row.kind == "ask"
            is_cut = bool(self.cut) and (row.id in runs or row.created_at >= self._cut_at)
            values: dict[str, Any] = {"request": self._request_without(row, is_own, is_cut)}
            cites_it = row.request.get("is_overheard") and self._names_it(row.ending)
            if cites_it or ((is_own or is_cut) and row.ending and self._is_tainted(row.ending)):
                values["ending"] = {}
                await connection.execute(delete(citations).where(citations.c.turn == row.id))
            if is_own and withdrawal.kept is None:
                values["stop"] = WITHDRAWN
            if is_own or is_cut or cites_it or values["request"] != row.request:
                await connection.execute(update(turns).where(turns.c.id == row.id).values(values))
            if is_cut:
                await connection.execute(delete(pauses).where(pauses.c.id == row.id))
            if is_own:
                is_title_gone |= Ask.model_validate(row.request).title == title
                await clear_command(connection, row.id)
        if is_title_gone:
            edited = Ask(thread=thread, user="", text=withdrawal.kept or "")
            await connection.execute(update(threads).where(this_thread).values(title=edited.title))
        here = offers.c.thread == thread.id
        for offer in (await connection.execute(select(offers).where(here))).all():
            is_own = self._names_it([offer.turn, offer.message]) or self.repeats(offer.correction)
            is_current = withdrawal.edited_at and (
                float(offer.message.rpartition(":")[2]) >= float(withdrawal.edited_at)
            )
            if offer.correction and is_own and not is_current:
                this = (offers.c.turn == offer.turn, offers.c.message == offer.message)
                await connection.execute(update(offers).where(*this).values(correction=None))

    def _request_without(self, row: Row[Any], is_own: bool, is_cut: bool) -> dict[str, Any]:
        request, withdrawal = dict(row.request), self.withdrawal
        if "files" in request and not (
            withdrawal.edited_at and row.id.endswith(withdrawal.edited_at)
        ):
            request["files"] = [f for f in request["files"] if not self._names_it(f["id"])]
        if is_own:
            request["text"] = withdrawal.kept or ""
        elif row.kind == "withdraw":
            if row.state == "done" and request.get("request") == withdrawal.request:
                request.pop("kept", None)
        elif is_cut:  # these began as the model's words, or as the question's
            request.pop("standing", None)
            is_a_button = request.get("deepens") or request.get("reading")
            for name in ("title", "text") if is_a_button else ("title",):
                if self.repeats(request.get(name)):
                    request[name] = ""
            for name, parts in (("decision", ["arguments"]), ("departure", ["changes", "kept"])):
                if request.get(name) and row.state == "done":
                    request[name] = {k: v for k, v in request[name].items() if k not in parts}
        return request

    def _is_tainted(self, ending: dict[str, Any]) -> bool:
        if answer := ending.get("answer"):
            is_restored = any(message.text == answer["text"] for message in self.restored)
            return not is_restored or self.repeats(ending)
        return "corrected" not in ending and ("waiting" in ending or self.repeats(ending))

    async def _drop_unused_text(self) -> None:
        """The passages and pieces of prompts to which no checkpoint refers any longer."""
        thread, database = self.withdrawal.thread.id, self.stores.context.database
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
    """Delete the command, shortcut or fork that made this post. It is filed in another thread."""
    thread, ts = Thread.parse(question), question.rpartition(":")[2]
    places = (thread.id, thread.at("").id)
    posted = (posts.c.thread.in_(places), posts.c.ts == ts)
    for key in (await connection.scalars(select(posts.c.key).where(*posted))).all():
        await connection.execute(delete(turns).where(turns.c.id == key.rpartition("/")[0]))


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


def _contents(saved: CheckpointTuple) -> list[Any]:
    return [saved.checkpoint["channel_values"], saved.pending_writes]


def _parts(value: Any) -> Iterator[Any]:
    """The value and all that is nested in it."""
    yield value
    nested: Iterable[Any] = ()
    if isinstance(value, dict):
        nested = value.values()
    elif isinstance(value, list | tuple):
        nested = value
    elif isinstance(value, Send):
        nested = [value.arg]
    elif isinstance(value, BaseMessage):
        nested = vars(value).values()
    for part in nested:
        yield from _parts(part)


def _strings(value: Any) -> Iterator[str]:
    return (part for part in _parts(value) if isinstance(part, str))
