"""The record of what each step sent to a model, and what came back.

Prompts repeat most of their text from one call to the next. So a thread stores each distinct piece
of text once, and a checkpoint's metadata lists the pieces of the calls that led to it.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any
from uuid import UUID
from zlib import crc32

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGeneration, LLMResult
from langgraph.checkpoint.base import CheckpointTuple
from sqlalchemy import Column, LargeBinary, Table, Text, literal, select
from sqlalchemy.ext.asyncio import AsyncEngine
from typing_extensions import TypedDict

from graphs.resources.database import insert, insert_missing, metadata
from graphs.sources.memory import without_memories
from graphs.timeline.state_text import said

PIECE_BYTES = 1024  # on average
KEYS_AT_ONCE = 5000  # a statement's parameters are limited
REPLY = "reply"
UNFINISHED_CALLS = "unfinished_calls"
"""The channel of a pending write that lists the calls of a step that did not reach a checkpoint."""

prompt_pieces = Table(
    "prompt_pieces",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),  # UTF-8, since Postgres's text refuses NUL
)


class StoredCall(TypedDict):
    """One entry of `prompts` in a checkpoint's metadata."""

    model: str
    tools: list[str]
    messages: list[str]  # each is a role and the keys of its pieces, separated by spaces


@dataclass(frozen=True)
class ModelCall:
    model: str
    tools: list[str]
    messages: list[tuple[str, str]]  # role and text; the last role is REPLY if one came


class Recorder(BaseCallbackHandler):
    """Records the prompts and replies of a run.

    Put it in a run's `callbacks`, and call `save` for each checkpoint.
    """

    run_inline = True

    def __init__(self, database: AsyncEngine, thread: str, stored: Iterable[str] = ()) -> None:
        """`stored` are keys that the thread is known to have, which need no writing."""
        self._database, self._thread, self._stored = database, thread, set(stored)
        self._pieces: dict[str, bytes] = {}
        self._calls: dict[UUID, StoredCall] = {}

    def on_chat_model_start(
        self,
        serialized: dict[str, Any],
        messages: list[list[BaseMessage]],
        *,
        run_id: UUID,
        **kwargs: Any,
    ) -> None:
        tools = (kwargs.get("invocation_params") or {}).get("tools") or ()
        self._calls[run_id] = StoredCall(
            model=str((kwargs.get("metadata") or {}).get("ls_model_name") or ""),
            tools=[name for tool in tools if (name := _name_of(tool))],
            messages=[self._note(message.type, message) for message in messages[0]],
        )

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        match self._calls.get(run_id), response.generations:
            case dict() as call, [[ChatGeneration(message=reply), *_], *_]:
                call["messages"].append(self._note(REPLY, reply))

    async def save(self) -> list[StoredCall]:
        """Store the text of the calls made since the last time, and return them."""
        calls, pieces, self._calls, self._pieces = self._calls, self._pieces, {}, {}
        if pieces:
            rows = [{"thread": self._thread, "key": k, "content": c} for k, c in pieces.items()]
            async with self._database.begin() as connection:
                await insert_missing(connection, prompt_pieces, rows)
            self._stored.update(pieces)
        return list(calls.values())

    def _note(self, role: str, message: BaseMessage) -> str:
        keys = []
        # A memory can be deleted, and its teller forgotten, without touching this thread.
        for piece in pieces_of(without_memories(said(message)).encode(errors="replace")):
            keys.append(key := blake2b(piece, digest_size=8).hexdigest())
            if key not in self._stored:
                self._pieces[key] = piece
        return " ".join([role, *keys])


def pieces_of(text: bytes) -> Iterator[bytes]:
    """Cut after lines chosen by their content, so a document is cut alike in any prompt."""
    start = end = 0
    for line in text.splitlines(keepends=True):
        end += len(line)
        if len(line) > 2 and crc32(line) % PIECE_BYTES < len(line):
            yield text[start:end]
            start = end
    if start < end:
        yield text[start:]


def unfinished_calls(saved: CheckpointTuple) -> list[StoredCall]:
    """Return the calls that the next step made before it failed, stopped or paused."""
    writes = saved.pending_writes or ()
    return [call for _, channel, calls in writes if channel == UNFINISHED_CALLS for call in calls]


def keys_in(stamp: Mapping[str, Any]) -> set[str]:
    """Return the keys of the pieces that a checkpoint's metadata refers to."""
    calls: list[StoredCall] = stamp.get("prompts", [])
    return {key for call in calls for message in call["messages"] for key in message.split()[1:]}


async def load(database: AsyncEngine, thread: str, stamp: Mapping[str, Any]) -> list[ModelCall]:
    """Return the calls in a checkpoint's metadata, or none if their text has been deleted."""
    columns, keys = prompt_pieces.c, keys_in(stamp)
    if not keys:
        return []
    pieces: dict[str, bytes] = {}
    async with database.connect() as connection:
        for batch in _batches(keys):
            query = select(prompt_pieces).where(columns.thread == thread, columns.key.in_(batch))
            pieces |= {row.key: row.content for row in await connection.execute(query)}
    if len(pieces) < len(keys):
        return []

    def message(stored: str) -> tuple[str, str]:
        role, *parts = stored.split()
        return role, b"".join(pieces[key] for key in parts).decode()

    return [
        ModelCall(call["model"], call["tools"], [message(each) for each in call["messages"]])
        for call in stamp.get("prompts", [])
    ]


async def share(database: AsyncEngine, source: str, target: str, keys: set[str]) -> None:
    """Give a fork the pieces that its checkpoints refer to, and nothing that was said later."""
    columns = prompt_pieces.c
    async with database.begin() as connection:
        for batch in _batches(keys):
            chosen = select(literal(target), columns.key, columns.content).where(
                columns.thread == source, columns.key.in_(batch)
            )
            copy = insert(connection, prompt_pieces).from_select(list(columns), chosen)
            await connection.execute(copy.on_conflict_do_nothing())


def _batches(keys: set[str]) -> list[list[str]]:
    listed = sorted(keys)
    return [listed[start : start + KEYS_AT_ONCE] for start in range(0, len(listed), KEYS_AT_ONCE)]


def _name_of(tool: Any) -> str:
    return str(tool.get("function", tool).get("name", "")) if isinstance(tool, dict) else ""
