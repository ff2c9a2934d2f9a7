"""A thread's checkpoints: their addresses, reading them in order, and copying them."""

from collections.abc import AsyncIterator
from itertools import groupby
from operator import itemgetter
from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple

from graphs.errors import Failure
from graphs.events import Value
from graphs.timeline.prompts import keys_in, unfinished_calls

Saver = BaseCheckpointSaver[Any]


class Point(Value):
    """The moment between two steps. Ids sort by time, across namespaces."""

    namespace: str = ""  # "research", "coach|planner", or empty for the assistant
    id: str

    @classmethod
    def of(cls, config: RunnableConfig) -> Self:
        where = config["configurable"]
        return cls(namespace=where["checkpoint_ns"], id=where["checkpoint_id"])

    @property
    def outermost(self) -> str:
        """The graph that the assistant called: "research" in "research|check"."""
        return self.namespace.partition("|")[0]

    def within(self, thread: str) -> RunnableConfig:
        where = {"thread_id": thread, "checkpoint_ns": self.namespace, "checkpoint_id": self.id}
        return {"configurable": where}


async def backwards(
    saver: Saver, thread: str, before: str = "", batch: int = 100
) -> AsyncIterator[CheckpointTuple]:
    """Yield a thread's checkpoints in every namespace, newest first."""
    config: RunnableConfig = {"configurable": {"thread_id": thread}}
    while True:
        bound = Point(id=before).within(thread) if before else None
        # Read a batch whole: a saver stays locked while it lists.
        found = [saved async for saved in saver.alist(config, before=bound, limit=batch)]
        for saved in found:
            yield saved
        if len(found) < batch:
            return
        before = found[-1].checkpoint["id"]


async def latest(saver: Saver, thread: str, before: str = "") -> Point | None:
    bound = Point(id=before).within(thread) if before else None
    config: RunnableConfig = {"configurable": {"thread_id": thread}}
    found = [saved async for saved in saver.alist(config, before=bound, limit=1)]
    return Point.of(found[0].config) if found else None


async def branch(saver: Saver, source: str, point: Point, target: str) -> set[str]:
    """Make `target` a thread that has run as far as `point`, and no further.

    Returns the keys of the recorded prompts that it needs.
    """
    tip = await saver.aget_tuple(point.within(source))
    if tip is None:
        raise Failure("That step is no longer stored. Open History again and pick another.")
    await saver.adelete_thread(target)  # half a copy, left by a crash
    # With their writes, the steps under way would count as done, and approvals as given.
    under_way = set(tip.metadata.get("parents", {}).values())
    prompts = keys_in(tip.metadata)
    async for saved in backwards(saver, source, before=point.id):
        prompts |= keys_in(saved.metadata)
        if with_writes := saved.checkpoint["id"] not in under_way:
            prompts |= keys_in({"prompts": unfinished_calls(saved)})
        await put(saver, saved, target, with_writes=with_writes)
    await put(saver, tip, target, with_writes=False)
    return prompts


async def put(saver: Saver, saved: CheckpointTuple, thread: str, *, with_writes: bool) -> None:
    point = Point.of(saved.config)
    parent = point.within(thread)
    parent["configurable"]["checkpoint_id"] = (
        saved.parent_config and Point.of(saved.parent_config).id
    )
    checkpoint = saved.checkpoint
    await saver.aput(parent, checkpoint, saved.metadata, checkpoint["channel_versions"])
    if with_writes:
        in_tasks = sorted(saved.pending_writes or [], key=itemgetter(0))
        for task, writes in groupby(in_tasks, key=itemgetter(0)):
            await saver.aput_writes(point.within(thread), [write[1:] for write in writes], task)
