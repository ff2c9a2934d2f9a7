"""Addresses of checkpoints."""

from collections.abc import AsyncIterator
from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple

from graphs.events import Value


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
    saver: BaseCheckpointSaver[Any], thread: str, before: str = "", batch: int = 100
) -> AsyncIterator[CheckpointTuple]:
    """A thread's checkpoints in every namespace, newest first."""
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


async def latest(saver: BaseCheckpointSaver[Any], thread: str, before: str = "") -> Point | None:
    bound = Point(id=before).within(thread) if before else None
    config: RunnableConfig = {"configurable": {"thread_id": thread}}
    found = [saved async for saved in saver.alist(config, before=bound, limit=1)]
    return Point.of(found[0].config) if found else None
