"""A checkpointer that keeps passages in a table, once a thread, and only their keys in checkpoints.

Graphs, History and forks see whole passages. Copying a checkpoint to another thread copies its
passages, and deleting a thread deletes them.
"""

import json
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)
from langgraph.types import Send
from sqlalchemy import Column, Table, Text, bindparam, delete, select
from sqlalchemy.ext.asyncio import AsyncEngine

from graphs.evidence import is_passage
from graphs.resources.database import insert_missing, metadata
from graphs.timeline.migration import migrated, with_migrated

log = logging.getLogger(__name__)

passages = Table(
    "passages",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("key", Text, primary_key=True),  # a hash of `json`
    Column("json", Text, nullable=False),  # one passage, or a list of passages' keys
)
_BY_KEY = select(passages.c.key, passages.c.json).where(
    passages.c.thread == bindparam("within"),
    passages.c.key.in_(bindparam("keys", expanding=True)),
)
_KEYS_A_QUERY = 10_000  # SQLite takes 32,766 parameters
_REFERENCE = "$passages"  # in a checkpoint, {"$passages": key} stands for a list of passages


class PassageSaver(BaseCheckpointSaver[Any]):
    """Wraps a saver for one run or one reading, and remembers the rows that it has seen."""

    def __init__(self, saver: BaseCheckpointSaver[Any], database: AsyncEngine) -> None:
        super().__init__(serde=saver.serde)
        self._saver, self._database = saver, database
        self._rows: dict[str, dict[str, str]] = {}  # by thread, then by key

    def __getattr__(self, name: str) -> Any:
        """Pass on what only the wrapped saver has, such as its connection."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._saver, name)

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        values = await self._store(config, checkpoint["channel_values"])
        stored: Checkpoint = {**checkpoint, "channel_values": values}
        return await self._saver.aput(config, stored, metadata, with_migrated(new_versions, stored))

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        stored = await self._store(config, list(writes))
        await self._saver.aput_writes(config, stored, task_id, task_path)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        saved = await self._saver.aget_tuple(config)
        return await self._load_checkpoint(saved) if saved else None

    async def alist(
        self, config: RunnableConfig | None, **options: Any
    ) -> AsyncIterator[CheckpointTuple]:
        async for saved in self._saver.alist(config, **options):
            yield await self._load_checkpoint(saved)

    async def aget_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, Any]:
        history = await self._saver.aget_delta_channel_history(config=config, channels=channels)
        loaded: Mapping[str, Any] = await self._load(config, dict(history))
        return loaded

    async def adelete_thread(self, thread_id: str) -> None:
        await self._saver.adelete_thread(thread_id)
        async with self._database.begin() as connection:
            await connection.execute(delete(passages).where(passages.c.thread == thread_id))
        self._rows.pop(thread_id, None)

    async def delete_unread(self, thread: str) -> None:
        """Delete the passages that this saver has not met. Read every checkpoint first."""
        here = passages.c.thread == thread
        async with self._database.begin() as connection:
            stored = await connection.scalars(select(passages.c.key).where(here))
            for key in set(stored).difference(self._rows.get(thread, ())):
                await connection.execute(delete(passages).where(here, passages.c.key == key))

    def get_next_version(self, current: Any, channel: None) -> Any:
        return self._saver.get_next_version(current, channel)

    async def _store(self, config: RunnableConfig, value: Any) -> Any:
        """Store the passages in `value`, and return it with references in their place."""
        thread = _thread(config)
        seen = self._rows.setdefault(thread, {})
        new: dict[str, str] = {}

        def key_of(item: Any) -> str:
            text = json.dumps(item, sort_keys=True, separators=(",", ":"))
            if (key := blake2b(text.encode(), digest_size=8).hexdigest()) not in seen:
                new[key] = text
            return key

        def refer(listed: list[Any]) -> dict[str, str]:
            return {_REFERENCE: key_of([key_of(passage) for passage in listed])}

        stored = _replace(value, _is_passage_list, refer)
        if new:
            rows = [{"thread": thread, "key": key, "json": text} for key, text in new.items()]
            async with self._database.begin() as connection:
                await insert_missing(connection, passages, rows)
            seen |= new
        return stored

    async def _load_checkpoint(self, saved: CheckpointTuple) -> CheckpointTuple:
        values, writes = await self._load(
            saved.config, (saved.checkpoint["channel_values"], saved.pending_writes)
        )
        checkpoint: Checkpoint = {**saved.checkpoint, "channel_values": values}
        return migrated(saved._replace(checkpoint=checkpoint, pending_writes=writes))

    async def _load(self, config: RunnableConfig, value: Any) -> Any:
        lists: dict[str, list[Any]] = {}
        loaded = _replace(value, _is_reference, lambda ref: lists.setdefault(ref[_REFERENCE], []))
        if lists:
            members = await self._fetch(_thread(config), lists)
            found = await self._fetch(_thread(config), {k for ks in members.values() for k in ks})
            for key, listed in lists.items():
                listed += [found[member] for member in members.get(key, []) if member in found]
        return loaded

    async def _fetch(self, thread: str, keys: Iterable[str]) -> dict[str, Any]:
        seen = self._rows.setdefault(thread, {})
        missing = [key for key in keys if key not in seen]
        for start in range(0, len(missing), _KEYS_A_QUERY):
            wanted = {"within": thread, "keys": missing[start : start + _KEYS_A_QUERY]}
            async with self._database.connect() as connection:
                seen |= {row.key: row.json for row in await connection.execute(_BY_KEY, wanted)}
        if any(key not in seen for key in missing):  # as after restoring half a backup
            log.warning("Some passages of thread %s are no longer in the database", thread)
        return {key: json.loads(seen[key]) for key in keys if key in seen}


def _thread(config: RunnableConfig) -> str:
    return str(config["configurable"]["thread_id"])


def _is_passage_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_passage, value))


def _is_passage(value: Any) -> bool:
    return is_passage(value) and all(map(_is_plain, value.values()))


def _is_plain(field: Any) -> bool:
    """Return True if the value comes back from JSON as it was."""
    if isinstance(field, list):
        return all(map(_is_plain, field))
    return isinstance(field, str | int | float)


def _is_reference(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get(_REFERENCE), str)


def _replace(value: Any, matches: Callable[[Any], bool], change: Callable[[Any], Any]) -> Any:
    """Return `value` with each matching part changed. What holds none is not copied."""
    if not value or isinstance(value, str | int | float):
        return value
    if matches(value):
        return change(value)
    if isinstance(value, dict):
        parts = {key: _replace(part, matches, change) for key, part in value.items()}
        return value if all(parts[key] is value[key] for key in parts) else parts
    if isinstance(value, list | tuple):
        items = [_replace(item, matches, change) for item in value]
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return getattr(value, "_make", type(value))(items)
    if isinstance(value, BaseMessage):
        extras = {name: getattr(value, name, None) for name in ("additional_kwargs", "artifact")}
        changed = _replace(extras, matches, change)
        update = {name: part for name, part in changed.items() if part is not extras[name]}
        return value.model_copy(update=update) if update else value
    if isinstance(value, Send):
        given = _replace(value.arg, matches, change)
        return value if given is value.arg else Send(value.node, given, timeout=value.timeout)
    return value
